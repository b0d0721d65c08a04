"""Several judges, ranked by their agreement with the same labels."""

from itertools import combinations

from judgeaudit.audit.checks.contest import Contest
from judgeaudit.core.result import Section
from judgeaudit.core.wording import count, listed
from judgeaudit.stats.estimate import Estimate

_MOST_NAMED = 3


class Rank(Section):
    judge: str
    kappa: Estimate
    gap_to_best: Estimate | None
    tied_with: list[str]
    """The judges that this one can't be told from."""


class Ranking(Section):
    """By agreement alone, whatever the verdicts. `Choice` says which judge to use."""

    criterion: str
    judges: list[Rank]
    finding: str


def rank_judges(contest: Contest) -> Ranking:
    order = sorted(contest.kappas, key=lambda name: -contest.kappas[name].point)
    gaps = {(ahead, behind): contest.lead(behind, ahead) for ahead, behind in combinations(order, 2)}
    close = {frozenset(pair) for pair, gap in gaps.items() if not gap.below(0)}
    ranks = [
        Rank(
            judge=name,
            kappa=contest.kappas[name],
            gap_to_best=gaps.get((order[0], name)),
            tied_with=[other for other in order if {name, other} in close],
        )
        for name in order
    ]
    outcome = "agrees with people better than any other"
    if rivals := ranks[0].tied_with:
        outcome = f"has the highest kappa, but cannot be told apart from {named_or_counted(rivals)}"
    finding = f"On {count(contest.answers, 'shared answer')}, {order[0]} {outcome}."
    return Ranking(criterion=contest.criterion, judges=ranks, finding=finding)


def named_or_counted(judges: list[str]) -> str:
    return listed(judges) if len(judges) <= _MOST_NAMED else count(len(judges), "other judge")
