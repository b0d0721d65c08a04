"""Keeps what the tests need of each period: a few numbers for each answer, and none of its text."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from itertools import count
from typing import Literal

import numpy as np

from judgeaudit.core.formatting import listed
from judgeaudit.core.rubric import TOTAL, Total
from judgeaudit.core.scale import Continuous, Scale
from judgeaudit.core.status import ABSTAINED
from judgeaudit.evidence.catalog import MAX_KINDS, NO_VALUE, Catalog, CheckCatalog
from judgeaudit.evidence.panel import Panel
from judgeaudit.monitor.checklist_mix import ChecklistMix
from judgeaudit.monitor.result import JudgeChange
from judgeaudit.monitor.series import Readings
from judgeaudit.stats.estimate import Bools, Floats, Ints
from judgeaudit.stats.votes import Votes

ReadingKind = Literal[
    "error",
    "error_by_judge",
    "error_by_kind",
    "judge_by_label",
    "label_by_judge",
    "label",
    "label_passes",
    "score",
    "lowest_score",
    "highest_score",
    "passes",
    "lowest_passes",
    "highest_passes",
    "failed",
    "missing",
    "abstained",
]
"""The figures that are kept. In a name such as "judge_by_label", the second part is what the strata are made of.

"error" is stratified by the human label, and "error_by_judge" by the judge's score. On a checklist, all strata are
split by the kind of check too. "lowest" and "highest" add the answers that lack a part, at the bounds of their scores.
"""

LENGTH_DOUBLINGS = 24
"""A length is kept as its base-2 logarithm divided by this, which is at most 1 for any text that a cell can hold."""
_MAX_STEPS, _MAX_STRATA = 20, 11
_OTHER_VALUES = "(any other)"
_CHECKLIST_SCORES = Continuous(min=-1, max=1)
"""Answers' scores on a checklist are held to this range. The lowest possible one would vary with a period's lists."""


@dataclass
class CriterionLog:
    """The readings of one criterion, over all periods so far."""

    scale: Scale
    label_scale: Scale
    """The scale of the labels. It is pass or fail where they are, even if the judge's scores are numbers."""
    readings: defaultdict[ReadingKind, dict[int, Readings]] = field(default_factory=lambda: defaultdict(dict))
    """The readings of each kind, by the period's number."""
    parts: tuple[str, ...] = ()
    """The criteria that it is worked out from, if it is the rubric's total."""
    checks_an_answer: float | None = None
    """On a checklist, the mean number of checks that the first period's answers have."""

    @classmethod
    def of(cls, panel: Panel, parts: tuple[str, ...]) -> "CriterionLog":
        if answers := panel.by_answer:
            checks = panel.counts.items / answers.counts.items
            return cls(_CHECKLIST_SCORES, panel.criterion.scale, checks_an_answer=checks)
        return cls(panel.as_scored.criterion.scale, panel.criterion.scale, parts=parts)

    @property
    def span(self) -> int:
        """How many times the scores' usual range their scale covers. That of a checklist reaches as far below 0."""
        return 2 if self.checks_an_answer else 1

    def add(
        self, period: int, panel: Panel, groups_of: Callable[[Catalog], Ints], missing: Ints, kinds: Ints | None = None
    ) -> None:
        """Add a period. `missing` has the group of each answer with no row, and `kinds` the kind of each check.

        On a checklist, the scores are those of the answers, and the judge's errors and failures those of the checks.
        """
        answers = panel.by_answer or panel
        groups, of_answers = groups_of(panel.catalog), groups_of(answers.catalog)
        own = _score_readings(answers.as_scored, of_answers, self.scale) | _unscored_readings(panel.as_scored, groups)
        if self.parts or panel.by_answer:
            own |= _bounded_readings(own, answers.as_scored, of_answers, self.scale)
        # These are kept apart from failed calls, which the unscored part of sampled traffic would drown.
        everyone = np.concatenate([missing, of_answers[answers.judgments.present]])
        has_no_row = (np.arange(len(everyone)) < len(missing)).astype(np.float32)
        own["missing"] = Readings(has_no_row, np.ones(len(everyone), np.float32), everyone)
        if from_labels := _label_readings(panel, groups, kinds):
            self.label_scale = panel.criterion.scale
        if panel.by_answer and "label" in from_labels:
            del from_labels["label"]
            from_labels |= _peoples_scores(answers, of_answers)
        for kind, readings in (own | from_labels).items():
            self.readings[kind][period] = readings


