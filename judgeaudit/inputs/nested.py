"""Takes columns out of other columns: a key of a nested object, and the question and the answer in a conversation."""

from collections.abc import Collection, Mapping
from typing import Any

from judgeaudit.core.rubric import name_key
from judgeaudit.inputs.content.dialects import is_message, translated
from judgeaudit.inputs.content.envelopes import after_the_question
from judgeaudit.inputs.table import unpack_data

_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant", "bot": "assistant"}


def nested_columns(columns: Mapping[str, list[Any]], paths: Collection[str]) -> dict[str, list[Any]]:
    """Return a column for each path, such as data.question, that is no column itself and leads to a value."""
    found = {}
    for path in paths:
        top = max((name for name in columns if path.startswith(f"{name}.")), key=len, default=None)
        if top is not None and path not in columns:
            cells = [_at(cell, path[len(top) + 1 :]) for cell in columns[top]]
            if any(cell is not None for cell in cells):
                found[path] = cells
    return found


def _at(cell: Any, path: str) -> Any:
    given = unpack_data(cell)
    if not isinstance(given, dict | list):
        return None
    for key, value in given.items() if isinstance(given, dict) else enumerate(given):
        if path == (name := name_key(str(key))):
            return value
        if path.startswith(f"{name}.") and (inner := _at(value, path[len(name) + 1 :])) is not None:
            return inner
    return None


def turns_in(cell: Any) -> list[Any]:
    """Return the turns of the conversation in a cell, or none if it holds anything else."""
    given = unpack_data(cell)
    if isinstance(given, dict):
        given = given.get("messages")
    turns = list(map(_as_a_turn, given)) if isinstance(given, list) else []
    return turns if any(map(is_message, turns)) else []


def _as_a_turn(entry: Any) -> Any:
    match entry:
        case {"from": str(role), "value": str(text)}:
            return {"role": _SHAREGPT_ROLES.get(role, role), "content": text}
    return translated(entry)


def question_and_answer(turns: list[Any]) -> tuple[Any, Any]:
    """Cut a conversation after the user's last turn. The answer is None if nothing follows that turn."""
    answer = after_the_question(turns)
    while answer and is_message(answer[0]) and answer[0]["role"] in ("system", "developer"):
        answer = answer[1:]
    question = turns[: len(turns) - len(answer)] or None
    match answer:
        case [{"role": "assistant", "content": str(text), **rest}] if not any(rest.values()):
            return question, text
    return question, answer or None
