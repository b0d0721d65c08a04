"""What it means that the labelled answers may not speak for the scored ones.

Trust is withheld where over a fifth of the scored answers are of kinds with no label, where a sheet has over a tenth as
many skipped rows as labelled ones, or where the gates are not met once the labels are weighted back.
"""

import shlex

from judgeaudit.audit.checks.representation import UnlabelledKinds
from judgeaudit.audit.measurements import Measurements
from judgeaudit.audit.rules.gates import gate_figures
from judgeaudit.audit.verdict import Finding
from judgeaudit.core.wording import count, percent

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
