"""Measures a new wording against the original on the test half, and decides whether it is kept.

Criteria that are asked together are one wording, which is kept whole or not at all: a part of it would be another judge
than the one that was measured. A gain is never measured against replies that earlier scoring stored, as the model may
have changed since.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from judgeaudit.core.formatting import count, decimal, listed, listed_in_quotes, signed, span
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.split import MAX_TEST_USES
from judgeaudit.judging.series import Series
from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.gaps import kappa_lead
from judgeaudit.store.records import wording_hash
from judgeaudit.tune.labelled_half import LabelledHalf, items_in
from judgeaudit.tune.result import CriterionTuning
from judgeaudit.tune.search import CLEARLY_WORSE, Additions, SearchResult

_ORIGINAL_KEPT = "The original wording is kept."


class _Measured(NamedTuple):
    """One criterion's kappa on the test half under each wording."""

    before: Estimate
    after: Estimate
    gain: Estimate
    use: int

    @property
    def is_better(self) -> bool:
        return self.gain.above(0) and self.after.above(0) and self.use <= MAX_TEST_USES

    @property
    def is_worse(self) -> bool:
        return self.gain.below(0) or self.gain.point < -CLEARLY_WORSE


async def measure_on_test_half(
    series: Series, halves: Sequence[LabelledHalf], original: Rubric, tuned: Rubric, found: Mapping[str, SearchResult]
) -> list[CriterionTuning]:
    """Score the test half with both wordings, and measure the gain on each criterion that they ask about in one call.

    `found` has the search's result for each criterion that was tuned. The new wording is kept if any is `helped`.
    """
    title, items = f"{listed([half.criterion.name for half in halves])}, test half", items_in(halves)
    old = new = await series.scores(original, items, f"{title}, the original", afresh=tuned != original)
    if tuned != original:
        new = await series.scores(tuned, items, f"{title}, the new wording", afresh=True, may_fail=True)
    measured = {
        half.criterion.name: _measure(series, half, (original, tuned), (old, new), len(halves)) for half in halves
    }
    harmed = [name for name, own in measured.items() if own and own.is_worse]
    is_kept = not harmed and any(own and own.is_better for own in measured.values())
    outcomes = []
    for half in halves:
        name = half.criterion.name
        if (own := measured[name]) is None:
            outcomes.append(not_tuned(name, "the original wording scored no answer of the test half", is_kept))
            continue
        result = found.get(name, SearchResult(None, 0))
        winner = result.winner or Additions()
        finding = _finding(result, own, half.unit)
        if len(halves) > 1 and tuned != original:
            finding = _joint_finding(winner, own, half.unit, is_kept, harmed)
        outcomes.append(
            CriterionTuning(
                criterion=name,
                helped=is_kept and own.is_better,
                before=own.before,
                after=own.after,
                gain=own.gain,
                finding=finding,
                candidates=result.candidates,
                examples=[mistake.item.id for mistake in winner.mistakes],
                guidance=winner.guidance or None,
                worked_examples=[mistake.example for mistake in winner.mistakes],
                before_template=winner.before_template(half.criterion, original) or None,
                patterns=list(result.patterns),
                use=own.use,
            )
        )
    return outcomes


def _measure(
    series: Series, half: LabelledHalf, wordings: tuple[Rubric, Rubric], ratings: tuple[Ratings, Ratings], tests: int
) -> _Measured | None:
    """Measure one criterion, if it has any score. `tests` counts the criteria whose gain could keep the wording."""
    (original, tuned), (old, new) = wordings, map(half.beside_labels, ratings)
    fair = old.scored & half.without(half.excluded_under(tuned))
    if not fair.any():
        return None
    old_use, new_use = (_test_half_use(series, half, each) for each in wordings)
    before, after = old.labelled[fair].at_use(old_use), new.labelled[fair].at_use(new_use)
    gain = Estimate.of(0, 0, 0, len(after), "the same wording")
    if tuned != original:
        # The first wording on the test half is the baseline, so the second is the first try at a gain.
        paired = new.labelled[fair].at_use(max(old_use, new_use) - 1)
        sample = paired.sample.bonferroni(tests) if tests > 1 else paired.sample
        gain = kappa_lead(paired.judge, before.judge, paired.human, paired.levels, sample)
    return _Measured(before.agreement.gated_kappa(), after.agreement.gated_kappa(), gain, new_use)


