"""The answers worth reading."""

import numpy as np
from pydantic import Field

from judgeaudit.core.content import Image
from judgeaudit.core.excerpt import columns_in_steps, excerpt, excerpt_of, excerpt_of_steps
from judgeaudit.core.item import Item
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
    context: str | None = None
    """The passages, and the user's own columns that the judge was shown."""
    in_steps: list[str] = []
    """Which of `input`, `output` and `context` are a trace or passages, with an empty line between steps."""
    images: list[Image] = Field([], exclude=True, repr=False)
    """For a page. They would swell the JSON."""


def disagreements(panel: Panel) -> list[Example]:
    """Where the judge is furthest from the people."""
    if not (labelled := panel.labelled):
        return []
    # A tie is nearer to A than B is.
    metric = "interval" if panel.criterion.scale.paired else panel.levels.kappa_metric
    space = panel.levels.space(metric, labelled.judge, labelled.human)
    by_answer = Moments.read(moments.between(labelled.judge, labelled.human, space))
    distance = labelled.for_every_item(by_answer.disagreement.round(9))
    return examples(panel, distance, distance > 0)


def lowest(panel: Panel) -> list[Example]:
    """The worst answers, which on a criterion that measures a fault have the highest numbers."""
    own = panel.as_scored
    return (
        examples(panel, -own.criterion.direction * own.scores.means, own.scored) if own.criterion.scale.ordered else []
    )


def least_stable(panel: Panel) -> list[Example]:
    """Over repeats and, for a pair, orders."""
    votes = panel.judgments.votes
    spread = votes.variances if panel.criterion.scale.score_name else flips(votes) * votes.present
    return examples(panel, spread, spread > 0)


def examples(panel: Panel, rank: Floats, among: Bools) -> list[Example]:
    """The items with the highest `rank`."""
    candidates = np.flatnonzero(among & panel.shows_answers)
    chosen = candidates[np.argsort(-rank[candidates], kind="stable")[: panel.settings.examples]]
    return [_example(panel, int(position)) for position in chosen]


def _example(panel: Panel, position: int) -> Example:
    judgments, item = panel.judgments, panel.catalog.item(position)
    rows = (judgments.item == position) & ~judgments.no_score
    own = judgments.ratings[rows]
    labelled = panel.all_labels.within(np.arange(len(panel.catalog)) == position)
    # Of several repeats, quote the one furthest from the people, or else the harshest.
    quoted = np.argmax(
        np.abs(own.value - labelled.human.means[0]) if labelled else -panel.criterion.direction * own.value
    )

    def written(values: Floats, scale: Scale) -> str:
        words = [scale.label(value) for value in values[:_MOST_VOTES]]
        return ", ".join(words + ["..."] * (len(values) > _MOST_VOTES))

    return Example(
        id=panel.catalog.ids[position],
        judge=written(panel.as_scored.judgments.ratings.value[rows], panel.as_scored.criterion.scale),
        human=written(labelled.raters.value, panel.criterion.scale) or None,
        explanation=excerpt(own.explanation[quoted] or None),
        note=excerpt("\n".join(dict.fromkeys(filter(None, labelled.notes))) or None),
        input=excerpt_of(item, "input"),
        context=excerpt_of_steps(item.shown_to_people("context", panel.criterion.shows)) if item else None,
        in_steps=columns_in_steps(item),
        images=item.images if item else [],
        output=answer_text(item) if item else None,
    )


def answer_text(item: Item) -> str | None:
    if item.output_a is not None and item.output_b is not None:
        return f"A: {excerpt_of(item, 'output_a')}\n\nB: {excerpt_of(item, 'output_b')}"
    return excerpt_of(item, "output")
