"""Says how far the labels can be believed, given how they were chosen, given and settled.

Trust is withheld if over a fifth of the scored answers are of kinds with no label, if a sheet has over a tenth as many
skipped rows as labelled ones, or if the gates are not met once the labels are weighted to match all the answers.
It is also withheld if a tenth are of kinds that the draw surely passed by, or if labels that should be a random draw
surely are not, unless nearly every answer has one.
"""

from dataclasses import replace

from judgeaudit.advice import Command, NextStep, Option
from judgeaudit.audit.checks.agreement import are_met
from judgeaudit.audit.checks.checklists import checks_named
from judgeaudit.audit.checks.labels import LabelFacts, Representation, UnlabelledKinds
from judgeaudit.audit.measurements import Measurements
from judgeaudit.audit.rules.gates import gate_figures
from judgeaudit.audit.rules.history import FRESH_LABELS, allow_for_answers_in_prompt, first_ids
from judgeaudit.audit.verdict import Effect, Finding, without_gates_met
from judgeaudit.core.formatting import count, decimal, percent
from judgeaudit.core.rubric import Criterion

_MOST_PASSED_OVER, _MOST_COPIES, _MOST_REMOVED = 0.1, 0.2, 0.05
"""Each of these is a share of the labelled answers."""
_FEWEST_PASSED_OVER = 5
_FEWEST_OVERTURNED = 5
_LABEL_CHECKS_AGAIN = NextStep(
    "If not, label the edited checks again with ",
    Command("label"),
    ", or give your sheet as ",
    Option("extend"),
    " to ",
    Command("sample"),
    ", which leaves them blank in a new one. An edited question needs a fresh sheet.",
)
_MOST_NAMED = 10
_MOST_UNLABELLED = 0.05
"""If no more than this share of the answers lack a label, the labelled ones are as good as all of them."""

_SAMPLE = Command("sample")
_LABEL_ON = NextStep(
    "Label on, with ",
    Command("label"),
    " on the same file or with your sheet as ",
    Option("extend"),
    " to ",
    Command("sample"),
    ". The newer answers come first, and the earlier labels count again as those catch up.",
)
_LABEL_ANEW = NextStep(
    "If not, label anew from ", _SAMPLE, ", or in the same file with ", Command("label", relabel=True), "."
)
_WITH_THAT_SHEET = NextStep(
    "Draw them with ", _SAMPLE, ", and audit with that sheet alone and no ", Option("label_design"), "."
)
_SAY_HOW_CHOSEN = NextStep(
    "Label answers drawn at random (",
    _SAMPLE,
    "), and audit with that sheet alone. If these were drawn by score or by class, say so with ",
    Option("label_design"),
    " instead.",
)
_AFTER_A_REVIEW = NextStep("If these are from ", Command("review"), ", give the labels that it was made from.")


def allow_for_label_quality(found: Measurements, findings: list[Finding]) -> list[Finding]:
    """Return those findings from the labels that can stand, with the objections to the labels themselves."""
    labels = found.labels
    findings = [*_left_out(labels), *findings]
    if not labels.compared:
        return findings
    objections = _unfit_origins(labels)
    blocked = _blocked_by_design(labels)
    if labels.all_in_doubt:
        return [*objections, *blocked]
    if blocked:
        return [*objections, *blocked, *(replace(each, effect="informs", labels=None) for each in findings)]
    unrepresentative = _unrepresentative(found)
    is_explained = any(each.effect == "withholds" for each in unrepresentative)
    if found.seen and found.seen.unlabelled:
        is_explained = is_explained or not are_met(found.seen.gates)
    return [
        *objections,
        *_doubts_about_the_draw(found, is_explained),
        *allow_for_answers_in_prompt(found, findings),
        *unrepresentative,
    ]


def objections_to_labels(labels: LabelFacts, representation: Representation | None) -> list[Finding]:
    """Return the objections that hold whatever the gates say. Other commands that rest on labels heed them too."""
    gaps = _gaps_in_sample(representation, labels) if representation else []
    found = *_unfit_origins(labels), *_blocked_by_design(labels), *gaps, *_not_random(labels, is_explained=False)
    return [each for each in found if each.effect == "withholds"]


def _left_out(labels: LabelFacts) -> list[Finding]:
    effect: Effect = "informs" if labels.compared else "withholds"
    needed = None if labels.compared else FRESH_LABELS
    step = NextStep("Label other answers, drawn at random (", _SAMPLE, "), and audit on those.")
    or_out_of_fold = step.then(
        "Or audit the table that ",
        Command("calibrate"),
        " wrote when it fitted these labels, which is scored out of fold.",
    )
    worded = {
        "fitted_on": ("labels_seen", "the judge's scores were made from them", or_out_of_fold),
        "regrouped": ("labels_seen", "an earlier id or group put them in the tune half", step),
        "routed": ("labels_routed", "they were routed to people, not drawn at random", step),
        "lowest": ("labels_lowest", "they are the answers that a judge likes least, and no random draw", step),
        "outgrown": (
            "labels_outgrown",
            "they are all of older answers, and count again as the newer answers get labels too",
            _LABEL_ON,
        ),
    }
    findings = []
    for exclusion, answers in labels.left_out.items():
        code, why, remedy = worded.get(exclusion, (f"labels_{exclusion}", "they can't grade this judge", step))
        text = f"The labels of {count(answers, labels.noun)} are left out: {why}."
        findings.append(Finding(effect, code, text, remedy, needed))
    return findings


