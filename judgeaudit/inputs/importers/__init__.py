"""Other tools' exports, recognised by their content. docs/importing.md says how to use them."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from judgeaudit.errors import InputError
from judgeaudit.inputs.importers import deepeval, inspect_ai, label_studio, promptfoo
from judgeaudit.inputs.importers.export import Export, Origin
from judgeaudit.inputs.importers.inspect_ai import read_eval_archive
from judgeaudit.inputs.importers.platforms import read_platform
from judgeaudit.inputs.options import ReadOptions, Role
from judgeaudit.inputs.rows import records_as_rows
from judgeaudit.inputs.table import Table, TableSource, quoted
from judgeaudit.inputs.table_source import read_table, table_of
from judgeaudit.inputs.text import read_json

IMPORTERS = (
    (inspect_ai.recognises, inspect_ai.read),
    (promptfoo.recognises, promptfoo.read),
    (deepeval.recognises, deepeval.read),
    (label_studio.recognises, label_studio.read),
)


def open_source(source: TableSource, role: Role, options: ReadOptions) -> Export | Table:
    if not isinstance(source, str | os.PathLike):
        return read_table(source, role, options)
    path, origin = Path(source), Origin(str(source), role, options)
    try:
        document = _document(path, role, options)
    except InputError:
        if export := read_platform(None, origin):  # JSON lines, or several pages, in a .json file
            return export
        raise
    for recognises, read in IMPORTERS:
        if recognises(document):
            return read(document, origin)
    if export := read_platform(document, origin):
        return export
    if path.suffix.lower() == ".json":
        return table_of(records_as_rows(document, path), str(source), role, options)
    return read_table(source, role, options)


def read_any_table(source: TableSource, role: Role, options: ReadOptions) -> Table:
    """A table as it is, or an export's items or human labels."""
    opened = open_source(source, role, options)
    if isinstance(opened, Table):
        return opened
    if role != "human":
        return opened.table(opened.items, role)
    opened.require_answers()
    if not opened.labels and opened.unread_controls:
        raise InputError(
            f"{source}: its labels are of a kind that is not read ({quoted(sorted(opened.unread_controls))}). "
            "Label with a Choices, Rating, Number or Pairwise control."
        )
    if not opened.labels:
        raise InputError(f"{source}: this {opened.tool} export holds no human labels. Give a file that does.")
    table = opened.table(opened.labels, role)
    return table if opened.draw is None else replace(table, notes=tuple(opened.notes))


def _document(path: Path, role: Role, options: ReadOptions) -> Any:
    """What the file holds, where that may be an export."""
    suffix = path.suffix.lower()
    start = _start(path)
    if start.startswith(b"PK\3\4") or suffix == ".eval":
        return read_eval_archive(path)
    if suffix == ".json":
        return read_json(path, options.encoding_of(role))
    if suffix in (".jsonl", ".ndjson") or not start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"[")):
        return None
    try:
        return read_json(path, options.encoding_of(role))
    except InputError:  # a table may start with a bracket too
        return None


def _start(path: Path) -> bytes:
    try:
        if path.is_file():  # a pipe can be read only once
            with path.open("rb") as file:
                return file.read(64)
    except OSError:  # the reader that follows names the cause
        pass
    return b""
