"""The answers worth reading."""

import numpy as np

from judgeaudit.core.item import Item
from judgeaudit.core.result import Section
from judgeaudit.core.scale import Scale
from judgeaudit.stats import moments
from judgeaudit.stats.estimate import Bools, Floats
from judgeaudit.stats.moments import Moments
from judgeaudit.stats.noise import flips
from judgeaudit.study.panel import Panel

MOST_CHARACTERS = 1200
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
    candidates = np.flatnonzero(among)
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
        input=excerpt(item.input_text) if item else None,
        output=answer_text(item) if item else None,
    )


def answer_text(item: Item) -> str | None:
    if item.output_a is not None and item.output_b is not None:
        return f"A: {excerpt(item.output_a)}\n\nB: {excerpt(item.output_b)}"
    return excerpt(item.output)


def excerpt(text: str | None) -> str | None:
    return text if text is None or len(text) <= MOST_CHARACTERS else f"{text[:MOST_CHARACTERS]} [...]"
