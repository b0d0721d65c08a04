"""Reads a file of logs for the first time, and says what a project needs in order to read it again."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple, Self

from judgeaudit.advice import Command, Option
from judgeaudit.core.formatting import count, quoted
from judgeaudit.core.item import ANSWER_COLUMNS, SHOWN_COLUMNS, Item, shorten_in_middle
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import name_key
from judgeaudit.errors import InputError
from judgeaudit.inputs.importers import open_source, read_any_table
from judgeaudit.inputs.importers.export import Export, Origin
from judgeaudit.inputs.importers.export_file import ExportFile
from judgeaudit.inputs.items import items_to_show, why_unshowable
from judgeaudit.inputs.log_layout import Layout, Unclear, describes_traffic, layout_of
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.table import Table

PARTS = ("input", *ANSWER_COLUMNS, "reference", "context", "id", "system", "case", "group", "time", "error")
_MOST_CANDIDATES, _SAMPLE_CHARACTERS, _EXAMPLE_CHARACTERS = 8, 70, 300
_WORD_FOR = {"input": "the input", "output": "the answer"}


class Logs(NamedTuple):
    items: list[Item]
    tool: str | None
    """This names the tool whose export the file is, if it is one."""
    columns: dict[str, str]
    """For each part of an answer that was found, this is its column in the file."""
    shows: list[str]
    reading: ReadOptions
    """These are the user's options, with the columns that were found."""
    notes: list[str]


class LogsFound(Section):
    """What a file of logs was found to hold."""

    path: str
    tool: str | None
    """The tool whose export it is, or None for a plain table."""
    answers: int
    columns: dict[str, str]
    """The file's column for each of judgeaudit's. With no "id" here, ids come from the content."""
    shows: list[str]
    """The further columns that the starter rubric shows to the judge."""
    example: dict[str, str]
    """The start of one answer's texts, as the judge will see them."""

    @classmethod
    def of(cls, path: str, logs: Logs) -> Self:
        item = max(logs.items[:100], key=lambda each: sum(bool(each.field(column)) for column in SHOWN_COLUMNS))
        texts = {column: item.text(column) for column in (*logs.shows, *SHOWN_COLUMNS)}
        example = {column: shorten_in_middle(text, _EXAMPLE_CHARACTERS) for column, text in texts.items() if text}
        return cls(
            path=path, tool=logs.tool, answers=len(logs.items), columns=logs.columns, shows=logs.shows, example=example
        )


class Start(Section):
    """What `init_project` wrote, and what it found in the logs if it was given some."""

    schema_version: Literal[1] = 1
    folder: str
    written: list[str]
    logs: LogsFound | None = None
    judge: str | None = None
    notes: list[str] = []


def read_logs(path: Path, reading: ReadOptions, again: Command) -> Logs:
    """Read logs whose columns are not yet known. `again` is the command to repeat if the user must name some."""
    if unknown := set(reading.plain_columns).difference(SHOWN_COLUMNS):
        raise InputError(
            f'{Option("as_text")} cannot be "{min(unknown)[:40]}". Give one of {", ".join(SHOWN_COLUMNS)}.'
        )
    opened = open_source(path, "items", reading)
    if isinstance(opened, Export) and opened.tool == "Ragas":
        opened = _unless_plain_logs(opened, path, reading)
    if isinstance(opened, Export):
        table = read_any_table(path, "items", reading)
        columns = {name: reading.source_column("items", name) for name in PARTS if any(table.texts(name))}
        layout, tool = Layout(columns, [], _notes_on_scores(opened, path)), opened.tool
    else:
        layout, tool = _layout(opened, reading, again), None
        layout.notes.extend(_notes_on_unused(opened, layout))
        reading = _with_columns(reading, layout)
        table = read_any_table(path, "items", reading)
    items, notes = items_to_show(table, reading.plain_columns)
    _require_answers(table, list(items.values()))
    notes = [*layout.notes, *table.notes, *notes]
    if "input" not in layout.columns:
        notes.append("No column was taken for the input, so the judge and the raters will see the answers alone.")
    found = {name: layout.columns[name] for name in (*PARTS, *layout.columns) if name in layout.columns}
    return Logs(list(items.values()), tool, found, layout.shows, reading, notes)


def _unless_plain_logs(export: Export, path: Path, reading: ReadOptions) -> Export | Table:
    """Logs may share Ragas's names for the question and the answer. Its importer would drop their other columns."""
    file = ExportFile(Origin(str(path), "items", reading))
    headers = list(map(name_key, file.first_record))
    return file.as_table() if "response" in headers and describes_traffic(headers) else export


