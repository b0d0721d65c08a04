"""A reply that was paid for is read again, and not asked for again, when only the way of reading it changes."""

from judgeaudit.judging.patience import at_a_glance
from judgeaudit.judging.prompt import Call
from judgeaudit.store.records import Attempt
from judgeaudit.store.write import RunWriter


def reread(writer: RunWriter, key: str, call: Call) -> Attempt | None:
    """None where the call has to be made. What a slow pattern is not through with is marked as not yet read."""
    stored = writer.whole_reply(key) if call.question.reading else None
    return None if stored is None else at_a_glance(stored, call)