def _score_readings(panel: Panel, groups: Ints, scale: Scale) -> dict[ReadingKind, Readings]:
    """Read the scores. Repeats are not pooled, so a change in their number moves nothing."""
    votes = panel.scores.tallied()
    scores = _rescaled(votes.value, scale).astype(np.float32)
    own = Readings(scores, votes.weight.astype(np.float32), groups[votes.item])
    if panel.criterion.pass_at is None:
        return {"score": own}
    return {"score": own, "passes": own._replace(value=panel.criterion.passes(votes.value).astype(np.float32))}


def _bounded_readings(
    scored: Mapping[ReadingKind, Readings], panel: Panel, groups: Ints, scale: Scale
) -> dict[ReadingKind, Readings]:
    """Read the scores again, with the answers that lack a part at their lowest and at their highest."""
    rows = panel.judgments
    is_open = ~panel.scored & (rows.share(rows.failed | rows.with_status(ABSTAINED)) > 0)

    def with_open(kind: ReadingKind, values: Floats | Bools) -> Readings:
        if not is_open.any():
            return scored[kind]
        own, added = scored[kind], _one_reading_per_answer(values.astype(float), is_open, groups)
        return Readings(
            np.append(own.value, added.value), np.append(own.weight, added.weight), np.append(own.group, added.group)
        )

    low, high = panel.score_bounds
    readings: dict[ReadingKind, Readings] = {
        "lowest_score": with_open("score", _rescaled(low, scale)),
        "highest_score": with_open("score", _rescaled(high, scale)),
    }
    if "passes" in scored:
        readings["lowest_passes"] = with_open("passes", panel.criterion.passes(low))
        readings["highest_passes"] = with_open("passes", panel.criterion.passes(high))
    return readings


def _peoples_scores(answers: Panel, groups: Ints) -> dict[ReadingKind, Readings]:
    """Read the scores that people's labels give the answers on a checklist."""
    if not (labelled := answers.labels_among(answers.judgments.present)):
        return {}
    scores, weights = _rescaled(labelled.human.means, _CHECKLIST_SCORES), _as_equal_weights(labelled.weights)
    return {"label": Readings(scores, weights, groups[labelled.items])}


def _as_equal_weights(weights: Floats) -> Floats:
    """Scale unequal weights to add up to the number of equal ones that would be as precise."""
    return np.asarray(weights * weights.sum() / (weights**2).sum())


def _unscored_readings(panel: Panel, groups: Ints) -> dict[ReadingKind, Readings]:
    """Read the failures and the abstentions."""
    rows = panel.judgments

    def share(some: Bools) -> Readings:
        flags = Votes.equal(rows.item, some.astype(float), rows.size).tallied()
        return Readings(flags.value.astype(np.float32), flags.weight.astype(np.float32), groups[flags.item])

    # Not `panel.abstentions`, which grows with the share that is labelled.
    return {"failed": share(rows.failed), "abstained": share(rows.no_score & ~rows.failed)}


