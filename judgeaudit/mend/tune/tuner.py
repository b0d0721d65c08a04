"""Tunes each criterion in turn, and puts the wordings that helped into one rubric."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from judgeaudit.core.answer_record import answer_hash, input_hash
from judgeaudit.core.halves import Half
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scores import Scores
from judgeaudit.core.seen import seen_answers
from judgeaudit.errors import InputError
from judgeaudit.judging.job import Job
from judgeaudit.judging.series import Series
from judgeaudit.mend.tune.bench import Bench
from judgeaudit.mend.tune.final import on_test_half, untried
from judgeaudit.mend.tune.forecast import forecast
from judgeaudit.mend.tune.result import CriterionTuning, Tuning
from judgeaudit.mend.tune.search import Search
from judgeaudit.mend.tune.writer import GuidanceWriter
from judgeaudit.stats.estimate import Confidence
from judgeaudit.store.write import open_run
from judgeaudit.study.labels import Labels

FEWEST_A_HALF = 15
MOST_ROUNDS = 20


@dataclass(frozen=True, kw_only=True)
class Tuner:
    job: Job
    frame: Scores
    """A placeholder for each item and criterion."""
    labels: Labels
    criteria: list[Criterion]
    writer: GuidanceWriter | None
    rounds: int
    confidence: Confidence

    def __post_init__(self) -> None:
        if not 1 <= self.rounds <= MOST_ROUNDS:
            raise InputError(f"--rounds cannot be {self.rounds}. Give a number from 1 to {MOST_ROUNDS}.")
        if not self._tunable:
            raise InputError(
                f"There is nothing to tune on: {_lack(self._benches[self.criteria[0].name])}. Label more answers "
                "(`judgeaudit sample`); showing a gain takes about 300."
            )

    @cached_property
    def _benches(self) -> dict[str, Mapping[Half, Bench]]:
        return {
            each.name: {half: Bench.of(half, self.frame, self.labels, each, self.confidence) for half in get_args(Half)}
            for each in self.criteria
        }

    @property
    def _tunable(self) -> dict[str, Mapping[Half, Bench]]:
        return {name: halves for name, halves in self._benches.items() if not _lack(halves)}

    async def run(self) -> Tuning:
        job = self.job
        drafts_by = self.writer and self.writer.backend.setup
        result = Tuning(
            judge=job.name,
            mock=job.backend.setup.provider == "mock",
            writer=":".join(filter(None, (drafts_by.provider, drafts_by.model))) if drafts_by else None,
            split=self.frame.split_key,
            run=str(job.run),
            notes=[*job.notes, *self.frame.notes],
            rubric=job.rubric,
        )
        if job.choices.dry_run:
            dry_run = forecast(job, list(self._tunable.values()), self.writer, self.rounds)
            return result.model_copy(update={"dry_run": dry_run})
        try:
            if any(item.images for item in job.items.values()):
                await job.backend.check_takes_images()
            with open_run(job.run) as run_file:
                return await self._tune_all(Series(job, run_file), result)
        finally:
            await job.backend.close()
            if self.writer:
                await self.writer.backend.close()

    async def _tune_all(self, series: Series, result: Tuning) -> Tuning:
        rubric, outcomes, kept = self.job.rubric, [], {}
        for name, halves in self._benches.items():
            if lack := _lack(halves):
                outcomes.append(untried(name, lack))
                continue
            outcome, wording = await self._tune(series, halves)
            outcomes.append(outcome)
            if outcome.helped:
                kept[name] = wording
        scored = {
            key: item
            for halves in self._tunable.values()
            for half in halves.values()
            for key, item in half.items.items()
        }
        series.keep_as_scores(
            rubric.with_only(*(halves["tune"].criterion for halves in self._tunable.values())), scored
        )
        if kept:
            criteria = tuple(kept.get(each.name, each) for each in rubric.criteria)
            rubric = rubric.model_copy(update={"criteria": criteria, "split": self.frame.split_key})
        spent = {"requests": series.requests, "cost": series.cost and round(series.cost, 9)}
        notes = list(dict.fromkeys([*series.notes, *self.frame.notes]))
        return result.model_copy(update={"criteria": outcomes, "rubric": rubric, "notes": notes, **spent})

    async def _tune(self, series: Series, halves: Mapping[Half, Bench]) -> tuple[CriterionTuning, Criterion]:
        rubric, split, bench = self.job.rubric, self.frame.split_key, halves["tune"]
        barred = seen_answers(rubric, bench.criterion, bench.items, bench.items) | _copies_of_test_answers(halves)
        search = Search(series=series, bench=bench, rubric=rubric, split=split, writer=self.writer, barred=barred)
        found = await search.run(self.rounds)
        outcome = await on_test_half(series, halves["test"], rubric, split, found)
        return outcome, found.winner.to(bench.criterion, rubric) if found.winner else bench.criterion


def _lack(halves: Mapping[Half, Bench]) -> str | None:
    """Why a criterion can't be tuned, if it can't."""
    for half, bench in halves.items():
        if len(bench.items) < FEWEST_A_HALF:
            return (
                f'the {half} half has {len(bench.items)} labels on "{bench.criterion.name}", and needs {FEWEST_A_HALF}'
            )
        if len(set(bench.labels.ratings.value[~bench.labels.ratings.failed].tolist())) < 2:
            return f'every label on "{bench.criterion.name}" in the {half} half is the same'
    return None


def _copies_of_test_answers(halves: Mapping[Half, Bench]) -> set[str]:
    """One answer may stand in both halves, under two ids."""
    tested = {(input_hash(item), answer_hash(item)) for item in halves["test"].frame.items.values()}
    return {item.id for item in halves["tune"].items.values() if (input_hash(item), answer_hash(item)) in tested}
