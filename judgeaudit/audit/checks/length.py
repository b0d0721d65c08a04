"""Tests for length bias, allowing for longer answers really being better. These tests observe; a probe experiments.

Each kind of label has its own test, and its own size of effect that matters:

- numbers: the judge's slope on length, beyond the slope that quality explains;
- pass or fail: the judge's pass rate on long answers against short ones, where people gave both the same label;
- pairs: how much more often than people the judge picks the longer answer.
"""

from typing import Literal

import numpy as np

from judgeaudit.audit.checks.agreement import Gate, from_worst_to_best, gates_on
from judgeaudit.audit.checks.raters import gap_to_raters
from judgeaudit.core.formatting import decimal, figure, percent
from judgeaudit.core.result import Section, Status, bias_status
from judgeaudit.evidence.labelled import Labelled
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats import rates
from judgeaudit.stats.agreement import correlation
from judgeaudit.stats.estimate import Bools, Estimate, Floats
from judgeaudit.stats.length import CUTS, TailGap, excess_slope, preference_for_longer, tail_gaps
from judgeaudit.stats.sample import average, deviation, percentiles
from judgeaudit.stats.votes import Votes

_PERCENTILES = (20, 40, 60, 80)
_TAIL_PERCENTILE = 95
"""With enough answers the last band is narrow, since that is where faults sit."""
_FEWEST_FOR_TAIL = 200

_SLOPE_MATERIAL, _SLOPE_TOLERATED = 0.1, 0.3
"""A slope is flagged if it is surely past the first of these, and clear if it is surely within the second.

Both are in SDs of the judge's score for each SD of log length.
"""
_PASS_RATE_MATERIAL = 0.2
_WIN_RATE_MATERIAL = 0.1
_MOST_SECOND_LOOKS = 50
_MOST_SLIPS = 0.05
"""Errors on up to this share of some answers may all be a rater's slips."""
_LONG_TAIL = 3

Unit = Literal["sd", "pass_rate", "win_rate", "correlation"]


class LengthBand(Section):
    shortest: int
    longest: int
    judge: Estimate
    human: Estimate | None


class LongAnswerMiss(Section):
    percentile: int
    """The gate is missed on the answers above this percentile of length."""
    gate: Gate
    gap_to_raters: Estimate
    """This is the judge's kappa minus the raters' own, on those answers."""


class LongAnswers(Section):
    misses: list[LongAnswerMiss]
    mostly_labelled_twice: bool


class Length(Section):
    status: Status
    effect: Estimate
    unit: Unit
    finding: str
    second_look: list[str] = []
    """These are the ids of the answers with one label on which the finding rests."""
    bands: list[LengthBand] = []
    long_answers: LongAnswers | None = None
    """The longest answers are only examined if a bias is flagged."""
    percentile: int | None = None
    """For a flagged pass rate, the answers above this percentile of length count as the longest."""
    human_passed: bool | None = None
    """For a flagged pass rate, this says whether people passed or failed the answers that were compared."""
    suspected: bool = False
    """The labels point to a bias that would matter, but do not yet show one."""
    long_tail: bool = False
    """The longest twentieth of the answers are several times as long as the median one."""


def check_length(panel: Panel) -> Length | None:
    scale = panel.criterion.scale
    known = panel.scored & np.isfinite(panel.lengths)
    if not known.any() or not (scale.ordered or scale.paired):
        return None
    labelled = panel.labels_among(known)
    if not labelled:
        found = _unlabelled(panel, known)
    elif scale.paired:
        found = _pairwise(panel, labelled)
    elif np.isin(panel.all_labels.raters.value, scale.bounds).all():
        # The slope accuses fair judges on pass/fail labels, whatever scale they are declared on.
        found = _pass_fail(panel, labelled)
    else:
        found = _numeric(panel, labelled)
    long_answers = _long_answers(panel, labelled) if found.status == "flagged" else None
    middle, tail = np.percentile(panel.lengths[known], (50, _TAIL_PERCENTILE))
    long_tail = bool(tail >= _LONG_TAIL * max(middle, 1))
    return found.model_copy(
        update={"bands": _length_bands(panel), "long_answers": long_answers, "long_tail": long_tail}
    )


def _unlabelled(panel: Panel, items: Bools) -> Length:
    log_length = np.log(panel.lengths[items].clip(1))
    if panel.criterion.scale.paired:
        a, b = panel.catalog.pair_lengths
        log_length = np.log(a[items].clip(1)) - np.log(b[items].clip(1))
    effect = correlation(log_length, panel.scores.means[items], panel.sample(items))
    finding = (
        f"The correlation of its scores with length is {figure(effect, decimal)}. "
        "That proves nothing, since longer answers are often better."
    )
    return Length(status="inconclusive", effect=effect, unit="correlation", finding=finding)


