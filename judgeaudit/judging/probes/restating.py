"""Writes changed steps back into a column, which is what a judge that is a function reads."""

import json
from collections.abc import Callable
from typing import Any

from judgeaudit.core.content import ASSISTANT, Content, Step
from judgeaudit.core.item import Cell, Item, Message
from judgeaudit.judging.probes.subject import Edit, Subject


def restated(item: Item, column: str, content: Content) -> Cell:
    """As OpenAI's chat messages, or as passages with an id and a text. Its original must be restated too."""
    if isinstance(getattr(item, column), tuple):
        return Cell(tuple(Message(role=step.role, content=step.text) for step in content.steps), content)
    if not str(getattr(item, column)).lstrip().startswith(("[", "{")):  # an export's, which has only the last words
        return Cell(content.final_message or "", content)
    return Cell(json.dumps(list(map(_as_logged, content.steps)), ensure_ascii=False), content)


def _as_logged(step: Step) -> dict[str, Any]:
    if step.kind == "passage":
        return {"id": step.name, "text": step.text}
    if step.kind == "call":
        call = {"id": step.call_id, "type": "function", "function": {"name": step.name, "arguments": step.text}}
        return {"role": ASSISTANT, "content": None, "tool_calls": [call]}
    if step.kind == "result":
        return {"role": "tool", "tool_call_id": step.call_id, "content": step.text}
    return {"role": step.role or ASSISTANT, "content": step.text}


def reworded(reword: Callable[[Subject], str]) -> Callable[[Subject], Edit]:
    """A probe of wording changes a trace's final message, and leaves its steps alone."""

    def edit(subject: Subject) -> Edit:
        item, column, text = subject.item, subject.column, reword(subject)
        content = item.contents.get(column)
        if content is None:
            return Edit({column: Cell(text)})
        if content.final_message in (None, text):
            return Edit({})
        return Edit(
            {column: restated(item, column, content.with_final_message(text))},
            {column: restated(item, column, content)},
        )

    return edit
