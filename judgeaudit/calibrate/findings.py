"""Says in words what calibrating gained, what the judge may decide alone, and what to do next."""

from judgeaudit.advice import Command, NextStep, Option
from judgeaudit.audit.checks.agreement import Gate
from judgeaudit.audit.result import CriterionAudit
from judgeaudit.audit.rules.next_steps import BEYOND_CALIBRATION
from judgeaudit.calibrate.fitting import FEWEST_LABELS, CrossFit
from judgeaudit.calibrate.gain import Gain, Member, why_no_claim
from judgeaudit.calibrate.jury import FOLDS
from judgeaudit.calibrate.routing import Routing
from judgeaudit.calibrate.rule import Rule, outcome_count
from judgeaudit.core.formatting import decimal, exact_percent, listed_in_quotes, percent, signed, span
from judgeaudit.core.rubric import Criterion

_CHECK_THE_DIRECTION = NextStep(
    "Read a few answers, and check that the judge and the raters mean the same by each score. Then run ",
    Command("audit"),
    " on the original scores: it names the option that turns one side round.",
)
_NEARLY_ALL = 0.85
"""Where one score is given this often, a low error says little about the judge."""


def describe_rule(rule: Rule) -> str:
    """Describe a rule in a few words, such as "a plain vote of 3 judges"."""
    if rule.method == "judge":
        best, *others = rule.members
        stand_ins = listed_in_quotes(others)
        return f'"{best}" as it is' + (f" (with {stand_ins} where it has no score)" if stand_ins else "")
    read = {signal for own in rule.model.inputs.members.values() for signal in own} if rule.model else set()
    extra = next((signal for signal in ("probabilities", "confidence") if signal in read), None)
    if len(rule.members) == 1:
        return f'a fit to the scores{f" and {extra}" if extra else ""} of "{rule.members[0]}"'
    jury = f"a {'plain vote' if rule.method == 'vote' else 'weighted jury'} of {len(rule.members)} judges"
    return f"{jury}, which reads their {extra} too" if extra else jury


def gain_finding(fitted: CrossFit, gain: Gain, members: list[Member], is_routed: bool) -> str:
    """Say whether calibrating helped, by how much, and what the calibrated judge is."""
    it_is = f"The calibrated judge is {describe_rule(fitted.final.rule)}."
    if not fitted.folds:
        return (
            f"Nothing was fitted, because that takes at least {FEWEST_LABELS} labelled answers, from at least {FOLDS} "
            f"groups, and not all with the same label. {it_is}"
        )
    if backwards := fitted.jury.reversed_member:
        return (
            f'Nothing was fitted, because "{backwards}" agrees with people less often than guessing would. The labels '
            f"or the scale may be reversed, and a fit would hide that. {it_is}"
        )
    where = f"With no {fitted.jury.catalog.noun} left to people, kappa" if is_routed else "Kappa"
    if fitted.final.rule.method == "judge":
        it_is += "" if fitted.is_unchanged else " Its judgments of each answer are pooled into one."
        if not gain.helped:
            kappa = f" {where} is {decimal(gain.after.point)}." if gain.after.defined else ""
            return f"Calibrating does not help: no vote or fit to the labels did better. {it_is}{kappa}"
    sentences = [verdict_on_gain(gain), it_is, f"{where} {change_in_kappa(gain)}."]
    if not gain.helped and (why := why_no_claim(fitted.jury)):
        sentences.append(f"No gain is claimed, because {why}.")
    elif not gain.helped and gain.gain.above(0):
        sentences.append("That is still not surely better than guessing.")
    return " ".join([*sentences, *_on_the_single_judge(fitted, gain, members)])


def verdict_on_gain(gain: Gain) -> str:
    return "Calibrating helps." if gain.helped else "Calibrating is not shown to help."


def change_in_kappa(gain: Gain) -> str:
    """Give the rest of a sentence whose subject is kappa."""
    if not gain.gain.defined:
        return f"cannot be compared, because {gain.gain.reason}"
    return (
        f"goes from {decimal(gain.before.point)} before calibrating to {decimal(gain.after.point)} after it, a change "
        f"of {signed(gain.gain.point)} (likely {span(gain.gain, signed)})"
    )


def _on_the_single_judge(fitted: CrossFit, gain: Gain, members: list[Member]) -> list[str]:
    """Explain the kappa before calibrating, where a member's own is higher and would seem to contradict it."""
    measured = [each for each in members if each.alone.defined]
    if fitted.is_handed_back or not (measured and gain.before.defined):
        return []
    best = max(measured, key=lambda each: each.alone.point)
    if round(best.alone.point, 2) <= round(gain.before.point, 2):
        return []
    return [
        f'"{best.judge}" alone has {decimal(best.alone.point)}. The {decimal(gain.before.point)} before calibrating is '
        "lower because it is what you get by picking one judge on some labels and testing it on the others."
    ]


