"""Reads a run's replies as they arrive, and stops the run before it pays for many that cannot be read."""

import asyncio
from collections import Counter
from collections.abc import Iterable

from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.status import UNDECIDED
from judgeaudit.errors import RunStopped
from judgeaudit.judging.commits import Commits
from judgeaudit.judging.prompt import Call
from judgeaudit.judging.reading.pattern import TIME_LIMIT, TIMED_OUT
from judgeaudit.judging.reply import with_score
from judgeaudit.outputs.text import printable
from judgeaudit.store.records import NOT_YET_READ, Attempt, as_rereading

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


class RegexTimeBudget:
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


UNREAD_AFTER = 20
"""A run stops after this many replies with no score in them, if none has had one."""
_UNREAD = ("unparsed", "off_scale")
_SHOWN_AT_EACH_END = 250
_WAY_ON = "To go on regardless, add --allow-unparsed."


class Watch:
    """It starts from what the run file holds of the plan, so the same command stops where the last one did."""

    def __init__(self, rubric: Rubric, stored: Iterable[tuple[str, Attempt, int]], allow_unparsed: bool) -> None:
        self._rubric, self._allow_unparsed = rubric, allow_unparsed
        self._patterns = {each.name: rubric.prompt_for(each).score_pattern for each in rubric.criteria}
        self._patience = RegexTimeBudget()
        self._one_at_a_time = asyncio.Lock()
        self._readable: set[str] = set()
        self._unread: Counter[str] = Counter()
        self._examples: dict[str, Attempt] = {}
        for criterion, attempt, times in stored:
            self._count(criterion, attempt, times)

    async def store(self, key: str, attempt: Attempt, call: Call, commits: Commits) -> None:
        """Commits an attempt that was read at a glance. Only then does a slow pattern get its whole time."""
        criterion = call.question.criterion.name
        if not is_not_yet_read(attempt):
            self._count(criterion, attempt)
            await commits.add(key, attempt)
            return
        await commits.add(key, attempt)
        async with self._one_at_a_time:
            seconds = self._patience.seconds_for(self._patterns[criterion])
            # In a thread, so that other replies are stored meanwhile and Ctrl-C is heard.
            attempt = await asyncio.to_thread(with_score, attempt._replace(status="ok"), call, seconds)
            self._count(criterion, attempt)
            await commits.add(key, as_rereading(attempt))

    def _count(self, criterion: str, attempt: Attempt, times: int = 1) -> None:
        if attempt.status in _UNREAD:
            self._unread[criterion] += times
            self._examples.setdefault(criterion, attempt)
        elif attempt.status in ("ok", *UNDECIDED):
            self._readable.add(criterion)
        else:
            return
        self._patience.count(self._patterns[criterion], attempt, times)

    def before_paying(self, call: Call) -> None:
        """Raises RunStopped if this call's reply is unlikely to be read."""
        if self._allow_unparsed or not self._unread:
            return
        criterion = call.question.criterion
        if self._patience.is_spent(pattern := self._patterns[criterion.name]):
            raise RunStopped(f"{self._patience.cause(pattern)} {_WAY_ON}")
        if criterion.name in self._readable or criterion.name not in self._examples:
            return
        unread = self._unread[criterion.name] if self._readable else self._unread.total()
        if unread >= UNREAD_AFTER:
            which = f' on "{criterion.name}"' if self._readable else ""
            raise RunStopped(
                f"No score could be read in the first {unread:,} replies{which}. {self._advice(criterion)} {_WAY_ON}"
            )

    def notes(self) -> list[str]:
        """For a run that came to its end: on each criterion for which no reply could be read."""
        return [
            f'No score could be read in any reply on "{criterion.name}". {self._advice(criterion)}'
            for criterion in self._rubric.criteria
            if criterion.name in self._examples and criterion.name not in self._readable
        ]

    def _advice(self, criterion: Criterion) -> str:
        example, pattern = self._examples[criterion.name], self._patterns[criterion.name]
        if not example.reply:
            return example.explanation
        if self._patience.is_spent(pattern):
            return self._patience.cause(pattern)
        return (
            f"{example.explanation} One of them is:\n\n{_excerpt(example.reply)}\n\n"
            f"In the rubric, score_labels says which of the judge's words stands for which score "
            f"({criterion.scale.describe()}), and score_pattern where in a reply the score is. After a change to "
            "either, the stored replies are read again for free."
        )


def _excerpt(reply: str) -> str:
    """Its start and its end, where a verdict is likeliest."""
    reply = reply.strip()
    if len(reply) > 2 * _SHOWN_AT_EACH_END:
        reply = f"{reply[:_SHOWN_AT_EACH_END]} [...] {reply[-_SHOWN_AT_EACH_END:]}"
    return "\n".join(f"    {line}" for line in printable(reply).split("\n"))
