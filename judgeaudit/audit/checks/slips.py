"""Measures whether one rater's slips could explain a missed gate, and what second labels have shown since.

Where failures are rare, a few slips outnumber them, and a perfect judge looks lenient. One label an answer can't tell
the two apart. A second label can, but it is asked for mostly where the judge disagrees, so it never overrules the
first: the two share the answer's weight until a third person gives a final label.
"""

from dataclasses import replace

import numpy as np

from judgeaudit.audit.checks.agreement import Gate, are_met, check_gates, gates_for_all_answers, lean_to_trust
from judgeaudit.audit.checks.raters import conflict, in_conflict
from judgeaudit.core.result import Section
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Bools

MOST_SLIPS = 0.05
"""A careful rater may slip on this share of the answers."""


class Slips(Section):
    disputed: int = 0
    """This many answers have one label that the judge disputes, if slips could explain a gate that it misses."""
    contested: int = 0
    """On this many answers a second label contests the first, if the judge's trust may hang on those."""


def check_slips(panel: Panel) -> Slips | None:
    gates = check_gates(panel)
    if not gates or are_met(gates):
        return None
    labelled = panel.labelled
    contested = in_conflict(labelled.raters, panel.criterion) & panel.has_second_label[labelled.items]
    if contested.any() and lean_to_trust(_gates_if_right(panel, contested)):
        return Slips(contested=int(contested.sum()))
    if not any(gate.status == "missed" for gate in gates):
        return None
    alone = disputed(panel)[labelled.items]
    if alone.any() and _are_few(panel, alone) and lean_to_trust(_gates_if_right(panel, alone)):
        return Slips(disputed=int(alone.sum()))
    return None


def labelled_once(panel: Panel) -> Bools:
    """Mark the scored answers that rest on one rater's first label."""
    labelled = panel.labelled
    return labelled[labelled.raters.counts == 1].items & ~panel.has_final_label


def disputed(panel: Panel) -> Bools:
    """Mark the answers whose one label conflicts with at least half of the judge's votes."""
    labelled, judge = panel.labelled, panel.labelled.judge
    against = judge.average(conflict(judge.value, labelled.human.means[judge.item], panel.criterion))
    return (labelled.for_every_item(against) >= 0.5) & labelled_once(panel)


def _are_few(panel: Panel, disputes: Bools) -> bool:
    """Say whether disputes could be as rare as slips, both overall and at each of the judge's scores."""
    labelled = panel.labelled
    bands = panel.score_bands[labelled.items]
    parts = [np.ones(len(bands), dtype=bool), *(bands == band for band in np.unique(bands))]
    sample = labelled.sample.bonferroni(len(parts))
    shares = (rates.mean(disputes.astype(float), (0, 1), sample, part.astype(float)) for part in parts)
    return not any(share.above(MOST_SLIPS) for share in shares)


def _gates_if_right(panel: Panel, answers: Bools) -> list[Gate]:
    """Return the gates as if people had given these labelled answers the judge's commonest score."""
    labelled = panel.labelled_for_gates
    judge, human = labelled.judge.majority(), labelled.human
    scores = np.zeros(judge.size)
    scores[judge.item] = judge.value
    mended = human.with_values(np.where(answers[human.item], scores[human.item], human.value))
    return gates_for_all_answers(panel, replace(labelled, human=mended))
