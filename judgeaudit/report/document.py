"""Defines what a report says, as parts made of blocks. All text is plain, and a renderer escapes it."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal, Self, TypeAlias

from judgeaudit.advice import FUNCTIONS, Option
from judgeaudit.core.content import Image, split_steps
from judgeaudit.report.charts import Cells, ErrorCurve, Figures, Grid, Heatmap, LineChart, Timeline
from judgeaudit.report.charts import Tone as Tone

_ONE_WORD_ARGUMENTS = (
    "abstained accept after against audit baseline before by candidates cases concurrency criterion decline "
    "difference discordance disputed every examples extend field folder force headers human items judge judgments "
    "kappa level logs lowest margin n name notes only options out page paired pairs params passes pattern period "
    "port power price probabilities probe progress rate rater raters reading recipe relabel repeats requests results "
    "rounds rpm rubric "
    "run sample save scale scores sd seed sequential source split stratify strict temperature template threshold "
    "timeout timezone tnr together tolerance tpr unpaired where within writer"
)
"""The public functions' arguments that are named by one word. Between backticks, any other lone word is a user's."""

_NAME = rf"(?:{'|'.join(_ONE_WORD_ARGUMENTS.split())}|gates|[a-z]+[_.][a-z_.]+)"
_CODE_FORMS = (
    r"(?:judgeaudit |--)[^`\n]*",  # a command line, or a flag
    rf"(?:{'|'.join(FUNCTIONS.values())}|ReadOptions)\([^`\n]*",  # a call
    rf"{_NAME}(?:=[^`\n]+|: \w+|\(\))?",  # an argument, a rubric's key or a result's method
)
_CODE = re.compile(f"`({'|'.join(_CODE_FORMS)})`")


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
    label: Literal["Claim", "Mind", "Next", "After that", "Note", "To mend it", "For this verdict"]
    """The label "Next" is kept for the step that follows from the report's decision."""
    text: str


@dataclass(frozen=True)
class Bullets:
    lines: list[str]


@dataclass(frozen=True)
class Verbatim:
    """Text that is never wrapped, so that it can be copied."""

    text: str
    indented: bool = True
    """Whether to give the text a margin. A prompt gets none, since that would change it."""


@dataclass(frozen=True)
class Card:
    """One verdict, with its warnings and its next step."""

    tone: Tone
    summary: str
    warnings: list[Note]
    next_step: Note | None = None
    """The next step, or None where several cards have one step between them."""
    reason: str = ""
    """Why, where the summary is a decision of a few words."""


@dataclass(frozen=True)
class Quote:
    """Users' texts about one case, by label. A medium may cut them short."""

    title: str
    texts: dict[str, str | None]
    further_texts: dict[str, str | None] = field(default_factory=dict)
    """More texts, shown only by a medium that can fold them away."""
    in_steps: Collection[str] = ()
    """The labels of the texts that are a trace or passages."""
    images: Collection[Image] = ()
    """The images, for a medium that can show them. The texts hold a marker for each."""

    def lines_of(self, label: str) -> list[str]:
        """Return the text with this label as lines: one for each step if it has steps, and otherwise one in all."""
        text = self.all_texts[label]
        return split_steps(text) if label in self.in_steps else [text]

    @property
    def all_texts(self) -> dict[str, str]:
        return {label: text for label, text in (self.texts | self.further_texts).items() if text is not None}


@dataclass(frozen=True)
class Quotes:
    """A list of quoted cases of one kind."""

    title: str
    quotes: list[Quote]
    essential: int
    """How many quotes every medium shows. The rest are for one that can fold them away."""
    total: int | None = None
    """How many such cases there are, quoted or not."""

    def heading(self, shown: int) -> str:
        """Return the title, with how many of the cases are shown and how to get the rest."""
        if self.total is None:
            return self.title
        if shown >= self.total:
            return f"{self.title} ({shown:,})"
        return (
            f"{self.title} ({shown:,} of {self.total:,}; `{as_typed(Option('examples', self.total))}` gives the rest)"
        )


Chart: TypeAlias = Cells | Grid | Figures | Heatmap | LineChart | ErrorCurve | Timeline
Block: TypeAlias = Headline | Paragraph | Note | Bullets | Verbatim | Card | Quotes | Chart

PartRole = Literal["answer", "caveat", "evidence", "context"]
"""The answer and its caveats make the brief form. Evidence may be folded away, and is the first to be left out."""


@dataclass(frozen=True)
class Part:
    """A section of a report."""

    blocks: list[Block]
    title: str = ""
    role: PartRole = "answer"
    tone: Tone | None = None
    """The verdict's tone, where the title is a verdict."""
    unfolded: bool = False
    """Whether a page opens with this evidence in view."""


@dataclass(frozen=True)
class Document:
    """A whole report, before it is laid out for any medium."""

    title: str
    """The title of the page. A terminal does not show it, since the command above the output serves."""
    parts: list[Part]
    claim: Note | None = None
    recap: list[Headline] = field(default_factory=list)
    """The verdicts again, for a medium whose first lines scroll away."""

    @property
    def shown_parts(self) -> list[Part]:
        """The parts that have blocks. An empty part is not shown, so a builder need not check for one."""
        return [part for part in self.parts if part.blocks]

    def brief(self) -> Self:
        """Return the document with only its answer and caveats."""
        return replace(self, parts=[part for part in self.parts if part.role in ("answer", "caveat")], recap=[])

    def without(self, positions: Collection[int]) -> Self:
        """Return the document without the `shown_parts` at these positions, and with a notice that says so."""
        if not positions:
            return self
        kept = [part for position, part in enumerate(self.shown_parts) if position not in positions]
        notice = Paragraph("Some parts were left out to fit a comment. The HTML report has them all.")
        return replace(self, parts=[*kept, Part([notice], role="caveat")])


def split_at_code(text: str) -> list[tuple[str, bool]]:
    """Split a sentence into pieces, each with whether it is code that our advice put between backticks.

    That is a command, a call, an option or a rubric's key. Other backticks, as in a user's text, stay as they are.
    """
    return [(piece, position % 2 == 1) for position, piece in enumerate(_CODE.split(text)) if piece]


def as_typed(option: Option) -> str:
    """Return the option as its reader would type it, without the backticks that it may have in a sentence."""
    return str(option).strip("`")
