"""What a comparison of one attempt with the best of n returns."""

from typing import Literal

from judgeaudit.core.result import Section
from judgeaudit.core.scale import Scale
from judgeaudit.stats.estimate import Estimate


class Strategies(Section):
    one_attempt: Estimate
    oracle: Estimate
    """The best of n by the same scores that grade it: pass@n on a binary scale."""
    judge_pick: Estimate
    gain: Estimate
    """`judge_pick` minus `one_attempt`, paired; the other way round where a lower number is better."""


class Costs(Section):
    """For one case; None where it is not recorded. Nobody can buy an oracle, so its cost is the attempts' alone."""

    one_attempt: float | None
    oracle: float | None
    judge_pick: float | None


class Claim(Section):
    """On the fully labelled cases that have a score or, with stratified labels, on all cases."""

    claimed_gain: Estimate
    real_gain: Estimate
    overstated_by: Estimate
    real_share: Estimate


class CaseCounts(Section):
    cases: int
    too_few_attempts: int
    unscored: int
    """Cases with enough attempts, all of whose judgments failed."""
    labelled: int
    """Cases with enough attempts, all of them labelled."""
    partly_labelled: int
    judgments: int
    failed: int


class Selection(Section):
    criterion: str
    system: str | None
    scale: Scale
    summary: str
    next_step: str
    counts: CaseCounts
    by_judge: Strategies | None
    by_human: Strategies | None
    claim: Claim | None
    cost: Costs
    stratified: bool = False
    """`by_human` rests on every labelled attempt, weighted, and not on the fully labelled cases alone."""


class BestOf(Section):
    schema_version: Literal[1] = 1
    n: int
    judge: str
    mock: bool
    selections: list[Selection]
    level: float
    seed: int
    notes: list[str]
