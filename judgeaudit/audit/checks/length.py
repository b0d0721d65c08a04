"""Length bias, allowing for longer answers really being better. These tests observe; a probe experiments."""

import numpy as np

from judgeaudit.audit.result import Length, Status, status_of
from judgeaudit.core.wording import decimal, figure, percent
from judgeaudit.stats import length
from judgeaudit.stats.agreement import correlation
from judgeaudit.stats.estimate import Bools, Estimate
from judgeaudit.stats.votes import Votes
from judgeaudit.study.panel import Panel

SLOPE_MATERIAL, SLOPE_TOLERATED = 0.1, 0.3
PASS_RATE_MATERIAL = 0.2
WIN_RATE_MATERIAL = 0.1
_MOST_SECOND_LOOKS = 50


def check_length(panel: Panel) -> Length | None:
    scale = panel.criterion.scale
    known = panel.judge.present & np.isfinite(panel.lengths)
    if not known.any() or not (scale.ordered or scale.paired):
        return None
    if not (labelled := known & panel.labelled).any():
        return _unlabelled(panel, known)
    if scale.paired:
        return _pairwise(panel, labelled)
    # The slope accuses fair judges on pass/fail labels, whatever scale they are declared on.
    is_pass_fail = np.isin(panel.labels.votes.value, scale.bounds).all()
    return _binary(panel, labelled) if is_pass_fail else _numeric(panel, labelled)


def _unflagged(status: Status, effect: Estimate) -> str:
    if status == "clear":
        return "It shows no material preference for long or short answers."
    why = f": {effect.reason}" if effect.reason else ""
    return f"A preference for length is neither shown nor ruled out{why}."


def _unlabelled(panel: Panel, items: Bools) -> Length:
    log_length = np.log(panel.lengths[items].clip(1))
    if panel.criterion.scale.paired:
        a, b = (np.log(side[items].clip(1)) for side in panel.catalog.pair_lengths)
        log_length = a - b
    effect = correlation(log_length, panel.judge.means[items], panel.sample(items))
    finding = (
        f"The correlation of its scores with length is {figure(effect, decimal)}. "
        "That proves nothing, since longer answers are often better."
    )
    return Length(status="inconclusive", effect=effect, unit="correlation", finding=finding)


def _numeric(panel: Panel, items: Bools) -> Length:
    effect = length.excess_slope(
        panel.lengths[items], panel.judge.means[items], panel.labels.votes[items], panel.sample(items)
    )
    status = status_of(effect, SLOPE_MATERIAL, SLOPE_TOLERATED)
    finding = _unflagged(status, effect)
    if status == "flagged":
        # From SDs for each SD of log length to the scale's own points for each doubling.
        slope = effect.point * panel.judge.means[items].std() / np.log2(panel.lengths[items].clip(1)).std()
        finding = (
            f"It scores an answer twice as long about {abs(slope):.2g} points {'higher' if slope > 0 else 'lower'} "
            "than an equally good shorter one."
        )
    return Length(status=status, effect=effect, unit="sd", finding=finding)


def _binary(panel: Panel, items: Bools) -> Length:
    sides, bounds = (panel.labels.votes.majority(), panel.judge), panel.criterion.scale.bounds
    consensus, judge = (np.interp(side.means[items], bounds, (0, 1)) for side in sides)
    gaps = length.tail_gaps(panel.lengths[items], judge, consensus, panel.sample(items))
    if not gaps:
        effect = Estimate.undefined("too few labelled answers differ in length", int(items.sum()))
        return Length(
            status="inconclusive", effect=effect, unit="pass_rate", finding=_unflagged("inconclusive", effect)
        )
    strongest = max(gaps, key=lambda each: max(each.gap.lower, -each.gap.upper))
    if status_of(strongest.gap, PASS_RATE_MATERIAL) != "flagged":
        widest = [status_of(each.gap, PASS_RATE_MATERIAL) for each in gaps if each.percentile == length.CUTS[0]]
        status: Status = "clear" if widest == ["clear", "clear"] else "inconclusive"
        return Length(status=status, effect=strongest.gap, unit="pass_rate", finding=_unflagged(status, strongest.gap))
    kind = "right" if strongest.human_passed else "wrong"
    finding = (
        f"It passes {percent(strongest.rate_longer)} of the longest {kind} answers, "
        f"against {percent(strongest.rate_shorter)} of the other {kind} answers."
    )
    doubted = (consensus == strongest.human_passed) & (judge != consensus) & (panel.labels.votes.counts[items] == 1)
    errs_on_longer = (strongest.rate_longer > strongest.rate_shorter) != strongest.human_passed
    second_look = np.flatnonzero(items)[doubted & (strongest.longer == errs_on_longer)][:_MOST_SECOND_LOOKS]
    ids = [panel.catalog.ids[position] for position in second_look]
    return Length(status="flagged", effect=strongest.gap, unit="pass_rate", finding=finding, second_look=ids)


def _pairwise(panel: Panel, items: Bools) -> Length:
    a, b = panel.catalog.pair_lengths
    items = items & (a != b)

    def for_longer(votes: Votes) -> Votes:
        value = np.where((a > b)[votes.item], votes.value, 1 - votes.value)
        return Votes(votes.item, value, votes.weight, votes.size)[items]

    judge, humans = for_longer(panel.judge), for_longer(panel.human)
    effect = length.preference_for_longer(judge, humans, panel.sample(items))
    status = status_of(effect, WIN_RATE_MATERIAL)
    finding = _unflagged(status, effect)
    if status == "flagged":
        finding = (
            f"It picks the longer answer in {percent(judge.means.mean())} of pairs, "
            f"where people pick it in {percent(humans.means.mean())}."
        )
    return Length(status=status, effect=effect, unit="win_rate", finding=finding)
