"""Says whether the labels are evidence, given how they were chosen and whether they shaped the judge.

Trust is withheld where over a fifth of the scored answers are of kinds with no label, where a sheet has over a tenth as
many skipped rows as labelled ones, or where the gates are not met once the labels are weighted back.
"""

import shlex
from dataclasses import replace

from judgeaudit.audit.checks.agreement import FIRST_LABELS
from judgeaudit.audit.checks.history import Split
from judgeaudit.audit.checks.labels import LabelFacts, UnlabelledKinds
from judgeaudit.audit.measurements import Measurements
from judgeaudit.audit.rules.gates import gate_figures
from judgeaudit.audit.verdict import Effect, Finding, LabelsNeeded, without_gates_met
from judgeaudit.core.formatting import count, decimal, percent
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.split import MOST_USES

_MOST_PASSED_OVER, _MOST_COPIES, _MOST_REMOVED = 0.1, 0.2, 0.05
"""Each as a share of the labelled answers."""
_FEWEST_PASSED_OVER, _MOST_NAMED = 5, 10


def representation_findings(found: Measurements) -> list[Finding]:
    if (facts := found.representation) is None:
        return []
    labelled = found.labels.compared
    findings = [_unlabelled_kinds(facts.unlabelled_kinds)] if facts.unlabelled_kinds else []
    if facts.passed_over >= max(_FEWEST_PASSED_OVER, _MOST_PASSED_OVER * labelled):
        text = f"The raters passed over {count(facts.passed_over, 'row')} of the sheet, which may be the hard ones."
        step = "Label those rows too. If they are blank by chance, as in a sheet that was sorted since, delete them."
        findings.append(Finding("withholds", "labels_passed_over", text, step))
    unmet = [gate for gate in facts.reweighted_gates if gate.status != "met"]
    if unmet and all(gate.status == "met" for gate in found.gates):
        text = (
            "It meets the gates only on this mix of answers, whose scores are unlike those of the rest. Weighted back, "
            f"it is not shown to ({gate_figures(unmet[0])})."
        )
        step = "Label more answers drawn at random. If these were chosen, say how with --label-design."
        findings.append(Finding("withholds", "labels_unrepresentative", text, step))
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
        step = "Audit the whole export or its run. To audit one kind of answer, choose it with --items and --where."
        findings.append(Finding("withholds", "scores_removed", text, step))
    return findings


def _unlabelled_kinds(kinds: UnlabelledKinds) -> Finding:
    text = (
        f"No answer is labelled where {kinds.field} is {' or '.join(kinds.values[:3])}"
        f"{' or others' if len(kinds.values) > 3 else ''}, which is {percent(kinds.share)} of those scored."
    )
    step = "Label answers drawn from all of them (`judgeaudit sample`)."
    if 0 < len(kinds.labelled_values) < _MOST_NAMED and not any("," in value for value in kinds.labelled_values):
        only = shlex.quote(f"{kinds.field}={','.join(kinds.labelled_values)}")
        step += f" To audit only the kinds that have labels, give --where {only}"
    return Finding("withholds", "labels_cover_part", text, step)


_FRESH_LABELS = LabelsNeeded(count=FIRST_LABELS, kind="any")
_NAMED_IDS = 5
_AFTER_A_REVIEW = "If these are from `judgeaudit review`, give the labels that it was made from."


def weighed(found: Measurements, findings: list[Finding]) -> list[Finding]:
    """The findings that rest on labels, as far as the labels' history lets them stand."""
    labels = found.labels
    findings = [*_left_out(labels), *findings]
    if not labels.compared:
        return findings
    objections = _doubts(labels)
    blocked = _blocked_by_the_draw(labels)
    if labels.all_in_doubt:
        return [*objections, *blocked]
    if blocked:
        return [*objections, *blocked, *(replace(each, effect="informs", labels=None) for each in findings)]
    return [*objections, *_seen(found, findings), *representation_findings(found), *_on_the_draw(labels)]


