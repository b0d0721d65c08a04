"""One judge's verdicts, a card for each criterion."""

from dataclasses import replace

from judgeaudit.audit.result import Audit, Choice, CriterionAudit, JudgeAudit
from judgeaudit.audit.verdict import VERDICT_WORDS
from judgeaudit.core.ratings import UNNAMED_JUDGE
from judgeaudit.report.document import Block, Card, Headline, Note, Part
from judgeaudit.report.documents.audit.decision import headline
from judgeaudit.report.documents.shared.provenance import judge_name, model_changes
from judgeaudit.report.documents.shared.verdicts import VERDICT_TONES, card


def card_of(audit: CriterionAudit) -> Card:
    return card(VERDICT_TONES[audit.verdict], audit.summary, audit.warnings, audit.next_step)


def lone_judge_part(audit: Audit, choice: Choice) -> Part:
    """With all that could overturn the verdict before the one next step."""
    (judge,) = audit.judges
    cards = list(map(card_of, judge.criteria))
    caveats = [*model_changes(judge.provenance), *(Note("Note", note) for note in audit.notes)]
    blocks: list[Block] = [replace(cards[0], warnings=[*cards[0].warnings, *caveats])]
    if len(cards) > 1:
        shared = [warning for warning in cards[0].warnings if all(warning in each.warnings for each in cards)]
        blocks = [headline(choice), *shared, *caveats, Note("Next", choice.next_step)]
        blocks += [Card(each.tone, each.summary, [own for own in each.warnings if own not in shared]) for each in cards]
    return Part(blocks, f"{_called(judge)}: {VERDICT_WORDS[judge.verdict].upper()}", tone=VERDICT_TONES[judge.verdict])


def _called(judge: JudgeAudit) -> str:
    if judge.judge == UNNAMED_JUDGE:
        return judge_name("The judge", judge.mock)
    name = judge_name(judge.judge, judge.mock)
    return name if name.lower().startswith("judge") else f"Judge {name}"


def recap(judge: JudgeAudit) -> Headline:
    verdicts = "; ".join(f"{each.criterion}: {VERDICT_WORDS[each.verdict].lower()}" for each in judge.criteria)
    name = "" if judge.judge == UNNAMED_JUDGE else f"{judge.judge} - "
    return Headline(name + verdicts, VERDICT_TONES[judge.verdict])
