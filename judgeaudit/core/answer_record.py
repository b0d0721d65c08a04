"""Records what an audit needs to know of an answer, without its text."""

from typing import Self

from pydantic import BaseModel, ConfigDict

from judgeaudit.core.digest import digest
from judgeaudit.core.item import SHOWN_COLUMNS, Item


def answer_hash(item: Item | None) -> str | None:
    """Return a hash of the item's answers, or None if it has none.

    Line ends and outer spaces vary with the file's format, so they don't count.
    """
    texts = [] if item is None else [item.output, item.output_a, item.output_b]
    if all(text is None for text in texts):
        return None
    return digest([(text or "").replace("\r\n", "\n").strip() for text in texts])


def input_hash(item: Item | None) -> str | None:
    """Return a hash of the item's input and steps, or None if it has no input.

    The same answer to another question, or after other tool calls, is another answer.
    """
    if item is None or (text := item.field("input")) is None:
        return None
    words, steps = " ".join(text.split()), steps_hash(item)
    return digest([words, steps] if steps else words)


def steps_hash(item: Item) -> str | None:
    """Return a hash of the tool calls and images that the item's columns do not hold, or None if there are none."""
    beyond = {column: content.outline for column, content in item.contents.items() if content.beyond_column}
    return digest(beyond) if beyond else None


def have_same_columns(first: Item, second: Item) -> bool:
    """Tell whether two items have the same value in every column that a judge is shown."""
    return all(getattr(first, column) == getattr(second, column) for column in SHOWN_COLUMNS)


class AnswerRecord(BaseModel):
    """Holds an answer's hashes, its group and its lengths in characters."""

    model_config = ConfigDict(frozen=True)

    hash: str | None = None
    input_hash: str | None = None
    length: int | None = None
    length_a: int | None = None
    length_b: int | None = None
    group: str | None = None

    @classmethod
    def of(cls, item: Item) -> Self:
        return cls(
            hash=answer_hash(item),
            input_hash=input_hash(item),
            length=item.length("output"),
            length_a=item.length("output_a"),
            length_b=item.length("output_b"),
            group=item.group,
        )