def _notes_on_unused(table: Table, layout: Layout) -> list[str]:
    used = {name.partition(".")[0] for name in (*layout.columns.values(), *layout.shows)}
    if not (unused := [name for name in table.as_logged if name not in used]):
        return []
    meanings = {"group": "a session or a conversation", "system": "a model or a version"}
    hints = [
        f'if one names {what}, add "items.{ours}=NAME"' for ours, what in meanings.items() if ours not in layout.columns
    ]
    hint = f' Under "column" in judgeaudit.toml, {" and, ".join(hints)}.' if hints else ""
    return [f"The judge is not shown the other columns ({quoted(unused, 12)}), but results can be split by them.{hint}"]


def _notes_on_scores(export: Export, path: Path) -> list[str]:
    if not export.judgments:
        return []
    return [
        f"It also holds {count(len(export.judgments), 'score')} by another judge, which this project does not use. "
        f"To audit that judge, run {Command('audit', path)} in a folder with no project."
    ]


def _layout(table: Table, reading: ReadOptions, again: Command) -> Layout:
    mapping = reading.columns_of("") | reading.columns_of("items")
    try:
        return layout_of(table.as_logged, {ours: theirs for ours, theirs in mapping.items() if ours in table.mapped})
    except Unclear as doubt:
        raise InputError(_question(table, doubt.candidates, again)) from None


def _question(table: Table, candidates: dict[str, dict[str, str]], again: Command) -> str:
    """List the columns that may hold the input or the answer, and give the command that names them."""
    are_sentences = any(name.endswith(("?", ".", "!")) and name.count("_") > 2 for name in table.as_logged)
    if not candidates.get("output", True):
        return (
            f"{table.name}: no column holds an answer, so nothing was written. Its columns are "
            f"{quoted(list(table.as_logged), 12)}. Give a file that has a row for each answer, under a header."
        )
    if len(candidates) == 2 and {"user", "assistant"} <= set(map(str, table.as_logged.get("role", ()))):
        return (
            f"{table.name}: it has a row for each message, so nothing was written. Give a file that has a row for each "
            'answer, such as one with each conversation as a list in a column "messages".'
        )
    wanted = " and ".join(_WORD_FOR[ours] for ours in candidates)
    lines = [f"{table.name}: the names of its columns do not show which holds {wanted}, so nothing was written."]
    lines += ["Its first row may be data. If so, put a header above it, such as input,output."] if are_sentences else []
    chosen: dict[str, str] = {}
    for ours, samples in candidates.items():
        shown = list(samples)[:_MOST_CANDIDATES]
        lines.append(f"{_WORD_FOR[ours].capitalize()} may be in:")
        lines += [f"  {name[:_SAMPLE_CHARACTERS]}: {_start_of(samples[name])}" for name in shown]
        lines += [f"  and {len(samples) - len(shown)} more"] if len(samples) > len(shown) else []
        chosen[f"items.{ours}"] = next((name for name in shown if name not in chosen.values()), "COLUMN")
    command = again.with_options(columns=again.options.get("columns", {}) | chosen)
    return "\n".join([*lines, f"Name the right {'ones' if len(chosen) > 1 else 'one'}, as in:", f"  {command.line}"])


def _start_of(text: str) -> str:
    line = re.sub(r"\s+", " ", text[: _SAMPLE_CHARACTERS * 10]).strip()
    return line if len(line) <= _SAMPLE_CHARACTERS else f"{line[:_SAMPLE_CHARACTERS]}..."


def _with_columns(reading: ReadOptions, layout: Layout) -> ReadOptions:
    named = reading.columns_of("") | reading.columns_of("items")
    columns = {ours: theirs for ours, theirs in layout.columns.items() if ours != theirs and named.get(ours) != theirs}
    if layout.columns.get("input") == layout.columns.get("output", ""):  # both must be named for it to be cut in two
        columns |= {ours: layout.columns[ours] for ours in ("input", "output") if ours not in named}
    if "id" in layout.columns and "error" not in named:  # logs that have ids keep their failed calls unless told
        columns["error"] = layout.columns.get("error", "error")
    found = {f"items.{ours}": columns[ours] for ours in (*PARTS, *columns) if ours in columns}
    return replace(reading, columns={**reading.columns, **found})


def _require_answers(table: Table, items: list[Item]) -> None:
    """Refuse now what a judge would be refused later."""
    needed = ("output_a", "output_b") if table.columns.keys() & {"output_a", "output_b"} else ("output",)
    for column in needed:
        if not any(table.texts(column)):
            raise InputError(
                f"{table.name}: it holds no answers' texts, so nothing was written. Give a file that does."
            )
    for row, item in enumerate(items):
        if missing := next((column for column in needed if getattr(item, column) is None), None):
            raise table.error(row, f"it has no {missing}. Add it, or remove the row.")
        if objection := why_unshowable(item):
            raise table.error(row, objection)
