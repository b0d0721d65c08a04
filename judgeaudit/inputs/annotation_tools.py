"""Reads the flat tables of labels that Argilla and Prodigy export, and knows Label Studio's for what they lack."""

from typing import Any

from judgeaudit.advice import Option
from judgeaudit.core.formatting import count
from judgeaudit.core.item import as_text
from judgeaudit.inputs.table import Table, list_in

_RESPONSES = ".responses"
_OF_LABEL_STUDIO = frozenset({"annotation_id", "annotator", "lead_time"})

Cells = dict[str, Any]


def with_a_row_for_each_rater(table: Table, mapped: set[str], shared: frozenset[str]) -> Table:
    """Return Argilla's or Prodigy's table as an ordinary one, and any other as it is.

    The columns in `mapped` keep their names. Those in `shared` are repeated in the row of each of a record's raters.
    """
    if {"_task_hash", "answer"} <= table.columns.keys():
        return _from_prodigy(table)
    questions = [name for name in table.columns if name.endswith(_RESPONSES) and f"{name}.users" in table.columns]
    return _from_argilla(table, questions, mapped, shared) if questions else table


def _from_prodigy(table: Table) -> Table:
    """Name the raters, and drop the choice on a task that its rater then ignored or rejected."""
    columns = dict(table.columns)
    if "accept" in columns:
        both = zip(columns["accept"], table.texts("answer"), strict=True)
        columns["accept"] = [choice if answer == "accept" else None for choice, answer in both]
    if "_annotator_id" in columns:
        columns.setdefault("rater", columns["_annotator_id"])
    return Table(table.name, table.role, table.numbers, columns)


def _from_argilla(table: Table, questions: list[str], mapped: set[str], shared: frozenset[str]) -> Table:
    """Give each rater's submitted responses a row, with a column for each question."""
    stems = {name: name.removesuffix(_RESPONSES) for name in questions}
    names = {name: name if name in mapped or stem in table.columns else stem for name, stem in stems.items()}
    others = [name for name in table.columns if _RESPONSES not in name]
    numbers: list[int] = []
    rows: list[Cells] = []
    unsent = prompted = 0
    for row, number in enumerate(table.numbers):
        raters: dict[str, Cells] = {}
        for question in questions:
            for value, user, status in _responses(table, row, question):
                if status == "submitted":
                    raters.setdefault(user, {})[names[question]] = value
                else:
                    unsent += 1
        # Argilla fills a suggestion into the form, so the rater has seen it.
        suggestions = (table.columns.get(f"{stem}.suggestion") for stem in stems.values())
        is_prompted = any(cells and cells[row] not in (None, "") for cells in suggestions)
        prompted += is_prompted and bool(raters)
        for place, (rater, labels) in enumerate(raters.items() or [("", {})]):
            cells = {name: table.columns[name][row] for name in others if not place or name in shared}
            rows.append(cells | labels | {"rater": rater} | ({"blind": "no"} if is_prompted else {}))
            numbers.append(number)
    headers = dict.fromkeys([*others, *names.values(), "rater", *(["blind"] if prompted else [])])
    notes = [f"{table.name}: left out {count(unsent, 'response')} that raters did not submit."] if unsent else []
    if prompted:
        notes.append(
            f"{table.name}: Argilla shows raters its suggestions, so the labels of {count(prompted, 'record')} are not "
            'blind. If the suggestions were added afterwards, remove the ".suggestion" columns.'
        )
    columns = {name: [cells.get(name) for cells in rows] for name in headers}
    return Table(table.name, table.role, numbers, columns, tuple(notes))


def _responses(table: Table, row: int, question: str) -> list[tuple[Any, str, str]]:
    """Return the value, rater and status of each response to a question, from the lists that run side by side."""

    def listed(column: str) -> list[Any]:
        if (values := list_in(cell := table.columns[column][row])) is None and cell not in (None, ""):
            raise table.error(row, f'"{column}" is not a list, as Argilla writes it. Export the records again.')
        return values or []

    values, users, status = listed(question), listed(f"{question}.users"), f"{question}.status"
    statuses = listed(status) if status in table.columns else ["submitted"] * len(values)
    if not len(values) == len(set(map(as_text, users))) == len(users) == len(statuses):
        raise table.error(row, f'"{question}" lacks a user and a status for each response. Export the records again.')
    return list(zip(values, map(as_text, users), map(as_text, statuses), strict=True))


def doubt_on_task_ids(table: Table) -> str | None:
    """Return what to tell the user if a table's ids may be Label Studio's task numbers, which join the wrong answers.

    They replace the data's own ids in JSON-MIN, and in CSV they stand in where the data had none.
    """
    if not table.columns.keys() >= _OF_LABEL_STUDIO or "id" in table.mapped:
        return None
    if not all(each.removesuffix(".0").isdecimal() for each in table.texts("id")):
        return None
    key = f"{table.role}.id"
    return (
        f'{table.name}: in Label Studio\'s JSON-MIN and CSV exports, "id" may be its own task number and not your '
        f"answer's id. Give its JSON export, or name the column that holds your ids ({Option('columns')} takes {key} "
        'and that name, as a key=value pair; name "id" itself if you know that those are yours).'
    )
