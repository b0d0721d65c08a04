"""Refuses labels that are the scores themselves."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from judgeaudit.errors import InputError
from judgeaudit.inputs.column_hints import OF_A_JUDGE, OF_A_PERSON
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.table import quoted


def is_same_source(first: object, second: object) -> bool:
    if isinstance(first, str | os.PathLike) and isinstance(second, str | os.PathLike):
        return Path(first).exists() and Path(second).exists() and Path(first).samefile(second)
    return first is second


def refuse_shared_columns(
    name: str, scores: Mapping[str, str], labels: Mapping[str, str], options: ReadOptions
) -> None:
    """Both were read from the table of this name. `scores` and `labels` give each criterion's column."""
    shared = [
        column
        for criterion, column in labels.items()
        if criterion in scores
        and options.source_column("scores", scores[criterion]) == options.source_column("human", column)
    ]
    if not shared:
        return
    theirs = [options.source_column("human", column) for column in shared]
    raise InputError(
        f"{name}: the scores and the labels are the same column ({quoted(sorted(set(theirs)), 6)}), so the judge "
        "would be compared with itself. Give --human another file, or say which column is whose: "
        f"{_flags(shared, theirs)}"
    )


def _flags(ours: list[str], theirs: list[str]) -> str:
    """Filled in only where the columns' names leave no doubt."""
    by_judge = [name for name in theirs if OF_A_JUDGE.search(name) and not OF_A_PERSON.search(name)]
    by_people = [name for name in theirs if OF_A_PERSON.search(name) and not OF_A_JUDGE.search(name)]
    if len(by_judge) == len(by_people) == 1:
        return " ".join(
            f"--column {shlex.quote(each)}" for each in (f"scores.score={by_judge[0]}", f"human.score={by_people[0]}")
        )
    column = ours[0] if len(set(ours)) == 1 else "score"
    return f'--column takes scores.{column} or human.{column}, "=", and the name of your column.'
