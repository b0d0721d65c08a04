"""Says what came of calibrating one criterion, and what to do next."""

from judgeaudit.audit.result import CriterionAudit
from judgeaudit.audit.rules.mending import BEYOND_CALIBRATION
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.wording import decimal, exact_percent, listed_in_quotes, percent, span
from judgeaudit.mend.crossfit import FEWEST_LABELS, CrossFit
from judgeaudit.mend.gain import Gain, Member, why_no_claim
from judgeaudit.mend.routing import Routing
from judgeaudit.mend.rule import Method, Rule, outcomes
from judgeaudit.mend.training import FOLDS


def described(rule: Rule) -> str:
    if rule.method == "judge":
        best, *others = rule.members
        stand_ins = listed_in_quotes(others)
        return f'"{best}" as it is' + (f" (with {stand_ins} where it has no score)" if stand_ins else "")
    if len(rule.members) == 1:
        return f'"{rule.members[0]}", refitted'
    return f"the {'plain vote' if rule.method == 'vote' else 'fitted jury'} of {len(rule.members)} judges"


def finding(fitted: CrossFit, gain: Gain) -> str:
    rule = described(fitted.final.rule)
    if not fitted.folds:
        return (
            f"Nothing was fitted, which takes {FEWEST_LABELS} labelled answers in {FOLDS} groups, not all with the "
            f"same label. This is {rule}."
        )
    figures = (
        f"kappa {decimal(gain.after.point)} against the best judge's {decimal(gain.before.point)}, "
        f"a gain of likely {span(gain.gain, decimal)}"
    )
    if gain.helped:
        pooled = ", with its judgments pooled," if fitted.final.rule.method == "judge" else ""
        return f"It helps. On answers that it has not seen, {rule}{pooled} has {figures}."
    if fitted.final.rule.method == "judge":
        return f"Nothing helps: no vote or fitted model beats {rule}, so that is handed back."
    if why := why_no_claim(fitted.jury):
        return f"No gain is claimed for {rule}, with {figures}: {why}."
    return f"No gain is shown. The best on answers that it has not seen is {rule}, with {figures}."


def reversal_warnings(members: list[Member], method: Method) -> list[str]:
    """A fit turns such a judge round, and would so hide labels that were read backwards."""
    backwards = [each for each in members if each.used and each.alone.below(0)]
    if method != "fitted" or not backwards or any(each.alone.above(0) for each in members):
        return []
    return [
        f'"{backwards[0].judge}" agrees with people less than chance would (kappa '
        f"{decimal(backwards[0].alone.point)}), and the fit turns it round. If it is the labels or the scale that are "
        "reversed, every new score is too. Read a few answers before you use it."
    ]


def routing_finding(routing: Routing, all_scored: bool = True) -> str:
    answers = "answers" if all_scored else "the answers that have a score,"
    allowed = exact_percent(routing.max_error)
    if not routing.share:
        return f"It can't promise at most {allowed} wrong, so it decides nothing: {routing.error.reason}."
    text = (
        f"It can decide {percent(routing.share)} of {answers} with at most {allowed} wrong "
        f"(likely {span(routing.error, percent)})."
    )
    if (bad := routing.bad_passed) and bad.defined:
        text += f" Of the bad answers, {percent(bad.point)} get through unseen (likely {span(bad, percent)})."
    if routing.raters_differ:
        text += f" Two raters differ on {percent(routing.raters_differ.point)} of those that it decides."
    return text


def next_step(fitted: CrossFit, audit: CriterionAudit, members: list[Member], routing: Routing | None) -> str:
    convicted = [each.judge for each in members if each.used and each.convicted]
    is_inherited = audit.reasons[0].code in ("probe_flagged", "probe_suspected", "position_bias")
    if is_inherited and convicted and any(not each.convicted for each in members):
        names = listed_in_quotes(convicted)
        return f"It inherits that from {names}. Calibrate again, naming only the others with --judge."
    if routing and not routing.share:
        return _without_a_promise(routing, fitted.jury.criterion)
    misses_a_gate = audit.verdict != "trust" and any(gate.estimate.point < gate.threshold for gate in audit.gates)
    if is_inherited or not (misses_a_gate and fitted.folds):
        return audit.next_step
    step = audit.next_step if audit.verdict == "inconclusive" else BEYOND_CALIBRATION
    if routing is None and outcomes(fitted.jury.criterion):
        return f"{step} With --max-error, it may still decide the answers that it is sure of."
    return step


def _without_a_promise(routing: Routing, criterion: Criterion) -> str:
    measured = [each for each in routing.tried if each.error.defined]
    if not measured:
        if not outcomes(criterion):
            return "Set `pass_at` in the rubric, or leave --max-error out."
        return "Label answers drawn at random from all of them (`judgeaudit sample`), or leave --max-error out."
    best = min(measured, key=lambda each: each.error.upper)
    more = "Label more answers" if best.error.point < routing.max_error else "Add a stronger judge"
    step = (
        f"{more}, or allow more error: the least that these labels show is {percent(best.error.upper)}, "
        f"on {percent(best.share)} of the answers."
    )
    if criterion.scale.numeric and criterion.pass_mark is None:
        step += " A score one step out counts as wrong: if only pass or fail matters, set `pass_at` in the rubric."
    return step
