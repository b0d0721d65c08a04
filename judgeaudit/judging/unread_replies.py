"""Reads a run's replies as they arrive, and stops the run before it pays for many that cannot be read."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable

from judgeaudit.advice import Option
from judgeaudit.core.rubric import Criterion, Rubric, SharedPrompt
from judgeaudit.core.status import UNDECIDED
from judgeaudit.errors import RunStopped
from judgeaudit.judging.prompt import Call
from judgeaudit.judging.reading.pattern import TIME_LIMIT, TIMED_OUT
from judgeaudit.judging.reply import with_score
from judgeaudit.outputs.text import printable
from judgeaudit.store.records import NOT_YET_READ, Attempt, as_rereading

QUICK_READ_SECONDS = 0.01
"""A sound pattern needs far less time than this, and so short a wait holds up nothing."""
_FEWEST_TIMEOUTS = 3
_MOST_TIMED_OUT = 0.1
"""A pattern is given up once it has `_FEWEST_TIMEOUTS`, if those are over this share of its replies."""
_SPEED_UP_ADVICE = r"Take nested repeats such as (\w+\s?)+, and a leading .*, out of score_pattern."

_MOST_UNREAD = 20
"""A run stops after this many replies with no score in them, if none has had one."""
_UNREAD = ("unparsed", "off_scale")
_SHOWN_AT_EACH_END = 250


def read_quickly(attempt: Attempt, call: Call) -> Attempt:
    """Return the attempt with its score read, or marked NOT_YET_READ if the pattern needs longer."""
    read = with_score(attempt, call, QUICK_READ_SECONDS)
    return read._replace(explanation=NOT_YET_READ) if timed_out(read) else read


def timed_out(attempt: Attempt) -> bool:
    return attempt.status == "unparsed" and attempt.explanation == TIMED_OUT


def is_not_yet_read(attempt: Attempt) -> bool:
    return attempt.status == "unparsed" and attempt.explanation == NOT_YET_READ


class RegexTimeBudget:
    """Counts each pattern's timeouts, and stops giving its full time limit to one that keeps running out."""

    def __init__(self) -> None:
        self._replies: Counter[str | None] = Counter()
        self._timeouts: Counter[str | None] = Counter()

    def count(self, pattern: str | None, attempt: Attempt, times: int = 1) -> None:
        self._replies[pattern] += times
        self._timeouts[pattern] += times * timed_out(attempt)

    def is_spent(self, pattern: str | None) -> bool:
        return (
            self._timeouts[pattern] >= _FEWEST_TIMEOUTS
            and self._timeouts[pattern] > _MOST_TIMED_OUT * self._replies[pattern]
        )

    def seconds_for(self, pattern: str | None) -> float:
        return QUICK_READ_SECONDS if self.is_spent(pattern) else TIME_LIMIT

    def read(self, attempt: Attempt, call: Call) -> Attempt:
        pattern = call.question.own.score_pattern
        read = with_score(attempt, call, self.seconds_for(pattern))
        self.count(pattern, read)
        return read

    def cause(self, pattern: str | None) -> str:
        return (
            f"score_pattern took too long on {self._timeouts[pattern]:,} of {self._replies[pattern]:,} replies "
            f"(its time limit is {TIME_LIMIT:g} s). {_SPEED_UP_ADVICE} "
            "The stored replies are then read again for free."
        )


class ReplyGuard:
    """Stores a run's replies, and stops the run if they cannot be read.

    It starts from what the run file holds of the plan, so the same command stops where the last one did.
    """

    def __init__(self, rubric: Rubric, stored: Iterable[tuple[str, Attempt, int]], allow_unparsed: bool) -> None:
        self._rubric, self._allow_unparsed = rubric, allow_unparsed
        self._patterns = {each.name: rubric.prompt_for(each).score_pattern for each in rubric.criteria}
        self._time_budget = RegexTimeBudget()
        self._one_at_a_time = asyncio.Lock()
        self._readable: set[str] = set()
        self._unread: Counter[str] = Counter()
        self._examples: dict[str, Attempt] = {}
        for criterion, attempt, times in stored:
            self._count(criterion, attempt, times)

    async def store(
        self, key: str, attempt: Attempt, call: Call, commit: Callable[[str, Attempt], Awaitable[None]]
    ) -> None:
        """Commit an attempt from `read_quickly`. Only then does a slow pattern get its whole time."""
        criterion = call.question.criterion.name
        if not is_not_yet_read(attempt):
            self._count(criterion, attempt)
            await commit(key, attempt)
            return
        await commit(key, attempt)
        async with self._one_at_a_time:
            seconds = self._time_budget.seconds_for(self._patterns[criterion])
            # In a thread, so that other replies are stored meanwhile and Ctrl-C is heard.
            attempt = await asyncio.to_thread(with_score, attempt._replace(status="ok"), call, seconds)
            self._count(criterion, attempt)
            await commit(key, as_rereading(attempt))

    def _count(self, criterion: str, attempt: Attempt, times: int = 1) -> None:
        if attempt.status in _UNREAD:
            self._unread[criterion] += times
            self._examples.setdefault(criterion, attempt)
        elif attempt.status in ("ok", *UNDECIDED):
            self._readable.add(criterion)
        else:
            return
        self._time_budget.count(self._patterns[criterion], attempt, times)

    def before_paying(self, call: Call) -> None:
        """Raise RunStopped if this call's reply is unlikely to be read."""
        if self._allow_unparsed or not self._unread:
            return
        criterion, go_on = call.question.criterion, f"To go on regardless, add {Option('allow_unparsed', True)}."
        if self._time_budget.is_spent(pattern := self._patterns[criterion.name]):
            raise RunStopped(f"{self._time_budget.cause(pattern)} {go_on}")
        if criterion.name in self._readable or criterion.name not in self._examples:
            return
        unread = self._unread[criterion.name] if self._readable else self._unread.total()
        if unread >= _MOST_UNREAD:
            which = f' on "{criterion.name}"' if self._readable else ""
            raise RunStopped(
                f"No score could be read in the first {unread:,} replies{which}. {self._advice(criterion)} {go_on}"
            )

    def notes(self) -> list[str]:
        """Return a note on each criterion for which no reply could be read, once the run has ended."""
        return [
            f'No score could be read in any reply on "{criterion.name}". {self._advice(criterion)}'
            for criterion in self._rubric.criteria
            if criterion.name in self._examples and criterion.name not in self._readable
        ]

    def _advice(self, criterion: Criterion) -> str:
        example, pattern = self._examples[criterion.name], self._patterns[criterion.name]
        if not example.reply or isinstance(self._rubric.prompt_for(criterion), SharedPrompt):
            return example.explanation
        if self._time_budget.is_spent(pattern):
            return self._time_budget.cause(pattern)
        return (
            f"{example.explanation} One of them is:\n\n{_excerpt(example.reply)}\n\n"
            f"In the rubric, score_labels says which of the judge's words stands for which score "
            f"({criterion.scale.describe()}), and score_pattern where in a reply the score is. After a change to "
            "either, the stored replies are read again for free."
        )


def _excerpt(reply: str) -> str:
    """Return the start and the end of a reply, where a verdict is likeliest."""
    reply = reply.strip()
    if len(reply) > 2 * _SHOWN_AT_EACH_END:
        reply = f"{reply[:_SHOWN_AT_EACH_END]} [...] {reply[-_SHOWN_AT_EACH_END:]}"
    return "\n".join(f"    {line}" for line in printable(reply).split("\n"))
