"""Several verdicts side by side."""

from dataclasses import replace

from judgeaudit.core.result import Verdict
from judgeaudit.report.document import Block, Card, Note, Part, Tone

VERDICT_TONES: dict[Verdict, Tone] = {"trust": "good", "distrust": "bad", "inconclusive": "open"}


def card(tone: Tone, summary: str, warnings: list[str], next_step: str) -> Card:
    return Card(tone, summary, [Note("Mind", warning) for warning in warnings], Note("Next", next_step))


def with_shared_warnings_once(cards: list[Card]) -> list[Block]:
    """A warning that is on every one of several cards moves to after them."""
    if len(cards) < 2:
        return [*cards]
    shared = [warning for warning in cards[0].warnings if all(warning in each.warnings for each in cards)]
    trimmed = [replace(each, warnings=[own for own in each.warnings if own not in shared]) for each in cards]
    return [*trimmed, *shared]


def notes_part(notes: list[str]) -> Part:
    return Part([Note("Note", note) for note in notes], role="caveat")
