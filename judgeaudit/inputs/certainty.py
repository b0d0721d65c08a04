"""Reads how sure a judge was: a table's `confidence`, and its `probabilities` for each level."""

import math

from judgeaudit.core.probabilities import level_shares
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.scale import parse_number
from judgeaudit.inputs.table import Table, unpack_json

CONFIDENCE_COLUMN, PROBABILITIES_COLUMN = "confidence", "probabilities"
_UNKNOWN = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-"})
"""What R, pandas and spreadsheets write where there is no number, as for a failed call."""


class Certainty:
    """A criterion with the name of either column comes first."""

    def __init__(self, table: Table, rubric: Rubric) -> None:
        def has(column: str) -> bool:
            is_criterion = "criterion" not in table.columns and rubric.find(column) is not None
            return table.role == "scores" and column in table.columns and not is_criterion

        self._table = table
        self._confidences = table.texts(CONFIDENCE_COLUMN) if has(CONFIDENCE_COLUMN) else None
        self._probabilities = table.columns[PROBABILITIES_COLUMN] if has(PROBABILITIES_COLUMN) else None
        self._unread: dict[str, int] = {}

    def confidence(self, row: int) -> float:
        if self._confidences is None or (text := self._confidences[row]).casefold() in _UNKNOWN:
            return math.nan
        number = parse_number(text.removesuffix("%").strip().replace(",", "."))
        if number is not None and 0 <= (share := number / 100 if text.endswith("%") else number) <= 1:
            return share
        self._unread.setdefault(CONFIDENCE_COLUMN, row)
        return math.nan

    def probabilities(self, row: int, criterion: Criterion) -> tuple[float, ...] | None:
        if self._probabilities is None or str(self._probabilities[row]).strip().casefold() in _UNKNOWN:
            return None
        if (shares := level_shares(unpack_json(self._probabilities[row]), criterion.scale)) is None:
            self._unread.setdefault(PROBABILITIES_COLUMN, row)
        return shares

    @property
    def unread_columns(self) -> set[str]:
        """One that is partly on another footing, as 0 to 100 would be, is not used at all."""
        return set(self._unread)

    def notes(self) -> list[str]:
        """The first release passed over these columns, so a table that means something else by them still opens."""
        forms = {
            CONFIDENCE_COLUMN: "a number from 0 to 1",
            PROBABILITIES_COLUMN: 'JSON with a probability for each level, as {"pass": 0.9, "fail": 0.1}',
        }
        return [
            f'{self._table.name}, row {self._table.numbers[row]}: "{column}" is not {forms[column]}, so that column '
            "is not used."
            for column, row in self._unread.items()
        ]
