"""How much evidence does a question take?"""

from collections.abc import Iterable

from judgeaudit.decide.plan.planning import plan
from judgeaudit.decide.plan.request import PlanRequest
from judgeaudit.decide.plan.result import PlanResult
from judgeaudit.stats.estimate import Confidence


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
    """Say how many cases a margin of error or a difference takes, and how many labels a verdict takes.

    `cases`, `half_width`, `difference` and a judge (`tpr` with `tnr`, or `kappa`) each ask a question, and may be
    combined. With none of them, the result is a table of usual sizes. Rates are shares: 5 points is 0.05.

    Args:
        rate: The pass rate that you expect; with `unpaired`, the lower system's; with a judge, the share that people
            pass. Default 0.5, which needs the most cases, or 0.75 for a judge and for the table of usual sizes.
        cases: One test-set size, or several, at which to give the interval's half-width.
        half_width: The margin of error to find the cases for.
        difference: The difference between two systems to find the cases for.
        discordance: The share of cases that one system passes and the other fails. Default 0.2, or twice `difference`
            if that is more.
        unpaired: The two systems answer different cases. Default False.
        sd: For numeric scores, their standard deviation or, for a paired `difference`, that of each case's
            difference. `half_width` and `difference` are then in the same units. Default: scores are pass/fail.
        power: The chance of detecting the difference, or of reaching a verdict, from 0.5 to 0.99. Default 0.8.
        tpr: The share of good answers that you expect the judge to pass. Goes with `tnr`.
        tnr: The share of bad answers that you expect the judge to fail. Goes with `tpr`.
        kappa: The judge's expected kappa, in place of `tpr` and `tnr`. It is taken to pass as many answers as people.
        kappa_gate: What the lower limit of kappa must reach. Default 0.6, as in an audit.
        tpr_gate: The same for TPR. Default 0.7.
        tnr_gate: The same for TNR. Default 0.7.
        level: The confidence level, from 0.5 to 0.999. Default 0.95.
        seed: Of the simulated audits, from 0 up. Default 0.

    Returns:
        A result with `half_widths` (one for each of `cases`), `precision.cases` (for `half_width`), `differences`
        (each with the `cases` for each system), `audit.labels` and `audit.verdict` (for a judge; `labels` is None if
        2,000 would not do), and the `assumptions` made. A part that was not asked for is empty or None.

    Raises:
        InputError: A value is out of its range, or two arguments do not go together.

    Example:
        >>> plan_sample(half_width=0.05, rate=0.75).precision.cases
        289
    """
    gates = {"kappa": kappa_gate, "tpr": tpr_gate, "tnr": tnr_gate}
    request = PlanRequest(
        rate=rate,
        cases=tuple(cases) if isinstance(cases, Iterable) else (cases,),
        half_width=half_width,
        difference=difference,
        discordance=discordance,
        unpaired=unpaired,
        sd=sd,
        power=power,
        tpr=tpr,
        tnr=tnr,
        kappa=kappa,
        gates={name: gate for name, gate in gates.items() if gate is not None},
    )
    return plan(request, Confidence(level, seed))