def _blocked_by_the_draw(labels: LabelFacts) -> list[Finding]:
    if not ((caveat := labels.caveat) and caveat.blocks_verdict):
        return []
    return [Finding("withholds", caveat.code, caveat.text, f"{caveat.step} {labels.way_out}".strip(), _FRESH_LABELS)]


def _left_out(labels: LabelFacts) -> list[Finding]:
    effect: Effect = "informs" if labels.compared else "withholds"
    step = "Label other answers, drawn at random (`judgeaudit sample`), and audit on those."
    findings = []
    if answers := labels.left_out.get("fitted_on"):
        text = f"The labels of {count(answers, 'answer')} are left out: the judge's scores were made from them."
        again = f"{step} Or audit the table that `judgeaudit calibrate --human` wrote, which is scored out of fold."
        findings.append(Finding(effect, "labels_seen", text, again, None if labels.compared else _FRESH_LABELS))
    if answers := labels.left_out.get("regrouped"):
        text = f"The labels of {count(answers, 'answer')} are left out: an earlier group put them in the tune half."
        findings.append(Finding(effect, "labels_seen", text, step, None if labels.compared else _FRESH_LABELS))
    if answers := labels.left_out.get("routed"):
        text = (
            f"The labels of {count(answers, 'answer')} are left out: they were routed to people, not drawn at random."
        )
        findings.append(Finding(effect, "labels_routed", text, step, None if labels.compared else _FRESH_LABELS))
    return findings


def _doubts(labels: LabelFacts) -> list[Finding]:
    findings = []
    if ids := labels.in_doubt.get("not_blind"):
        text = (
            f"The labels of {count(len(ids), 'answer')} began as the judge's scores, or were given in sight of them, "
            "so they can't measure agreement."
        )
        step = "Draw a blind sheet with `judgeaudit sample`, have it labelled, and audit with that alone as --human."
        step += f" {labels.way_out or _AFTER_A_REVIEW}"
        if labels.way_out:
            text = (
                f"The labels of {count(len(ids), 'answer')} correct the judge's scores, or come from a platform that "
                "shows those to raters, so they can't measure agreement."
            )
        findings.append(Finding("withholds", "labels_not_blind", text, step, _FRESH_LABELS))
    if ids := labels.in_doubt.get("other_question"):
        raters, judge = labels.questions[0], labels.judge_questions[0]
        difference = f'"{raters}", and the judge was asked "{judge}"'
        if raters == judge:
            difference = f'"{raters}" on another scale, or with another ending, than the judge was asked'
        text = f"The labels of {count(len(ids), 'answer')} were given for {difference}."
        step = "If the question was only reworded, add --same-question. If not, label anew from `judgeaudit sample`."
        findings.append(Finding("withholds", "labels_other_question", text, step))
    if ids := labels.in_doubt.get("other_answer"):
        text = (
            f"The text of {count(len(ids), 'labelled answer')} has changed ({_some(ids)}), "
            "so the labels may be of other answers than the scores are."
        )
        step = "Remove those labels, or label them again. If they are of the text that was scored, add --same-answers."
        findings.append(Finding("withholds", "labels_other_answer", text, step))
    return findings


