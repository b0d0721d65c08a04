"""Whether a judge that passes, fails or picks answers is swayed by their length, beyond what people are.

Pass/fail faults sit in the longest answers, where a slope misses them. So within each human class the test cuts at the
75th, 90th and 95th percentiles of length, and allows for three comparisons.

For pairs the interval spans two others, since either alone accuses fair judges: how much more often than people the
judge picks the longer answer, and whether its disagreements with them lean towards the longer.
"""

from dataclasses import dataclass

from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Bools, Estimate, Floats
from judgeaudit.stats.sample import Sample
from judgeaudit.stats.summaries import average, percentiles
from judgeaudit.stats.votes import Votes

CUTS = (75, 90, 95)
"""The percentiles of length above which an answer counts as long."""


@dataclass(frozen=True, kw_only=True)
class TailGap:
    """Among the answers that people passed, or those that they failed: the judge's pass rate on the long ones."""

    percentile: int
    human_passed: bool
    longer: Bools
    rate_longer: float
    rate_shorter: float
    gap: Estimate
    """`rate_longer` minus `rate_shorter`."""


def tail_gaps(lengths: Floats, judge_passes: Floats, human_passes: Floats, sample: Sample) -> list[TailGap]:
    """One for each cut and human class. Items whose raters tie are left out."""
    weights, gaps = sample.weights(len(lengths)), []
    for percentile, cut in zip(CUTS, percentiles(lengths, CUTS, weights), strict=True):
        for passed in (False, True):
            in_class = human_passes == passed
            longer, shorter = in_class & (lengths > cut), in_class & (lengths <= cut)
            if not (longer.any() and shorter.any()):
                continue
            gap = rates.against_rest(judge_passes, longer, (0, 1), sample.bonferroni(len(CUTS)), in_class.astype(float))
            gaps.append(
                TailGap(
                    percentile=percentile,
                    human_passed=passed,
                    longer=longer,
                    rate_longer=average(judge_passes, weights * longer),
                    rate_shorter=average(judge_passes, weights * shorter),
                    gap=gap,
                )
            )
    return gaps


def preference_for_longer(judge: Votes, humans: Votes, sample: Sample) -> Estimate:
    """How much more often than people the judge picks the longer answer of a pair.

    Votes are 1 for the longer answer, 0 for the shorter and ½ for a tie. The interval spans two measures, since
    either alone accuses fair judges: the plain difference when people mostly pick the longer answer and the
    judge is noisy, and lopsided errors when the judge follows true quality better than the raters do.
    """
    more_often = rates.mean(judge.means - humans.means, (-1, 1), sample)
    # How often it picks the longer where people pick the shorter, minus how often it errs the other way.
    lopsided = rates.contrast(
        a=judge.average(judge.value == 1),
        a_counts=humans.average(humans.value == 0),
        b=judge.average(judge.value == 0),
        b_counts=humans.average(humans.value == 1),
        bounds=(0, 1),
        sample=sample,
    )
    if not lopsided.defined:
        return Estimate.undefined("people never picked the shorter answer, or never the longer", judge.size)
    # Halved, it is the plain difference where people pick each length equally often.
    return more_often.hull(lopsided.times(0.5))
