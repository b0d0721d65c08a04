"""The first screen of an audit of several judges: which to use, what could overturn that, and why."""

from judgeaudit.audit.choice.summary import quoted_criteria
from judgeaudit.audit.result import Audit, Choice, JudgeAudit, Placing, gravest
from judgeaudit.audit.verdict import VERDICT_WORDS, WORST_FIRST
from judgeaudit.core.wording import decimal
from judgeaudit.report.charts import Cells
from judgeaudit.report.document import Block, Bullets, Headline, Note, Paragraph, Part
from judgeaudit.report.documents.shared.provenance import model_changes
from judgeaudit.report.documents.shared.verdicts import VERDICT_TONES

_MOST_EXPLAINED = 6
"""The reasons of the judges after these are with their evidence."""


def headline(choice: Choice) -> Headline:
    is_partly_trusted = choice.use is None and any(choice.use_for.values())
    return Headline(choice.summary, "open" if is_partly_trusted else VERDICT_TONES[choice.judges[0].verdict])


def caveats(audit: Audit, choice: Choice) -> list[Note]:
    changes = [
        Note("Mind", f"{judge.judge}: {change.text}" if len(audit.judges) > 1 else change.text)
        for judge in audit.judges
        for change in model_changes(judge.provenance)
    ]
    return [*(Note("Mind", text) for text in choice.warnings), *changes, *(Note("Note", text) for text in audit.notes)]


def decision_part(audit: Audit, choice: Choice) -> Part:
    blocks: list[Block] = [headline(choice), Paragraph(choice.comparison or ""), *caveats(audit, choice)]
    return Part([*blocks, Note("Next", choice.next_step), *_standings(audit, choice)])


def _standings(audit: Audit, choice: Choice) -> list[Block]:
    by_name = {judge.judge: judge for judge in audit.judges}
    rows = [
        (
            each.judge,
            _verdict(each, by_name[each.judge], len(choice.use_for)),
            decimal(each.kappa.point) if each.kappa else "-",
        )
        for each in choice.judges
    ]
    if all(each.kappa is None for each in choice.judges):
        return [Cells(("Judge", "Verdict"), [(judge, verdict) for judge, verdict, _ in rows])]
    averaged = ", averaged over the criteria compared" if len(choice.use_for) > 1 else ""
    caption = (
        f"In order of verdict, then of kappa on the shared answers{averaged}. Kappa is agreement with people: 0 is "
        "guessing and 1 is perfect. A small gap may be chance."
    )
    return [Cells(("Judge", "Verdict", "Mean kappa" if averaged else "Kappa"), [*rows]), Paragraph(caption)]


def _verdict(placing: Placing, judge: JudgeAudit, criteria: int) -> str:
    words = VERDICT_WORDS[placing.verdict]
    better = sum(each.verdict != placing.verdict for each in judge.criteria)
    if placing.verdict == "distrust":
        better += criteria - len(judge.criteria)
    return f"{words} on {criteria - better} of {criteria}" if better else words


def reasons_part(judges: list[JudgeAudit], choice: Choice) -> Part:
    """`judges` are in the order of the choice."""
    title = "Why" if len(judges) <= _MOST_EXPLAINED else f"Why, for the first {_MOST_EXPLAINED}"
    return Part([Bullets([_reason(judge, choice) for judge in judges[:_MOST_EXPLAINED]])], title)


def _reason(judge: JudgeAudit, choice: Choice) -> str:
    """Its gravest verdict in full, and the others by name. Trust never goes without its warnings."""
    deciding = gravest(judge.criteria)
    sentences = [f"{judge.judge}. {deciding.summary}"]
    for verdict in WORST_FIRST:
        if others := [each.criterion for each in judge.criteria if each.verdict == verdict and each is not deciding]:
            too = " too" if verdict == deciding.verdict else ""
            sentences.append(f"{VERDICT_WORDS[verdict]} on {quoted_criteria(others)}{too}.")
    trusted = (each for each in judge.criteria if each.verdict == "trust")
    unsaid = (text for each in trusted for text in each.warnings if not any(text in said for said in choice.warnings))
    return " ".join([*sentences, *(f"Mind: {text}" for text in dict.fromkeys(unsaid))])
