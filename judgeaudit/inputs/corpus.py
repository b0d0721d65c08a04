"""Streams the texts of a file that is searched for copies of the items."""

from collections.abc import Iterator
from pathlib import Path

from judgeaudit.advice import Option
from judgeaudit.core.formatting import quoted
from judgeaudit.core.item import as_text, replace_lone_surrogates
from judgeaudit.core.rubric import name_key
from judgeaudit.errors import InputError
from judgeaudit.inputs.content.conversation import entries_of
from judgeaudit.inputs.formats import format_of
from judgeaudit.inputs.rows import Row, read_rows
from judgeaudit.inputs.table import unpack_data, unpack_json
from judgeaudit.inputs.text import Encoding, lines_of, open_text


def read_corpus(path: Path, columns: list[str], encoding: Encoding) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's number, and its texts under any of `columns`."""
    headers: list[str] = []
    any_text = False
    lines = format_of(path) in (".txt", ".md")
    for number, row in _lines(path, columns[0], encoding) if lines else read_rows(path, columns[:1], encoding):
        texts = [
            text for name, cell in row.items() if name_key(name) in columns for text in _texts(cell) if text.strip()
        ]
        headers, any_text = headers or list(row), any_text or bool(texts)
        yield number, [replace_lone_surrogates(text) for text in texts]
    if not headers:
        raise InputError(f"{path}: this is empty, so there is nothing to search. Check the path.")
    if not any_text:
        raise InputError(
            f"{path}: no row has text under {quoted(columns, 12)}; its columns are {quoted(headers, 12)}. "
            f"Name the right one with {Option('against_field')}."
        )


def _lines(path: Path, column: str, encoding: Encoding) -> Iterator[Row]:
    with open_text(path, encoding) as file:
        lines = enumerate(lines_of(file, path), 1)
        yield from ((number, {column: line.strip()}) for number, line in lines if line.strip())


def _texts(cell: object) -> list[str]:
    """Return the texts to search in a cell. A conversation gives each turn, and also the whole."""
    turns = unpack_data(cell)
    if isinstance(turns, dict):
        return [as_text(cell), *_texts(entries_of(turns))]
    if not isinstance(turns, list):
        return [] if cell is None else [as_text(cell)]
    texts = [text for turn in turns for text in _texts_of_turn(turn)]
    texts += ["\n".join(texts)] if len(texts) > 1 else []
    # A list as Python prints it may as well be an answer in code, so it is searched for as it stands too.
    return [*texts, cell] if isinstance(cell, str) and unpack_json(cell) is cell else texts


def _texts_of_turn(turn: object) -> list[str]:
    if not isinstance(turn, dict):
        return [as_text(turn)]
    said = turn.get("content") or turn.get("parts") or turn.get("value") or turn.get("text") or []
    return [text for part in (said if isinstance(said, list) else [said]) for text in _texts_of_turn(part)]
