"""The answers worth reading."""

import numpy as np

from judgeaudit.audit.result import Example
from judgeaudit.core.item import Item
from judgeaudit.stats import moments
from judgeaudit.stats.estimate import Bools, Floats, Ints
from judgeaudit.stats.noise import flips
from judgeaudit.study.panel import Panel

MOST_CHARACTERS = 1200
_MOST_VOTES = 8


def disagreements(panel: Panel) -> list[Example]:
    if not panel.labelled.any():
        return []
    pairs = panel.agreement
    metric = "interval" if panel.criterion.scale.paired else panel.levels.kappa_metric
    _, xx, yy, xy, *_ = moments.between(
        pairs.judge, pairs.human, panel.levels.space(metric, pairs.judge, pairs.human)
    ).T
    distance = np.zeros(len(panel.catalog))
    distance[panel.labelled] = (xx + yy - 2 * xy).round(9)
    return examples(panel, distance, distance > 0)


def lowest(panel: Panel) -> list[Example]:
    return examples(panel, -panel.judge.means, panel.judge.present) if panel.criterion.scale.ordered else []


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
    rows = np.flatnonzero((judgments.item == position) & ~judgments.failed)
    labels = np.flatnonzero(panel.labels.item == position)
    # Of several repeats, quote the one furthest from the people, or else the harshest.
    values = judgments.ratings.value[rows]
    quoted = rows[np.argmax(np.abs(values - panel.human.means[position]) if len(labels) else -values)]

    def written(values: Floats, rows: Ints) -> str:
        words = [panel.criterion.scale.label(value) for value in values[rows[:_MOST_VOTES]]]
        return ", ".join(words + ["..."] * (len(rows) > _MOST_VOTES))

    return Example(
        id=panel.catalog.ids[position],
        judge=written(judgments.ratings.value, rows),
        human=written(panel.labels.ratings.value, labels) or None,
        explanation=excerpt(judgments.ratings.explanation[quoted] or None),
        input=excerpt(item.input_text) if item else None,
        output=answer_text(item) if item else None,
    )


def answer_text(item: Item) -> str | None:
    if item.output_a is not None and item.output_b is not None:
        return f"A: {excerpt(item.output_a)}\n\nB: {excerpt(item.output_b)}"
    return excerpt(item.output)


def excerpt(text: str | None) -> str | None:
    return text if text is None or len(text) <= MOST_CHARACTERS else f"{text[:MOST_CHARACTERS]} [...]"