def _label_readings(panel: Panel, groups: Ints, kinds: Ints | None) -> dict[ReadingKind, Readings]:
    """Read the labels and the judge's errors, with a row for each pairing of a judge's vote with a rater's.

    The raters are not pooled, because a consensus would change with their number.
    """
    caveat, scale = panel.design.caveat, panel.criterion.scale
    if not panel.has_label.any() or (caveat and caveat.blocks_verdict):
        return {}
    labelled = panel.labelled
    if not labelled:
        return {}
    judge, human, weights = labelled.judge.tallied(), labelled.human.tallied(), labelled.weights
    of_judge, of_human = _vote_pairs(judge, human)
    answer = judge.item[of_judge]
    weight = judge.weight[of_judge] * human.weight[of_human] * _as_equal_weights(weights)[answer]
    group = groups[labelled.items][answer]
    score, label = _rescaled(judge.value[of_judge], scale), _rescaled(human.value[of_human], scale)
    error = abs(score - label) if scale.score_name else (score != label).astype(float)
    steps = min(score_steps(scale), _MAX_STRATA - 1) if scale.score_name else 1
    kind = 0 if kinds is None else kinds[labelled.items][answer]
    score_class, label_class = np.rint(np.array([score, label]) * steps).astype(int) + kind * (steps + 1)
    readings: dict[ReadingKind, Readings] = {
        "error": Readings(error, weight, group, label_class),
        "error_by_judge": Readings(error, weight, group, score_class),
    }
    if kinds is not None:
        readings["error_by_kind"] = Readings(error, weight, group, np.asarray(kind))
    if scale.score_name and panel.design.speaks_for_all:
        readings["judge_by_label"] = Readings(score, weight, group, label_class)
        readings["label_by_judge"] = Readings(label, weight, group, score_class)
        readings["label"] = Readings(label, weight, group)
        if panel.as_scored.criterion.pass_at is not None:
            passes = panel.criterion.passes(human.value[of_human])
            readings["label_passes"] = Readings(passes.astype(float), weight, group)
    elif panel.design.speaks_for_all:
        readings["label"] = Readings(label, weight, group)
    return readings


def _rescaled(values: Floats, scale: Scale) -> Floats:
    """Map scores onto 0 to 1. The codes of labels with no order are left as they are."""
    return ((values - scale.bounds[0]) / scale.width).clip(0, 1) if scale.score_name else values


def _vote_pairs(first: Votes, second: Votes) -> tuple[Ints, Ints]:
    """Return the rows of every two votes on one item, one from each set. Both sets must be sorted by item."""
    partners = second.counts[first.item]
    of_first = np.repeat(np.arange(len(first.item)), partners)
    nth_partner = np.arange(len(of_first)) - np.repeat(np.cumsum(partners) - partners, partners)
    return of_first, np.searchsorted(second.item, first.item[of_first]) + nth_partner


@dataclass
class _MixLog:
    """The value of one item field on each answer, over all periods so far."""

    codes: dict[str, int] = field(default_factory=dict)
    """A code for each value, given in order of first appearance so that a later period changes none."""
    readings: dict[int, Readings] = field(default_factory=dict)

    def add(self, period: int, values: list[str], groups: Ints) -> None:
        names, sizes = np.unique(np.array(values, object), return_counts=True)
        for name in names[np.argsort(-sizes, kind="stable")]:
            self.codes.setdefault(name if len(self.codes) < MAX_KINDS else _OTHER_VALUES, len(self.codes))
        coded = np.array([self.codes.get(value, MAX_KINDS) for value in values], np.float32)
        self.readings[period] = Readings(coded, np.ones(len(coded), np.float32), groups)


