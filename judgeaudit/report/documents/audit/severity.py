"""Says, beside the verdict, that the raters differ in severity, and gives the figures with the evidence."""

from judgeaudit.audit.result import CriterionAudit, JudgeAudit
from judgeaudit.core.formatting import decimal, listed_in_quotes, percent, points, signed
from judgeaudit.report.charts import Figure
from judgeaudit.report.document import Note, Paragraph, Part


def severity_part(judges: list[JudgeAudit]) -> Part:
    """Explain the criterion on which it costs the most, for the first judge whose audit shows it."""
    for judge in judges:
        if found := {each.criterion: each.severity for each in judge.criteria if each.severity}:
            costs = {name: own.irreducible.point if own.irreducible else 0 for name, own in found.items()}
            severity = found.pop(name := max(costs, key=costs.__getitem__))
            title = "The raters" + f' on "{name}"' * (len(judge.criteria) > 1)
            title += f", beside {judge.judge}" * (len(judges) > 1 and severity.irreducible is not None)
            others = f" They differ on {listed_in_quotes(found)} too." if found else ""
            return Part([Paragraph(severity.finding + others), Note("To mend it", severity.next_step)], title)
    return Part([])


def severity_figures(audit: CriterionAudit) -> list[Figure]:
    if (severity := audit.severity) is None:
        return []
    write, unit = (signed, "score") if audit.scale.numeric else (points, "pass rate, in points,")
    meaning = f"how much better or worse this rater's {unit} is than the others' on like answers"
    named = [each for each in severity.raters if each.stands_out]
    shown = [Figure(f"{each.rater[:40]}, {each.stands_out}", each.offset, write, meaning) for each in named]
    if severity.irreducible and severity.best_kappa:
        share = "the share of the disagreement that any judge would have with raters who differ so"
        shown += [
            Figure("No judge could remove", severity.irreducible, percent, share, (0, 1)),
            Figure("Best judge's kappa", severity.best_kappa, decimal, "if the raters had no other noise", (0, 1)),
        ]
    return shown
