"""Chooses the errors that a judge should learn from, and writes them as worked examples.

It teaches no answer on which the raters have no majority, and no copy of a test answer. One with images, or over 4,000
characters, makes no worked example.
"""

import re
from collections import Counter
from collections.abc import Set
from typing import NamedTuple

import numpy as np

from judgeaudit.audit.checks.examples import most_telling_errors
from judgeaudit.core.content import as_plain_text
from judgeaudit.core.item import Item, excerpt
from judgeaudit.core.rubric import Criterion, WorkedExample
from judgeaudit.stats.estimate import Floats
from judgeaudit.tune.bench import Bench, Marks

LONGEST_EXAMPLE = 4000
"""In characters. Every later call pays for it."""
_LONGEST_NOTE = 600
_SHORTLIST = 60


class Lesson(NamedTuple):
    """An answer that the judge got wrong, and on which the raters have a majority."""

    item: Item
    example: WorkedExample
    judge_said: str
    explanation: str

    @property
    def text(self) -> str:
        return " ".join(self.example.model_dump(exclude={"id", "score", "explanation"}, exclude_none=True).values())

    @property
    def fits_a_prompt(self) -> bool:
        return len(self.text) <= LONGEST_EXAMPLE and not self.item.images


def lessons_in(marks: Marks, bench: Bench, barred: Set[str]) -> list[Lesson]:
    """The most telling first."""
    labelled, items, lessons = marks.labelled, list(bench.items.values()), []
    for answer in most_telling_errors(labelled, bench.as_labelled):
        item, own = items[answer], labelled.raters.item == answer
        label = _agreed(labelled.raters.value[own], bench.as_labelled)
        if label is None or item.id in barred or not marks.scored[answer]:
            continue
        notes = labelled.notes[own & (labelled.raters.value == label)]
        note = excerpt(" ".join(dict.fromkeys(filter(None, notes))) or None, _LONGEST_NOTE)
        said = map(bench.as_labelled.scale.word, labelled.judge.value[labelled.judge.item == answer])
        example = as_example(item, bench.criterion, _on_the_judges_scale(label, bench), note)
        lessons.append(Lesson(item, example, ", ".join(dict.fromkeys(said)), marks.explanations[item.id]))
    return lessons


def as_example(item: Item, criterion: Criterion, score: float, note: str | None = None) -> WorkedExample:
    texts = {column: item.text(column) or "" for column in criterion.answer_columns}
    for column in ("input", "context", "reference"):
        if text := as_plain_text(item.shown_to_people(column, criterion.shows)):
            texts[column] = text
    return WorkedExample(id=item.id, score=criterion.scale.label(score), explanation=note, **texts)


def _agreed(values: Floats, criterion: Criterion) -> float | None:
    if criterion.scale.numeric:
        median = float(np.quantile(values, 0.5, method="lower"))
        levels = criterion.scale.values or (median,)
        return min(levels, key=lambda level: abs(level - median))
    label, votes = Counter(values.tolist()).most_common(1)[0]
    return float(label) if votes > len(values) / 2 else None


def _on_the_judges_scale(label: float, bench: Bench) -> float:
    """A pass or a fail becomes the middle of the numbers that pass, or that fail."""
    criterion = bench.criterion
    if bench.as_labelled.scale == criterion.scale:
        return label
    numbers = np.array(criterion.scale.values or np.linspace(*criterion.scale.bounds, 101).round(6))
    alike = numbers[criterion.passes(numbers) == bool(label)]
    return float(alike[len(alike) // 2])


def typical(lessons: list[Lesson], size: int, taught: list[Lesson]) -> list[Lesson]:
    """Those that best stand for the errors that no example is like yet (facility location). Labels take turns."""
    shortlist = lessons[:_SHORTLIST]
    words = [set(re.findall(r"\w+", lesson.text.casefold())) for lesson in (*shortlist, *taught)]
    # The share of their words that two have in common (Jaccard): a row for each lesson, a column for each error.
    likeness = np.array(
        [[len(own & each) / max(1, len(own | each)) for each in words[: len(shortlist)]] for own in words]
    )
    given = Counter(lesson.example.score for lesson in taught)
    covered = likeness[len(shortlist) :].max(axis=0, initial=0)
    chosen: list[int] = []
    while len(chosen) < min(size, len(shortlist)):
        gains = (likeness - covered).clip(0).sum(axis=1).round(9)
        left = (each for each in range(len(shortlist)) if each not in chosen)
        chosen.append(best := min(left, key=lambda each: (given[shortlist[each].example.score], -gains[each])))
        given[shortlist[best].example.score] += 1
        covered = np.maximum(covered, likeness[best])
    return [shortlist[each] for each in chosen]
