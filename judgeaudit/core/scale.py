"""The six kinds of score, and all that differs between them.

Every score is held as a float: a number as itself, fail and pass as 0 and 1, unmet and met as 0 and 1, a nominal label
as its position, and B, tie and A as 0, ½ and 1, so that a mean is A's share of wins.
"""

import re
from abc import ABC, abstractmethod
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from judgeaudit.errors import OffScale

_MAX_LEVELS = 101
_ROUNDING_ERROR = 5e-7
"""This share of a scale's width covers a few steps of a 32-bit float, in which similarities are often computed."""

_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d{1,3})?", re.ASCII | re.IGNORECASE)


def parse_number(text: str) -> float | None:
    """Return the number in a text, or None. Unlike float(), this does not take "nan", "inf" or "1_0"."""
    return float(text) if _NUMBER.fullmatch(text) else None


def has_ambiguous_direction(word: str) -> bool:
    """Return whether only the question can tell if this word is good news, as with true and 1, and unlike pass."""
    return word.casefold() in ("yes", "no", "true", "false") or parse_number(word) in (0, 1)


class BaseScale(BaseModel, ABC):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    numeric: ClassVar[bool] = False
    """Scores can be averaged, and a near miss is better than a far one."""
    ordered: ClassVar[bool] = True
    """A higher score is a better answer."""
    paired: ClassVar[bool] = False
    """A score chooses between two answers."""
    per_check: ClassVar[bool] = False
    """A score is about one check on the answer's checklist."""
    alpha_metric: ClassVar[Literal["nominal", "ordinal", "interval"]] = "nominal"
    score_name: ClassVar[str | None] = None
    """This is what the mean of the scores is called, or None where a mean makes no sense."""

    @property
    @abstractmethod
    def values(self) -> tuple[float, ...] | None:
        """Return every possible score in rising order, or None on a continuous scale."""

    @property
    @abstractmethod
    def bounds(self) -> tuple[float, float]: ...

    @property
    def width(self) -> float:
        least, most = self.bounds
        return most - least

    @property
    def pass_mark(self) -> float | None:
        return None

    @abstractmethod
    def describe(self) -> str: ...

    @abstractmethod
    def label(self, value: float) -> str:
        """Return a score as people write it."""

    def word(self, value: float) -> str:
        """Return a score as a judge or a rater is asked to give it."""
        return self.label(value)

    @abstractmethod
    def reply_schema(self) -> dict[str, Any]:
        """Return the JSON Schema of a judge's score, without the bounds that some providers refuse."""

    @abstractmethod
    def _find(self, text: str) -> float | None: ...

    def find(self, label: object) -> float | None:
        """Return the score that a label stands for, or None. Only a float's rounding error is put right."""
        return self._find(str(label).strip().casefold())

    def has(self, label: object) -> bool:
        return self.find(label) is not None

    def read(self, label: object) -> float:
        if (value := self.find(label)) is None:
            raise OffScale(f'"{label}" is outside the scale ({self.describe()})')
        return value


class _Labelled(BaseScale):
    """This is the base of the scales whose scores are words."""

    @property
    @abstractmethod
    def _names(self) -> dict[float, str]: ...

    @property
    def values(self) -> tuple[float, ...]:
        return tuple(sorted(self._names))

    @property
    def bounds(self) -> tuple[float, float]:
        return self.values[0], self.values[-1]

    def describe(self) -> str:
        *others, last = self._names.values()
        return f"{', '.join(others)} or {last}"

    def label(self, value: float) -> str:
        return self._names[value]

    def reply_schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": list(map(self.word, self._names))}

    def _find(self, text: str) -> float | None:
        return next((value for value, name in self._names.items() if name.strip().casefold() == text), None)


class Binary(_Labelled):
    type: Literal["binary"] = "binary"
    score_name = "pass rate"

    @property
    def _names(self) -> dict[float, str]:
        return {1.0: "pass", 0.0: "fail"}

    @property
    def pass_mark(self) -> float:
        return 1.0

    def _find(self, text: str) -> float | None:
        if text in ("pass", "yes", "true") or parse_number(text) == 1:
            return 1.0
        if text in ("fail", "no", "false") or parse_number(text) == 0:
            return 0.0
        return None


