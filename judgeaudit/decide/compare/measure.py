"""The figures of one pairing: the difference, by the judge and corrected, and its slices."""

import numpy as np

from judgeaudit.decide.compare.pairing import Pairing
from judgeaudit.decide.compare.result import SliceDifference
from judgeaudit.stats import paired, rates
from judgeaudit.stats.corrected_difference import Side, corrected_test
from judgeaudit.stats.estimate import Estimate, Ints
from judgeaudit.stats.paired import Tested


def by_judge(pairing: Pairing) -> Tested:
    """Where answers were left to a person and have no label, it holds whatever scores they would get."""
    complete = paired.paired_test(pairing.differences, pairing.width, pairing.sample)
    if not len(pairing.open_baseline):
        return complete
    baseline, candidate = pairing.scores[pairing.all_baseline], pairing.scores[pairing.all_candidate]
    least, most = pairing.panel.criterion.scale.bounds

    def if_the_rest_were(of_baseline: float, of_candidate: float) -> Tested:
        differences = np.nan_to_num(candidate, nan=of_candidate) - np.nan_to_num(baseline, nan=of_baseline)
        return paired.paired_test(differences.round(9), pairing.width, pairing.panel.sample(pairing.all_baseline))

    lowest, highest = if_the_rest_were(most, least), if_the_rest_were(least, most)
    agree_in_sign = lowest.difference.point * highest.difference.point > 0
    p_value = max(lowest.p_value, highest.p_value) if agree_in_sign else 1.0
    return Tested(_between(complete.difference, lowest.difference, highest.difference), p_value)


def system_score(pairing: Pairing, complete: Ints, left_open: Ints) -> Estimate:
    """Of one system, given its answers to the complete cases and to the open ones."""
    bounds, answers = pairing.panel.criterion.scale.bounds, np.concatenate([complete, left_open])
    on_complete = rates.mean(pairing.scores[complete], bounds, pairing.sample)
    if not len(left_open):
        return on_complete
    sample = pairing.panel.sample(pairing.all_baseline)
    lowest, highest = (rates.mean(np.nan_to_num(pairing.scores[answers], nan=end), bounds, sample) for end in bounds)
    return _between(on_complete, lowest, highest)


def _between(on_complete: Estimate, lowest: Estimate, highest: Estimate) -> Estimate:
    """The worst case each way (Manski, 1989), around the figure from the complete cases as far as that lies within."""
    value = float(np.clip(on_complete.point, lowest.point, highest.point))
    return Estimate.of(value, lowest.lower, highest.upper, lowest.n, f"{lowest.method}, bounded")


def corrected_by_labels(pairing: Pairing) -> Tested | None:
    """None unless both systems have labels on answers that the judge scored."""
    panel, answers = pairing.panel, (pairing.all_baseline, pairing.all_candidate)
    if not all(panel.labelled.items[own].any() for own in answers):
        return None
    return corrected_test(*sides(pairing), panel.criterion.scale.bounds, panel.sample(pairing.all_baseline))


def sides(pairing: Pairing) -> tuple[Side, Side]:
    """The baseline's scores and labels, and the candidate's, on the open cases too."""
    panel, bounds = pairing.panel, pairing.panel.criterion.scale.bounds
    baseline, candidate = pairing.all_baseline, pairing.all_candidate
    # People may label all that the judge left to them, or none of it, so those answers are a stratum of their own.
    # Its mean comes from its labels alone, and the judge's score there is only a placeholder.
    judge = np.where(panel.scored, panel.scores.means, sum(bounds) / 2)
    some_abstain = not panel.scored[np.concatenate([baseline, candidate])].all()
    drawn_from = np.zeros(len(judge), dtype=np.int64) if panel.design.is_simple_random else panel.strata
    strata = 2 * drawn_from + panel.scored

    def side(answers: Ints) -> Side:
        is_stratified = some_abstain or not panel.design.is_simple_random
        return Side(judge[answers], pairing.labels[answers], strata[answers] if is_stratified else None)

    return side(baseline), side(candidate)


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
            wins=int((pairing.gains[part] > 0).sum()),
            losses=int((pairing.gains[part] < 0).sum()),
            difference=test.difference,
            p_adjusted=p,
        )
        for (field, value, part), test, p in zip(parts, tests, paired.holm([t.p_value for t in tests]), strict=True)
    ]
