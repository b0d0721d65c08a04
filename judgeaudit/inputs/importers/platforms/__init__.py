"""Tracing platforms, whose exports hold judges' scores and people's labels side by side."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from judgeaudit.core.rubric import name_key
from judgeaudit.errors import InputError
from judgeaudit.inputs.importers.export import Export, Origin
from judgeaudit.inputs.importers.platforms import langfuse, langsmith, mlflow, phoenix, ragas
from judgeaudit.inputs.importers.platforms.assembly import export_of
from judgeaudit.inputs.importers.platforms.records import LogFile
from judgeaudit.inputs.rows import Row

PLATFORMS = (
    (mlflow.recognises, mlflow.read),
    (phoenix.recognises, phoenix.read),
    (langfuse.recognises, langfuse.read),
    (langsmith.recognises, langsmith.read),
    (langsmith.recognises_table, langsmith.read_table),
    (ragas.recognises, ragas.read),
)


def read_platform(document: Any, origin: Origin) -> Export | None:
    """None for any other file. `document` is what the file holds, where that has been read already."""
    file = LogFile(origin, document)
    records = file.records()
    first = _first(records)
    if first is None or _is_mapped_as_a_table(first[1], origin):
        return None
    for recognises, read in PLATFORMS:
        if recognises(first[1]):
            export = export_of(read(chain([first], records), origin), origin)
            if file.has_more_pages:
                export.note("its last page points to another, so it may not be all. Export every page to one file.")
            return export
    return None


def _first(records: Iterator[Row]) -> Row | None:
    try:
        return next(records, None)
    except InputError:  # the reader of ordinary tables names the cause
        return None


def _is_mapped_as_a_table(record: dict[str, Any], origin: Origin) -> bool:
    """Whoever names its own columns with --column means it as an ordinary table."""
    columns = set(map(name_key, record))
    mapped = origin.options.columns_of("") | origin.options.columns_of(origin.role)
    return mapped.get("id", "id") in columns and not columns.isdisjoint(mapped.values())
