"""How sure is a pass rate, and how much evidence does a question take?"""

from collections.abc import Iterable

from judgeaudit.planning.interval import IntervalResult, intervals
from judgeaudit.planning.sizes import PlanRequest, PlanResult, plan
from judgeaudit.stats.estimate import Confidence


def rate_interval(passes: int, cases: int, *, level: float = 0.95, seed: int = 0) -> IntervalResult:
    """Give a pass rate's interval four ways. Quote the exact one.

    The cases are taken as independent, and each verdict as correct. For grouped cases or a judge that errs, use
    `audit_judge`.

    Args:
        passes: How many cases passed, from 0 to `cases`.
        cases: How many cases there were, from 1 to a billion.
        level: The confidence level, from 0.5 to 0.999. Default 0.95.
        seed: Of the bootstrap's draws, from 0 up. Default 0.

    Returns:
        A result with an `Estimate` for each method: `exact` (Clopper-Pearson), which holds its level at every rate
        and size, and `wilson`, `normal` and `bootstrap`, which can be too narrow.

    Raises:
        InputError: A count is not a whole number, or an argument is out of its range.

    Example:
        >>> exact = rate_interval(37, 50).exact
        >>> round(exact.low, 3), round(exact.high, 3)
        (0.597, 0.854)
    """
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