def _seen(found: Measurements, findings: list[Finding]) -> list[Finding]:
    """The same findings, and what it means for them that the judge was shown some of the answers."""
    if (seen := found.seen) is None:
        return findings
    shown = f"{count(len(seen.labelled), 'labelled answer')} as quotations, corrections or worked examples"
    shown += f" ({_some(seen.labelled)})"
    if seen.unlabelled:
        left_out = f"{count(seen.unlabelled, 'scored answer')} that the labels leave out"
        shown = f"{shown} and {left_out}" if seen.labelled else left_out
    given_away = f"The judge was given {shown}, which flatters its agreement."
    unmet = [gate for gate in seen.gates if gate.status != "met"]
    if not unmet:
        survives = f"{given_away} It meets the gates even if those count as misses."
        return [*findings, Finding("warns", "examples_labelled", survives)] if seen.labelled else findings
    text = f"{given_away} With those as misses, it is not shown to meet a gate ({gate_figures(unmet[0])})."
    step = "Score and label new answers, which the prompt was not written from, and audit on those."
    objection = Finding("withholds", "labels_seen", text, step, _FRESH_LABELS)
    # Where the gates are open anyway, that is the first thing to know.
    is_the_obstacle = all(gate.status == "met" for gate in found.gates)
    findings = [objection, *findings] if is_the_obstacle else [*findings, objection]
    effect: Effect = "informs" if is_the_obstacle else "warns"
    context = [Finding(effect, "examples_labelled", given_away)] if seen.labelled else []
    return [*without_gates_met(findings), *context]


def _on_the_draw(labels: LabelFacts) -> list[Finding]:
    if labels.caveat:
        return [Finding("warns", labels.caveat.code, labels.caveat.text)]
    if labels.unlike_the_rest:
        text = (
            "The labelled answers don't look like a random draw: they differ from the rest in "
            f"{labels.unlike_the_rest}. If they were chosen, say how with --label-design."
        )
        return [Finding("warns", "labels_not_random", text)]
    return []


def reversal_findings(found: Measurements, criterion: Criterion) -> list[Finding]:
    """Only beside a missed gate: the verdict stands, and the question is whose fault it is."""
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
        step = f"Read a few disagreements. If one side's words run the other way, audit again with {reversal.flags}"
    return [Finding("convicts", "labels_reversed", text, step)]


def _some(ids: list[str]) -> str:
    return ", ".join(ids[:_NAMED_IDS]) + (", ..." if len(ids) > _NAMED_IDS else "")


_SAMPLE = "`judgeaudit sample`"


def on_its_half(split: Split | None, findings: list[Finding]) -> list[Finding]:
    if split is None:
        return findings
    if split.half is None:
        text = (
            f"{split.wordings} wordings have been tried in this run file. If these labels led to this one, they "
            "flatter it. Read with --split tune, and take the verdict from --split test."
        )
        return [*findings, Finding("warns", "several_wordings", text)]
    if split.half == "tune":
        text = "This is the tune half, which is for reading and editing, and earns no trust."
        step = "When the wording is ready, score the test half with it, and audit with --split test."
        return [Finding("withholds", "tune_half", text, step), *_without_trust(findings)]
    findings = list(map(_drawing_from_the_test_half, findings))
    if split.use and split.use > MOST_USES:
        text = f"The test half is spent: this is use {split.use} of it, and only {MOST_USES} can be allowed for."
        step = "Score new answers with this wording alone, label those, and audit on their labels."
        return [Finding("withholds", "test_half_spent", text, step), *_without_trust(findings)]
    return [*findings, _uses(split)]


def _without_trust(findings: list[Finding]) -> list[Finding]:
    """More labels would not bring any, so none are asked for."""
    return [replace(each, labels=None) for each in without_gates_met(findings)]


def _drawing_from_the_test_half(finding: Finding) -> Finding:
    step = finding.step.replace(_SAMPLE, "`judgeaudit sample --split test`")
    step = step.replace("`judgeaudit label`", "`judgeaudit label --split test`")
    if finding.labels and finding.labels.count and step == finding.step:
        step += " Only labels on the test half count: draw them with `judgeaudit sample --split test`."
    return replace(finding, step=step)


def _uses(split: Split) -> Finding:
    why = ", since the wording was made from the other" if split.tuned else ""
    text = f"This is the test half{why}. None of its answers is shown: read those of --split tune."
    if split.use and split.use > 1:
        text += f" It is use {split.use} of this half, so the gates' intervals are at {split.level * 100:.4g}%."
    return Finding("warns", "test_half", text)
