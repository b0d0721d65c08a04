"""Self-preference: a judge that is kinder to one system's answers than the people are."""

import numpy as np

from judgeaudit.audit.result import Favour, Status
from judgeaudit.core.wording import decimal
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Bools, Estimate, Floats
from judgeaudit.stats.raters import label_noise
from judgeaudit.stats.votes import Votes
from judgeaudit.study.catalog import NO_VALUE
from judgeaudit.study.panel import Panel

_IMMATERIAL = 0.05
"""As a share of the scale."""


def check_favours(panel: Panel) -> list[Favour]:
    systems = panel.catalog.split("system", panel.labelled)
    if len(systems) < 2 or not panel.criterion.scale.ordered:
        return []
    return [
        _favour(panel, name, items[panel.labelled], len(systems)) for name, items in systems.items() if name != NO_VALUE
    ]


def _favour(panel: Panel, system: str, its: Bools, looks: int) -> Favour:
    """The gap must hold however strongly the judge follows the labels, or a fair judge would be accused.

    A noisy judge pulls scores to the middle, and so looks lenient to any weak system. Noisy raters do the
    same, which makes the judge look lenient to any strong one. The two slopes bracket those cases.
    """
    (least, most), pairs = panel.criterion.scale.bounds, panel.agreement
    width, sample = most - least, pairs.sample.bonferroni(looks)
    judge, human = pairs.judge.means - least, pairs.human.means - least

    def gap(slope: float) -> Estimate:
        return rates.against_rest(judge - slope * human, its, (-slope * width, width), sample)

    effect = gap(1)
    for slope in _slopes(judge, human, panel.labels.votes[panel.labelled], its):
        effect = effect.hull(gap(slope))
    status: Status = (
        "clear" if effect.above(-_IMMATERIAL * width) and effect.below(_IMMATERIAL * width) else "inconclusive"
    )
    finding = f"It is not shown to treat {system} differently from the rest."
    if effect.above(0) or effect.below(0):
        size = abs(effect.point)
        status, amount = "flagged", decimal(size) if panel.criterion.scale.numeric else f"{size * 100:.0f} points"
        finding = (
            f"It {'favours' if effect.above(0) else 'disfavours'} {system}: set against the people, it is {amount} "
            f"{'more lenient' if effect.above(0) else 'harsher'} to that system than to the others."
        )
    return Favour(system=system, status=status, effect=effect, finding=finding)


def _slopes(judge: Floats, human: Floats, labels: Votes, its: Bools) -> tuple[float, float]:
    """Of the judge's score on the true label: if the raters make no errors, and if they make all that they can."""
    judge, human = (side - np.where(its, side[its].mean(), side[~its].mean()) for side in (judge, human))
    shared, signal = float(np.mean(judge * human)), float(human.var())
    if shared <= 0:
        return 0.0, 0.0
    steepest = float(judge.var()) / shared
    if (noise := label_noise(labels)) is not None and noise < signal:
        steepest = min(steepest, shared / (signal - noise))
    return shared / signal, steepest
