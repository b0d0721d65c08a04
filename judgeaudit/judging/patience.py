"""Gives up on a user's pattern that keeps running into its time limit."""

from collections import Counter

from judgeaudit.judging.prompt import Call
from judgeaudit.judging.reading.pattern import TIME_LIMIT, TIMED_OUT
from judgeaudit.judging.reply import with_score
from judgeaudit.store.records import NOT_YET_READ, Attempt

GLANCE = 0.01
"""Seconds. A sound pattern needs far less, and so short a wait holds up nothing."""
_TIMEOUTS = 3
_SHARE = 0.1
"""A pattern is given up after so many timeouts, if they are over this share of its replies."""
_MEND = r"Take nested repeats such as (\w+\s?)+, and a leading .*, out of score_pattern."


def at_a_glance(attempt: Attempt, call: Call) -> Attempt:
    """The attempt as read, or marked NOT_YET_READ where the pattern needs longer."""
    read = with_score(attempt, call, GLANCE)
    return read._replace(explanation=NOT_YET_READ) if timed_out(read) else read


def timed_out(attempt: Attempt) -> bool:
    return attempt.status == "unparsed" and attempt.explanation == TIMED_OUT


def is_not_yet_read(attempt: Attempt) -> bool:
    return attempt.status == "unparsed" and attempt.explanation == NOT_YET_READ


class Patience:
    def __init__(self) -> None:
        self._replies: Counter[str | None] = Counter()
        self._timeouts: Counter[str | None] = Counter()

    def count(self, pattern: str | None, attempt: Attempt, times: int = 1) -> None:
        self._replies[pattern] += times
        self._timeouts[pattern] += times * timed_out(attempt)

    def is_spent(self, pattern: str | None) -> bool:
        return self._timeouts[pattern] >= _TIMEOUTS and self._timeouts[pattern] > _SHARE * self._replies[pattern]

    def seconds_for(self, pattern: str | None) -> float:
        return GLANCE if self.is_spent(pattern) else TIME_LIMIT

    def read(self, attempt: Attempt, call: Call) -> Attempt:
        pattern = call.question.own.score_pattern
        read = with_score(attempt, call, self.seconds_for(pattern))
        self.count(pattern, read)
        return read

    def cause(self, pattern: str | None) -> str:
        return (
            f"score_pattern took too long on {self._timeouts[pattern]:,} of {self._replies[pattern]:,} replies "
            f"(its time limit is {TIME_LIMIT:g} s). {_MEND} The stored replies are then read again for free."
        )
