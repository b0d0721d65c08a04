"""Builds the page on which a sheet is labelled: one file that holds its rows, or one that gets them from a server.

Half of the pairs are shown swapped, and their labels are mapped back. Text is shown as written, with no Markdown
rendered. Offline, the browser keeps each label under its page, answer, rater and criterion, so a change of wording
hides the labels and changing it back restores them.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from judgeaudit.advice import Command, Option
from judgeaudit.core.checklist import CHECK_COLUMN, Check
from judgeaudit.core.content import Shown
from judgeaudit.core.digest import digest
from judgeaudit.core.formatting import sentence
from judgeaudit.core.item import SHOWN_COLUMNS
from judgeaudit.core.question import WHEN_NOT_APPLICABLE, fault_meaning, offers_not_applicable
from judgeaudit.core.rubric import Criterion, Rubric, WorkedExample, name_key
from judgeaudit.core.scale import FaultBinary
from judgeaudit.core.sheet import CHECK_TEXT_COLUMN, KEY_COLUMN, SWAPPED_NOTE, UNSAVED_STEM, Sheet, SheetRow
from judgeaudit.core.status import NOT_APPLICABLE
from judgeaudit.inputs.limits import MAX_CHECKS
from judgeaudit.inputs.ratings import BLIND_COLUMN, LAYOUT_COLUMNS, NOTE_COLUMN
from judgeaudit.outputs.pages import render_page
from judgeaudit.outputs.seal import AS_COMMENT
from judgeaudit.outputs.text import printable
from judgeaudit.outputs.users_work import start_of_file
from judgeaudit.outputs.writer import Destination, OutputKind

_GENERATOR = "judgeaudit labelling page"
PAGE = OutputKind(
    "a labelling page", lambda path: f'<meta name="generator" content="{_GENERATOR}">' in start_of_file(path)
)
LONGEST_NOTE = 5000
"""The most characters that the served page saves in a note."""

_OWN_COLUMNS = LAYOUT_COLUMNS.union(SHOWN_COLUMNS, (NOTE_COLUMN, BLIND_COLUMN, KEY_COLUMN))
_NOT_APPLICABLE = {
    "key": "/",  # as in N/A, since N is "no"
    "label": NOT_APPLICABLE,
    "shown": "Not applicable",
    "meaning": sentence(WHEN_NOT_APPLICABLE),
    "atOnce": True,
}
_PAIR_WORDS = {"A": "A is better", "B": "B is better", "tie": "Tie"}
_FAULT_LEVELS = {"yes": "The answer has this fault.", "no": "The answer does not have this fault."}
# This matches a label that is a number, or starts with a lone digit as "0 - none" does.
_OWN_NUMBER = re.compile(r"-?\d+(\.\d+)?$|\d(?![\d.,]?\d)", re.ASCII)
_CHECK_KEYS = {"met": ("m", "y", "1"), "unmet": ("n", "0")}
"""The first key is shown. U would be the obvious one for unmet, but it undoes."""


class Part(NamedTuple):
    """One thing that a rater is asked about an answer: a criterion, or one check on it."""

    column: str
    criterion: Criterion
    check: Check | None


def parts_of(criteria: Mapping[str, Criterion], checks: Sequence[Check]) -> list[Part]:
    """Return all that can be asked about an answer with these checks. `criteria` are keyed by their columns."""
    return [
        Part(column, criterion, check)
        for column, criterion in criteria.items()
        for check in (checks if criterion.scale.per_check else (None,))
    ]


def write_label_page(to: Destination, sheet: Sheet, download_name: str) -> None:
    offline = {
        "download": download_name,
        "auditCommand": Command("audit", human=printable(download_name)).line,
        "earlier": [{"labels": dict(row.labels), "note": row.note} for row in sheet.rows],
        "rowSlots": [digest(row.key) for row in sheet.rows],
        "olderStore": _first_version_storage_key(sheet),
    }
    rows = [(row, parts_of(sheet.criteria, [each.check for each in row.checks])) for row in sheet.rows]
    to.write_text(_page(sheet, rows_data(rows) | offline, served=False) + AS_COMMENT)


def _first_version_storage_key(sheet: Sheet) -> str:
    """Return the key under which the first version of the page kept a whole sheet's labels in the browser."""
    scales = {column: criterion.scale.model_dump() for column, criterion in sheet.criteria.items()}
    questions = [criterion.question + fault_meaning(criterion) for criterion in sheet.criteria.values()]
    return f"judgeaudit-labels-{digest([sheet.rater, scales, questions, [row.key for row in sheet.rows]])}"


def served_page(sheet: Sheet) -> str:
    """Return the page that asks a server for its rows, and sends it each label."""
    own = {"download": f"{UNSAVED_STEM}.csv", "humanOption": str(Option("human")), "longestNote": LONGEST_NOTE}
    return _page(sheet, own, served=True)


def _page(sheet: Sheet, own_data: dict[str, object], *, served: bool) -> str:
    data = {
        "keyColumn": KEY_COLUMN,
        "swappedNote": SWAPPED_NOTE,
        "longForm": sheet.has_checks or _needs_long_form(sheet.rubric),
        "checkColumns": [CHECK_COLUMN, CHECK_TEXT_COLUMN] if sheet.has_checks else [],
        "mostParts": len(sheet.criteria) * (MAX_CHECKS if sheet.has_checks else 1),
        "rater": sheet.rater,
        "criteria": [_criterion(sheet, column, criterion) for column, criterion in sheet.criteria.items()],
    }
    return render_page(
        "judgeaudit.labelling",
        "label.html",
        mark=_GENERATOR,
        rubric=sheet.rubric,
        rater=sheet.rater,
        served=served,
        has_checks=sheet.has_checks,
        sample_command=Command("sample").line,
        data=data | own_data,
    )


