"""Chooses the answers to read: the judge's worst errors, and those that show the fault behind a verdict."""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from judgeaudit.audit.checks.agreement import from_worst_to_best
from judgeaudit.audit.checks.length import Length
from judgeaudit.core.content import Image
from judgeaudit.core.item import (
    ANSWER_COLUMNS,
    WHOLE,
    both_ends,
    columns_in_steps,
    excerpt,
    excerpt_of,
    excerpt_of_steps,
)
from judgeaudit.core.probe import Probe
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scale import Scale
from judgeaudit.evidence.catalog import Rows
from judgeaudit.evidence.labelled import Labelled, share_passing
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats import moments
from judgeaudit.stats.estimate import Bools, Floats, Ints
from judgeaudit.stats.moments import Moments
from judgeaudit.stats.noise import flips
from judgeaudit.stats.sample import percentiles
from judgeaudit.stats.votes import Votes

_FAR_ON_A_CONTINUOUS_SCALE = 0.2
"""As a share of the scale."""


def error_sizes(labelled: Labelled, criterion: Criterion) -> Floats:
    """For each answer. From 1 up it is an error: half of the votes, half a level or the pass mark lie between them."""
    scale, judge, human = criterion.scale, labelled.judge, labelled.human
    if not scale.score_name:
        return np.asarray(sum(abs(_share(judge, value) - _share(human, value)) for value in scale.values or ()))
    far = 0.5 if scale.values else _FAR_ON_A_CONTINUOUS_SCALE * scale.width
    sizes = abs(judge.means - human.means) / far
    if scale.numeric and criterion.pass_mark is not None:
        passing = abs(share_passing(judge, criterion) - share_passing(human, criterion))
        sizes += np.where(passing >= 0.5, 2 * passing, 0)
    return np.asarray(sizes.round(9))


def _share(votes: Votes, value: float) -> Floats:
    return votes.average(votes.value == value)


def are_errors(labelled: Labelled, criterion: Criterion) -> Bools:
    return error_sizes(labelled, criterion) >= 1


def most_telling_errors(labelled: Labelled, criterion: Criterion) -> Ints:
    """Positions among the labelled answers: the largest first, then those that more raters back, or explain."""
    sizes = error_sizes(labelled, criterion)
    has_note = labelled.raters.average(labelled.notes != "") > 0
    order = np.lexsort((~has_note, -labelled.raters.counts, -sizes))
    return order[sizes[order] >= 1]


_MOST_VOTES = 8


class Example(Section):
    id: str
    judge: str
    human: str | None
    explanation: str | None
    note: str | None = None
    """The raters' reasons."""
    input: str | None
    output: str | None
    output_a: str | None = None
    output_b: str | None = None
    """Of a pair, whose `output` is the two together."""
    reference: str | None = None
    context: str | None = None
    """The passages, and the user's own columns that the judge was shown."""
    in_steps: list[str] = []
    """Which of `input`, `output` and `context` are a trace or passages, with an empty line between steps."""
    when_changed: str | None = None
    """For a probe: the judge's scores before and after the change."""
    images: list[Image] = Field([], exclude=True, repr=False)
    """For a page. They would swell the JSON."""


class ExampleTotals(Section):
    """How many answers of each kind there are, quoted or not. None in an audit that an earlier release saved."""

    disagreements: int | None = None
    lowest: int | None = None
    least_stable: int | None = None


def disagreements(panel: Panel) -> list[Example]:
    """Where the judge is furthest from the people."""
    distance = distance_from_people(panel)
    return examples(panel, distance, distance > 0)


def lowest(panel: Panel) -> list[Example]:
    """The worst answers, which on a criterion that measures a fault have the highest numbers."""
    own = panel.as_scored
    return examples(panel, -own.criterion.direction * own.scores.means, _in_order(own))


def least_stable(panel: Panel) -> list[Example]:
    spread = _spread(panel)
    return examples(panel, spread, spread > 0)


def count_examples(panel: Panel) -> ExampleTotals:
    return ExampleTotals(
        disagreements=int((distance_from_people(panel) > 0).sum()),
        lowest=int(_in_order(panel.as_scored).sum()),
        least_stable=int((_spread(panel) > 0).sum()),
    )


def distance_from_people(panel: Panel) -> Floats:
    """For each item. NaN where it lacks a score or a label."""
    if not (labelled := panel.labelled):
        return np.full(len(panel.catalog), np.nan)
    # A tie is nearer to A than B is.
    metric = "interval" if panel.criterion.scale.paired else panel.levels.kappa_metric
    space = panel.levels.space(metric, labelled.judge, labelled.human)
    by_answer = Moments.read(moments.between(labelled.judge, labelled.human, space))
    return labelled.for_every_item(by_answer.disagreement.round(9))


def _in_order(panel: Panel) -> Bools:
    """The answers whose scores can be sorted."""
    return panel.scored & panel.criterion.scale.ordered


def _spread(panel: Panel) -> Floats:
    """Over repeats and, for a pair, orders."""
    votes = panel.judgments.votes
    return votes.variances if panel.criterion.scale.score_name else flips(votes) * votes.present


def examples(panel: Panel, rank: Floats, among: Bools) -> list[Example]:
    """The items with the highest `rank`."""
    candidates = np.flatnonzero(among & panel.shows_answers)
    chosen = candidates[np.argsort(-rank[candidates], kind="stable")[: panel.settings.examples]]
    return [_example(panel, int(position)) for position in chosen]


def _example(panel: Panel, position: int) -> Example:
    judgments, item, labels = panel.judgments, panel.catalog.item(position), panel.all_labels
    rows = np.flatnonzero((judgments.item == position) & ~judgments.no_score)
    values, own_labels = judgments.ratings.value[rows], np.zeros(len(labels.notes), dtype=bool)
    # Of several repeats, quote the one furthest from the people, or else the harshest.
    badness = -panel.criterion.direction * values
    if labels.items[position]:
        among_labelled = np.count_nonzero(labels.items[:position])
        own_labels = labels.raters.item == among_labelled
        badness = np.abs(values - labels.human.means[among_labelled])
    texts = {column: excerpt_of(item, column, WHOLE) for column in ("input", "reference", *ANSWER_COLUMNS)}
    if texts["output_a"] is not None and texts["output_b"] is not None:
        texts["output"] = f"A: {texts['output_a']}\n\nB: {texts['output_b']}"
    return Example(
        id=panel.catalog.ids[position],
        judge=written(panel.as_scored.judgments.ratings.value[rows], panel.as_scored.criterion.scale),
        human=written(labels.raters.value[own_labels], panel.criterion.scale) or None,
        explanation=both_ends(judgments.ratings.explanation[rows[np.argmax(badness)]], WHOLE // 2) or None,
        note=excerpt("\n".join(dict.fromkeys(filter(None, labels.notes[own_labels]))) or None),
        context=excerpt_of_steps(item.shown_to_people("context", panel.criterion.shows), WHOLE) if item else None,
        in_steps=columns_in_steps(item),
        images=item.images if item else [],
        **texts,
    )


def written(values: Floats, scale: Scale) -> str:
    words = [scale.label(value) for value in values[:_MOST_VOTES]]
    return ", ".join(words) + (", ..." if len(values) > _MOST_VOTES else "")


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
