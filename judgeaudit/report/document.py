"""What a report says, as parts made of blocks. All text is plain: a renderer escapes it."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal, Self, TypeAlias

from judgeaudit.core.content import Image, steps_in
from judgeaudit.report.charts import Cells, ErrorCurve, Figures, Heatmap, LineChart, Timeline

Tone = Literal["good", "bad", "open"]


@dataclass(frozen=True)
class Headline:
    """The sentence to read first."""

    text: str
    tone: Tone | None = None


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Note:
    label: Literal["Claim", "Mind", "Next", "Note"]
    text: str


@dataclass(frozen=True)
class Bullets:
    lines: list[str]


@dataclass(frozen=True)
class Verbatim:
    """Text that is never wrapped, so that it can be copied."""

    text: str
    indented: bool = True
    """False where a margin would change it, as it would a prompt."""


@dataclass(frozen=True)
class Card:
    """One verdict."""

    tone: Tone
    summary: str
    warnings: list[Note]
    next_step: Note | None = None
    """None where several cards have one step between them."""


@dataclass(frozen=True)
class Quote:
    """Users' texts about one case, by label. A medium may cut them short."""

    title: str
    texts: dict[str, str | None]
    further_texts: dict[str, str | None] = field(default_factory=dict)
    """For a medium that can fold them away."""
    in_steps: Collection[str] = ()
    """The labels of the texts that are a trace or passages."""
    images: Collection[Image] = ()
    """For a medium that can show them. The texts have their markers."""

    def lines_of(self, label: str) -> list[str]:
        """For a medium that puts a text on one line: it gives each step its own."""
        text = self.all_texts[label]
        return steps_in(text) if label in self.in_steps else [text]

    @property
    def all_texts(self) -> dict[str, str]:
        return {label: text for label, text in (self.texts | self.further_texts).items() if text is not None}


@dataclass(frozen=True)
class Quotes:
    title: str
    quotes: list[Quote]
    essential: int
    """How many every medium shows. The rest are for one that can fold them away."""
    total: int | None = None
    """How many such cases there are, quoted or not."""

    def heading(self, shown: int) -> str:
        """The title, with how many of the cases a medium shows and the way to the rest."""
        if self.total is None:
            return self.title
        if shown >= self.total:
            return f"{self.title} ({shown:,})"
        return f"{self.title} ({shown:,} of {self.total:,}; `--examples {self.total}` gives the rest)"


Chart: TypeAlias = Cells | Figures | Heatmap | LineChart | ErrorCurve | Timeline
Block: TypeAlias = Headline | Paragraph | Note | Bullets | Verbatim | Card | Quotes | Chart

PartRole = Literal["answer", "caveat", "evidence", "context"]
"""The answer and its caveats make the brief form. Evidence may be folded away, and is the first to be left out."""


@dataclass(frozen=True)
class Part:
    blocks: list[Block]
    title: str = ""
    role: PartRole = "answer"
    tone: Tone | None = None
    """Set where the title is a verdict."""


@dataclass(frozen=True)
class Document:
    title: str
    """Names a page. In a terminal, the command above the output does that."""
    parts: list[Part]
    claim: Note | None = None
    recap: list[Headline] = field(default_factory=list)
    """The verdicts again, for a medium whose first lines scroll away."""

    @property
    def shown_parts(self) -> list[Part]:
        """A part with nothing in it is not shown, so a builder need not ask first."""
        return [part for part in self.parts if part.blocks]

    def brief(self) -> Self:
        return replace(self, parts=[part for part in self.parts if part.role in ("answer", "caveat")], recap=[])

    def without(self, positions: Collection[int]) -> Self:
        """Less those of `shown_parts`, and saying so."""
        if not positions:
            return self
        kept = [part for position, part in enumerate(self.shown_parts) if position not in positions]
        notice = Paragraph("Some parts were left out to fit a comment. The HTML report has them all.")
        return replace(self, parts=[*kept, Part([notice], role="caveat")])