class FaultBinary(Binary):
    """This scale is pass or fail for a question that asks whether a fault is there, so yes is a fail."""

    def describe(self) -> str:
        return "yes, which fails, or no"

    def word(self, value: float) -> str:
        return "no" if value else "yes"

    def _find(self, text: str) -> float | None:
        value = super()._find(text)
        return 1 - value if value is not None and has_ambiguous_direction(text) else value


class ChecklistScale(_Labelled):
    """This scale says whether a check is met. That is a pass unless the check is a fault."""

    type: Literal["checklist"] = "checklist"
    per_check = True
    score_name = "share of checks met"

    @property
    def _names(self) -> dict[float, str]:
        return {1.0: "met", 0.0: "unmet"}

    def _find(self, text: str) -> float | None:
        # Pass and fail are left out: on a fault, they could mean either.
        if text in ("met", "yes", "true") or parse_number(text) == 1:
            return 1.0
        if text in ("unmet", "not met", "not_met", "no", "false") or parse_number(text) == 0:
            return 0.0
        return None


class Pairwise(_Labelled):
    type: Literal["pairwise"] = "pairwise"
    ordered = False
    paired = True
    score_name = "share of wins for A (a tie counts as half)"

    @property
    def _names(self) -> dict[float, str]:
        return {1.0: "A", 0.0: "B", 0.5: "tie"}


class Nominal(_Labelled):
    type: Literal["nominal"] = "nominal"
    labels: tuple[Annotated[str, Field(min_length=1)], ...] = Field(min_length=2, max_length=_MAX_LEVELS)
    ordered = False

    @model_validator(mode="after")
    def _labels_differ(self) -> Self:
        if len({label.strip().casefold() for label in self.labels}) < len(self.labels):
            raise ValueError("two labels are the same, letter case aside")
        return self

    @property
    def _names(self) -> dict[float, str]:
        return {float(position): label for position, label in enumerate(self.labels)}


class _Numeric(BaseScale):
    min: FiniteFloat
    max: FiniteFloat
    numeric = True
    score_name = "mean score"

    @model_validator(mode="after")
    def _min_below_max(self) -> Self:
        if self.min >= self.max:
            raise ValueError("min must be below max")
        return self

    @property
    def bounds(self) -> tuple[float, float]:
        return float(self.min), float(self.max)

    def describe(self) -> str:
        return f"{self.min:g} to {self.max:g}"

    def label(self, value: float) -> str:
        return f"{value:.15g}"

    def _find(self, text: str) -> float | None:
        if (number := parse_number(text)) is None:
            return None
        nearest = self._nearest(number)
        return nearest if abs(number - nearest) <= _ROUNDING_ERROR * self.width else None

    def _nearest(self, number: float) -> float:
        return float(min(max(number, self.min), self.max))


class Ordinal(_Numeric):
    type: Literal["ordinal"] = "ordinal"
    min: int
    max: int
    alpha_metric = "ordinal"

    @model_validator(mode="after")
    def _few_levels(self) -> Self:
        if self.max - self.min >= _MAX_LEVELS:
            raise ValueError(f"an ordinal scale has at most {_MAX_LEVELS} levels; use type: continuous")
        return self

    @property
    def values(self) -> tuple[float, ...]:
        return tuple(map(float, range(self.min, self.max + 1)))

    def reply_schema(self) -> dict[str, Any]:
        return {"type": "integer", "enum": list(range(self.min, self.max + 1))}

    def _nearest(self, number: float) -> float:
        return float(round(super()._nearest(number)))


class Continuous(_Numeric):
    type: Literal["continuous"] = "continuous"
    alpha_metric = "interval"

    @property
    def values(self) -> None:
        return None

    def reply_schema(self) -> dict[str, Any]:
        return {"type": "number"}


Scale = Annotated[Binary | Ordinal | Continuous | Nominal | Pairwise | ChecklistScale, Field(discriminator="type")]
