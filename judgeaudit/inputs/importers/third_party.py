"""What another package's importer returns, and the checks that stand between its code and judgeaudit's."""

import inspect
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import KW_ONLY, field, fields, replace
from typing import Annotated, Any

from pydantic import ConfigDict, Field, StrictBool, ValidationError
from pydantic.dataclasses import dataclass

from judgeaudit.advice import Option
from judgeaudit.core.entry_points import PLUGIN_ERRORS, Plugin, PluginError
from judgeaudit.core.item import as_text
from judgeaudit.core.redaction import describe_error
from judgeaudit.core.scale import Scale
from judgeaudit.errors import InputError
from judgeaudit.inputs.importers.export import Declared, Export, ToolScore
from judgeaudit.inputs.importers.export_file import ExportFile
from judgeaudit.inputs.ratings import BLIND_COLUMN, NOTE_COLUMN
from judgeaudit.inputs.rows import Row

_CHECKED = ConfigDict(extra="forbid", coerce_numbers_to_str=True, revalidate_instances="always", defer_build=True)
_TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx")
_ORDINARY_ROW = {"id": "q1", "score": "pass"}
_Name = Annotated[str, Field(pattern=r"\S")]


@dataclass(frozen=True, config=_CHECKED)
class JudgeScore:
    """One judge's score for one answer on one criterion. A second score for the same three is a repeat."""

    id: _Name
    criterion: _Name
    score: bool | int | float | str | None
    """None is a failed judgment."""
    _: KW_ONLY
    judge: str = ""
    explanation: str = ""


@dataclass(frozen=True, config=_CHECKED)
class HumanLabel:
    """One person's label for one answer on one criterion."""

    id: _Name
    criterion: _Name
    score: bool | int | float | str
    _: KW_ONLY
    blind: StrictBool
    """Whether the person gave it without seeing the judge's score. Only blind labels can earn a judge trust."""
    rater: str = ""
    note: str = ""


@dataclass(frozen=True, kw_only=True, config=_CHECKED)
class Imported:
    """Everything that an importer read from a file."""

    items: list[dict[str, Any]] = field(default_factory=list)
    """The answers, as rows of an items table. Each has an "id"."""
    scores: list[JudgeScore] = field(default_factory=list)
    labels: list[HumanLabel] = field(default_factory=list)
    scales: dict[str, Scale] = field(default_factory=dict)
    """Each criterion's scale as a rubric gives it, where the tool says."""
    notes: list[str] = field(default_factory=list)
    """What the user should know, such as which records were left out."""


def check_is_an_importer(plugin: Plugin, importer: object) -> None:
    try:
        for name in ("recognises", "read"):
            inspect.signature(getattr(importer, name)).bind("file")
    except PLUGIN_ERRORS:
        raise plugin.broken(
            f"points to {plugin.entry_point.value}, which lacks the functions recognises(file) and read(file)"
        ) from None


def recognises(plugin: Plugin, importer: Any, file: ExportFile) -> bool:
    """Ask an importer whether a file is its own. Raise PluginError if it fails, or claims ordinary tables too."""
    with _failures_blamed_on(plugin, "failed while looking at the file"):
        answer = importer.recognises(file)
    if not isinstance(answer, bool):
        raise plugin.broken(f"returned {type(answer).__name__} from recognises(), which must return True or False")
    if answer and _claims_ordinary_tables(importer, file):
        raise plugin.broken("is not used, because it claims even a table with only an id and a score")
    return answer


def _claims_ordinary_tables(importer: Any, file: ExportFile) -> bool:
    suffix = file.path.suffix.lower() if file.path.suffix.lower() in _TABLE_SUFFIXES else ".csv"
    with suppress(*PLUGIN_ERRORS):  # an importer that opens the path finds no file there
        return importer.recognises(_OrdinaryTable(replace(file.origin, name=f"an ordinary table{suffix}"))) is True
    return False


class _OrdinaryTable(ExportFile):
    """A table of one score, which exists only in memory."""

    @property
    def document(self) -> Any:
        return [dict(_ORDINARY_ROW)] if self.path.suffix == ".json" else None

    def rows(self) -> Iterator[Row]:
        yield 1, dict(_ORDINARY_ROW)


def read(plugin: Plugin, importer: Any, file: ExportFile) -> Export:
    """Read a file that the importer has recognised."""
    origin = file.origin
    if origin.options.columns_of(origin.role).get("id"):
        raise InputError(
            f"{origin.name}: the {plugin} chooses the ids. Leave {origin.role}.id out of {Option('columns')}."
        )
    with _failures_blamed_on(plugin, f"failed while reading {origin.name}"):
        try:
            imported = importer.read(file)
        except InputError as error:
            raise PluginError(f"{origin.name}: the {plugin} says: {describe_error(error, with_type=False)}") from None
        if not isinstance(imported, Imported):
            raise TypeError(f"read() returned {type(imported).__name__}, and must return an Imported")
        # Its lists may have been added to since they were validated.
        imported = Imported(**{each.name: getattr(imported, each.name) for each in fields(Imported)})
        if not (imported.items or imported.scores or imported.labels):
            raise ValueError("read() returned no items, scores or labels")
        export = Export(origin, plugin.name, "imported row", items=_item_rows(imported), is_by_third_party=True)
    export.judgments = list(_judgments(imported.scores))
    export.labels = [(number, _label_row(label)) for number, label in enumerate(imported.labels, 1)]
    export.scales = {criterion: Declared(scale) for criterion, scale in imported.scales.items()}
    for note in (f"it was read by the {plugin}.", *imported.notes):
        export.note(note)
    return export


@contextmanager
def _failures_blamed_on(plugin: Plugin, what_happened: str) -> Iterator[None]:
    try:
        yield
    except PluginError:
        raise
    except ValidationError as error:
        first = error.errors()[0]
        cause = ValueError(f"{'.'.join(map(str, (error.title, *first['loc'])))}: {first['msg']}")
        raise plugin.broken(f"{what_happened} ({describe_error(cause, with_type=False)})") from None
    except PLUGIN_ERRORS as error:
        raise plugin.broken(f"{what_happened} ({describe_error(error)})") from None


def _item_rows(imported: Imported) -> list[Row]:
    """Return the items, with a row that has only an id for each scored answer that is not among them."""
    ids = ["" if item.get("id") is None else as_text(item["id"]).strip() for item in imported.items]
    if "" in ids:
        raise ValueError(f'item {ids.index("") + 1} has no "id"')
    known = set(ids)
    textless = dict.fromkeys(score.id.strip() for score in imported.scores if score.id.strip() not in known)
    return list(enumerate([*imported.items, *({"id": each} for each in textless)], 1))


def _judgments(scores: list[JudgeScore]) -> Iterator[ToolScore]:
    repeats = Counter[tuple[str, str, str]]()
    for number, each in enumerate(scores, 1):
        repeats[call := (each.id, each.criterion, each.judge)] += 1
        has_failed = each.score in (None, "") or each.score != each.score
        yield ToolScore(
            number,
            each.id,
            each.criterion,
            each.score,
            explanation=each.explanation,
            status="error" if has_failed else "ok",
            judge=each.judge,
            repeat=repeats[call],
        )


def _label_row(label: HumanLabel) -> dict[str, Any]:
    cells = {"id": label.id, "criterion": label.criterion, "score": label.score, "rater": label.rater or "human"}
    return cells | {NOTE_COLUMN: label.note, BLIND_COLUMN: "yes" if label.blind else "no"}
