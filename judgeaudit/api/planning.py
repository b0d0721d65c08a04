"""Gives a pass rate's interval, and the cases and labels that a question takes."""

from collections.abc import Iterable

from judgeaudit.options.commands import PlanOptions, RateOptions
from judgeaudit.options.spec import takes, values_for
from judgeaudit.planning.interval import IntervalResult, intervals
from judgeaudit.planning.sizes import PlanRequest, PlanResult, plan
from judgeaudit.stats.estimate import Confidence


@takes(RateOptions)
def rate_interval(options: RateOptions) -> IntervalResult:
    """Give a pass rate's interval four ways. Quote the exact one.

    The cases are taken as independent, and each verdict as correct. For grouped cases or a judge that errs, use
    `audit_judge`.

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
    return intervals(options.passes, options.cases, Confidence(options.level, options.seed))


@takes(PlanOptions)
def plan_sample(options: PlanOptions) -> PlanResult:
    """Say how many cases a margin of error or a difference takes, and how many labels a verdict takes.

    `cases`, `half_width`, `difference` and a judge (`tpr` with `tnr`, or `kappa`) each ask a question, and may be
    combined. With none of them, the result is a table of usual sizes. Rates are shares: 5 points is 0.05.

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
    gates = {"kappa": options.kappa_gate, "tpr": options.tpr_gate, "tnr": options.tnr_gate}
    cases = tuple(options.cases) if isinstance(options.cases, Iterable) else (options.cases,)
    request = PlanRequest(
        **values_for(PlanRequest, options, cases=cases),
        gates={name: gate for name, gate in gates.items() if gate is not None},
    )
    return plan(request, Confidence(options.level, options.seed))
