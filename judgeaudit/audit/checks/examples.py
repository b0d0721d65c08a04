"""The answers worth reading."""

import numpy as np
from pydantic import Field

from judgeaudit.core.content import Image
from judgeaudit.core.excerpt import WHOLE, both_ends, columns_in_steps, excerpt, excerpt_of, excerpt_of_steps
from judgeaudit.core.item import ANSWER_COLUMNS
from judgeaudit.core.result import Section
from judgeaudit.core.scale import Scale
from judgeaudit.stats import moments
from judgeaudit.stats.estimate import Bools, Floats
from judgeaudit.stats.moments import Moments
from judgeaudit.stats.noise import flips
from judgeaudit.study.panel import Panel

_MOST_VOTES = 8


class Example(Section):
    id: str
    judge: str
    human: str | None
    explanation: str | None
    note: str | None = None
    """The raters' reasons."""
    input: str | None
    output: str | None
    output_a: str | None = None
    output_b: str | None = None
    """Of a pair, whose `output` is the two together."""
    reference: str | None = None
    context: str | None = None
    """The passages, and the user's own columns that the judge was shown."""
    in_steps: list[str] = []
    """Which of `input`, `output` and `context` are a trace or passages, with an empty line between steps."""
    when_changed: str | None = None
    """For a probe: the judge's scores before and after the change."""
    images: list[Image] = Field([], exclude=True, repr=False)
    """For a page. They would swell the JSON."""


class ExampleTotals(Section):
    """How many answers of each kind there are, quoted or not. None in an audit that an earlier release saved."""

    disagreements: int | None = None
    lowest: int | None = None
    least_stable: int | None = None


def disagreements(panel: Panel) -> list[Example]:
    """Where the judge is furthest from the people."""
    distance = distance_from_people(panel)
    return examples(panel, distance, distance > 0)


def lowest(panel: Panel) -> list[Example]:
    """The worst answers, which on a criterion that measures a fault have the highest numbers."""
    own = panel.as_scored
    return examples(panel, -own.criterion.direction * own.scores.means, _in_order(own))


def least_stable(panel: Panel) -> list[Example]:
    spread = _spread(panel)
    return examples(panel, spread, spread > 0)


def count_examples(panel: Panel) -> ExampleTotals:
    return ExampleTotals(
        disagreements=int((distance_from_people(panel) > 0).sum()),
        lowest=int(_in_order(panel.as_scored).sum()),
        least_stable=int((_spread(panel) > 0).sum()),
    )


def distance_from_people(panel: Panel) -> Floats:
    """For each item. NaN where it lacks a score or a label."""
    if not (labelled := panel.labelled):
        return np.full(len(panel.catalog), np.nan)
    # A tie is nearer to A than B is.
    metric = "interval" if panel.criterion.scale.paired else panel.levels.kappa_metric
    space = panel.levels.space(metric, labelled.judge, labelled.human)
    by_answer = Moments.read(moments.between(labelled.judge, labelled.human, space))
    return labelled.for_every_item(by_answer.disagreement.round(9))


def _in_order(panel: Panel) -> Bools:
    """The answers whose scores can be sorted."""
    return panel.scored & panel.criterion.scale.ordered


def _spread(panel: Panel) -> Floats:
    """Over repeats and, for a pair, orders."""
    votes = panel.judgments.votes
    return votes.variances if panel.criterion.scale.score_name else flips(votes) * votes.present


def examples(panel: Panel, rank: Floats, among: Bools) -> list[Example]:
    """The items with the highest `rank`."""
    candidates = np.flatnonzero(among & panel.shows_answers)
    chosen = candidates[np.argsort(-rank[candidates], kind="stable")[: panel.settings.examples]]
    return [_example(panel, int(position)) for position in chosen]


def _example(panel: Panel, position: int) -> Example:
    judgments, item, labels = panel.judgments, panel.catalog.item(position), panel.all_labels
    rows = np.flatnonzero((judgments.item == position) & ~judgments.no_score)
    values, own_labels = judgments.ratings.value[rows], np.zeros(len(labels.notes), dtype=bool)
    # Of several repeats, quote the one furthest from the people, or else the harshest.
    badness = -panel.criterion.direction * values
    if labels.items[position]:
        among_labelled = np.count_nonzero(labels.items[:position])
        own_labels = labels.raters.item == among_labelled
        badness = np.abs(values - labels.human.means[among_labelled])
    texts = {column: excerpt_of(item, column, WHOLE) for column in ("input", "reference", *ANSWER_COLUMNS)}
    if texts["output_a"] is not None and texts["output_b"] is not None:
        texts["output"] = f"A: {texts['output_a']}\n\nB: {texts['output_b']}"
    return Example(
        id=panel.catalog.ids[position],
        judge=written(panel.as_scored.judgments.ratings.value[rows], panel.as_scored.criterion.scale),
        human=written(labels.raters.value[own_labels], panel.criterion.scale) or None,
        explanation=both_ends(judgments.ratings.explanation[rows[np.argmax(badness)]], WHOLE // 2) or None,
        note=excerpt("\n".join(dict.fromkeys(filter(None, labels.notes[own_labels]))) or None),
        context=excerpt_of_steps(item.shown_to_people("context", panel.criterion.shows), WHOLE) if item else None,
        in_steps=columns_in_steps(item),
        images=item.images if item else [],
        **texts,
    )


def written(values: Floats, scale: Scale) -> str:
    words = [scale.label(value) for value in values[:_MOST_VOTES]]
    return ", ".join(words) + (", ..." if len(values) > _MOST_VOTES else "")
