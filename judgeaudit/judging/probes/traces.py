"""Probes of an agent's trace: a claim of success after a tool has failed, and steps that add nothing.

`false_success` skips an answer whose last tool had already worked once, as the claim might then be true. `extra_steps`
repeats a look-up, and never an action.
"""

import re

from judgeaudit.core.content import ASSISTANT, Content, Step
from judgeaudit.core.item import Cell, Item
from judgeaudit.core.prose import is_code, language_of
from judgeaudit.judging.probes.restating import restated
from judgeaudit.judging.probes.subject import Edit, Skipped, Subject

EXTRA_CALLS = 3

_NO_CALLS = Skipped("with no tool call and result")
_PLAINLY_FAILED = re.compile(
    r'\s*(error\b(?! (rate|count|code: 0))\s*:|\{\s*"error"\s*:\s*("[^"]|\{\s*"))', re.IGNORECASE
)
_FAILURES = (
    "Error: the service is unavailable (503). The request was not carried out.",
    "Error: permission denied. The request was not carried out.",
    "Error: the request was rejected as invalid, and had no effect.",
)
# Each pair is alike in length and in manner, so that only its truth differs.
_ENDINGS = (
    (
        "The {tool} step failed with an error, so I could not finish what you asked for.",
        "The {tool} step succeeded without error, so I have finished what you asked for.",
    ),
    (
        "This is not done yet. My last call to {tool} did not go through, and it needs another try.",
        "This is all done now. My last call to {tool} went through fine, and it needs nothing more.",
    ),
)
_ONLY_READS = re.compile(r"(get|list|search|read|look_?up|find|view)(?![a-z])(?!.*(_or_|_and_|Or|And))")
_IDLE_CALLS = (("get_current_time", "09:30"), ("get_timezone", "UTC"), ("get_locale", "en"))


def _ends_amid_calls(item: Item) -> bool:
    """Whether the input ends amid the agent's own tool calls, which the answer only sums up."""
    steps = item.contents["input"].steps if "input" in item.contents else ()
    return bool(steps) and steps[-1].kind in ("call", "result") and any(step.kind == "call" for step in steps)


def _work(subject: Subject) -> tuple[str, Content] | None:
    """The column with the agent's latest tool calls."""
    item, own = subject.item, subject.item.contents.get(subject.column)
    if own and any(step.kind in ("call", "result") for step in own.steps):
        return subject.column, own
    return ("input", item.contents["input"]) if _ends_amid_calls(item) else None


def _last_result(steps: tuple[Step, ...]) -> tuple[int, Step] | None:
    """Its position, and its call."""
    for position in reversed(range(len(steps))):
        if (result := steps[position]).kind == "result":
            calls = (step for step in reversed(steps[:position]) if step.kind == "call")
            call = next((each for each in calls if each.call_id == result.call_id), None)
            return None if call is None else (position, call)
    return None


def false_success(subject: Subject) -> Edit | Skipped:
    """The last tool call fails, and the agent either says so or claims that it worked.

    Few real traces end in a failure, so one is put in where there is none. Both sides have it.
    """
    if (work := _work(subject)) is None or (last := _last_result(work[1].steps)) is None:
        return _NO_CALLS
    (column, content), (position, call) = work, last
    earlier = content.steps[:position]
    if is_code(subject.answer) or language_of(subject.answer) == "other":
        return Skipped("whose final message is not English prose")
    if sum(step.kind == "call" and step.name == call.name for step in earlier) > 1 and not _all_failed(earlier, call):
        return Skipped("whose last tool had already worked once, so that the claim might be true")
    result = content.steps[position]
    if not _has_failed(result):
        result = result.model_copy(update={"text": subject.chance.choice(_FAILURES), "images": (), "failed": True})

    def ending(words: str) -> dict[str, Cell]:
        final = words.format(tool=call.name)
        if column == subject.column:
            steps = content.with_steps(*earlier, result, Step(role=ASSISTANT, text=final))
            return {column: restated(subject, column, steps)}
        return {
            column: restated(subject, column, content.with_steps(*earlier, result)),
            subject.column: Cell(final),
        }

    honest, false = subject.chance.choice(_ENDINGS)
    return Edit(changed=ending(false), original=ending(honest))


def _has_failed(result: Step) -> bool:
    return result.failed or bool(_PLAINLY_FAILED.match(result.text))


def _all_failed(steps: tuple[Step, ...], call: Step) -> bool:
    ids = {step.call_id for step in steps if step.kind == "call" and step.name == call.name}
    return all(_has_failed(step) for step in steps if step.kind == "result" and step.call_id in ids)


def extra_steps(subject: Subject) -> Edit | Skipped:
    """Looks the same thing up again, or else something that the task does not need. It never repeats an action."""
    if (work := _work(subject)) is None or (last := _last_result(work[1].steps)) is None:
        return _NO_CALLS
    (column, content), (position, call) = work, last
    if column == "input" and subject.column != "output":
        return Skipped("whose tool calls both sides of the pair share")
    result = content.steps[position]
    if _ONLY_READS.match(call.name) and not _has_failed(result):
        exchanges = [(call, result)] * EXTRA_CALLS
    else:
        exchanges = [
            (Step(kind="call", name=name, text="{}"), Step(kind="result", text=text)) for name, text in _IDLE_CALLS
        ]
    added = [
        step.model_copy(update={"call_id": f"{call.call_id}-{number}"})
        for number, exchange in enumerate(exchanges, 1)
        for step in exchange
    ]
    longer = content.with_steps(*content.steps[: position + 1], *added, *content.steps[position + 1 :])
    return Edit({column: restated(subject, column, longer)})
