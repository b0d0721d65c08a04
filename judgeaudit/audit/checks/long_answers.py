"""The gates again, on the longest answers alone: does a judge that seems swayed by length really fail there?

Only answers with two labels are used. Where long answers are nearly all right, those that one rater calls wrong are
mostly that rater's slips, and a fair judge passes them.
"""

from judgeaudit.audit.checks.gates import Gate, gates_on
from judgeaudit.audit.checks.humans import gap_to_raters
from judgeaudit.core.result import Section
from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.length import CUTS
from judgeaudit.stats.summaries import percentiles
from judgeaudit.study.labelled import Labelled
from judgeaudit.study.panel import Panel


class LongAnswerMiss(Section):
    percentile: int
    """Of length, above which the gate is missed."""
    gate: Gate
    gap_to_raters: Estimate
    """On those answers, the judge's kappa minus the raters' own."""


class LongAnswers(Section):
    misses: list[LongAnswerMiss]
    mostly_labelled_twice: bool


def check_long_answers(panel: Panel, labelled: Labelled) -> LongAnswers:
    """`labelled` are answers whose length is known."""
    lengths, twice = panel.lengths[labelled.items], labelled.raters.counts > 1
    cuts = percentiles(lengths, CUTS, labelled.weights)
    misses = []
    for percentile, cut in zip(CUTS, cuts, strict=True):
        longest = labelled[twice & (lengths > cut)].bonferroni(len(CUTS))
        looked_at = panel.for_gates(longest) if panel.is_sequential else longest
        if missed := [gate for gate in gates_on(looked_at, panel.criterion) if gate.status == "missed"]:
            misses.append(LongAnswerMiss(percentile=percentile, gate=missed[-1], gap_to_raters=gap_to_raters(longest)))
    is_long = lengths > cuts.min()
    return LongAnswers(misses=misses, mostly_labelled_twice=bool((twice & is_long).sum() >= is_long.sum() / 2))
