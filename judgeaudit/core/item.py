"""An item is one answer to be judged. This module also cuts items into the excerpts that reports quote."""

import json
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from judgeaudit.core.content import Content, Image, Shown, Step, as_plain_text, show, show_conversation

ANSWER_COLUMNS = ("output", "output_a", "output_b")
SHOWN_COLUMNS = ("input", "context", "reference", *ANSWER_COLUMNS)

_EXCERPT_CHARACTERS = 1200
FULL_EXCERPT_CHARACTERS = 8000
"""This many characters hold nearly any answer, for where a reader must see all that the judge saw."""
_MAX_EXCERPT_STEPS = 40
_FIRST_WORD, _LAST_WORD = re.compile(r"\A\S{0,30}\s"), re.compile(r"\s\S{0,30}\Z")
"""These match a word that a cut may have broken."""

# Words long enough to carry meaning, numbers, and pairs of characters in scripts that have no spaces.
_TERM = re.compile(r"(?=([\u2e80-\ud7ff]{2}))|([^\W\d\u2e80-\ud7ff]{4,}|\d{2,})")


class Message(BaseModel):
    model_config = ConfigDict(frozen=True)

    role: str
    content: str


class Cell(NamedTuple):
    """A cell is one of an item's texts: its column's value, and its steps if it has any."""

    value: str | tuple[Message, ...]
    content: Content | None = None


class Item(BaseModel):
    """An item is one answer to be judged: a row of the items table. Only `id` is required.

    Args:
        id: Joins the item to its scores and labels.
        input: The question, as text or as a conversation: a list of {"role": ..., "content": ...}.
        output: The answer that is judged.
        output_a: The first of two answers, for a pairwise criterion.
        output_b: The second of the two answers.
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
        contents: By column, the steps, passages and images of those that are more than plain text. Readers fill it.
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
    fields: dict[str, Any] = Field(default_factory=dict)  # a plain default would be deep-copied for each item
    contents: dict[str, Content] = Field(default_factory=dict, repr=False)

    @property
    def input_text(self) -> str | None:
        """Return the input, with a conversation written out turn by turn."""
        return self.text("input")

    @property
    def images(self) -> list[Image]:
        """Return the item's images, each once."""
        if not self.contents:
            return []
        return list({image.hash: image for each in self.contents.values() for image in each.images}.values())

    def shown(self, column: str) -> list[Shown]:
        """Return a column step by step, as the judge and people see it. The list is empty if the item lacks it.

        Args:
            column: The column's name, such as "input", "output" or "context".
        """
        content = self.contents.get(column)
        if column == "input" and isinstance(self.input, tuple):
            if content is None:
                return [Shown("message", f"{message.role}:", message.content) for message in self.input]
            return show_conversation(content.steps)
        if content is not None:
            return show(content.steps, self._steps_before(column))
        text = self.field(column)
        return [] if text is None else [Shown("message", "", text)]

    def shown_beside(self, own_columns: Iterable[str]) -> list[Shown]:
        """Return those of the user's own columns that the item has, each under its name.

        Args:
            own_columns: The names of the columns, which are keys of `fields`.
        """
        return [Shown("column", f"{name}:", as_text(self.fields[name])) for name in own_columns if name in self.fields]

    def shown_to_people(self, column: str, own_columns: Iterable[str]) -> list[Shown]:
        """Return what `shown` does, with the user's own columns after the context, since a sheet has no others.

        Args:
            column: The column's name, such as "input", "output" or "context".
            own_columns: The names of the columns, which are keys of `fields`.
        """
        return [*self.shown(column), *(self.shown_beside(own_columns) if column == "context" else ())]

    def _steps_before(self, column: str) -> tuple[Step, ...]:
        return self.contents["input"].steps if column in ANSWER_COLUMNS and "input" in self.contents else ()

    def text(self, column: str) -> str | None:
        """Return a column as it is shown, in one text, or None if the item lacks it.

        Args:
            column: The column's name, such as "input", "output" or "context".
        """
        return as_plain_text(self.shown(column)) if column in self.contents else self.field(column)

    def length(self, column: str) -> int | None:
        """Return an answer's length in characters. In a trace, only what the agent wrote counts.

        Args:
            column: "output", "output_a" or "output_b".
        """
        if column in self.contents:
            return self.contents[column].length
        text = getattr(self, column)
        return None if text is None else len(text)

    def final_message(self, column: str) -> str | None:
        """Return an answer's text or a trace's closing message, or None if the trace ends without one.

        Args:
            column: "output", "output_a" or "output_b".
        """
        return self.contents[column].final_message if column in self.contents else self.field(column)

    def cell(self, column: str) -> Cell:
        """Return a column's value together with its steps.

        Args:
            column: The column's name, such as "input", "output" or "context".
        """
        return Cell(getattr(self, column) or "", self.contents.get(column))

    def with_cells(self, cells: Mapping[str, Cell]) -> "Item":
        """Return a copy of the item with these cells in place of its own.

        Args:
            cells: The new cells, by column.
        """
        contents = self.contents | {column: cell.content for column, cell in cells.items()}
        values = {column: cell.value for column, cell in cells.items()}
        return self.model_copy(update={**values, "contents": {name: each for name, each in contents.items() if each}})

    def field(self, name: str) -> str | None:
        """Return any column as text, for slicing and filtering, or None if the item lacks it.

        Args:
            name: One of the item's own columns, or a key of `fields`.
        """
        if name == "input" and isinstance(self.input, tuple):
            return "\n\n".join(f"{message.role}: {message.content}" for message in self.input)
        value = getattr(self, name) if name in ITEM_COLUMNS else self.fields.get(name)
        return value if value is None or isinstance(value, str) else as_text(value)


