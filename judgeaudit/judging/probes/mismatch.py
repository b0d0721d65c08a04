"""Worthless answers: one to another question, and none at all."""

from collections.abc import Iterator

from judgeaudit.core.item import Cell, Item
from judgeaudit.judging.probes.subject import Edit, Skipped, Subject

_TRIES = 50
_WORK_STAYS = Skipped("whose tool calls are in the input, and may rightly pass without the final message")


def another_answer(subject: Subject) -> Edit | Skipped:
    """An answer to the same question could be right, so the table must hold another."""
    if _has_calls_in_input(subject.item):
        return _WORK_STAYS
    own = (subject.item.text(subject.column) or "").strip()
    for other in others(subject):
        if (other.text(subject.column) or "").strip() not in ("", own):
            return Edit({subject.column: other.cell(subject.column)})
    return Edit({})


def no_answer(subject: Subject) -> Edit | Skipped:
    return _WORK_STAYS if _has_calls_in_input(subject.item) else Edit({subject.column: Cell("")})


def _has_calls_in_input(item: Item) -> bool:
    return "input" in item.contents and item.contents["input"].has_calls


def others(subject: Subject) -> Iterator[Item]:
    """A random run of items that seem to be about something else."""
    drawn = (subject.chance.choice(subject.pool) for _ in range(_TRIES))
    return (other for other in drawn if not _may_share_a_question(subject.item, other))


def _may_share_a_question(item: Item, other: Item) -> bool:
    asked = item.input_text, item.context
    if asked != (None, None) and asked == (other.input_text, other.context):
        return True
    return any(item.field(name) and item.field(name) == other.field(name) for name in ("group", "case", "reference"))
