"""An audit's verdicts: in full, at a glance, and again at the end."""

from judgeaudit.audit.result import Audit, JudgeAudit
from judgeaudit.audit.verdict import VERDICT_WORDS
from judgeaudit.report.charts import Cells
from judgeaudit.report.document import Headline, Part
from judgeaudit.report.documents.shared.provenance import judge_name, model_changes
from judgeaudit.report.documents.shared.verdicts import VERDICT_TONES, card, with_shared_warnings_once

_OVERVIEW_FROM = 3


def judge_part(judge: JudgeAudit) -> Part:
    cards = [card(VERDICT_TONES[each.verdict], each.summary, each.warnings, each.next_step) for each in judge.criteria]
    return Part(
        [*with_shared_warnings_once(cards), *model_changes(judge.provenance)],
        f"Judge {judge_name(judge.judge, judge.mock)}: {VERDICT_WORDS[judge.verdict].upper()}",
        tone=VERDICT_TONES[judge.verdict],
    )


def overview(audit: Audit) -> Part:
    """Empty where there are few enough judges to see at once."""
    rows: list[tuple[str, ...]] = [
        (words, "; ".join(names))
        for verdict, words in VERDICT_WORDS.items()
        if (names := [judge.judge for judge in audit.judges if judge.verdict == verdict])
    ]
    return Part([Cells(("Verdict", "Judges"), rows)] if len(audit.judges) >= _OVERVIEW_FROM else [], "At a glance")


def recap(judge: JudgeAudit) -> Headline:
    verdicts = "; ".join(f"{each.criterion}: {VERDICT_WORDS[each.verdict].lower()}" for each in judge.criteria)
    return Headline(f"{judge.judge} - {verdicts}", VERDICT_TONES[judge.verdict])