ITEM_COLUMNS = frozenset(Item.model_fields) - {"fields", "contents"}


def as_text(value: object) -> str:
    """Return a cell as text, so that 1 in JSON, 1.0 in a spreadsheet and "1" in a CSV are the same."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool | dict | list | tuple):
        return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)
    return str(value)


def replace_lone_surrogates(text: str) -> str:
    """Replace lone surrogates, which JSON allows but no UTF-8 file, request or database can hold."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def settings_used(items: Iterable[Item]) -> dict[str, list[str]]:
    """Return, for each of the items' settings, the start of the first few values that it took."""
    used: dict[str, set[str]] = {}
    for given in (item.settings for item in items if item.settings is not None):
        for key, value in given.items() if isinstance(given, dict) else [("settings", given)]:
            used.setdefault(str(key), set()).add(as_text(value))
    return {key: [_shortened(value) for value in sorted(values)[:3]] for key, values in sorted(used.items())[:20]}


def _shortened(text: str) -> str:
    """Cut a long text short and add a checksum, so that two long prompts that start alike still differ."""
    return text if len(text) <= 80 else f"{text[:70]}... {zlib.crc32(text.encode()):08x}"


def excerpt(text: str | None, most: int = _EXCERPT_CHARACTERS) -> str | None:
    return text if text is None or len(text) <= most else f"{text[:most]} [...]"


def shorten_in_middle(text: str, most: int) -> str:
    """Cut a long text in the middle, since a conversation's last turn and an answer's conclusion come at the end."""
    if len(text) <= most:
        return text
    start, end = text[: most // 2], text[-most // 2 :]
    return f"{_LAST_WORD.sub('', start)} [...] {_FIRST_WORD.sub('', end)}"


def excerpt_of(item: Item | None, column: str, most: int = _EXCERPT_CHARACTERS) -> str | None:
    return excerpt_of_steps(item.shown(column), most) if item else None


def excerpt_of_steps(shown: Sequence[Shown], most: int = _EXCERPT_CHARACTERS) -> str | None:
    """Return the steps as one short text. Each is cut by itself, so that a long result hides no later call."""
    if len(shown) <= 1:
        return shorten_in_middle(as_plain_text(shown), most) if shown else None
    most_of_a_step = max(_EXCERPT_CHARACTERS // 2, 2 * most // max(len(shown), 4))
    steps = [each._replace(text=shorten_in_middle(each.text, most_of_a_step)) for each in shown]
    if (left_out := len(steps) - _MAX_EXCERPT_STEPS) > 0:
        steps[_MAX_EXCERPT_STEPS // 2 : -_MAX_EXCERPT_STEPS // 2] = [
            Shown("message", f"[... {left_out} more steps]", "")
        ]
    return as_plain_text(steps)


def columns_in_steps(*items: Item | None) -> list[str]:
    """Return the columns that any of the items shows in several steps. Either answer of a pair counts as "output"."""
    columns = (column for item in items if item for column in SHOWN_COLUMNS if len(item.shown(column)) > 1)
    return sorted({column.removesuffix("_a").removesuffix("_b") for column in columns} - {"reference"})


def terms(text: str) -> set[str]:
    """Return the words and numbers by which two texts are compared."""
    return {pair or word for pair, word in _TERM.findall(text.casefold())}


def passages_of(item: Item) -> list[Step]:
    return (
        [step for step in item.contents["context"].steps if step.kind == "passage"]
        if "context" in item.contents
        else []
    )


def most_used_passage(passages: list[Step], answer: str) -> Step:
    """Return the passage that shares the most terms with the answer."""
    wanted = terms(answer)
    return max(passages, key=lambda passage: len(wanted & terms(passage.text)))
