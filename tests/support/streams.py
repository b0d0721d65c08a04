"""Made-up streams of scores and labels, in which what changes, and when, is known."""

import csv
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np

from judgeaudit.core.answer_record import AnswerRecord
from judgeaudit.core.item import Item
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.scores import Scores
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.labels import Labels
from judgeaudit.evidence.periods import Period

FIRST_MONDAY = date(2025, 1, 6)


@dataclass(frozen=True, kw_only=True)
class Traffic:
    """How things are in one period."""

    answers: int = 300
    good: float = 0.7
    """The share of answers that pass. On 1 to 5, each of the four steps up is taken with this chance."""
    numeric: bool = False
    errs: float = 0.08
    """The judge's chance of the other verdict or, on 1 to 5, of a score drawn from the four others."""
    by_one_step: bool = False
    errs_on_bad: float | None = None
    rater_errs: float = 0.0
    """On 1 to 5, by one step."""
    raters: int = 1
    fails: float = 0.01
    group_size: int = 1
    """A group is labelled whole, and most of its answers share its quality and the judge's luck."""
    shared_luck: bool = True
    criteria: int = 1
    """Only the first takes `errs`. The others err on 8%."""
    length: int = 400
    billing: float = 0.3

    def draw(self, random, labelled):
        """Each column of a table of items, with the scores and labels by criterion."""
        group = np.arange(self.answers) // self.group_size

        def chance():
            own = random.random(self.answers)
            return np.where(random.random(self.answers) < 0.7, random.random(self.answers)[group], own)

        scores, labels = {}, {}
        for number in range(self.criteria):
            truth = sum(chance() < self.good for _ in range(4 if self.numeric else 1))
            errs = np.where(truth > 0, self.errs, self.errs_on_bad or self.errs) if number == 0 else 0.08
            other = (truth + random.integers(1, 5, self.answers)) % 5 if self.numeric else 1 - truth
            if self.by_one_step:
                other = _a_step_from(truth, random)
            luck = chance() if self.shared_luck else random.random(self.answers)
            score = np.where(luck < errs, other, truth) + float(self.numeric)
            name = f"correct{number or ''}"
            scores[name] = np.where(chance() < self.fails, np.nan, score)
            labels[name] = [self._rated(truth[:labelled], random) + float(self.numeric) for _ in range(self.raters)]
        lengths = (self.length * (0.2 + 1.6 * chance())).astype(int)
        return group, lengths, np.where(chance() < self.billing, "billing", "returns"), scores, labels

    def _rated(self, truth, random):
        other = _a_step_from(truth, random) if self.numeric else 1 - truth
        return np.where(random.random(len(truth)) < self.rater_errs, other, truth)


def _a_step_from(levels, random):
    return 4 - abs(4 - abs(levels + random.choice([-1, 1], len(levels))))


@dataclass(frozen=True)
class Year:
    before: Traffic = Traffic()
    change: dict | None = None
    """What is different from period `at` on, counting from 1."""
    at: int = 26
    until: int = 10_000
    periods: int = 52
    first_labels: int = 200
    labels: int = 30

    def draws(self, seed):
        random = np.random.default_rng(seed)
        after = replace(self.before, **self.change or {})
        for number in range(1, self.periods + 1):
            traffic = after if self.at <= number < self.until else self.before
            yield number, traffic.draw(random, self.first_labels if number == 1 else self.labels)

    def stream(self, seed):
        """As the monitor is given it, with no reading."""
        scale = {"type": "ordinal", "min": 1, "max": 5} if self.before.numeric else {"type": "binary"}
        for number, (group, lengths, topics, scores, labels) in self.draws(seed):
            rubric = Rubric(
                name="r", criteria=[Criterion(name=name, question="Is it?", scale=scale) for name in scores]
            )
            ids = [f"{number}-{position}" for position in range(len(group))]
            items = {each: _TOPICS[topic] for each, topic in zip(ids, topics, strict=True)}
            groups = [f"{number}-{each}" if self.before.group_size > 1 else None for each in group]
            records = {
                each: AnswerRecord(length=length, group=own)
                for each, length, own in zip(ids, lengths.tolist(), groups, strict=True)
            }
            judged = (
                Rating(each, name, "judge", value, status="ok" if value == value else "error")
                for name, own in scores.items()
                for each, value in zip(ids, own.tolist(), strict=True)
            )
            rated = (
                Rating(each, name, f"rater{rater}", value)
                for name, by_rater in labels.items()
                for rater, own in enumerate(by_rater)
                for each, value in zip(ids, own.tolist(), strict=False)
            )
            scored = Scores(Ratings.from_rows(judged), rubric, items, records=records)
            yield Period(str(number), Evidence(scored, Labels.of(Ratings.from_rows(rated))))

    def rows(self, seed=0):
        """As a user has it: the scores, the labels and the items."""
        for number, (group, lengths, topics, scores, labels) in self.draws(seed):
            for position in range(len(group)):
                own = {"id": f"{number}-{position}"}
                day = FIRST_MONDAY + timedelta(weeks=number - 1, days=position % 7)
                item = {"week": number, "time": f"{day}T12:00:00Z", "topic": str(topics[position])}
                item |= {"group": f"{number}-{group[position]}"} if self.before.group_size > 1 else {}
                yield "items", own | item | {"output": "x" * lengths[position]}
                for name, values in scores.items():
                    failed = np.isnan(values[position])
                    score = (
                        {"score": None, "status": "error"}
                        if failed
                        else {"score": int(values[position]), "status": "ok"}
                    )
                    yield "scores", own | {"criterion": name} | score
                    for rater, given in enumerate(labels[name]):
                        if position < len(given):
                            yield (
                                "human",
                                own | {"criterion": name, "rater": f"r{rater}", "score": int(given[position])},
                            )

    def tables(self, seed=0):
        tables = {"scores": [], "human": [], "items": []}
        for name, row in self.rows(seed):
            tables[name].append(row)
        return tables | {"human": tables["human"] or None}

    def write(self, folder, seed=0):
        """scores.csv, human.csv and items.csv, a row at a time."""
        with ExitStack() as files:
            writers = {}
            for name, row in self.rows(seed):
                if name not in writers:
                    writers[name] = csv.DictWriter(
                        files.enter_context((folder / f"{name}.csv").open("w", newline="")), row
                    )
                    writers[name].writeheader()
                writers[name].writerow(row)


_TOPICS = {topic: Item(id="", fields={"topic": topic}) for topic in ("billing", "returns")}
