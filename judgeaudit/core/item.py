"""One answer to be judged, with what is known about it."""

import json
import zlib
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Message(BaseModel):
    model_config = ConfigDict(frozen=True)

    role: str
    content: str


class Item(BaseModel):
    """One answer to be judged: a row of the items table. Only `id` is required.

    Args:
        id: Joins the item to its scores and labels.
        input: The question, as text or as a conversation: a list of {"role": ..., "content": ...}.
        output: The answer that is judged.
        output_a: The first of two answers, for a pairwise criterion.
        output_b: The second.
        reference: A right answer, shown to the judge.
        context: Source material, shown to the judge.
        system: What wrote the answer.
        group: Shared by items that are not independent, such as answers to one question.
        case: What comparisons pair answers on. Without it, they use `group`.
        latency: The seconds that the answer took.
        cost: What the answer cost.
        attempts: The tries that the answer took.
        settings: How the answer was sampled, such as {"temperature": 0.7}.
        token_logprobs: The natural log of each token's probability, for `measure_perplexity`.
        fields: Every other column, by name.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    id: str
    input: str | tuple[Message, ...] | None = None
    output: str | None = None
    output_a: str | None = None
    output_b: str | None = None
    reference: str | None = None
    context: str | None = None
    system: str | None = None
    group: str | None = None
    case: str | None = None
    latency: float | None = Field(None, ge=0)
    cost: float | None = Field(None, ge=0)
    attempts: float | None = Field(None, ge=0)
    settings: Any = None
    token_logprobs: tuple[float, ...] | None = None
    fields: dict[str, Any] = {}

    @property
    def input_text(self) -> str | None:
        """The input, with a conversation written out turn by turn."""
        if isinstance(self.input, tuple):
            return "\n\n".join(f"{message.role}: {message.content}" for message in self.input)
        return self.input

    def field(self, name: str) -> str | None:
        """Any column as text, for slicing and filtering; None where the item lacks it.

        Args:
            name: One of the item's own columns, or a key of `fields`.
        """
        if name == "input":
            return self.input_text
        value = getattr(self, name) if name in ITEM_COLUMNS else self.fields.get(name)
        return None if value is None else as_text(value)


ANSWER_COLUMNS = ("output", "output_a", "output_b")
ITEM_COLUMNS = frozenset(Item.model_fields) - {"fields"}


def as_text(value: object) -> str:
    """A cell as text, so that 1 in JSON, 1.0 in a spreadsheet and "1" in a CSV are the same."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool | dict | list | tuple):
        return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
    return str(value)


def mend_surrogates(text: str) -> str:
    """Replace lone surrogates, which JSON allows but no UTF-8 file, request or database can hold."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def settings_used(items: Iterable[Item]) -> dict[str, list[str]]:
    """For each of the items' settings, the start of the first few values that it took."""
    used: dict[str, set[str]] = {}
    for given in (item.settings for item in items if item.settings is not None):
        for key, value in given.items() if isinstance(given, dict) else [("settings", given)]:
            used.setdefault(str(key), set()).add(as_text(value))
    return {key: [_start(value) for value in sorted(values)[:3]] for key, values in sorted(used.items())[:20]}


def _start(text: str) -> str:
    """With a checksum where it is cut, so that two long prompts that start alike still differ."""
    return text if len(text) <= 80 else f"{text[:70]}... {zlib.crc32(text.encode()):08x}"
