"""Are the test items copies of each other, or of something that the model has seen?"""

import os
from collections.abc import Iterable
from pathlib import Path

from judgeaudit.core.rubric import name_key
from judgeaudit.errors import InputError
from judgeaudit.inputs.corpus import read_corpus
from judgeaudit.inputs.importers import read_any_table
from judgeaudit.inputs.items import items_of
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.table import TableSource, quoted
from judgeaudit.texts.leakage import LeakageResult, search, text_of

_TEXT_COLUMNS = ("input", "text", "prompt", "question", "instruction", "content", "messages", "conversations")

File = str | os.PathLike[str]


def find_leakage(
    items: TableSource,
    against: File | Iterable[File] = (),
    *,
    field: str = "input",
    against_field: str | None = None,
    threshold: float = 0.75,
    reading: ReadOptions | None = None,
) -> LeakageResult:
    """Find exact and near copies of the items among themselves, and in other files, which are streamed."""
    reading, field = reading or ReadOptions(), name_key(field)
    table = read_any_table(items, "items", reading)
    loaded = list(items_of(table).values())
    if not any(text_of(item, field).strip() for item in loaded):
        raise InputError(
            f'{table.name}: no item has text under "{field}"; its columns are {quoted(list(table.columns), 12)}. '
            "Name the right one with --field."
        )
    paths = [Path(each) for each in ([against] if isinstance(against, str | os.PathLike) else against)]
    if missing := next((path for path in paths if not path.exists()), None):
        raise InputError(f"{missing}: there is no such file. Check the path.")
    columns = [name_key(against_field)] if against_field else list(dict.fromkeys([field, *_TEXT_COLUMNS]))
    return search(
        loaded,
        field,
        {str(path): read_corpus(path, columns, reading.encoding_of("against")) for path in paths},
        threshold,
    )
