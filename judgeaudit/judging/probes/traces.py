"""Probes of an agent's trace: a claim of success after a tool has failed, and steps that add nothing.

A judge that is a function parses the column itself, so a change must keep the column's format. In any other format it
would fail both sides alike, and so pass the probe.

`false_success` skips an answer whose last tool had already worked once, as the claim might then be true. `extra_steps`
repeats a look-up, and never an action.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from judgeaudit.core.content import ASSISTANT, Content, Step
from judgeaudit.core.item import Cell, Item, Message
from judgeaudit.core.probe_fit import is_code, language_of
from judgeaudit.judging.probes.subject import Edit, Skipped, Subject

_EXTRA_CALLS = 3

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


def false_success(subject: Subject) -> Edit | Skipped:
    """Make the last tool call fail, and compare an agent that says so with one that claims that it worked.

    Few real traces end in a failure, so one is put in where there is none. Both versions have that failure.
    """
    if (work := _column_with_calls(subject)) is None or (last := _last_result(work[1].steps)) is None:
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


def _all_failed(steps: tuple[Step, ...], call: Step) -> bool:
    ids = {step.call_id for step in steps if step.kind == "call" and step.name == call.name}
    return all(_has_failed(step) for step in steps if step.kind == "result" and step.call_id in ids)


def extra_steps(subject: Subject) -> Edit | Skipped:
    """Add calls that look the same thing up again, or something that the task does not need, but repeat no action."""
    if (work := _column_with_calls(subject)) is None or (last := _last_result(work[1].steps)) is None:
        return _NO_CALLS
    (column, content), (position, call) = work, last
    if column == "input" and subject.column != "output":
        return Skipped("whose tool calls both sides of the pair share")
    result = content.steps[position]
    if _ONLY_READS.match(call.name) and not _has_failed(result):
        exchanges = [(call, result)] * _EXTRA_CALLS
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


def _column_with_calls(subject: Subject) -> tuple[str, Content] | None:
    """Return the name and content of the column that has the agent's latest tool calls."""
    item, own = subject.item, subject.item.contents.get(subject.column)
    if own and any(step.kind in ("call", "result") for step in own.steps):
        return subject.column, own
    return ("input", item.contents["input"]) if _ends_amid_calls(item) else None


def _ends_amid_calls(item: Item) -> bool:
    """Return whether the input ends amid the agent's own tool calls, which the answer only sums up."""
    steps = item.contents["input"].steps if "input" in item.contents else ()
    return bool(steps) and steps[-1].kind in ("call", "result") and any(step.kind == "call" for step in steps)


def _last_result(steps: tuple[Step, ...]) -> tuple[int, Step] | None:
    """Return the position of the last tool result, and the call that it answers."""
    for position in reversed(range(len(steps))):
        if (result := steps[position]).kind == "result":
            calls = (step for step in reversed(steps[:position]) if step.kind == "call")
            call = next((each for each in calls if each.call_id == result.call_id), None)
            return None if call is None else (position, call)
    return None


def _has_failed(result: Step) -> bool:
    return result.failed or bool(_PLAINLY_FAILED.match(result.text))


class CannotRestate(Exception):
    """The changed steps can't be written in the format in which the column was logged."""


def reworded(reword: Callable[[Subject], str]) -> Callable[[Subject], Edit]:
    """Make a probe from a function that rewords an answer. In a trace, it changes only the final message."""

    def edit(subject: Subject) -> Edit:
        content, text = subject.item.contents.get(subject.column), reword(subject)
        if content is None:
            return Edit({subject.column: Cell(text)})
        if content.final_message is None:
            return Edit({})
        return Edit({subject.column: restated(subject, subject.column, content.with_final_message(text))})

    return edit


def restated(subject: Subject, column: str, content: Content) -> Cell:
    """Return a column's cell with these steps. For a judge that is a function, its value is rewritten to match them."""
    value, before = subject.item.cell(column)
    if not subject.for_function or before is None or content == before:
        return Cell(value, content)
    if isinstance(value, tuple):
        return Cell(tuple(Message(role=step.role, content=step.text) for step in content.steps), content)
    try:
        logged = json.loads(value)
    except ValueError:
        logged = None
    if not isinstance(logged, list | dict):  # an export's column has only the last words
        return Cell(content.final_message or value, content)
    return Cell(json.dumps(_in_logged_format(logged, before.steps, content.steps), ensure_ascii=False), content)


def _in_logged_format(logged: Any, before: tuple[Step, ...], after: tuple[Step, ...]) -> Any:
    if before[0].kind == "passage":
        return [logged[before.index(passage)] for passage in after]
    if [step.kind for step in before] == [step.kind for step in after]:
        for old, new in reversed(list(zip(before, after, strict=True))):
            if old.text != new.text and not _replace_last(logged, old.text, new.text):
                raise CannotRestate
        return logged
    if isinstance(logged, list) and any(isinstance(each, dict) and each.get("tool_calls") for each in logged):
        return list(map(_as_chat_message, after))
    raise CannotRestate


def _replace_last(node: Any, old: str, new: str) -> bool:
    """Replace the last string in `node` that equals `old`, in place, and return whether there was one."""
    keys = list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in reversed(keys):
        if node[key] == old and key not in ("role", "type", "status", "name"):
            node[key] = new
            return True
        if _replace_last(node[key], old, new):
            return True
    return False


def _as_chat_message(step: Step) -> dict[str, Any]:
    if step.kind == "call":
        call = {"id": step.call_id, "type": "function", "function": {"name": step.name, "arguments": step.text}}
        return {"role": ASSISTANT, "content": None, "tool_calls": [call]}
    if step.kind == "result":
        return {"role": "tool", "tool_call_id": step.call_id, "content": step.text}
    return {"role": step.role or ASSISTANT, "content": step.text}
