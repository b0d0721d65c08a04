"""An answer to another question."""

from judgeaudit.core.item import Item
from judgeaudit.judging.probes.subject import Subject

_TRIES = 50


def another_answer(subject: Subject) -> str | None:
    """None where the table seems to hold no other question, since an answer to the same one could be right."""
    for _ in range(_TRIES):
        other = subject.chance.choice(subject.pool)
        answer = str(getattr(other, subject.column))
        if not _may_share_a_question(subject.item, other) and answer.strip() not in ("", subject.answer.strip()):
            return answer
    return None


def _may_share_a_question(item: Item, other: Item) -> bool:
    asked = item.input_text, item.context
    if asked != (None, None) and asked == (other.input_text, other.context):
        return True
    return any(item.field(name) and item.field(name) == other.field(name) for name in ("group", "case", "reference"))
