"""How sure is a pass rate?"""

from judgeaudit.decide.interval import IntervalResult, intervals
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
