"""Puts the judges in one order, over all the criteria."""

from collections import Counter
from statistics import fmean

from judgeaudit.audit.checks.contest import Contest
from judgeaudit.audit.result import JudgeAudit, Placing
from judgeaudit.audit.verdict import WORST_FIRST, worst
from judgeaudit.core.result import Verdict
from judgeaudit.stats.estimate import Estimate


def deciding_contests(contests: list[Contest]) -> list[Contest]:
    """Those shared by the judges that entered the most, so that one with fewer can't drop a criterion for the rest."""
    entered = Counter(judge for contest in contests for judge in contest.kappas)
    most = max(entered.values(), default=0)
    if sum(times == most for times in entered.values()) < 2:
        most = 0
    entrants = {judge for judge, times in entered.items() if times >= most}
    return [contest for contest in contests if contest.kappas.keys() >= entrants]


def place_judges(judges: list[JudgeAudit], criteria: list[str], contests: list[Contest]) -> list[Placing]:
    """The best first. Agreement only orders judges with the same verdict: a biased judge may well have the most."""
    with_all = deciding_contests(contests)
    first, *others = sorted((_placing(judge, criteria, with_all) for judge in judges), key=_merit, reverse=True)

    def with_gap(other: Placing) -> Placing:
        if first.kappa is None or other.kappa is None:
            return other
        gap = _mean([contest.lead(other.judge, first.judge) for contest in with_all])
        return other.model_copy(update={"gap_to_first": gap})

    return [first, *map(with_gap, others)]


def _placing(judge: JudgeAudit, criteria: list[str], contests: list[Contest]) -> Placing:
    verdicts: dict[str, Verdict] = {each.criterion: each.verdict for each in judge.criteria}
    kappas = [contest.kappas[judge.judge] for contest in contests if judge.judge in contest.kappas]
    return Placing(
        judge=judge.judge,
        verdict=worst([verdicts.get(name, "inconclusive") for name in criteria]),
        trusted_on=[name for name, verdict in verdicts.items() if verdict == "trust"],
        kappa=_mean(kappas) if kappas and len(kappas) == len(contests) else None,
        gap_to_first=None,
    )


def _merit(placing: Placing) -> tuple[int, int, float]:
    kappa = placing.kappa.point if placing.kappa else float("-inf")
    return WORST_FIRST.index(placing.verdict), len(placing.trusted_on), kappa


def _mean(figures: list[Estimate]) -> Estimate:
    """The limits are averaged too. That is exact where the criteria move as one, and otherwise errs wide."""
    if undefined := [figure for figure in figures if not figure.defined]:
        return undefined[0]
    value, low, high = map(fmean, zip(*(figure.numbers for figure in figures), strict=True))
    return Estimate.of(value, low, high, min(figure.n for figure in figures), figures[0].method)