def _may_be_a_check(labels: LabelFacts) -> bool:
    raters, judge = (next(iter(each), None) for each in (labels.questions, labels.judge_questions))
    return raters is None or judge is None or (labels.answers is not None and raters == judge)


def _other_question(labels: LabelFacts) -> str:
    """Say what the raters were asked. A total has no question of its own, and a reworded check leaves it the same."""
    if _may_be_a_check(labels):
        return "another wording of a check or a question than the judge was given"
    raters, judge = (next(iter(each)) for each in (labels.questions, labels.judge_questions))
    if raters == judge:
        return f'"{raters}" on another scale, or with another ending, than the judge was asked'
    return f'"{raters}", and the judge was asked "{judge}"'


def _unfit_origins(labels: LabelFacts) -> list[Finding]:
    """Object to labels that were not given blind, or were given for another question or another answer."""
    findings = []
    if ids := labels.in_doubt.get("not_blind"):
        text = (
            f"The labels of {count(len(ids), 'answer')} began as the judge's scores, or were given in sight of them, "
            "so they can't measure agreement."
        )
        step = NextStep(
            "Draw a blind sheet with ",
            _SAMPLE,
            ", have it labelled, and audit with that alone as ",
            Option("human"),
            ".",
        )
        step = step.then(labels.way_out or _AFTER_A_REVIEW)
        if labels.way_out:
            text = (
                f"The labels of {count(len(ids), 'answer')} correct the judge's scores, or come from a platform that "
                "shows those to raters, so they can't measure agreement."
            )
        findings.append(Finding("withholds", "labels_not_blind", text, step, FRESH_LABELS))
    if ids := labels.in_doubt.get("other_question"):
        text = f"The labels of {count(len(ids), 'answer')} were given for {_other_question(labels)}."
        step = NextStep("If the question was only reworded, add ", Option("same_question", True), ".")
        step = step.then(_LABEL_CHECKS_AGAIN if _may_be_a_check(labels) else _LABEL_ANEW)
        findings.append(Finding("withholds", "labels_other_question", text, step))
    if ids := labels.in_doubt.get("other_answer"):
        text = (
            f"The text of {count(len(ids), 'labelled answer')} has changed ({first_ids(ids)}), "
            "so the labels may be of other answers than the scores are."
        )
        step = NextStep(
            "Remove those labels, or label them again. If they are of the text that was scored, add ",
            Option("same_answers", True),
            ".",
        )
        findings.append(Finding("withholds", "labels_other_answer", text, step))
    return findings


def _blocked_by_design(labels: LabelFacts) -> list[Finding]:
    """Object to labels that were drawn in a way that can earn no verdict."""
    if not ((caveat := labels.caveat) and caveat.blocks_verdict):
        return []
    return [
        Finding(
            "withholds",
            caveat.code,
            caveat.text,
            NextStep(caveat.step).then(_WITH_THAT_SHEET).then(labels.way_out),
            FRESH_LABELS,
        )
    ]


def _unrepresentative(found: Measurements) -> list[Finding]:
    if (facts := found.representation) is None:
        return []
    findings = _gaps_in_sample(facts, found.labels)
    unmet = [gate for gate in facts.reweighted_gates if gate.status != "met"]
    if unmet and all(gate.status == "met" for gate in found.gates):
        text = (
            "It meets the gates only on this mix of answers, whose scores are unlike those of the rest. With the "
            f"labels weighted to match all the answers, it is not shown to meet them ({gate_figures(unmet[0])})."
        )
        findings.append(Finding("withholds", "labels_unrepresentative", text, _SAY_HOW_CHOSEN))
    return findings


def _gaps_in_sample(facts: Representation, labels: LabelFacts) -> list[Finding]:
    labelled = labels.answers_compared
    findings = [_unlabelled_kinds(facts.unlabelled_kinds)] if facts.unlabelled_kinds else []
    if facts.passed_over >= max(_FEWEST_PASSED_OVER, _MOST_PASSED_OVER * labels.compared):
        text = f"The raters passed over {count(facts.passed_over, 'row')} of the sheet, which may be the hard ones."
        step = NextStep(
            "Label those rows too. If they are blank by chance, as in a sheet that was sorted since, delete them."
        )
        findings.append(Finding("withholds", "labels_passed_over", text, step))
    if facts.copies > _MOST_COPIES * labelled:
        text = (
            f"{facts.copies:,} of the labelled answers are copies of others, which makes the intervals too narrow. "
            'Drop them, or give copies the same "group".'
        )
        findings.append(Finding("warns", "copies_labelled", text))
    if facts.removed > _MOST_REMOVED * labelled:
        text = (
            f"Rows were removed from this export, and {count(facts.removed, 'labelled answer')} have no judgment. "
            "If they went because of how they turned out, the figures flatter it."
        )
        step = NextStep(
            "Audit the whole export or its run. To audit one kind of answer, choose it with ",
            Option("items"),
            " and ",
            Option("where"),
            ".",
        )
        findings.append(Finding("withholds", "scores_removed", text, step))
    return findings


