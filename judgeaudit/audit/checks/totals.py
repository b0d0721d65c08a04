"""Traces the gap between the judge's total and the people's back to the criteria that it is worked out from."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from judgeaudit.audit.checks.checklists import Closeness, closeness
from judgeaudit.core.result import Section
from judgeaudit.evidence.labelled import Labelled, share_passing
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats.estimate import Floats
from judgeaudit.stats.sample import average

_FEWEST_UNZEROED = 10


class Parts(NamedTuple):
    """One judge's panels on the parts of a total, with one score for each answer."""

    weighted: list[tuple[float, Panel]]
    must_pass: list[Panel]


class Veto(Section):
    """A criterion that must pass makes the total 0 where it fails, so one error on it can cost all of an answer's."""

    criterion: str
    answers: int
    """The judge and people differ on whether this many answers pass it."""
    share: float
    """Those answers have this share of the total's squared error."""


class TotalFacts(Section):
    parts: list[str]
    vetoes: list[Veto]
    """The one with the largest share comes first."""
    shares: dict[str, float]
    """This is each weighted criterion's share of the error on the answers that neither side zeroed, largest first."""
    zeroed: float | None
    """By people's labels, this share of the answers fails a criterion that must pass."""
    unzeroed: Closeness | None
    """This compares the totals of the answers that neither side zeroed. Many zeros can carry kappa by themselves."""
    weights: dict[str, float] = {}
    must_pass: list[str] = []
    """These two say how the total was worked out."""


def check_total(panel: Panel, parts: Parts) -> TotalFacts:
    labelled = panel.labelled
    names = [each.criterion.name for each in (*(own for _, own in parts.weighted), *parts.must_pass)]
    formula: dict[str, Any] = {
        "parts": list(dict.fromkeys(names)),
        "weights": {each.criterion.name: weight for weight, each in parts.weighted},
        "must_pass": [each.criterion.name for each in parts.must_pass],
    }
    if not labelled:
        return TotalFacts(**formula, vetoes=[], shares={}, zeroed=None, unzeroed=None)
    ids, weights = panel.catalog.ids_of(labelled.items), labelled.weights
    error = weights * (labelled.judge.means - labelled.human.means) ** 2
    by_judge, by_people, vetoes = np.zeros(len(ids), bool), np.zeros(len(ids), bool), []
    for part in parts.must_pass:
        own = part.labelled
        judge, people = (
            _on(ids, part, own, 1 - share_passing(side, part.criterion)) for side in (own.judge, own.human)
        )
        by_judge, by_people = by_judge | (judge > 0), by_people | (people > 0)
        if (differ := abs(judge - people) >= 0.5).any():
            share = round(float(error[differ].sum() / (error.sum() or 1)), 10)
            vetoes.append(Veto(criterion=part.criterion.name, answers=int(differ.sum()), share=share))
    is_unzeroed = ~(by_judge | by_people)
    errors = {
        part.criterion.name: weight * float(weights @ (is_unzeroed * _on(ids, part, part.labelled, _distance(part))))
        for weight, part in parts.weighted
    }
    has_both_kinds = _FEWEST_UNZEROED <= is_unzeroed.sum() < len(ids)
    return TotalFacts(
        **formula,
        vetoes=sorted(vetoes, key=lambda each: -each.share),
        shares=_shares(errors),
        zeroed=round(average(by_people.astype(float), weights), 10) if parts.must_pass else None,
        unzeroed=closeness(panel, labelled[is_unzeroed]) if has_both_kinds else None,
    )


def _on(ids: list[str], part: Panel, labelled: Labelled, values: Floats) -> Floats:
    """Return a part's figure for each of these answers, or 0 where it has none. Its catalog may be another one."""
    known = dict(zip(part.catalog.ids_of(labelled.items), values.tolist(), strict=True))
    return np.array([known.get(each, 0.0) for each in ids])


def _distance(part: Panel) -> Floats:
    return np.asarray(abs(part.labelled.judge.means - part.labelled.human.means) / part.criterion.scale.width)


def _shares(errors: Mapping[str, float]) -> dict[str, float]:
    largest_first = sorted((name for name in errors if errors[name]), key=lambda name: -errors[name])
    return {name: round(errors[name] / sum(errors.values()), 10) for name in largest_first}
