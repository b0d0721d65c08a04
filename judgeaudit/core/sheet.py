"""A labelling sheet: all that a rater is shown."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from judgeaudit.core.content import Image
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.showing import Shown, as_plain_text

RUBRIC_TAB = "Rubric"


def text_header(column: str, taken: Collection[str]) -> str:
    """A criterion may be called "context"; the text then gives way."""
    return f"{column}_text" if column in taken else column


@dataclass(frozen=True)
class SheetRow:
    shown_id: str
    key: str
    shown: Mapping[str, Sequence[Shown]]
    """By column. The user's own columns follow the context."""
    swapped: bool
    """Whether the page shows a pair's second answer first."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """By column, those that it had on an earlier sheet, as the scale's own labels."""
    note: str = ""

    def text(self, column: str) -> str:
        return as_plain_text(self.shown.get(column, ()))

    @property
    def images(self) -> list[Image]:
        return [image for steps in self.shown.values() for step in steps for image in step.images]


@dataclass(frozen=True)
class Sheet:
    rubric: Rubric
    criteria: Mapping[str, Criterion]
    """By the column that takes their labels."""
    rows: tuple[SheetRow, ...]
    rater: str | None = None
