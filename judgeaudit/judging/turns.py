"""An item's input as a list of roles and contents, for a user's template or function."""

from judgeaudit.core.content import ASSISTANT
from judgeaudit.core.item import Item
from judgeaudit.core.showing import indent_after_first


def messages_of(item: Item, indented: bool = False) -> list[dict[str, str]]:
    """A call is a turn of its own, so that a loop over roles and contents loses nothing.

    `indented` is for a template, which writes the turns into one text.
    """
    if not isinstance(item.input, tuple):
        return [] if item.input is None else [{"role": "user", "content": item.text("input") or ""}]
    if "input" not in item.contents:
        return [turn.model_dump() for turn in item.input]
    messages = []
    for step, shown in zip(item.contents["input"].steps, item.shown("input"), strict=True):
        role = step.role or ("tool" if step.kind == "result" else ASSISTANT)
        is_plain = step.kind in ("message", "result") and not step.failed
        content = shown.text if is_plain else shown.headed.removeprefix(f"{role} ")
        messages.append({"role": role, "content": indent_after_first(content) if indented else content})
    return messages
