"""Sets the winner against the original on the test half. That is the only figure that is reported.

Replies that `score` stored are not used, as the model may have changed since.
"""

from judgeaudit.core.halves import MOST_USES, SplitKey
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.seen import seen_answers
from judgeaudit.core.wording import count, decimal, listed, signed, span
from judgeaudit.judging.series import Series
from judgeaudit.mend.tune.bench import Bench
from judgeaudit.mend.tune.candidates import Additions
from judgeaudit.mend.tune.result import CriterionTuning
from judgeaudit.mend.tune.search import Found
from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.gaps import kappa_lead
from judgeaudit.store.records import wording_hash

_KEPT = "The original wording is kept."


async def on_test_half(series: Series, bench: Bench, rubric: Rubric, split: SplitKey, found: Found) -> CriterionTuning:
    criterion, winner = bench.criterion, found.winner or Additions()
    original, tuned = (each.as_rubric(criterion, rubric, split) for each in (Additions(), winner))
    title = f"{criterion.name}, test half"
    old = new = bench.marks(await series.scores(original, bench.items, f"{title}, the original", afresh=True))
    if found.winner:
        new = bench.marks(await series.scores(tuned, bench.items, f"{title}, the winner", afresh=True, may_fail=True))

    fair = old.scored & bench.without(seen_answers(tuned, tuned.criteria[0], bench.items, bench.items))
    if not fair.any():
        return untried(criterion.name, "the original wording scored no answer of the test half")
    old_use, new_use = (_use(series, bench, each) for each in (original, tuned))
    before, after = old.labelled[fair].at_use(old_use), new.labelled[fair].at_use(new_use)
    gain = Estimate.of(0, 0, 0, len(after), "the same wording")
    if found.winner:
        # The first wording on the test half is the baseline, so the second is the first try at a gain.
        paired = new.labelled[fair].at_use(max(old_use, new_use) - 1)
        gain = kappa_lead(paired.judge, before.judge, paired.human, paired.levels, paired.sample)
    old_kappa, new_kappa = before.agreement.gated_kappa(), after.agreement.gated_kappa()
    helped = gain.above(0) and new_kappa.above(0) and new_use <= MOST_USES
    return CriterionTuning(
        criterion=criterion.name,
        helped=helped,
        before=old_kappa,
        after=new_kappa,
        gain=gain,
        finding=_finding(found, helped, old_kappa, new_kappa, gain),
        candidates=found.candidates,
        examples=[lesson.item.id for lesson in winner.lessons],
        guidance=winner.guidance or None,
        use=new_use,
    )


def untried(criterion: str, why: str) -> CriterionTuning:
    none = Estimate.undefined(why)
    finding = f"It was not tuned: {why}. {_KEPT}"
    return CriterionTuning(criterion=criterion, helped=False, before=none, after=none, gain=none, finding=finding)


def _use(series: Series, bench: Bench, wording: Rubric) -> int:
    uses = series.writer.trail().uses(bench.criterion.name, bench.items.keys())
    asked = series.job.backend.setup.hash()[:12], wording_hash(wording, wording.criteria[0])
    return uses.index(asked) + 1 if asked in uses else len(uses) + 1


def _finding(found: Found, helped: bool, before: Estimate, after: Estimate, gain: Estimate) -> str:
    if not found.candidates:
        usable = "too few errors that the raters agree on, and that are short enough for a prompt"
        return f"Nothing was tried: the tune half has {usable}. {_KEPT}"
    if found.winner is None:
        return f"Nothing helps: it tried {count(found.candidates, 'candidate')}, and none won on the tune half. {_KEPT}"
    if not gain.defined:
        return f"No gain can be measured: {gain.reason}. {_KEPT}"
    added = [count(len(found.winner.lessons), "worked example")] if found.winner.lessons else []
    if found.winner.guidance:
        added.append("new guidance")
    figures = (
        f"with {listed(added)}, kappa goes from "
        f"{decimal(before.point)} to {decimal(after.point)} on {count(gain.n, 'answer')} of the test half "
        f"({signed(gain.point)}, likely {span(gain, signed)})"
    )
    return f"Tuning helped: {figures}." if helped else f"No gain is shown: {figures}. {_KEPT}"
