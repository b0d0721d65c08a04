"""The options for reading files that don't use judgeaudit's own names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from judgeaudit.advice import Option
from judgeaudit.core.item import as_text
from judgeaudit.core.rubric import name_key
from judgeaudit.core.scale import parse_number
from judgeaudit.errors import InputError
from judgeaudit.inputs.text import Encoding
from judgeaudit.options.groups import ItemReading, LabelReading, ScoreReading, TableReading
from judgeaudit.options.spec import with_args_section

Role = Literal["items", "scores", "human", "pairs", "against"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions(TableReading, ScoreReading, ItemReading, LabelReading):
    """Says how to read tables that do not use judgeaudit's own names. Give it to a function as `reading`.

    The tables are called items, scores, human, pairs and against.

    Raises:
        InputError: A table's name or an encoding is unknown.

    Example:
        >>> reading = ReadOptions(columns={"scores.score": "grade"}, labels={"good": "pass"})
        >>> audit_judge([{"id": 1, "grade": "good"}], reading=reading).verdict
        'inconclusive'
    """

    @property
    def plain_columns(self) -> list[str]:
        """Return the columns in `as_text` as a list of keys, even if one name was given alone."""
        return list(map(name_key, _listed(self.as_text)))

    @property
    def faults(self) -> Sequence[str]:
        """Return the criteria in `lower_is_better` as a list, even if one name was given alone."""
        return _listed(self.lower_is_better)

    def __post_init__(self) -> None:
        self._set_checked(vars(self))
        encodings = {"": self.encoding} if isinstance(self.encoding, str) else self.encoding
        for table in (*encodings, *(name.partition(".")[0] for name in self.columns if "." in name)):
            if table and _role(table) not in get_args(Role):
                raise InputError(f'"{table}" is not a table. Name one of {", ".join(get_args(Role))}.')
        for name, theirs in self.columns.items():
            table, _, ours = name.partition(".")
            may_be_several = _role(table) == "human" and name_key(ours) not in ("id", "criterion", "rater")
            if not _listed(theirs) or (len(set(_listed(theirs))) > 1 and not may_be_several):
                raise InputError(
                    f'In {Option("columns")}, "{name}" takes one column. '
                    "Only labels may have several, one for each rater."
                )
        for name in encodings.values():
            try:
                "x".encode(name)
            except (LookupError, ValueError):
                raise InputError(f"{Option('encoding', name)} is unknown. Give one such as cp1252 or utf-16.") from None

    def encoding_of(self, role: Role) -> Encoding:
        """Return the encoding in which a table is read.

        Args:
            role: The table: "items", "scores", "human", "pairs" or "against".
        """
        given = {"": self.encoding} if isinstance(self.encoding, str) else self.encoding
        named = {_role(table): name for table, name in given.items()}
        return Encoding(named.get(role) or named.get("") or "utf-8", role)

    def columns_of(self, role: Role | Literal[""]) -> dict[str, str]:
        """Return a table's mapped columns, from judgeaudit's name to yours.

        Args:
            role: The table, or "" for the columns that were mapped for any table.
        """
        return {ours: theirs[0] for ours, theirs in self._mapped(role).items() if len(theirs) == 1}

    def rater_columns(self) -> dict[str, list[str]]:
        """Return the label columns that were mapped to one for each rater, from judgeaudit's name to yours."""
        return {ours: theirs for ours, theirs in self._mapped("human").items() if len(theirs) > 1}

    def _mapped(self, role: Role | Literal[""]) -> dict[str, list[str]]:
        mapped = {}
        for name, theirs in self.columns.items():
            table, _, ours = name.partition(".") if "." in name else ("", "", name)
            if _role(table) == role:
                mapped[name_key(ours)] = list(dict.fromkeys(map(name_key, _listed(theirs))))
        return mapped

    def source_column(self, role: Role, column: str) -> str:
        """Return the name that a column has in the file itself.

        Args:
            role: The table: "items", "scores", "human", "pairs" or "against".
            column: judgeaudit's name for the column.
        """
        return ", ".join((self._mapped("") | self._mapped(role)).get(column, [column]))

    def label(self, text: str) -> str:
        """Return what a cell of scores stands for after `missing` and `labels`, or "" for no score.

        Args:
            text: The cell's text.
        """
        if any(_same(text, marker) for marker in _listed(self.missing)):
            return ""
        return next((as_text(ours) for theirs, ours in self.labels.items() if _same(text, theirs)), text)


ReadOptions.__doc__ = with_args_section(ReadOptions.__doc__, ReadOptions)


def _listed(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _role(table: str) -> str:
    return {"labels": "human"}.get(name_key(table), name_key(table))


def _same(text: str, given: object) -> bool:
    other = as_text(given).strip()
    return text.casefold() == other.casefold() or (
        parse_number(text) is not None and parse_number(text) == parse_number(other)
    )