def not_tuned(criterion: str, why: str, is_call_changed: bool = False) -> CriterionTuning:
    """Return the result for a criterion that could not be tuned."""
    none, then = Estimate.undefined(why), _ORIGINAL_KEPT
    if is_call_changed:
        then = (
            "It is asked in the same call as the new wording, which may change its scores. That was not measured, so "
            "audit it again."
        )
    finding = f"It was not tuned, because {why}. {then}"
    return CriterionTuning(criterion=criterion, helped=False, before=none, after=none, gain=none, finding=finding)


def _test_half_use(series: Series, half: LabelledHalf, wording: Rubric) -> int:
    """Return which use of the test half this wording is, counting from 1."""
    uses = series.writer.split_usage().uses(half.criterion.name, half.items.keys())
    criterion = wording.find(half.criterion.name) or half.criterion
    asked = series.job.backend.setup.hash()[:12], wording_hash(wording, criterion)
    return uses.index(asked) + 1 if asked in uses else len(uses) + 1


def _finding(found: SearchResult, measured: _Measured, unit: str) -> str:
    if not found.candidates:
        return (
            "No new wording was tried, because the tune half has too few mistakes to learn from. A mistake counts only "
            f"if the raters agree on the answer, and it is short enough for a prompt. {_ORIGINAL_KEPT}"
        )
    if found.winner is None:
        tried = "the one new wording did not beat"
        if found.candidates > 1:
            tried = f"none of the {found.candidates} new wordings beat"
        return f"No better wording was found: {tried} the original on the tune half. {_ORIGINAL_KEPT}"
    figures = _figures(found.winner, measured, unit)
    return figures if measured.is_better else f"{figures} {_why_not_better(measured)}{_ORIGINAL_KEPT}"


def _joint_finding(added: Additions, measured: _Measured, unit: str, is_kept: bool, harmed: list[str]) -> str:
    figures = _figures(added, measured, unit)
    if measured.is_better and is_kept:
        return figures
    if measured.is_better:
        return (
            f"{figures} But the criteria are asked in one call, and the new wording does worse on "
            f"{listed_in_quotes(harmed)}. {_ORIGINAL_KEPT}"
        )
    kept_whole = "The criteria are asked in one call, so the new wording is kept for them all."
    return f"{figures} {_why_not_better(measured)}{kept_whole if is_kept else _ORIGINAL_KEPT}"


def _why_not_better(measured: _Measured) -> str:
    """Return a sentence and a space, or nothing where no gain could be measured."""
    if not measured.gain.defined:
        return ""
    if measured.gain.below(0):
        return "So the new wording is worse. "
    if not measured.gain.above(0):
        return "That range includes zero, so the new wording may be no better. "
    if measured.use > MAX_TEST_USES:
        return f"But over {MAX_TEST_USES} wordings have been tried on these labels, so that may be luck. "
    return "But the judge is still not surely better than guessing. "


def _figures(additions: Additions, measured: _Measured, unit: str) -> str:
    before, after, gain, _ = measured
    if not gain.defined:
        return f"No gain can be measured, because {gain.reason}."
    added = [count(len(additions.mistakes), "worked example")] if additions.mistakes else []
    if additions.guidance:
        added.append("new guidance")
    other_wording = "the other criteria's new wording"
    return (
        f"With {listed(added) if added else other_wording}, kappa goes from "
        f"{decimal(before.point)} to {decimal(after.point)} on {count(gain.n, unit)} of the test half. That is a "
        f"{'gain' if measured.is_better else 'change'} of {signed(gain.point)} (likely {span(gain, signed)})."
    )