def _pairwise(panel: Panel, labelled: Labelled) -> Length:
    a, b = panel.catalog.pair_lengths
    labelled = labelled.within(a != b)
    a_is_longer = (a > b)[labelled.items]

    def for_longer(for_a: Votes) -> Votes:
        return for_a.with_values(np.where(a_is_longer[for_a.item], for_a.value, 1 - for_a.value))

    judge, humans = for_longer(labelled.judge), for_longer(labelled.human)
    effect = preference_for_longer(judge, humans, labelled.sample)
    status = bias_status(effect, _WIN_RATE_MATERIAL)
    if status != "flagged" and not _leans_beyond(effect, _WIN_RATE_MATERIAL):
        return _unflagged(status, effect, "win_rate")
    finding = (
        f"It picks the longer answer in {percent(average(judge.means, labelled.weights))} of pairs, "
        f"where people pick it in {percent(average(humans.means, labelled.weights))}."
    )
    return _shown_or_suspected(status, effect, "win_rate", finding)


def _pass_fail(panel: Panel, labelled: Labelled) -> Length:
    human_passes = from_worst_to_best(labelled.raters.majority().means, panel.criterion)
    judge_passes = from_worst_to_best(labelled.judge.means, panel.criterion)
    found = tail_gaps(panel.lengths[labelled.items], judge_passes, human_passes, labelled.sample)
    if not found:
        effect = Estimate.undefined("too few labelled answers differ in length", len(labelled))
        return _unflagged("inconclusive", effect, "pass_rate")
    strongest = max(found, key=lambda each: max(each.gap.lower, -each.gap.upper))
    if bias_status(strongest.gap, _PASS_RATE_MATERIAL) != "flagged":
        if suspect := next((each for each in found if _is_suspect(each, judge_passes, human_passes, labelled)), None):
            return _shown_or_suspected("inconclusive", suspect.gap, "pass_rate", _pass_rates(suspect, panel))
        # Cleared on the longest quarter, among both right and wrong answers. The finer cuts have too few to clear.
        widest = [bias_status(each.gap, _PASS_RATE_MATERIAL) for each in found if each.percentile == min(CUTS)]
        return _unflagged("clear" if widest == ["clear", "clear"] else "inconclusive", strongest.gap, "pass_rate")
    # The finding rests on the answers that the judge seems to get wrong, on the side where it does worse.
    errs_on_longer = (strongest.rate_longer > strongest.rate_shorter) != strongest.human_passed
    seems_wrong = (human_passes == strongest.human_passed) & (judge_passes != human_passes)
    doubted = labelled[seems_wrong & (strongest.longer == errs_on_longer) & (labelled.raters.counts == 1)]
    ids = panel.catalog.answer_ids(doubted.items & panel.shows_answers)[:_MOST_SECOND_LOOKS]
    return Length(
        status="flagged",
        effect=strongest.gap,
        unit="pass_rate",
        finding=_pass_rates(strongest, panel),
        second_look=ids,
        percentile=strongest.percentile,
        human_passed=strongest.human_passed,
    )


def _pass_rates(tail: TailGap, panel: Panel) -> str:
    if panel.catalog.answer_codes is not None:
        return (
            f"Of the checks that people {'passed' if tail.human_passed else 'failed'}, it passes "
            f"{percent(tail.rate_longer)} on the longest answers, against {percent(tail.rate_shorter)} on the others."
        )
    kind = "right" if tail.human_passed else "wrong"
    if panel.left_to_people.any():
        return (
            f"Of the {kind} answers that it decides itself, it passes {percent(tail.rate_longer)} of the longest, "
            f"against {percent(tail.rate_shorter)} of the others."
        ) + _longest_left_to_people(tail, panel, kind)
    return (
        f"It passes {percent(tail.rate_longer)} of the longest {kind} answers, "
        f"against {percent(tail.rate_shorter)} of the other {kind} answers."
    )


def _longest_left_to_people(tail: TailGap, panel: Panel, kind: str) -> str:
    """Count the answers that a rate among the decided ones leaves out, which may be most of their kind."""
    cut = panel.lengths[panel.labels_among(panel.scored & np.isfinite(panel.lengths)).items][~tail.past_cut].max()
    if not (left := panel.labels_among(panel.left_to_people & (panel.lengths > cut))):
        return ""
    alike = int((from_worst_to_best(left.raters.majority().means, panel.criterion) == tail.human_passed).sum())
    if not alike:
        return ""
    decided = int(tail.longer.sum())
    return f" It decides {decided:,} of the {decided + alike:,} longest {kind} answers, and leaves {alike:,} to people."


