"""Whether the labels and the scores may run opposite ways, as when true marks a fault on one side only.

Kappa itself hardly shows it where one label is common: a perfect judge of answers that pass nine times in ten gets
-0.22 against reversed labels. So the labels are turned round, to see whether the judge then agrees with them.
"""

from dataclasses import replace

from judgeaudit.core.result import Section
from judgeaudit.stats.estimate import Estimate
from judgeaudit.study.panel import Panel

_SURELY_AGREES = 0.2
_SURELY_AGREES_ON_PAIRS = 0.7
"""Pairs can be built to mislead, and honest judges then come this near to the opposite of the labels."""


class Reversal(Section):
    kappa_if_reversed: Estimate
    flags: str | None
    """That would read the labels the other way round, where their words can run either way."""


def check_reversal(panel: Panel) -> Reversal | None:
    """None unless the judge does worse than chance, and surely agrees with the labels reversed."""
    labelled, scale = panel.labelled, panel.criterion.scale
    has_two_ends = scale.score_name is not None or len(scale.values or ()) == 2
    if not (labelled and has_two_ends and labelled.agreement.gated_kappa().point < 0):
        return None
    reversed_labels = labelled.human.with_values(sum(scale.bounds) - labelled.human.value)
    kappa = replace(labelled, human=reversed_labels).agreement.gated_kappa()
    if not kappa.above(_SURELY_AGREES_ON_PAIRS if scale.paired else _SURELY_AGREES):
        return None
    return Reversal(kappa_if_reversed=kappa, flags=panel.label_history.reversing_flags)
