"""The figures of one pairing: the corrected difference, the cases needed, slices and examples."""

import math

import numpy as np

from judgeaudit.audit.checks.examples import excerpt
from judgeaudit.decide.compare.pairing import Pairing
from judgeaudit.decide.compare.result import Answer, Disagreement, SliceDifference
from judgeaudit.stats import paired
from judgeaudit.stats.corrected_difference import Side, corrected_test
from judgeaudit.stats.estimate import Estimate, Ints
from judgeaudit.stats.paired import Tested
from judgeaudit.stats.power import cases_for_mean, pairs_needed

MOST_CASES = 1_000_000


def corrected_by_labels(pairing: Pairing) -> Tested | None:
    """None unless both systems have labels."""
    panel, labelled = pairing.panel, pairing.panel.labelled
    human = labelled.for_every_item(labelled.human.means)

    def side(answers: Ints) -> Side:
        strata = None if panel.design.is_simple_random else panel.strata[answers]
        return Side(panel.scores.means[answers], human[answers], strata)

    baseline, candidate = side(pairing.baseline), side(pairing.candidate)
    if not (baseline.labelled.any() and candidate.labelled.any()):
        return None
    return corrected_test(baseline, candidate, panel.criterion.scale.bounds, pairing.sample)


def cases_needed(pairing: Pairing, basis: Estimate, is_corrected: bool, margin: float) -> int | None:
    """In all, to settle a difference of the size seen four times in five. None where it is too small to chase."""
    (value, low, high), confidence, differences = basis.numbers, pairing.sample.confidence, pairing.differences
    distance = abs(value + margin)
    if not distance > 1e-6 * pairing.width:
        return None
    if basis.method == paired.EXACT and not (is_corrected or margin):
        needed = pairs_needed(float(abs(differences).mean()), distance, confidence)
    else:
        needed = cases_for_mean((high - low) / 2 / confidence.z * math.sqrt(basis.n), distance, confidence)
    return max(needed, basis.n + 1) if needed <= MOST_CASES else None


def slice_differences(pairing: Pairing) -> list[SliceDifference]:
    panel, among = pairing.panel, np.zeros(len(pairing.panel.catalog), dtype=bool)
    among[pairing.baseline] = True
    parts = [
        (field, value, items[pairing.baseline])
        for field in panel.settings.by
        for value, items in panel.catalog.split(field, among).items()
    ]
    tests = [paired.paired_test(pairing.differences[part], pairing.width, pairing.sample[part]) for *_, part in parts]
    return [
        SliceDifference(
            field=field,
            value=value,
            wins=int((pairing.differences[part] > 0).sum()),
            losses=int((pairing.differences[part] < 0).sum()),
            difference=test.difference,
            p_adjusted=p,
        )
        for (field, value, part), test, p in zip(parts, tests, paired.holm([t.p_value for t in tests]), strict=True)
    ]


def disagreements(pairing: Pairing) -> list[Disagreement]:
    """The candidate's heaviest losses, and then its largest wins."""
    panel, differences = pairing.panel, pairing.differences

    def answer(position: int) -> Answer:
        item, rows = panel.catalog.item(position), panel.judgments
        explanation = rows.ratings.explanation[(rows.item == position) & ~rows.failed][0]
        return Answer(
            score=panel.scores.means[position],
            output=excerpt(item.output) if item else None,
            explanation=excerpt(explanation or None),
        )

    return [
        Disagreement(
            case=pairing.cases[row],
            input=excerpt(item.input_text) if (item := panel.catalog.item(pairing.baseline[row])) else None,
            baseline=answer(pairing.baseline[row]),
            candidate=answer(pairing.candidate[row]),
        )
        for sign in (1, -1)
        for row in np.argsort(sign * differences, kind="stable")[: panel.settings.examples]
        if sign * differences[row] < 0
    ]
