"""Tests whether a judge is kinder to one system's answers than people are, as in self-preference.

The gap is the judge's score minus `slope` times the people's, on one system's answers against the others'. It must
hold at every slope that the data allow, or a fair judge would be accused. A noisy judge pulls scores to the middle,
and so looks lenient to any weak system. Noisy raters do the same, which makes the judge look lenient to any strong
one. The direct and the reverse regression bracket those two cases (Frisch, 1934).
"""

from functools import reduce

import numpy as np

from judgeaudit.audit.checks.agreement import Gate, check_gates, gates_on
from judgeaudit.audit.checks.slices import filter_without, may_be_material, seemingly_missed
from judgeaudit.core.formatting import decimal
from judgeaudit.core.result import Section, Status
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scale import Scale
from judgeaudit.evidence.catalog import MAX_KINDS, NO_VALUE, PAIR_SYSTEMS
from judgeaudit.evidence.labelled import Labelled
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Bools, Estimate, Floats
from judgeaudit.stats.raters import label_noise
from judgeaudit.stats.sample import average, variance

_IMMATERIAL = 0.05
"""A gap within this share of the scale does not matter."""
_ZERO_COVARIANCE = 1e-12
"""A covariance this small is rounding error."""


class Favour(Section):
    system: str
    status: Status
    effect: Estimate
    """The effect is the judge's leniency to this system, minus its leniency to the others."""
    finding: str
    gate_in_doubt: Gate | None = None
    """The system is flagged, may have a tenth of the answers or more, and on them the judge seems to miss this gate."""
    rest: dict[str, list[str]] | None = None
    """With a gate in doubt, this is the filter that keeps the other systems, if one can be written."""


def check_favours(panel: Panel) -> list[Favour]:
    labelled, scale = panel.labelled, panel.criterion.scale
    if scale.paired:
        return _favours_in_pairs(panel)
    systems = panel.catalog.split("system", labelled.items)
    if len(systems) < 2 or not scale.ordered:
        return []
    # With several systems tested, each interval is widened.
    labelled = labelled.bonferroni(len(systems))
    favours = [
        _favour(name, _gap(labelled, is_from_system[labelled.items], scale), panel.criterion)
        for name, is_from_system in systems.items()
        if name != NO_VALUE
    ]
    flagged = [each.system for each in favours if each.status == "flagged"]
    in_doubt = {name: gate for name in flagged if (gate := _gate_in_doubt(panel, name))}
    rest = filter_without(panel, "system", in_doubt) if in_doubt else None
    return [
        each.model_copy(update={"gate_in_doubt": in_doubt[each.system], "rest": rest})
        if each.system in in_doubt
        else each
        for each in favours
    ]


def _favours_in_pairs(panel: Panel) -> list[Favour]:
    """Set each system's share of wins by the judge against its share by people, in the pairs that name it."""
    first, second = (np.array(panel.catalog.field(name), object)[panel.labelled.items] for name in PAIR_SYSTEMS)
    names = sorted({name for a, b in zip(first, second, strict=True) if a and b and a != b for name in (a, b)})
    if not 0 < len(names) <= MAX_KINDS:
        return []
    # One system's gain is the other's loss, so two systems make one test.
    labelled = panel.labelled.bonferroni(len(names) if len(names) > 2 else 1)
    judge, human, weights = labelled.judge.means - 0.5, labelled.human.means - 0.5, labelled.weights
    slopes = [1.0, 0.0]
    if (shared := average(judge * human, weights)) > _ZERO_COVARIANCE:
        slopes = [1.0, shared / average(human**2, weights), average(judge**2, weights) / shared]

    def gap(name: str, slope: float) -> Estimate:
        towards, reach = (first == name).astype(float) - (second == name), (1 + slope) / 2
        own = towards != 0
        return rates.mean((towards * (judge - slope * human))[own], (-reach, reach), labelled.sample[own])

    return [
        _favour(name, reduce(Estimate.hull, (gap(name, slope) for slope in slopes)), panel.criterion) for name in names
    ]


def _gate_in_doubt(panel: Panel, system: str) -> Gate | None:
    """Return a gate whose estimate is too low on this system's answers, unless one is missed on all the answers."""
    items = panel.catalog.split("system", panel.judgments.present).get(system)
    if items is None or not may_be_material(panel, items):
        return None
    if any(gate.status == "missed" for gate in check_gates(panel)):
        return None
    return seemingly_missed(gates_on(panel.only(items).labelled, panel.criterion))


def _gap(labelled: Labelled, by_system: Bools, scale: Scale) -> Estimate:
    """Estimate the gap at a slope of 1, with an interval that spans every slope that the data allow."""
    least, _ = scale.bounds
    judge, human = labelled.judge.means - least, labelled.human.means - least
    slopes = 1, *_slopes(judge, human, labelled, by_system)
    gaps = rates.residuals_against_rest(judge, human, slopes, by_system, scale.width, labelled.sample)
    return reduce(Estimate.hull, gaps)


def _slopes(judge: Floats, human: Floats, labelled: Labelled, by_system: Bools) -> tuple[float, float]:
    """Return the slope of the judge's score on the true label if raters make no errors, and if they make the most."""
    weights = labelled.weights

    def centred_on_each_side(scores: Floats) -> Floats:
        own, others = (average(scores[side], weights[side]) for side in (by_system, ~by_system))
        return scores - np.where(by_system, own, others)

    judge, human = centred_on_each_side(judge), centred_on_each_side(human)
    shared, human_variance = average(judge * human, weights), variance(human, weights)
    if shared <= _ZERO_COVARIANCE:
        return 0.0, 0.0
    steepest = variance(judge, weights) / shared
    # `human` is the raters pooled. Their separate labels show how noisy they are, which narrows the bracket.
    noise = label_noise(labelled.raters, weights)
    if noise is not None and noise < human_variance:
        steepest = min(steepest, shared / (human_variance - noise))
    return shared / human_variance, steepest


def _favour(system: str, effect: Estimate, criterion: Criterion) -> Favour:
    scale = criterion.scale
    if not (effect.above(0) or effect.below(0)):
        is_small = effect.above(-_IMMATERIAL * scale.width) and effect.below(_IMMATERIAL * scale.width)
        finding = f"It is not shown to treat {system} differently from the rest."
        return Favour(system=system, status="clear" if is_small else "inconclusive", effect=effect, finding=finding)
    size = abs(effect.point)
    amount = decimal(size) if scale.numeric else f"{size * 100:.0f} points"
    verb, manner = (
        ("favours", "more lenient") if effect.times(criterion.direction).above(0) else ("disfavours", "harsher")
    )
    finding = f"It {verb} {system}: set against the people, it is {amount} {manner} to that system than to the others."
    return Favour(system=system, status="flagged", effect=effect, finding=finding)
