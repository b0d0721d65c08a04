"""Writes changed steps back into their column, in the form that it came in, for a judge that is a function.

A function parses the column itself. In any other form it would fail both sides alike, and so pass the probe.
"""

import json
from collections.abc import Callable
from typing import Any

from judgeaudit.core.content import ASSISTANT, Content, Step
from judgeaudit.core.item import Cell, Message
from judgeaudit.judging.probes.subject import Edit, Subject


class CannotRestate(Exception):
    """The change has no form in the column's own dialect."""


def restated(subject: Subject, column: str, content: Content) -> Cell:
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
    return Cell(json.dumps(_in_its_own_form(logged, before.steps, content.steps), ensure_ascii=False), content)


def _in_its_own_form(logged: Any, before: tuple[Step, ...], after: tuple[Step, ...]) -> Any:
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
    """In place. False where no text in it is just `old`."""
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


def reworded(reword: Callable[[Subject], str]) -> Callable[[Subject], Edit]:
    """A probe of wording changes a trace's final message, and leaves its steps alone."""

    def edit(subject: Subject) -> Edit:
        content, text = subject.item.contents.get(subject.column), reword(subject)
        if content is None:
            return Edit({subject.column: Cell(text)})
        if content.final_message is None:
            return Edit({})
        return Edit({subject.column: restated(subject, subject.column, content.with_final_message(text))})

    return edit