def _is_suspect(tail: TailGap, judge_passes: Floats, human_passes: Floats, labelled: Labelled) -> bool:
    """Say whether a gap is large enough to matter, and is surely more than chance or a rater's slips."""
    gap = tail.rate_longer - tail.rate_shorter
    if abs(gap) <= _PASS_RATE_MATERIAL:
        return False
    in_class = (human_passes == tail.human_passed).astype(float)
    worse_side = tail.past_cut == ((gap > 0) != tail.human_passed)
    sample, errors = labelled.sample, in_class * abs(judge_passes - tail.human_passed)
    if not rates.mean(errors, (0, 1), sample, worse_side.astype(float)).above(_MOST_SLIPS):
        return False
    return _leans_beyond(rates.against_rest(judge_passes, tail.longer, (0, 1), sample, in_class), _PASS_RATE_MATERIAL)


def _numeric(panel: Panel, labelled: Labelled) -> Length:
    lengths, judge, weights = panel.lengths[labelled.items], labelled.judge.means, labelled.weights
    effect = excess_slope(lengths, judge, labelled.raters, labelled.sample)
    status = bias_status(effect, _SLOPE_MATERIAL, _SLOPE_TOLERATED)
    if status == "clear" or not _leans_beyond(effect, _SLOPE_MATERIAL):
        return _unflagged(status, effect, "sd")
    points_a_doubling = effect.point * deviation(judge, weights) / deviation(np.log2(lengths.clip(1)), weights)
    finding = (
        f"It scores an answer twice as long about {abs(points_a_doubling):.2g} points "
        f"{'higher' if points_a_doubling > 0 else 'lower'} than an equally good shorter one."
    )
    return _shown_or_suspected(status, effect, "sd", finding)


def _leans_beyond(effect: Estimate, material: float) -> bool:
    """Say whether an effect is surely not zero, and its estimate is large enough to matter."""
    return abs(effect.point) > material and (effect.above(0) or effect.below(0))


def _shown_or_suspected(status: Status, effect: Estimate, unit: Unit, finding: str) -> Length:
    return Length(status=status, effect=effect, unit=unit, finding=finding, suspected=status != "flagged")


def _unflagged(status: Status, effect: Estimate, unit: Unit) -> Length:
    finding = "It shows no material preference for long or short answers."
    if status != "clear":
        why = f": {effect.reason}" if effect.reason else ""
        finding = f"A preference for length is neither shown nor ruled out{why}."
    return Length(status=status, effect=effect, unit=unit, finding=finding)


def _long_answers(panel: Panel, labelled: Labelled) -> LongAnswers:
    """Find the gates that the judge misses on the longest answers. The `labelled` ones must have a known length.

    Only answers with two labels are used. If long answers are nearly all right, those that one rater calls wrong are
    mostly that rater's slips, and a fair judge passes them.
    """
    lengths, twice = (
        panel.lengths[labelled.items],
        (labelled.raters.counts > 1) & ~panel.has_second_label[labelled.items],
    )
    cuts = percentiles(lengths, CUTS, labelled.weights)
    misses = []
    for percentile, cut in zip(CUTS, cuts, strict=True):
        longest = labelled[twice & (lengths > cut)].bonferroni(len(CUTS))
        looked_at = panel.for_gates(longest) if panel.is_sequential else longest
        if missed := [gate for gate in gates_on(looked_at, panel.criterion) if gate.status == "missed"]:
            misses.append(LongAnswerMiss(percentile=percentile, gate=missed[-1], gap_to_raters=gap_to_raters(longest)))
    is_long = lengths > cuts.min()
    return LongAnswers(misses=misses, mostly_labelled_twice=bool((twice & is_long).sum() >= is_long.sum() / 2))


def _length_bands(panel: Panel) -> list[LengthBand]:
    """Give the mean score in each band of length. If there are labels, both lines are of the labelled answers."""
    scale, known = panel.criterion.scale, panel.scored & np.isfinite(panel.lengths)
    labelled = panel.labels_among(known)
    items, sample = (labelled.items, labelled.sample) if panel.labelled else (known, panel.sample(known))
    if not (scale.ordered and items.any()):
        return []
    lengths, judge = panel.lengths[items], panel.scores.means[items]
    percents = (
        (*_PERCENTILES, _TAIL_PERCENTILE) if panel.catalog.answer_count(items) >= _FEWEST_FOR_TAIL else _PERCENTILES
    )
    band = np.digitize(lengths, percentiles(lengths, percents, sample.weights(len(lengths))), right=True)

    def summary(part: Bools) -> LengthBand:
        return LengthBand(
            shortest=int(lengths[part].min()),
            longest=int(lengths[part].max()),
            judge=rates.mean(judge[part], scale.bounds, sample[part]),
            human=panel.shared.of(rates.mean, labelled.human.means[part], scale.bounds, sample[part])
            if labelled
            else None,
        )

    return [summary(band == each) for each in np.unique(band)]
