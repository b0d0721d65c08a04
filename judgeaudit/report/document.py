"""A report as blocks of plain text and figures, which the HTML and the Markdown each lay out."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from judgeaudit.audit.checks.agreement import Confusion
from judgeaudit.audit.checks.length_bands import LengthBand
from judgeaudit.core.wording import Format
from judgeaudit.report.figures import Figure
from judgeaudit.report.tables import Cells

Tone = Literal["good", "bad", "open"]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Caption:
    """How to read the chart that follows."""

    text: str


@dataclass(frozen=True)
class Bullets:
    lines: list[str]


@dataclass(frozen=True)
class Command:
    text: str


@dataclass(frozen=True)
class Card:
    """One verdict."""

    tone: Tone
    summary: str
    warnings: list[str]
    next_step: str


@dataclass(frozen=True)
class Bar:
    """A figure drawn as its interval."""

    figure: Figure
    axis: tuple[float, float] | None = None
    """The ends of the axis; None draws no bar."""
    marks: tuple[float, ...] = ()
    """Gates or tolerances, drawn as lines."""
    result: str = ""

    def place(self, value: float) -> float:
        """From 0 to 100 along the axis."""
        low, high = self.ends
        return round(100 * (min(max(value, low), high) - low) / (high - low), 1)

    @property
    def ends(self) -> tuple[float, float]:
        return self.axis or (0, 1)


@dataclass(frozen=True)
class Bars:
    bars: list[Bar]


@dataclass(frozen=True)
class Heatmap:
    confusion: Confusion


@dataclass(frozen=True)
class LengthChart:
    bands: list[LengthBand]
    bounds: tuple[float, float]
    write: Format


@dataclass(frozen=True)
class Quote:
    title: str
    texts: dict[str, str | None]


@dataclass(frozen=True)
class Quotes:
    title: str
    quotes: list[Quote]


Block: TypeAlias = Heading | Text | Caption | Bullets | Command | Card | Bars | Heatmap | LengthChart | Quotes | Cells


@dataclass(frozen=True)
class Part:
    title: str
    blocks: list[Block]
    is_evidence: bool = False
    """It may be folded away."""


@dataclass(frozen=True)
class Document:
    title: str
    claim: str | None
    parts: list[Part] = field(default_factory=list)


def closing(limits: list[str], method: list[str], hashes: dict[str, str], command: str | None) -> list[Part]:
    listed = Text("Hashes of what was read: " + ", ".join(f"{name} {digest}" for name, digest in hashes.items()) + ".")
    return [
        Part("Limits", [Bullets(limits)]),
        Part("How this was made", [Bullets(method), *([Command(command)] if command else []), listed]),
    ]


def interval_note(level: float) -> str:
    return (
        f'Each figure has its {level * 100:g}% interval ("likely ... to ..."): the range that the true value '
        "could well be in, given so many cases."
    )
