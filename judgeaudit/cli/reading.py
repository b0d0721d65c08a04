"""Parses the flags that say how to read files."""

from typing import TYPE_CHECKING

from judgeaudit.errors import InputError

if TYPE_CHECKING:
    from judgeaudit.inputs.options import ReadOptions


def read_options(
    column: list[str] | None,
    label: list[str] | None,
    missing: list[str] | None,
    encoding: list[str] | None,
    lower_is_better: list[str] | None = None,
    *,
    same_question: bool = False,
    same_answers: bool = False,
    as_text: list[str] | None = None,
) -> "ReadOptions":
    from judgeaudit.inputs.options import ReadOptions

    return ReadOptions(
        encoding=_encodings(encoding),
        columns=_assignments("--column", column, "TABLE.COLUMN=YOURS"),
        labels=_labels(label),
        missing=missing or (),
        lower_is_better=lower_is_better or (),
        same_question=same_question,
        same_answers=same_answers,
        as_text=as_text or (),
    )


def _encodings(given: list[str] | None) -> dict[str, str]:
    """By table. The encoding for every table stands under the empty name."""
    encodings = {}
    for each in given or ():
        table, _, name = each.rpartition("=")
        encodings[table] = name
    return encodings


def _labels(given: list[str] | None) -> dict[str, str]:
    labels = {}
    for word, meanings in _assignments("--label", given, "WORD=LABEL").items():
        if len(set(meanings)) > 1:
            raise InputError(f'--label "{word}={meanings[-1]}" cannot be used. Give each word one meaning.')
        labels[word] = meanings[0]
    return labels


def _assignments(flag: str, given: list[str] | None, form: str) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for each in given or ():
        name, _, value = map(str.strip, each.partition("="))
        if not (name and value):
            raise InputError(f'{flag} "{each}" cannot be used. It takes {form}.')
        values.setdefault(name, []).append(value)
    return values
