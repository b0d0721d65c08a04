"""Reports on the derived judge's total, which is never fitted: it is worked out from the calibrated criteria.

Each part is fitted to its own labels alone, and out of fold, so no label reaches its own answer's total.
"""

from collections.abc import Sequence
from dataclasses import replace

from judgeaudit.advice import Option
from judgeaudit.audit.auditing import audit_criterion
from judgeaudit.calibrate.findings import change_in_kappa, verdict_on_gain
from judgeaudit.calibrate.fitting import CrossFit, best_member
from judgeaudit.calibrate.gain import Gain, why_no_claim
from judgeaudit.calibrate.jury import Jury, member_panels
from judgeaudit.calibrate.result import CriterionCalibration, DecisionCounts
from judgeaudit.core.rubric import TOTAL
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.gaps import kappa_lead

WORKED_OUT = "The total is worked out from the calibrated judge's scores on its parts."
_UNMEASURED = Estimate.undefined("no labelled answer has a total from both the calibrated judge and a single judge")


def total_result(
    members: Evidence, derived: Evidence, unrouted: Evidence, parts: Sequence[CrossFit]
) -> CriterionCalibration:
    """Audit the derived judge's total. `unrouted` has its scores before any answer was left to people."""
    criterion = derived.by_answer.criterion_named(TOTAL)
    (panel,) = derived.by_answer.panels(criterion, Purpose.AUDIT).values()
    audit, gain = audit_criterion(panel), _gain(members, unrouted, parts)
    finding = WORKED_OUT
    if gain.gain.defined and not all(each.is_unchanged for each in parts):
        finding += f" {verdict_on_gain(gain)} Kappa {change_in_kappa(gain)}."
    if panel.abstentions.any():
        finding += f" An answer has no total while {Option('max_error')} leaves one of its parts to people."
    return CriterionCalibration(
        criterion=TOTAL,
        method="total",
        **dict(gain),
        finding=finding,
        verdict=audit.verdict,
        summary=audit.summary,
        reasons=audit.reasons,
        warnings=audit.warnings,
        next_step=audit.next_step,
        next_command=audit.next_command,
        routing=None,
        members=[],
        labelled=len(panel.labelled),
        **dict(DecisionCounts.of(panel.judgments.ratings)),
    )


def _gain(members: Evidence, derived: Evidence, parts: Sequence[CrossFit]) -> Gain:
    """Set the derived total against the best member's. That is picked on these labels, which only lessens the gain."""
    unmeasured = Gain(before=_UNMEASURED, after=_UNMEASURED, gain=_UNMEASURED, helped=False)
    criterion = derived.by_answer.criterion_named(TOTAL)
    (own,) = member_panels(derived.by_answer, criterion).values()
    if not (panels := member_panels(members.by_answer, criterion)) or not len((jury := Jury(panels)).training):
        return unmeasured
    best = panels[best_member(jury.training)]
    first, second = (set(each.catalog.ids_of(each.scored & each.has_label)) for each in (own, best))
    if not (ids := (first & second) - own.history.in_prompt - best.history.in_prompt):
        return unmeasured
    after = own.labels_among(own.catalog.among(ids))
    before = replace(after, judge=best.scores[best.catalog.among(ids)])
    gain = kappa_lead(after.judge, before.judge, after.human, after.levels, after.sample)
    kappa = after.agreement.gated_kappa()
    may_claim = not (all(each.is_unchanged for each in parts) or any(why_no_claim(each.jury) for each in parts))
    return Gain(
        before=before.agreement.gated_kappa(),
        after=kappa,
        gain=gain,
        helped=may_claim and gain.above(0) and kappa.above(0),
    )