def _needs_long_form(rubric: Rubric) -> bool:
    """Say whether a download needs a row for each criterion, because one is named like a column such as `id`."""
    names = {name_key(criterion.name) for criterion in rubric.criteria}
    return names != {"score"} and not names.isdisjoint(_OWN_COLUMNS)


def _criterion(sheet: Sheet, column: str, criterion: Criterion) -> dict[str, object]:
    shown = {
        "name": printable(criterion.name),
        "question": printable(criterion.question),
        "direction": fault_meaning(criterion),
        "examples": [_example(example) for example in criterion.examples],
        **scale_data(criterion),
    }
    # The browser's storage key comes from the rubric and not from `shown`, so that rewording the page loses no label.
    asked = criterion.model_dump(
        mode="json", include={"name", "question", "higher_is_better", "scale", "levels", "allow_not_applicable"}
    )
    examples = [example.model_dump(exclude={"id"}, exclude_none=True) for example in criterion.examples]
    slot = digest([sheet.rater, sheet.rubric.instructions, asked, examples])
    return shown | {"column": column, "exactName": criterion.name, "slot": slot}


def _example(example: WorkedExample) -> dict[str, object]:
    given = {column: text for column in SHOWN_COLUMNS if (text := getattr(example, column)) is not None}
    return {
        "texts": {column: [_step(Shown("message", "", text))] for column, text in given.items()},
        "check": printable(example.check or ""),
        "label": example.score,
        "explanation": printable(example.explanation or ""),
    }


def rows_data(rows: Sequence[tuple[SheetRow, Sequence[Part]]]) -> dict[str, object]:
    """Return the rows as the page takes them, each with what is asked about it, and their images by marker."""
    return {
        "rows": [_row(row, parts) for row, parts in rows],
        "images": {image.marker: image.url for row, _ in rows for image in row.images},
    }


def _row(row: SheetRow, parts: Sequence[Part]) -> dict[str, object]:
    texts = {name: [_step(step) for step in shown] for name, shown in row.shown.items()}
    shown: dict[str, object] = {"id": printable(row.shown_id), "key": row.key, "swapped": row.swapped, "texts": texts}
    return shown | {"parts": list(_parts(row, parts))} if row.checks else shown


def _parts(row: SheetRow, parts: Sequence[Part]) -> Iterator[dict[str, object]]:
    """Yield each part with nothing of a check's points or tags.

    The browser keeps a check's label under its wording, so that the label follows it when the list is edited.
    """
    checks, wordings = {}, Counter[str | None]()
    for number, each in enumerate(row.checks, 1):
        wordings[wording := each.check.text_hash] += 1
        checks[each.check.id] = {
            "id": printable(each.check.id),
            "number": number,
            "text": printable(each.check.text or ""),
            "key": each.key,
            "slot": f"-{wording}-{wordings[wording]}",
            "earlier": dict(each.labels),
        }
    return ({"column": part.column, "check": part.check and checks[part.check.id]} for part in parts)


def _step(shown: Shown) -> dict[str, object]:
    images = list(dict.fromkeys(image.marker for image in shown.images))
    return {"kind": shown.kind, "heading": printable(shown.heading), "text": printable(shown.text), "images": images}


def scale_data(criterion: Criterion) -> dict[str, object]:
    """Return the page's buttons for a criterion, each with its shortcut key and the label that it gives."""
    scale, levels = criterion.scale, described_levels(criterion)
    keys = _shortcut_keys(criterion, [word for word, _ in levels])
    typed = scale.values is None or any(len(key) > 1 for key in keys)
    buttons: list[object] = [
        {
            "key": key,
            # A fault's yes is downloaded as fail, which no reader can take the wrong way round.
            "label": scale.label(scale.read(word)),
            "shown": _PAIR_WORDS[word] if scale.paired else printable(word),
            "meaning": printable(meaning),
            "atOnce": not typed,
            **({"otherKeys": _CHECK_KEYS[word][1:]} if scale.per_check else {}),
        }
        for key, (word, meaning) in zip(keys, levels, strict=True)
    ]
    allowed = scale.describe() if scale.numeric else "the list"
    return {
        "paired": scale.paired,
        "perCheck": scale.per_check,
        "range": scale.bounds if scale.values is None else None,
        "prompt": f"Type a number from {allowed}, then Enter" if typed else "",
        "choices": [*buttons, _NOT_APPLICABLE] if offers_not_applicable(criterion) else buttons,
    }


def _shortcut_keys(criterion: Criterion, words: list[str]) -> list[str]:
    if criterion.scale.per_check:
        return [_CHECK_KEYS[word][0] for word in words]
    if criterion.scale.type in ("binary", "pairwise"):
        return [word[0].lower() for word in words]
    return words if criterion.scale.numeric else _number_keys(words)


def _number_keys(labels: list[str]) -> list[str]:
    """Give each label a number key. One with a number of its own keeps it, so that pressing 1 never gives "0"."""
    own = [match[0] if (match := _OWN_NUMBER.match(label.strip())) else None for label in labels]
    free = (str(number) for number in count(1) if str(number) not in own)
    return [key if key and own.index(key) == position else next(free) for position, key in enumerate(own)]


def described_levels(criterion: Criterion) -> list[tuple[str, str]]:
    """Return the scores that a rater may give, on the page or the sheet, each as its word and its meaning.

    On a continuous scale, these are only the scores that the rubric describes.
    """
    scale, levels = criterion.scale, criterion.rising_levels
    if isinstance(scale, FaultBinary):
        return list((_FAULT_LEVELS | levels).items())
    return [(str(word), levels.get(str(word), "")) for word in scale.reply_schema().get("enum") or levels]
