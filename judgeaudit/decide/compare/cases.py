"""The cases that a candidate lost and won, by the judge and by people."""

import numpy as np

from judgeaudit.core.excerpt import columns_in_steps, excerpt, excerpt_of
from judgeaudit.decide.compare.pairing import Pairing
from judgeaudit.decide.compare.result import Answer, Disagreement, LabelledPairs
from judgeaudit.stats.estimate import Floats


def labelled_pairs(pairing: Pairing) -> LabelledPairs | None:
    differences = pairing.labels[pairing.candidate] - pairing.labels[pairing.baseline]
    gains = pairing.panel.criterion.direction * differences.round(9)
    if np.isnan(gains).all():
        return None
    return LabelledPairs(
        pairs=int(np.isfinite(gains).sum()),
        wins=int((gains > 0).sum()),
        losses=int((gains < 0).sum()),
        disagreements=lost_and_won(pairing, gains),
    )


def lost_and_won(pairing: Pairing, gains: Floats) -> list[Disagreement]:
    """The candidate's heaviest losses, and then its largest wins."""
    return [
        _case(pairing, int(row))
        for sign in (1, -1)
        for row in np.argsort(sign * gains, kind="stable")[: pairing.panel.settings.examples]
        if sign * gains[row] < 0
    ]


def _case(pairing: Pairing, row: int) -> Disagreement:
    items = [pairing.panel.catalog.item(side[row]) for side in (pairing.baseline, pairing.candidate)]
    return Disagreement(
        case=pairing.cases[row],
        input=excerpt_of(items[0], "input"),
        reference=excerpt_of(items[0], "reference"),
        baseline=_answer(pairing, pairing.baseline[row]),
        candidate=_answer(pairing, pairing.candidate[row]),
        in_steps=columns_in_steps(*items),
        images=list(dict.fromkeys(image for item in items if item for image in item.images)),
    )


def _answer(pairing: Pairing, position: int) -> Answer:
    rows, label = pairing.panel.judgments, pairing.labels[position]
    explanation = rows.ratings.explanation[(rows.item == position) & ~rows.failed][0]
    return Answer(
        score=pairing.scores[position],
        output=excerpt_of(pairing.panel.catalog.item(position), "output"),
        explanation=excerpt(explanation or None),
        human=None if np.isnan(label) else label,
    )
