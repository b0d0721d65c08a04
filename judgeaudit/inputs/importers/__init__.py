"""Reads other tools' exports, which are recognised by their content. docs/importing.md says how to use them.

An importer is an entry point in the group `judgeaudit.importers`, with the functions `recognises` and `read`. The
built-in ones are tried first, by their `ORDER`, and then those of other packages, by name.
"""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from judgeaudit.core.entry_points import Plugin, PluginError, installed, require_built_ins
from judgeaudit.core.formatting import quoted
from judgeaudit.core.history_cells import JUDGE_COLUMN
from judgeaudit.core.item import ITEM_COLUMNS
from judgeaudit.core.rubric import name_key
from judgeaudit.core.sheet import KEY_COLUMN
from judgeaudit.errors import InputError
from judgeaudit.inputs.annotation_tools import doubt_on_task_ids
from judgeaudit.inputs.importers import third_party
from judgeaudit.inputs.importers.export import Export, Origin
from judgeaudit.inputs.importers.export_file import ExportFile
from judgeaudit.inputs.logs import without_failed_calls
from judgeaudit.inputs.options import ReadOptions, Role
from judgeaudit.inputs.ratings import BLIND_COLUMN, NOTE_COLUMN
from judgeaudit.inputs.table import Table, TableSource
from judgeaudit.inputs.table_source import read_table

_OWN_COLUMNS = (
    ITEM_COLUMNS
    | {"criterion", "score", "judge", "repeat", "order", "status", "explanation"}
    | {"rater", BLIND_COLUMN, NOTE_COLUMN}
)


def open_source(source: TableSource, role: Role, options: ReadOptions) -> Export | Table:
    """Read a source with the first importer that recognises it, or else as an ordinary table."""
    if not isinstance(source, str | os.PathLike):
        return read_table(source, role, options)
    file = ExportFile(Origin(str(source), role, options))
    if _is_own_layout(file.first_record):
        return file.as_table()
    problems: list[str] = []
    for plugin, importer in _importers(file, problems):
        if export := _read_with(plugin, importer, file, problems):
            return export
    return _as_table_despite(problems, file) if problems else file.as_table()


def _is_own_layout(columns: Collection[str]) -> bool:
    """Return whether the columns are all judgeaudit's, or mark a file that it wrote. No importer sees such a file."""
    keys = {name_key(str(name)) for name in columns}
    return "id" in keys and (keys <= _OWN_COLUMNS or not keys.isdisjoint({KEY_COLUMN, JUDGE_COLUMN}))


def _importers(file: ExportFile, problems: list[str]) -> Iterator[tuple[Plugin, Any]]:
    """Yield the importers in the order in which they are tried, and add those that fail to load to `problems`."""
    try:
        require_built_ins("importer")
    except PluginError as error:
        problems.append(str(error))
        return  # another package's importer could otherwise take one of our formats
    plugins = installed("importer")
    built_in = _loaded([each for each in plugins if each.is_built_in], problems)
    yield from sorted(built_in, key=lambda pair: pair[1].ORDER)
    # A pipe can be read only once, so it is not handed to code that may open it.
    if file.path.is_file() and not file.is_mapped_as_a_table:
        yield from _loaded([each for each in plugins if not each.is_built_in], problems)


def _loaded(plugins: list[Plugin], problems: list[str]) -> Iterator[tuple[Plugin, Any]]:
    for plugin in plugins:
        try:
            importer = plugin.load()
            third_party.check_is_an_importer(plugin, importer)
        except PluginError as error:
            problems.append(str(error))
        else:
            yield plugin, importer


def _read_with(plugin: Plugin, importer: Any, file: ExportFile, problems: list[str]) -> Export | None:
    """Return None if the importer does not recognise the file. Once it does, a failure to read it is an error."""
    if not plugin.is_built_in:
        file = ExportFile(file.origin)  # so that what it alters reaches no other reader
    try:
        if not (importer.recognises(file) if plugin.is_built_in else third_party.recognises(plugin, importer, file)):
            return None
    except PluginError as error:
        problems.append(str(error))
        return None
    plugin.require_unique_name()
    export: Export = importer.read(file) if plugin.is_built_in else third_party.read(plugin, importer, file)
    return export


def _as_table_despite(problems: list[str], file: ExportFile) -> Table:
    """Read an ordinary table, and say in its notes and its errors that a broken importer might have been meant."""
    warnings = [
        f"{file.origin.name} was taken for an ordinary table, but may need an importer. {it}" for it in problems
    ]
    try:
        table = file.as_table()
    except InputError as error:
        raise _with_warnings(error, warnings) from None
    if _is_own_layout(table.columns):
        return table
    return _DoubtfulTable(**vars(replace(table, notes=(*warnings, *table.notes))), warnings=warnings)


@dataclass(frozen=True, kw_only=True)
class _DoubtfulTable(Table):
    """A table that may be an export for a broken importer. Its errors say so, since an error shows no notes."""

    warnings: list[str]

    def error(self, row: int, message: str) -> InputError:
        return _with_warnings(super().error(row, message), self.warnings)

    def missing_column(self, name: str) -> InputError:
        return _with_warnings(super().missing_column(name), self.warnings)


def _with_warnings(error: InputError, warnings: list[str]) -> InputError:
    return InputError("\n".join([str(error), *warnings]))


def read_any_table(source: TableSource, role: Role, options: ReadOptions) -> Table:
    """Read an ordinary table, or else an export's items or human labels as one."""
    opened = open_source(source, role, options)
    if isinstance(opened, Table):
        if (doubt := doubt_on_task_ids(opened)) and role == "human":
            raise InputError(doubt)
        return replace(opened, notes=(*opened.notes, doubt)) if doubt else opened
    if role != "human":
        items = opened.table(opened.items, role)
        items = replace(items, notes=tuple(opened.notes)) if opened.is_by_third_party else items
        rated = {each.id for each in (*opened.judgments, *opened.overall)} | {row["id"] for _, row in opened.labels}
        return without_failed_calls(items, but=rated)
    opened.require_answers()
    if not opened.labels and opened.unread_controls:
        raise InputError(
            f"{source}: its labels are of a kind that is not read ({quoted(sorted(opened.unread_controls))}). "
            "Label with a Choices, Rating, Number or Pairwise control."
        )
    if not opened.labels:
        raise InputError(f"{source}: this {opened.tool} export holds no human labels. Give a file that does.")
    table = opened.table(opened.labels, role)
    return replace(table, notes=tuple(opened.notes)) if opened.draw or opened.is_by_third_party else table