def _unlabelled_kinds(kinds: UnlabelledKinds) -> Finding:
    if kinds.of_checks:
        text = (
            f"The raters left out {'nearly ' * bool(kinds.labelled)}all of "
            f"{checks_named(kinds.field, kinds.values[0])}, which are {percent(kinds.share)} of the checks scored."
        )
        return Finding("withholds", "labels_cover_part", text, NextStep("Label those too, on the same answers."))
    few = "Next to no answer is" if kinds.labelled else "No answer is"
    text = (
        f"{few} labelled where {kinds.field} is {' or '.join(kinds.values[:3])}"
        f"{' or others' if len(kinds.values) > 3 else ''}, which is {percent(kinds.share)} of those scored."
    )
    step = NextStep("Label answers drawn from all of them (", _SAMPLE, ").")
    if 0 < len(kinds.labelled_values) < _MOST_NAMED and not any("," in value for value in kinds.labelled_values):
        only = Option("where", {kinds.field: kinds.labelled_values})
        # No full stop follows, since it would be copied with the value.
        step = step.then("To audit only the kinds that have labels, give ", only)
    return Finding("withholds", "labels_cover_part", text, step)


def _doubts_about_the_draw(found: Measurements, is_explained: bool) -> list[Finding]:
    """Say what the draw leaves in doubt. `is_explained` is true if another finding withholds trust for it already."""
    labels, statuses = found.labels, [gate.status for gate in found.gates]
    if labels.caveat:
        if labels.design == "balanced" and statuses[0] == "open" and set(statuses[1:]) == {"met"}:
            text = (
                "The labels are balanced by class, and weighted back to all the answers they can't settle it "
                f"({gate_figures(found.gates[0])})."
            )
            step = NextStep(labels.caveat.step).then(_WITH_THAT_SHEET)
            return [Finding("withholds", labels.caveat.code, text, step, FRESH_LABELS)]
        return [Finding("warns", labels.caveat.code, labels.caveat.text)]
    return _not_random(labels, is_explained or "missed" in statuses)


def _not_random(labels: LabelFacts, is_explained: bool) -> list[Finding]:
    if not labels.unlike_the_rest:
        return []
    text = f"The labelled answers don't look like a random draw: they differ from the rest in {labels.unlike_the_rest}."
    are_nearly_all = labels.unlabelled <= _MOST_UNLABELLED * (labels.compared + labels.unlabelled)
    if is_explained or are_nearly_all:
        text += f" If they were chosen, say how with {Option('label_design')}."
        return [Finding("warns", "labels_not_random", text)]
    return [Finding("withholds", "labels_not_random", text, _SAY_HOW_CHOSEN, FRESH_LABELS)]


def reversal_findings(found: Measurements, criterion: Criterion) -> list[Finding]:
    """Ask whether the labels or the scale are reversed. This goes beside a missed gate, whose verdict stands."""
    if (reversal := found.reversal) is None:
        return []
    text = (
        f"It agrees with people less than chance would (kappa {decimal(found.gates[0].estimate.point)}), but agrees "
        f"with their opposite (kappa {decimal(reversal.kappa_if_reversed.point)}). "
        "Are the labels or the scale reversed?"
    )
    step = "Read a few disagreements, and check that the judge and the raters mean the same by each score."
    if criterion.scale.paired:
        step = "Read a few disagreements, and check that A and B name the same answers for the judge and the raters."
    if reversal.flags:
        step = f"Read a few disagreements. If one side's labels mean the opposite, audit again with {reversal.flags}"
    return [Finding("convicts", "labels_reversed", text, NextStep(step))]


def allow_for_overturned_labels(found: Measurements, findings: list[Finding]) -> list[Finding]:
    """Withhold trust if the gates are met only thanks to final labels that overturn what all the raters said."""
    if (conflicts := found.conflicts) is None:
        return findings
    text = (
        f"On {count(conflicts.overturned, found.labels.noun)} the final label overturns what every rater said. If "
        "those were chosen because the judge disagreed, that flatters it."
    )
    if are_met(found.gates) and any(gate.status != "met" for gate in conflicts.gates_before):
        step = NextStep(
            "Settle only the raters' conflicts. If all was labelled anew and blind, give just those labels."
        )
        objection = Finding("withholds", "finals_overturn", f"{text} Without them it does not meet the gates.", step)
        return [objection, *without_gates_met(findings)]
    if conflicts.overturned >= _FEWEST_OVERTURNED:
        return [*findings, Finding("warns", "finals_overturn", text)]
    return findings


def missing_item_findings(found: Measurements) -> list[Finding]:
    if found.labels.groups_known or not found.labels.compared:
        return []
    text = (
        f"Without {Option('items')} that hold the texts, length bias is unchecked, and answers to the same question "
        "are taken as independent, which makes the intervals too narrow."
    )
    return [Finding("warns", "no_items", text)]
