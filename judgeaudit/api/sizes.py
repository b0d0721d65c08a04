"""How sure is a pass rate, and how much evidence does a question take?"""

from collections.abc import Iterable

from judgeaudit.decide.interval import IntervalResult, intervals
from judgeaudit.decide.plan import PlanRequest, PlanResult, plan
from judgeaudit.stats.estimate import Confidence


def rate_interval(passes: int, cases: int, *, level: float = 0.95, seed: int = 0) -> IntervalResult:
    """A pass rate's exact, Wilson, normal and bootstrap intervals. Quote the exact one."""
    return intervals(passes, cases, Confidence(level, seed))


def plan_sample(
    *,
    rate: float | None = None,
    cases: int | Iterable[int] = (),
    half_width: float | None = None,
    difference: float | None = None,
    discordance: float | None = None,
    unpaired: bool = False,
    sd: float | None = None,
    power: float = 0.8,
    tpr: float | None = None,
    tnr: float | None = None,
    kappa: float | None = None,
    kappa_gate: float | None = None,
    tpr_gate: float | None = None,
    tnr_gate: float | None = None,
    level: float = 0.95,
    seed: int = 0,
) -> PlanResult:
    """The cases needed for a half-width or to detect a difference, and the labels needed for a verdict."""
    given = {"kappa": kappa_gate, "tpr": tpr_gate, "tnr": tnr_gate}
    gates = {name: gate for name, gate in given.items() if gate is not None}
    sizes = tuple(cases) if isinstance(cases, Iterable) else (cases,)
    question = PlanRequest(
        rate, sizes, half_width, difference, discordance, unpaired, sd, power, tpr, tnr, kappa, gates
    )
    return plan(question, Confidence(level, seed))
