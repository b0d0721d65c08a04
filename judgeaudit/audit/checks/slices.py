"""Splits the answers into slices, to find where the judge does worse and where the answers do.

Errors are compared, and not kappas, because kappa falls wherever nearly all answers are good. The test allows for the
number of slices.
"""

from typing import NamedTuple

import numpy as np

from judgeaudit.audit.checks.agreement import AgreementResult, check_agreement, check_gates
from judgeaudit.audit.checks.score import Score, check_score
from judgeaudit.core.formatting import decimal, percent
from judgeaudit.core.result import Section, Status
from judgeaudit.core.scale import Scale
from judgeaudit.evidence.labelled import Labelled
from judgeaudit.evidence.panel import Counts, Panel
from judgeaudit.stats import moments, rates
from judgeaudit.stats.estimate import Bools, Floats
from judgeaudit.stats.sample import average

_FEWEST_LABELS = 30


class Slice(Section):
    field: str
    value: str
    counts: Counts
    agreement: AgreementResult | None
    score: Score | None
    status: Status
    """A slice is flagged if the judge is surely worse there than elsewhere, and clear if it meets every gate."""
    too_small: bool
    scores_lower: bool
    """This is true if the judge surely scores these answers worse than the rest."""
    finding: str


def check_slices(panel: Panel) -> list[Slice]:
    parts = [
        (field, value, items)
        for field in panel.settings.by
        for value, items in panel.catalog.split(field, panel.judgments.present).items()
    ]
    return [_slice(panel, field, value, items, len(parts)) for field, value, items in parts]


def _slice(panel: Panel, field: str, value: str, items: Bools, tests: int) -> Slice:
    part, worse = panel.only(items), _worse_than_the_rest(panel, items, tests)
    too_small = len(part.labelled) < _FEWEST_LABELS
    status: Status
    if worse:
        status, finding = "flagged", f'The judge is worse where {field} is "{value}": {worse}.'
    elif too_small:
        status, finding = "inconclusive", "Too few labels to tell."
    elif all(gate.status == "met" for gate in check_gates(part)):
        status, finding = "clear", "Meets every gate."
    else:
        status, finding = "inconclusive", "Not shown to be worse than the rest."
    scored, scale = panel.scored, panel.criterion.scale
    lead = rates.against_rest(
        panel.scores.means[scored], items[scored], scale.bounds, panel.sample(scored).bonferroni(tests)
    )
    return Slice(
        field=field,
        value=value,
        counts=part.counts,
        agreement=check_agreement(part),
        score=check_score(part, whole=panel),
        status=status,
        too_small=bool(too_small and not worse),
        scores_lower=scale.ordered and lead.times(panel.criterion.direction).below(0),
        finding=finding,
    )


class _ErrorKind(NamedTuple):
    phrase: str
    size: Floats
    """This is the size of the error on each labelled answer."""
    counts: Floats
    """This weights each labelled answer by how far the error could be made on it."""


def _worse_than_the_rest(panel: Panel, items: Bools, tests: int) -> str | None:
    """Describe an error that is surely larger in the slice, if any is. Passes and failures are compared apart."""
    labelled, scale = panel.labelled, panel.criterion.scale
    if not (inside := items[labelled.items]).any():
        return None
    kinds = _error_kinds(labelled, scale)
    sample = labelled.sample.bonferroni(tests * len(kinds))
    largest, write = (scale.width, decimal) if scale.numeric else (1, percent)
    for kind in kinds:
        if rates.against_rest(kind.size, inside, (0, largest), sample, kind.counts).above(0):
            weights = kind.counts * labelled.weights
            here, elsewhere = average(kind.size, weights * inside), average(kind.size, weights * ~inside)
            return f"{kind.phrase.format(write(here))}, against {write(elsewhere)} elsewhere"
    return None


def _error_kinds(labelled: Labelled, scale: Scale) -> list[_ErrorKind]:
    judge, human, every_answer = labelled.judge.means, labelled.human.means, np.ones(len(labelled))
    if scale.numeric:
        return [_ErrorKind("it is off by {} on average", abs(judge - human), every_answer)]
    if scale.ordered:
        return [
            _ErrorKind("it passes {} of what people fail", judge, 1 - human),
            _ErrorKind("it fails {} of what people pass", 1 - judge, human),
        ]
    differs = 1 - moments.match_chances(labelled.judge, labelled.human)
    return [_ErrorKind("it differs from people {} of the time", differs, every_answer)]
