"""What kind of wrong a judge is: lenient or harsh, timid with the scale, or right at another threshold."""

import numpy as np

from judgeaudit.audit.result import Calibration, Reason, Threshold
from judgeaudit.core.wording import decimal, percent
from judgeaudit.stats import gaps, rates, threshold
from judgeaudit.stats.estimate import Estimate
from judgeaudit.study.panel import Panel

_COMPRESSED = 0.8
_USED_BY_PEOPLE = 5
_FEWEST_FOR_THRESHOLD = 20


def check_calibration(panel: Panel) -> Calibration | None:
    scale = panel.criterion.scale
    if not (scale.ordered and panel.labelled.any()):
        return None
    pairs, width = panel.agreement, scale.bounds[1] - scale.bounds[0]
    leniency = rates.mean(pairs.judge.means - pairs.human.means, (-width, width), pairs.sample)
    spread = Estimate.undefined("the scale is not numeric")
    if scale.numeric:
        # Of single ratings: a consensus is narrower than any one rater, which would hide a timid judge.
        singles = panel.judgments.votes[panel.labelled], panel.labels.votes[panel.labelled]
        spread = gaps.spread_ratio(*singles, panel.levels, pairs.sample)
    unused, best = _unused_levels(panel), _threshold(panel)
    findings = {}
    if leniency.above(0) or leniency.below(0):
        kind, side = ("lenient", "above") if leniency.above(0) else ("harsh", "below")
        size = abs(leniency.point)
        gap = f"mean score is {decimal(size)}" if scale.numeric else f"pass rate is {size * 100:.1f} points"
        findings[kind] = f"It is {kind}: on the same answers its {gap} {side} the people's."
    if spread.below(_COMPRESSED):
        findings["compressed"] = (
            f"Its scale is compressed: its scores spread {percent(spread.point)} as far as people's."
        )
    if unused:
        findings["unused_levels"] = f"It never gives {' or '.join(unused)}, which people do."
    if best and best.held_out_accuracy.lower > best.accuracy_at_pass_at.point:
        findings["better_threshold"] = (
            f"Passing its scores from {best.best:g} up would match people on "
            f"{percent(best.held_out_accuracy.point)} of answers, "
            f"against {percent(best.accuracy_at_pass_at.point)} now."
        )
    reasons = [Reason(code=code, text=text) for code, text in findings.items()]
    return Calibration(leniency=leniency, spread_ratio=spread, unused_levels=unused, threshold=best, findings=reasons)


def _unused_levels(panel: Panel) -> list[str]:
    scale, labels = panel.criterion.scale, panel.labels.votes[panel.labelled]
    given = set(np.unique(panel.judgments.votes.value))
    return [
        scale.label(level)
        for level in scale.values or ()
        if level not in given and labels.weight[labels.value == level].sum() >= _USED_BY_PEOPLE
    ]


def _threshold(panel: Panel) -> Threshold | None:
    pairs, pass_at = panel.agreement, panel.criterion.pass_at
    if pass_at is None or pairs.human.size < _FEWEST_FOR_THRESHOLD:
        return None
    human = pairs.human.average(pairs.human.value >= pass_at)
    if not np.ptp(human) or pairs.sample.group_count(len(human)) < threshold.FOLDS:
        return None

    return Threshold(
        best=threshold.best_threshold(pairs.judge, human, pairs.judge.present),
        held_out_accuracy=threshold.held_out_accuracy(pairs.judge, human, pairs.sample),
        accuracy_at_pass_at=threshold.accuracy(pairs.judge.average(pairs.judge.value >= pass_at), human, pairs.sample),
    )