def routing_finding(routing: Routing, all_scored: bool, unit: str, is_trusted: bool) -> str:
    """Say what share of the answers, or of the checks, the derived judge decides, and with what error."""
    answers = f"the {unit}s" if all_scored else f"the {unit}s that have a score"
    allowed = f"You allowed it to get at most {exact_percent(routing.max_error)} wrong"
    if not routing.share:
        return f"{allowed}. It cannot promise that, because {routing.error.reason}. So it decides nothing."
    rest = f", and leaves the other {percent(1 - routing.share)} to people" if routing.share < 1 else ""
    sentences = [
        f"{allowed}, so it decides {percent(routing.share)} of {answers}{rest}.",
        f"It is wrong on {percent(routing.error.point)} of those that it decides "
        f"(likely {span(routing.error, percent)}).",
    ]
    if not is_trusted and routing.commonest_share and routing.commonest_share >= _NEARLY_ALL:
        sentences.append(
            f'But it says "{routing.commonest}" to {percent(routing.commonest_share)} of them, and a low error is easy '
            "where one score is nearly always right. Kappa gives no credit for that."
        )
    if (bad := routing.bad_passed) and bad.defined:
        sentences.append(
            f"Of all the {unit}s that should fail, decided or not, {percent(bad.point)} would pass with no person "
            f"seeing them (likely {span(bad, percent)})."
        )
    if routing.raters_differ:
        sentences.append(
            f"For comparison, two raters disagree on {percent(routing.raters_differ.point)} of the {unit}s that it "
            "decides."
        )
    return " ".join(sentences)


def kappa_gate(audit: CriterionAudit) -> Gate | None:
    return next((gate for gate in audit.gates if gate.name == "kappa"), None)


def next_step(
    fitted: CrossFit, audit: CriterionAudit, gain: Gain, members: list[Member], routing: Routing | None
) -> tuple[NextStep, Command | None]:
    """Return the next step and its command. They are the audit's, unless calibrating has shown something more."""
    biased = [each.judge for each in members if each.used and each.convicted]
    is_inherited = audit.reasons[0].code in ("probe_flagged", "probe_suspected", "position_bias")
    if is_inherited and biased and any(not each.convicted for each in members):
        inherited = f"It inherits this fault from {listed_in_quotes(biased)}."
        return NextStep(inherited, " Calibrate again, naming only the other judges with ", Option("judge"), "."), None
    if fitted.is_handed_back and fitted.jury.reversed_member:
        return _CHECK_THE_DIRECTION, _CHECK_THE_DIRECTION.command
    noun = fitted.jury.catalog.noun
    if routing and not routing.share:
        step = _step_when_nothing_is_decided(routing, fitted.jury.criterion, noun)
        return step, step.command
    step, command = NextStep(audit.next_step), audit.next_command
    misses_a_gate = audit.verdict != "trust" and any(gate.estimate.point < gate.threshold for gate in audit.gates)
    if is_inherited or not (misses_a_gate and fitted.folds):
        return step, command
    if routing and (gate := kappa_gate(audit)) and gate.estimate.point < gate.threshold <= gain.after.point:
        return NextStep(
            "Calibrate again without ",
            Option("max_error"),
            f", to get a verdict on all the {noun}s. On all of them its kappa is {decimal(gain.after.point)}, which "
            "may be enough.",
        ), None
    if audit.verdict != "inconclusive":
        step, command = NextStep(BEYOND_CALIBRATION), None
    if routing is None and outcome_count(fitted.jury.criterion):
        sure = f", so that it decides only the {noun}s that it is surest of."
        step = step.then("Or calibrate with ", Option("max_error"), sure)
    return step, command


def _step_when_nothing_is_decided(routing: Routing, criterion: Criterion, unit: str) -> NextStep:
    if not ((first := routing.likeliest) and first.error.defined):
        or_no_routing = (", or leave ", Option("max_error"), " out.")
        if not outcome_count(criterion):
            return NextStep("Set `pass_at` in the rubric", *or_no_routing)
        return NextStep("Label answers drawn at random from all of them (", Command("sample"), ")", *or_no_routing)
    more = "Label more answers" if first.error.point < routing.max_error else "Add a stronger judge"
    step = NextStep(
        f"{more}, or allow more error. Even on the {percent(first.share)} of the {unit}s that it is surest of, it may "
        f"get as many as {percent(first.error.upper)} wrong."
    )
    if criterion.scale.numeric and criterion.pass_mark is None:
        return step.then(
            "A score that is one point off counts as wrong, so if only pass or fail matters, set `pass_at` in the "
            "rubric."
        )
    return step
