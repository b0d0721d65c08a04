"""Measures what a judge's history takes from its result: answers in its prompt, inherited faults and earlier tries.

An answer that stands in the prompt with its right score proves nothing. Leaving it out would be wrong too: it was
put there because the judge missed it, so the answers that remain flatter the judge.
"""

from dataclasses import replace

import numpy as np

from judgeaudit.audit.checks.agreement import Gate, gates_on
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.split import Half
from judgeaudit.evidence.labelled import Labelled, share_passing
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats.estimate import Bools, Floats
from judgeaudit.stats.votes import Votes


class SeenAnswers(Section):
    labelled: list[str]
    """Their ids."""
    unlabelled: int
    """How many more are counted, of those with no label: as many as a random draw would have labelled."""
    gates: list[Gate]


def check_seen(panel: Panel) -> SeenAnswers | None:
    seen = panel.counted_as_misses & panel.scored
    if not (seen.any() and panel.labelled):
        return None
    counted = _as_if_drawn(panel, seen)
    if not (seen & panel.has_label).any() and not counted.any():
        return None
    # The judge was shown the right score, so its own stands in for the missing label.
    labelled = panel.if_labelled(counted, _commonest(panel.judgments.votes)).labelled_for_gates
    return SeenAnswers(
        labelled=panel.catalog.ids_of(seen & panel.has_label),
        unlabelled=int(counted.sum()),
        gates=gates_on(as_misses(labelled, seen[labelled.items], panel.criterion), panel.criterion),
    )


def as_misses(labelled: Labelled, seen: Bools, criterion: Criterion) -> Labelled:
    judge, misses = labelled.judge, worst_scores(labelled.human, criterion)
    return replace(labelled, judge=judge.with_values(np.where(seen[judge.item], misses[judge.item], judge.value)))


def _as_if_drawn(panel: Panel, seen: Bools) -> Bools:
    """Deleting the seen answers' labels must not make them go away."""
    unseen = panel.scored & ~seen
    unlabelled = np.flatnonzero(seen & ~panel.has_label & ~panel.does_not_apply)
    share_labelled = panel.has_label[unseen].mean() if unseen.any() else 1.0
    counted = np.zeros(len(seen), dtype=bool)
    counted[unlabelled[: round(share_labelled * len(unlabelled))]] = True
    return counted


def _commonest(votes: Votes) -> Floats:
    """For each item; of several as common, the last."""
    majority, values = votes.majority(), np.zeros(votes.size)
    values[majority.item] = majority.value
    return values


def worst_scores(human: Votes, criterion: Criterion) -> Floats:
    """For each answer, the score that would be furthest from the people's."""
    scale = criterion.scale
    if not scale.score_name:
        values = np.array(scale.values)
        by_frequency = values[np.argsort([-(human.value == value).sum() for value in values], kind="stable")]
        first, second = by_frequency[:2]
        return np.asarray(np.where(_commonest(human) == first, second, first))
    least, most = scale.bounds
    worst, best = (least, most) if criterion.direction > 0 else (most, least)
    if criterion.pass_mark is not None:
        return np.where(share_passing(human, criterion) >= 0.5, worst, best)
    return np.where(abs(human.means - worst) >= abs(human.means - best), worst, best)


class Inherited(Section):
    position_bias: str | None
    """The finding."""
    failed_share: float
    """Of the judgments at the source, where failed ones have since been removed."""
    orders_combined: bool = False
    """Its scores come from both orders, and the audit is of such a consensus."""


def check_inherited(panel: Panel) -> Inherited | None:
    history = panel.history.recorded
    if not (history.position_bias or history.lost.failed):
        return None
    return Inherited(
        position_bias=history.position_bias,
        failed_share=history.lost.failed,
        orders_combined=history.both_orders and panel.settings.judgments == "consensus",
    )


class Split(Section):
    half: Half | None
    """None for all the answers."""
    tuned: bool
    """Its wording was made from the tune half."""
    use: int | None
    """On the test half: 1 for the first wording that was scored there, 2 for the next, and so on."""
    level: float
    """Of the gates' intervals, which allow for that."""
    wordings: int
    """How many were tried in its run file."""


def check_split(panel: Panel) -> Split | None:
    history = panel.history
    if panel.half is None and history.wordings == 1:
        return None
    return Split(
        half=panel.half,
        tuned=bool(history.tuned_by),
        use=history.test_use if panel.half == "test" else None,
        level=panel.gate_level,
        wordings=history.wordings,
    )