@dataclass
class StreamLog:
    """The readings of every criterion, and of the answers' lengths and fields, over all periods so far."""

    by: tuple[str, ...]
    """The fields whose mix is watched. By default, those that sort the first period's answers into a few kinds."""
    periods: int = 0
    criteria: dict[str, CriterionLog] = field(default_factory=dict)
    lengths: dict[int, Readings] = field(default_factory=dict)
    mixes: dict[str, _MixLog] = field(default_factory=dict)
    checklists: ChecklistMix = field(default_factory=ChecklistMix)
    _group_codes: defaultdict[str, int] = field(default_factory=lambda: defaultdict(count().__next__))

    def _codes(self, groups: Iterable[tuple[str, str | None]]) -> Ints:
        """Return the code of each answer's group, given its id and its group's name."""
        return np.array([self._group_codes[f"\0{group}" if group else each] for each, group in groups], np.int32)

    def add(
        self,
        panels: list[Panel],
        missing: Mapping[str, Mapping[str, str | None]] | None = None,
        total: Total | None = None,
    ) -> None:
        """Add the next period, given as a panel for each criterion, its `Period.missing` and its rubric's total."""
        period, coded = self.periods, dict[int, Ints]()

        def groups_of(catalog: Catalog) -> Ints:
            if id(catalog) not in coded:  # most panels share theirs
                coded[id(catalog)] = self._codes(zip(catalog.ids, catalog.group_names, strict=True))
            return coded[id(catalog)]

        first = panels[0].by_answer or panels[0]
        catalog, groups, kinds = first.catalog, groups_of(first.catalog), None
        of_checks = [panel for panel in panels if panel.by_answer]
        if of_checks and isinstance(checks := of_checks[0].catalog, CheckCatalog):
            asked = np.logical_or.reduce([panel.judgments.present for panel in of_checks])
            kinds = self.checklists.add(period, checks, asked, groups_of(checks))
        for panel in panels:
            name = panel.criterion.name
            own = self.criteria.setdefault(name, CriterionLog.of(panel, total.parts if total and name == TOTAL else ()))
            without_row = self._codes((missing or {}).get(name, {}).items())
            own.add(period, panel, groups_of, without_row, kinds if panel.by_answer else None)
        judged = catalog.among(judged_ids(panels))
        if (known := judged & np.isfinite(first.lengths)).any():
            doublings = np.log2(1 + np.nan_to_num(first.lengths)) / LENGTH_DOUBLINGS
            self.lengths[period] = _one_reading_per_answer(doublings.clip(max=1), known, groups)
        if not period:
            self.mixes = {name: _MixLog() for name in self.by or _fields_that_vary(catalog)}
        for name, mix in self.mixes.items():
            values = [value for value, own in zip(catalog.field(name), judged, strict=True) if own]
            if any(values):
                mix.add(period, [value or NO_VALUE for value in values], groups[judged])
        self.periods += 1


def judged_ids(panels: list[Panel]) -> set[str]:
    """Return the ids of the answers that have a judgment on any criterion."""
    return set[str]().union(*(panel.judgments.ratings.id for panel in panels))


def _fields_that_vary(catalog: Catalog) -> list[str]:
    """List the fields to watch by default. One that is constant in a period may only name it, as a month does."""
    return ["system", *(name for name in catalog.kinds if len(set(catalog.field(name))) > 1)]


def _one_reading_per_answer(values: Floats, answers: Bools, groups: Ints) -> Readings:
    return Readings(values[answers].astype(np.float32), np.ones(answers.sum(), np.float32), groups[answers])


@dataclass
class SetupLog:
    """The changes in the judge's settings, over all periods so far."""

    changes: list[JudgeChange] = field(default_factory=list)
    _latest: dict[str, Set[str]] = field(default_factory=dict)

    def add(self, period: str, setup: Mapping[str, Set[str]]) -> None:
        """Record the settings that take a new value in this period. An old value that goes on or stops is ignored."""
        found = []
        for setting, values in setup.items():
            before = self._latest.get(setting, values)
            if new := values - before:
                old, now = listed(sorted(before)), listed(sorted(new))
                found.append(JudgeChange(period=period, setting=setting, before=old, after=now))
            self._latest[setting] = values
        # The hash covers the other settings, so it is reported only if none of them changed.
        self.changes += [each for each in found if each.setting != "judge hash"] or found


def undo_logarithm(reading: float) -> float:
    """Turn a length's reading into the length plus one, or a difference of two readings into their ratio."""
    return float(2 ** (reading * LENGTH_DOUBLINGS))


def score_steps(scale: Scale) -> int:
    """Return the number of steps that the tests round a score on this scale to."""
    return min(len(scale.values) - 1, _MAX_STEPS) if scale.values else _MAX_STEPS


def error_steps(scale: Scale) -> int:
    """Return the number of steps that the tests round an error to. On a scale with no order, an error is 0 or 1."""
    return score_steps(scale) if scale.score_name else 1
