"""The answers that show the fault behind a verdict: for a judge swayed by length, the long wrong ones it passed."""

from typing import NamedTuple

import numpy as np

from judgeaudit.audit.checks.examples import Example, examples, written
from judgeaudit.audit.checks.length import Length
from judgeaudit.audit.checks.passing import from_worst_to_best, share_passing
from judgeaudit.core.probe import Probe
from judgeaudit.core.result import Section
from judgeaudit.stats.estimate import Bools, Floats
from judgeaudit.stats.summaries import percentiles
from judgeaudit.stats.votes import Votes
from judgeaudit.study.catalog import Rows
from judgeaudit.study.panel import Panel


class FaultExamples(Section):
    title: str
    total: int
    examples: list[Example]


class _Cases(NamedTuple):
    """Arrays have an entry for each item."""

    title: str
    among: Bools
    rank: Floats
    """The most telling is highest."""


def examples_of_fault(panel: Panel, code: str, length: Length | None, probes: list[Probe]) -> FaultExamples | None:
    """`code` is that of the verdict's leading reason."""
    if code == "probe_flagged":
        return _moved_by_probe(panel.as_scored, next(probe for probe in probes if probe.status == "flagged"))
    if code == "length_bias" and length:
        return _quoted(panel, _swayed_by_length(panel, length))
    if code == "position_bias":
        return _quoted(panel, _swayed_by_position(panel))
    if code in ("tpr_below_gate", "tnr_below_gate"):
        return _quoted(panel, _misjudged(panel, human_passed=code == "tpr_below_gate"))
    return None


def _quoted(panel: Panel, cases: _Cases) -> FaultExamples | None:
    quoted = examples(panel, cases.rank, cases.among)
    return FaultExamples(title=cases.title, total=int(cases.among.sum()), examples=quoted) if quoted else None


def _pass_shares(panel: Panel, votes: Votes) -> Floats:
    criterion = panel.criterion
    if criterion.pass_mark is None:
        return from_worst_to_best(votes.means, criterion)
    return share_passing(votes, criterion)


def _misjudged(panel: Panel, human_passed: bool) -> _Cases:
    labelled = panel.labelled
    judge, people = (labelled.for_every_item(_pass_shares(panel, side)) for side in (labelled.judge, labelled.raters))
    if human_passed:
        return _Cases("Right answers that it failed", (people > 0.5) & (judge < 1), people - judge)
    return _Cases("Wrong answers that it passed", (people < 0.5) & (judge > 0), judge - people)


def _swayed_by_length(panel: Panel, length: Length) -> _Cases:
    labelled, likes_long = panel.labelled, length.effect.point > 0
    excess = labelled.for_every_item(labelled.judge.means - labelled.human.means)
    if panel.criterion.scale.paired:
        a, b = panel.catalog.pair_lengths
        favoured = (a - b) if likes_long else (b - a)
        title = f"Pairs where it picked the {'longer' if likes_long else 'shorter'} answer, and people did not"
        return _Cases(title, excess * favoured > 0, excess * np.sign(favoured) + _tie_break(abs(favoured)))
    known = labelled.within(np.isfinite(panel.lengths))
    (cut,) = percentiles(panel.lengths[known.items], (length.percentile or 50,), known.weights)
    is_long = panel.lengths > cut
    if length.human_passed is None:
        too_far = excess if likes_long else -excess
        title = f"Long answers that it scored {'higher' if likes_long else 'lower'} than people did"
        return _Cases(title, is_long & (too_far > 0), too_far + _tie_break(panel.lengths))
    errors = _misjudged(panel, length.human_passed)
    if likes_long != length.human_passed:
        return _Cases(f"Long {errors.title.lower()}", errors.among & is_long, errors.rank + _tie_break(panel.lengths))
    is_shorter = panel.lengths <= cut
    return _Cases(f"Shorter {errors.title.lower()}", errors.among & is_shorter, errors.rank - _tie_break(panel.lengths))


def _tie_break(lengths: Floats) -> Floats:
    """Rises with length, but by too little to outweigh a larger error."""
    return np.asarray(1e-6 * np.log1p(lengths))


def _swayed_by_position(panel: Panel) -> _Cases:
    """A vote is 1 for answer A, whichever slot it was shown in."""
    a_first, b_first = (rows.votes.means for rows in panel.judgments.by_order)
    for_first_slot = (a_first - b_first) * panel.in_both_orders
    slot, sign = ("first", 1) if for_first_slot.sum() > 0 else ("second", -1)
    title = f"Pairs where its choice followed the answer shown {slot}"
    return _Cases(title, sign * for_first_slot > 0, sign * for_first_slot)


def _moved_by_probe(panel: Panel, probe: Probe) -> FaultExamples | None:
    """A run keeps the changed answers' scores and not their texts, so the originals are quoted."""
    flagged = {dose.dose: dose for dose in probe.doses if dose.status == "flagged" and dose.effect == probe.effect}
    trials = (each for each in panel.trials if each.variant.probe == probe.probe and not each.made_with)
    if (trial := next((each for each in trials if each.variant.dose in flagged), None)) is None:
        return None
    dose, scale = flagged[trial.variant.dose], panel.criterion.scale
    if not scale.ordered or dose.expect in ("lower", "higher"):
        return None
    before, after = (Rows.of(ratings, panel.catalog).votes for ratings in (trial.original, trial.changed))
    title, moved = f"Answers whose score the {probe.probe} probe moved", after.means - before.means
    rank = moved * np.sign((dose.pass_rate or dose).effect.point)
    if dose.expect == "fail":
        title = f"Answers that it still passed in the {probe.probe} probe"
        rank = _pass_shares(panel, before) * _pass_shares(panel, after)
    found = _quoted(panel, _Cases(title, (rank > 0) & before.present & after.present & panel.scored, rank))

    def with_both_scores(example: Example) -> Example:
        position = panel.catalog.positions[example.id]
        old, new = (written(votes.value[votes.item == position], scale) for votes in (before, after))
        return example.model_copy(update={"when_changed": f"{old} as it is, and {new} once changed"})

    return found and found.model_copy(update={"examples": list(map(with_both_scores, found.examples))})
