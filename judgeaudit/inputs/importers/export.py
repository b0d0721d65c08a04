"""What every importer produces: plain rows, which the readers of ordinary tables then check."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from judgeaudit.advice import Option
from judgeaudit.core.formatting import quoted
from judgeaudit.core.item import ITEM_COLUMNS, SHOWN_COLUMNS, as_text, replace_lone_surrogates
from judgeaudit.core.rubric import name_key
from judgeaudit.core.scale import Binary, Continuous, Scale
from judgeaudit.errors import InputError
from judgeaudit.inputs.options import ReadOptions, Role
from judgeaudit.inputs.rows import Row
from judgeaudit.inputs.table import Table, UnrecordedDraw, as_json_value
from judgeaudit.inputs.table_source import table_of

OVERALL = "overall"
_LIKE_AN_ID = re.compile(r"(^|_)(u?u?id|key|slug)$")
_USERS_COLUMNS = ("system", "group", "case", "reference", "context")

R = TypeVar("R", bound="Record")


class Record(BaseModel):
    """The part of another tool's record that is used, with its keys in snake or camel case."""

    # Built on first use, since most commands read no export.
    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, coerce_numbers_to_str=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: Any) -> Any:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


@dataclass(frozen=True)
class Origin:
    """The file that an export came from, what it was given as, and how the user asked for it to be read."""

    name: str
    role: Role
    options: ReadOptions

    def parse(self, model: type[R], given: Any, place: str = "") -> R:
        try:
            return model.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, first["loc"]))[:120]
            cause = "is missing" if first["type"] == "missing" else "is not of the kind that the tool writes"
            where, what = f"{self.name}, {place}" if place else self.name, f'"{key}"' if key else "this"
            raise InputError(f"{where}: {what} {cause}. Export the file again.") from None

    def own_ids(self, fields: Sequence[Mapping[str, Any]], record: str, required: bool = False) -> list[str] | None:
        """Return each record's id from the user's own fields: `id`, or the key that was mapped to it."""
        keyed = [
            {name_key(key): as_text(cell).strip() for key, cell in each.items() if cell is not None} for each in fields
        ]
        named = self.options.columns_of(self.role).get("id")
        shared = self.options.columns_of("").get("id", "id")
        key = named or (shared if any(shared in each for each in keyed) else "id")
        ids = [each.get(key, "") for each in keyed]
        if "" not in ids:
            return ids
        if not (named or required):
            return None
        keys = list(keyed[row := ids.index("")])
        distinct = [each for each in keys if are_distinct([own.get(each, "") for own in keyed])]
        likely = [each for each in distinct if _LIKE_AN_ID.search(each)]
        how = f" ({Option('columns')} takes {self.role}.id and that key, as a key=value pair)."
        if len(likely) == 1:
            how = f", as in {Option('columns', {f'{self.role}.id': likely[0]})}"
        raise InputError(
            f'{self.name}, {record} {row + 1}: its data has no "{key}"; its keys are {quoted(keys, 12) or "none"}. '
            f"Name the one that identifies an item{how}"
        )


class ToolScore(NamedTuple):
    """One judgment as another tool recorded it."""

    record: int
    """Its record's number in the file."""
    id: str
    criterion: str
    score: Any = None
    passed: bool | None = None
    """The tool's own verdict."""
    explanation: str = ""
    status: str = "ok"
    judge: str = ""
    repeat: int = 1
    threshold: float | None = None


class Declared(NamedTuple):
    """What a tool says about one criterion's scores."""

    scale: Scale
    pass_at: float | None = None
    higher_is_better: bool = True


PASS_FAIL = Declared(Binary())
ZERO_TO_ONE = Continuous(min=0, max=1)


