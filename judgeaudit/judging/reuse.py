"""A reply that was paid for is read again, and not asked for again, when a new call could add nothing to it."""

from judgeaudit.judging.patience import at_a_glance
from judgeaudit.judging.plan import Plan
from judgeaudit.judging.prompt import Call
from judgeaudit.store.records import Attempt, PlannedJudgment
from judgeaudit.store.write import RunWriter


def reread(writer: RunWriter, key: str, call: Call) -> Attempt | None:
    """None where the call has to be made. What a slow pattern is not through with is marked as not yet read."""
    stored = writer.whole_reply(key) if call.question.reading else None
    return None if stored is None else at_a_glance(stored, call)


def without_probabilities(writer: RunWriter, plan: Plan, judgment: PlannedJudgment, call: Call) -> Attempt | None:
    """The reply to the same call as made without asking for them, which is as good where a server gives none."""
    stored = writer.whole_reply(plan.key_without_probabilities(judgment))
    return None if stored is None else at_a_glance(stored, call)
