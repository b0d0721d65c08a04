"""Figures that were measured with a member present say nothing of the answers that it did not score."""

from dataclasses import replace

import numpy as np

from judgeaudit.audit.checks.failures import MOST_FAILED
from judgeaudit.core.wording import percent
from judgeaudit.mend.jury import Jury
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Estimate


def seated(jury: Jury) -> tuple[Jury, list[str]]:
    """Without the judges that scored the labelled answers far more or less often than the rest, and notes on those.

    A dear judge is often run on the labelled answers alone. It would be measured, and a cheap one would do the work.
    """
    notes = []
    while len(jury.panels) > 1 and (reasons := {name: why for name in jury.panels if (why := _why_not(jury, name))}):
        name = min(reasons, key=lambda each: jury.training.raw[each].present.sum())
        notes.append(
            f'"{name}" is left out on "{jury.criterion.name}": {reasons[name]}. To use it, have it score the same '
            "answers as the others, or name it alone with --judge."
        )
        others = {each: panel for each, panel in jury.panels.items() if each != name}
        jury = replace(jury, panels=others, left_out=(*jury.left_out, jury.panels[name]))
    return jury, notes


def _why_not(jury: Jury, name: str) -> str | None:
    if not jury.panels[name].scored.any():
        return "it gave no score"
    training = jury.training
    labelled = rates.mean(training.raw[name].present.astype(float), (0, 1), training.labelled.sample)
    overall = attendance(jury, name).point
    if labelled.above(overall + MOST_FAILED) or labelled.below(overall - MOST_FAILED):
        return (
            f"it scored {percent(labelled.point)} of the labelled answers and {percent(overall)} of all, so the labels "
            "can't show how a judge that uses it does on the rest"
        )
    return None


def attendance(jury: Jury, name: str) -> Estimate:
    """Of the answers that any member scored, the share that this one did."""
    own = np.asarray(jury.panels[name].scored[jury.scored], dtype=float)
    return rates.mean(own, (0, 1), jury.first.sample(jury.scored))
