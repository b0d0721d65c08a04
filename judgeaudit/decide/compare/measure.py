"""The figures of one pairing: the corrected difference, slices and examples."""

import numpy as np

from judgeaudit.audit.checks.examples import excerpt
from judgeaudit.decide.compare.pairing import Pairing
from judgeaudit.decide.compare.result import Answer, Disagreement, SliceDifference
from judgeaudit.stats import paired
from judgeaudit.stats.corrected_difference import Side, corrected_test
from judgeaudit.stats.estimate import Ints
from judgeaudit.stats.paired import Tested


def sides(pairing: Pairing) -> tuple[Side, Side]:
    """The baseline's scores and labels, and the candidate's."""
    panel, labelled = pairing.panel, pairing.panel.labelled
    human = labelled.for_every_item(labelled.human.means)

    def side(answers: Ints) -> Side:
        strata = None if panel.design.is_simple_random else panel.strata[answers]
        return Side(panel.scores.means[answers], human[answers], strata)

    return side(pairing.baseline), side(pairing.candidate)


def corrected_by_labels(pairing: Pairing) -> Tested | None:
    """None unless both systems have labels."""
    baseline, candidate = sides(pairing)
    if not (baseline.labelled.any() and candidate.labelled.any()):
        return None
    return corrected_test(baseline, candidate, pairing.panel.criterion.scale.bounds, pairing.sample)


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
