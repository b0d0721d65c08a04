"""Works out a pass rate's interval in four ways.

The exact one (Clopper and Pearson, 1934) is the one to quote, since it alone holds its level at every rate and size.
The others are there to be compared with figures from other tools.
"""

from typing import Literal

from judgeaudit.core.result import Section
from judgeaudit.errors import InputError
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Confidence, Estimate

MOST_CASES = 1_000_000_000


class IntervalResult(Section):
    """A pass rate with its interval by each of four methods."""

    schema_version: Literal[1] = 1
    passes: int
    cases: int
    level: float
    seed: int
    quote: Literal["exact"] = "exact"
    exact: Estimate
    wilson: Estimate
    normal: Estimate
    bootstrap: Estimate


def intervals(passes: int, cases: int, confidence: Confidence) -> IntervalResult:
    hint = "For 37 passes in 50 cases, give 37 and then 50."
    cases = checked_count("The number of cases", cases, least=1, most=MOST_CASES, hint=hint)
    passes = checked_count(
        "The number of passes", passes, least=0, most=cases, hint=f"It can't be more than the number of cases. {hint}"
    )
    return IntervalResult(
        passes=passes,
        cases=cases,
        level=confidence.level,
        seed=confidence.seed,
        exact=rates.clopper_pearson(passes, cases, confidence),
        wilson=rates.wilson(passes, cases, confidence),
        normal=rates.normal(passes, cases, confidence),
        bootstrap=rates.bootstrap(passes, cases, confidence),
    )


def checked_count(name: str, count: int, *, least: int, most: int, hint: str) -> int:
    """Return the count as an int, or refuse it. A whole float such as 37.0 will do. `hint` ends the error's message."""
    if not least <= count <= most or count != int(count):
        raise InputError(f"{name} must be a whole number from {least} to {most:,}. {hint}")
    return int(count)
