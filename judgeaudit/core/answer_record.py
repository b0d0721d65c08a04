"""What an audit needs to know of an answer, without its text."""

from typing import Self

from pydantic import BaseModel, ConfigDict

from judgeaudit.core.digest import digest
from judgeaudit.core.item import Item


def answer_hash(item: Item | None) -> str | None:
    """None where the answer is not known. Line ends and outer spaces vary with the file's format, so don't count."""
    texts = [] if item is None else [item.output, item.output_a, item.output_b]
    if all(text is None for text in texts):
        return None
    return digest([(text or "").replace("\r\n", "\n").strip() for text in texts])


def input_hash(item: Item | None) -> str | None:
    """The same answer to another question is another answer."""
    return None if item is None or item.input_text is None else digest(" ".join(item.input_text.split()))


class AnswerRecord(BaseModel):
    """Lengths are in characters."""

    model_config = ConfigDict(frozen=True)

    hash: str | None = None
    input_hash: str | None = None
    length: int | None = None
    length_a: int | None = None
    length_b: int | None = None
    group: str | None = None

    @classmethod
    def of(cls, item: Item) -> Self:
        def length(text: str | None) -> int | None:
            return None if text is None else len(text)

        return cls(
            hash=answer_hash(item),
            input_hash=input_hash(item),
            length=length(item.output),
            length_a=length(item.output_a),
            length_b=length(item.output_b),
            group=item.group,
        )
