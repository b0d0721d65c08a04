"""Follows a sheet's labels to the criteria of a rubric that has been edited since, by the questions in its keys."""

from collections.abc import Mapping, Set
from dataclasses import replace
from functools import cache

from judgeaudit.advice import Command, Option
from judgeaudit.core.formatting import quoted
from judgeaudit.core.question import Question
from judgeaudit.core.rubric import Criterion, Rubric, name_key
from judgeaudit.core.sheet import SheetKey
from judgeaudit.errors import InputError
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.table import Table


class NoLabelFits(InputError):
    """A file's labels are all on criteria that the rubric no longer has."""


def criterion_now(name: str, asked: Mapping[str, Question], rubric: Rubric, options: ReadOptions) -> Criterion | None:
    """Return the criterion that had this name when a row was written, which asked these questions.

    A renamed one is known by the `columns` option, by its question, or by being the only one both then and now.
    """
    if (found := rubric.find(name)) or (question := asked.get(name_key(name))) is None:
        return found
    added = [each for each in rubric.criteria if name_key(each.name) not in asked]
    mapped = [each for each in added if options.source_column("human", name_key(each.name)) == name_key(name)]
    same = [each for each in added if (own := Question.of(each)) and own.hash == question.hash]
    only = [each for each in added if len(asked) == len(rubric.criteria) == 1 and Question.of(each)]
    return next((own[0] for own in (mapped, same, only) if len(own) == 1), None)


def under_todays_names(
    table: Table, keys: list[SheetKey], rubric: Rubric, options: ReadOptions
) -> tuple[Table, list[SheetKey]]:
    """Return a sheet and its keys with each criterion named as in the rubric, and with notes on those that it lacks."""

    @cache
    def renames(*questions: tuple[str, Question]) -> dict[str, str]:
        now = {name: criterion_now(name, dict(questions), rubric, options) for name, _ in questions}
        return {name: each.name for name, each in now.items() if each and name_key(each.name) != name}

    by_row, columns = [renames(*key.questions.items()) for key in keys], dict(table.columns)
    asked = {name for key in keys for name in key.questions}
    if "criterion" in columns:
        rows = [(name_key(cell), cell, own) for cell, own in zip(table.texts("criterion"), by_row, strict=True)]
        renamed = {name: own[name] for name, _, own in rows if name in own}
        columns["criterion"] = [own.get(name, cell) for name, cell, own in rows]
        used = set(map(name_key, filter(None, set(columns["criterion"]))))
    else:
        renamed = {old: new for own in by_row for old, new in own.items() if name_key(new) not in asked}
        if "score" in columns and len(asked) == 1 < len(rubric.criteria) and asked.isdisjoint(columns):
            columns[min(asked)] = columns.pop("score")  # it had one criterion, and the rubric has gained others
        columns = {name_key(renamed.get(name, name)): cells for name, cells in columns.items()}
        used = {name for name in columns if name in asked or rubric.find(name)}
    notes = [f'{table.name}: its labels on "{old}" are read as those on "{new}".' for old, new in renamed.items()]
    if any(key.was_drawn for key in keys):
        notes += _notes_on_lost_criteria(table.name, used, asked, rubric)
    keys = [
        key._replace(questions={name_key(own.get(name, name)): it for name, it in key.questions.items()})
        if own
        else key
        for key, own in zip(keys, by_row, strict=True)
    ]
    return replace(table, columns=columns, notes=(*table.notes, *notes)), keys


def _notes_on_lost_criteria(name: str, labelled: Set[str], asked: Set[str], rubric: Rubric) -> list[str]:
    """Say so if the rubric has lost a criterion that was labelled, and gained another. Refuses if no label is left."""
    added = [each.name for each in rubric.criteria if name_key(each.name) not in labelled]
    if not (added and (gone := sorted(each for each in labelled if rubric.find(each) is None))):
        return []
    if renamable := [each for each in gone if each in asked]:
        mapping = Option("columns", {f"human.{added[0]}": renamable[0]})
        note = (
            f"{name}: its labels on {quoted(renamable, 8)} do not count, since the rubric has no such criterion. If "
            f"one was only renamed, say so, as in {mapping} with {Option('same_question', True)}. If not, label again "
            f"with {Command('label')} or {Command('sample')}."
        )
    else:
        note = f"{name}: it has no label yet on {quoted(added, 8)}. Go on with {Command('label')}."
    if len(added) == len(rubric.criteria):
        raise NoLabelFits(note)
    return [note]
