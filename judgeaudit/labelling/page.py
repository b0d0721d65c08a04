"""Writes the offline page on which a sheet is labelled by keyboard."""

from collections.abc import Sequence

from judgeaudit.core.asking import WHEN_NOT_APPLICABLE, fault_meaning, offers_not_applicable
from judgeaudit.core.digest import digest
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.sheet import KEY_COLUMN, Sheet, SheetRow
from judgeaudit.core.showing import Shown
from judgeaudit.core.status import NOT_APPLICABLE
from judgeaudit.core.wording import sentence
from judgeaudit.labelling.sheet_file import choices
from judgeaudit.outputs.pages import render_page
from judgeaudit.outputs.text import printable
from judgeaudit.outputs.users_work import start_of
from judgeaudit.outputs.writer import Destination, OutputKind

_MARK = "judgeaudit labelling page"
PAGE = OutputKind("a labelling page", lambda path: f'<meta name="generator" content="{_MARK}">' in start_of(path))
_NOT_APPLICABLE = {
    "key": "/",  # as in N/A, since N is "no"
    "label": NOT_APPLICABLE,
    "shown": "Not applicable",
    "meaning": sentence(WHEN_NOT_APPLICABLE),
    "atOnce": True,
}


def write_label_page(to: Destination, sheet: Sheet, download_name: str) -> None:
    scales = {column: criterion.scale.model_dump() for column, criterion in sheet.criteria.items()}
    # Work that a browser kept under the other direction must not be taken up.
    questions = [criterion.question + fault_meaning(criterion) for criterion in sheet.criteria.values()]
    rows = [
        {
            "id": printable(row.shown_id),
            "key": row.key,
            "swapped": row.swapped,
            "texts": {name: list(map(_step, shown)) for name, shown in row.shown.items()},
        }
        for row in sheet.rows
    ]
    data = {
        "store": f"judgeaudit-labels-{digest([sheet.rater, scales, questions, [row.key for row in sheet.rows]])}",
        "download": download_name,
        "keyColumn": KEY_COLUMN,
        "rater": sheet.rater,
        "criteria": [_criterion(column, criterion) for column, criterion in sheet.criteria.items()],
        "rows": rows,
        "images": {image.marker: image.url for row in sheet.rows for image in row.images},
    }
    page = render_page(
        "judgeaudit.labelling", "label.html", mark=_MARK, rubric=sheet.rubric, rater=sheet.rater, data=data
    )
    to.write_text(page)


def served_page(sheet: Sheet) -> str:
    """The page that asks a server for its rows, and sends it each label."""
    data = {"criteria": [_criterion(column, criterion) for column, criterion in sheet.criteria.items()]}
    return render_page(
        "judgeaudit.labelling", "label.html", mark=_MARK, rubric=sheet.rubric, rater=sheet.rater, data=data
    )


def rows_data(rows: Sequence[SheetRow]) -> dict[str, object]:
    """The rows as the page takes them, and their images by marker."""
    return {
        "rows": [
            {
                "id": printable(row.shown_id),
                "key": row.key,
                "swapped": row.swapped,
                "texts": {name: list(map(_step, shown)) for name, shown in row.shown.items()},
            }
            for row in rows
        ],
        "images": {image.marker: image.url for row in rows for image in row.images},
    }


def _step(shown: Shown) -> dict[str, object]:
    images = list(dict.fromkeys(image.marker for image in shown.images))
    return {"kind": shown.kind, "heading": printable(shown.heading), "text": printable(shown.text), "images": images}


def _criterion(column: str, criterion: Criterion) -> dict[str, object]:
    scale, levels = criterion.scale, choices(criterion)
    keys = _keys(criterion, [label for label, _ in levels])
    typed = scale.values is None or any(len(key) > 1 for key in keys)
    shown = {"A": "A is better", "B": "B is better", "tie": "Tie"} if scale.paired else {}
    buttons: list[object] = [
        {
            "key": key,
            # A fault's yes is downloaded as fail, which no reader can take the wrong way round.
            "label": scale.label(scale.read(word)),
            "shown": shown.get(word) or printable(word),
            "meaning": printable(meaning),
            "atOnce": not typed,
        }
        for key, (word, meaning) in zip(keys, levels, strict=True)
    ]
    return {
        "column": column,
        "name": printable(criterion.name),
        "question": printable(criterion.question),
        "direction": fault_meaning(criterion),
        "paired": scale.paired,
        "range": scale.bounds if scale.values is None else None,
        "prompt": f"Type a number from {scale.describe() if scale.numeric else 'the list'}, then Enter"
        if typed
        else "",
        "choices": [*buttons, _NOT_APPLICABLE] if offers_not_applicable(criterion) else buttons,
    }


def _keys(criterion: Criterion, labels: list[str]) -> list[str]:
    if criterion.scale.type in ("binary", "pairwise"):
        return [label[0].lower() for label in labels]
    return labels if criterion.scale.numeric else [str(number) for number in range(1, len(labels) + 1)]
