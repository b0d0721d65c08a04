"""An item's input as a list of roles and contents, for a user's template or function."""

from judgeaudit.core.content import ASSISTANT
from judgeaudit.core.item import Item
from judgeaudit.core.showing import as_plain_text


def messages_of(item: Item) -> list[dict[str, str]]:
    """A call or a result has its heading in its content, so that a loop over roles and contents loses nothing."""
    if not isinstance(item.input, tuple):
        return [] if item.input is None else [{"role": "user", "content": item.text("input") or ""}]
    if "input" not in item.contents:
        return [turn.model_dump() for turn in item.input]
    messages = []
    for step, shown in zip(item.contents["input"].steps, item.shown("input"), strict=True):
        role = step.role or ("tool" if step.kind == "result" else ASSISTANT)
        is_as_said = shown.heading == f"{role}:"
        content = as_plain_text([shown]).removeprefix(f"{role}: " if is_as_said else "")
        messages.append({"role": role, "content": content})
    return messages