@dataclass
class Export:
    """The items, judgments and human labels in another tool's file."""

    origin: Origin
    tool: str
    record: str
    """What the tool calls one record."""
    items: list[Row] = field(default_factory=list)
    judgments: list[ToolScore] = field(default_factory=list)
    overall: list[ToolScore] = field(default_factory=list)
    """The verdicts on whole records, for labels that name no single criterion."""
    labels: list[Row] = field(default_factory=list)
    scales: dict[str, Declared] = field(default_factory=dict)
    numbers: dict[str, Declared] = field(default_factory=dict)
    """What each criterion's numbers mean, where `scales` says to use its verdicts unless the labels are numbers."""
    lower_is_better: dict[str, bool | None] = field(default_factory=dict)
    """By each criterion's key, which way a platform says that it runs, or None if the platform does not say."""
    graders: set[str] = field(default_factory=set)
    graded_by: dict[tuple[int, str], set[str]] = field(default_factory=dict)
    """By a record's number and a criterion's key, the graders that the tool names, where each test may have its own."""
    versions: dict[str, set[str]] = field(default_factory=dict)
    """The versions of the scorers behind each judge's name, by which a rewrite shows from one file to the next."""
    label_words: dict[str, Mapping[str, str]] = field(default_factory=dict)
    """By criterion, the tool's words for scores, which people may use in their labels too."""
    full_names: dict[str, str] = field(default_factory=dict)
    """Maps each name that the tool gave a criterion to the shorter one that is used."""
    unread_controls: set[str] = field(default_factory=set)
    """The kinds of human label in the file that cannot be read as scores."""
    notes: list[str] = field(default_factory=list)
    notes_on_items: list[str] = field(default_factory=list)
    """These say what the judge and the raters will not be shown."""
    logged: dict[tuple[str, str], Any] = field(default_factory=dict)
    """The whole trace or the passages as messages and parts, by id and column. The row has only their text."""
    draw: UnrecordedDraw | None = None
    question: str = ""
    """What the user must answer before its scores or labels can be read. Its items can be read without."""
    is_by_third_party: bool = False
    """Whether another package's importer read it. Its notes then go with every table that is made from it."""

    def note(self, text: str) -> None:
        self.notes.append(replace_lone_surrogates(f"{self.origin.name}: {text}"))

    def require_answers(self) -> None:
        if self.question:
            raise InputError(replace_lone_surrogates(self.question))

    def table(self, rows: list[Row], role: Role) -> Table:
        if not rows:
            raise InputError(f"{self.origin.name}: this {self.tool} export holds no {role}. Give one that does.")
        # The importer has already chosen the ids.
        given = self.origin.options
        columns = {ours: theirs for ours, theirs in given.columns.items() if name_key(ours.split(".")[-1]) != "id"}
        table = table_of(rows, self.origin.name, role, replace(given, columns=columns))
        logged = self._logged_for(rows, table) if role == "items" else {}
        notes = (*table.notes, *self.notes_on_items) if role == "items" else table.notes
        return _RecordTable(**vars(replace(table, logged=logged, draw=self.draw, notes=notes)), record=self.record)

    def _logged_for(self, rows: list[Row], table: Table) -> dict[tuple[str, str], Any]:
        """Return `logged` under the ids as they were read, without the columns that the user has mapped to others."""
        options = self.origin.options
        kept = [column for column in SHOWN_COLUMNS if options.source_column("items", column) == column]
        return {
            (item_id, column): as_json_value(self.logged[row["id"], column], self.origin.name)
            for (_, row), item_id in zip(rows, table.texts("id"), strict=True)
            for column in kept
            if (row["id"], column) in self.logged
        }


@dataclass(frozen=True, kw_only=True)
class _RecordTable(Table):
    record: str

    def error(self, row: int, message: str) -> InputError:
        item = self.texts("id")[row][:60]
        return InputError(f'{self.name}, {self.record} {self.numbers[row]} ("{item}"): {message}')


def item_row(known: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """Join the user's own fields to what the tool knows. They may give the item's system, group or case."""
    row = dict(known)
    for name, cell in own.items():
        key = name_key(name)
        if key != "id" and cell is not None:
            row[f"own_{key}" if key in ITEM_COLUMNS and key not in _USERS_COLUMNS else key] = cell
    return row


def by_criterion(judgments: Iterable[ToolScore]) -> dict[str, list[ToolScore]]:
    grouped: dict[str, list[ToolScore]] = {}
    spelling: dict[str, str] = {}
    for each in judgments:
        grouped.setdefault(spelling.setdefault(name_key(each.criterion), each.criterion), []).append(each)
    return grouped


def are_distinct(names: Sequence[str]) -> bool:
    return all(name.strip() for name in names) and len({name.strip() for name in names}) == len(names)
