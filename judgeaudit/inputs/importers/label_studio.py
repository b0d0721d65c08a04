"""Label Studio's JSON export. Annotations are human labels, and predictions a judge's scores.

`completed_by` is the rater, and a text area the note. Cancelled annotations are skipped, and a rater's latest blind one
counts; one that began as a prediction is not blind. Each `model_version` is a judge. In a pair, left is A.
"""

from collections import Counter
from typing import Any

from judgeaudit.core.item import as_text
from judgeaudit.inputs.importers.export import Export, Record, ToolScore
from judgeaudit.inputs.importers.export_file import ExportFile
from judgeaudit.inputs.ratings import BLIND_COLUMN, NOTE_COLUMN

ORDER = 4
_SIDES = {"left": "A", "right": "B"}
_READ_CONTROLS = frozenset({"", "choices", "rating", "number", "pairwise", "textarea"})


class _Value(Record):
    choices: tuple[str, ...] = ()
    rating: float | None = None
    number: float | None = None
    selected: str = ""
    """The side that was chosen in a Pairwise control."""
    text: Any = None

    @property
    def scores(self) -> list[Any]:
        given = (*self.choices, self.rating, self.number, _SIDES.get(self.selected))
        return [each for each in given if each is not None]


class _Region(Record):
    from_name: str = ""
    type: str = ""
    origin: str = ""
    value: _Value = _Value()


class _Annotation(Record):
    """A person's annotation or a model's prediction, which have the same shape."""

    result: tuple[_Region, ...] = ()
    completed_by: Any = "human"
    was_cancelled: bool = False
    updated_at: str = ""
    model_version: str = ""
    parent_prediction: Any = None

    @property
    def blind(self) -> bool:
        """Return False if the annotation began as a prediction, whether or not it was then changed."""
        return self.parent_prediction is None and not any(each.origin.startswith("prediction") for each in self.result)

    @property
    def scores(self) -> dict[str, Any]:
        """Return the score from each control. Several values stay a list, which fits no scale."""
        given: dict[str, list[Any]] = {}
        for region in self.result:
            given.setdefault(region.from_name, []).extend(region.value.scores)
        return {name: values[0] if len(values) == 1 else values for name, values in given.items() if name and values}

    @property
    def remarks(self) -> str:
        texts = (region.value.text for region in self.result if region.type == "textarea" and region.value.text)
        return "\n".join(as_text(line) for text in texts for line in (text if isinstance(text, list) else [text]))

    @property
    def rater(self) -> str:
        who = self.completed_by
        return as_text(who.get("email") or who.get("id") if isinstance(who, dict) else who)


class _Task(Record):
    data: dict[str, Any]
    annotations: tuple[_Annotation, ...] = ()
    predictions: tuple[_Annotation | int, ...] = ()  # some exports give only their ids


def recognises(file: ExportFile) -> bool:
    document = file.document
    first = document[0] if isinstance(document, list) and document else None
    return (
        isinstance(first, dict)
        and isinstance(first.get("data"), dict)
        and bool({"annotations", "predictions"} & first.keys())
    )


def read(file: ExportFile) -> Export:
    document, origin = file.document, file.origin
    export = Export(origin, "Label Studio", "task")
    tasks = [origin.parse(_Task, each, f"task {n}") for n, each in enumerate(document, 1)]
    ids = origin.own_ids([task.data for task in tasks], export.record, required=True) or []
    for number, (item, task) in enumerate(zip(ids, tasks, strict=True), 1):
        export.items.append(
            (number, {key: cell for key, cell in task.data.items() if key.casefold() != "id"} | {"id": item})
        )
        export.labels += [
            (number, _label_row(item, annotation)) for annotation in _one_for_each_rater(task.annotations)
        ]
        export.unread_controls |= {
            each.type for annotation in task.annotations for each in annotation.result
        } - _READ_CONTROLS
        repeats = Counter[str]()
        for each in task.predictions:
            if isinstance(each, _Annotation):
                judge = each.model_version
                repeats[judge] += 1
                blank = ToolScore(number, item, "", explanation=each.remarks, judge=judge, repeat=repeats[judge])
                export.judgments += [blank._replace(criterion=name, score=score) for name, score in each.scores.items()]
    return export


def _one_for_each_rater(annotations: tuple[_Annotation, ...]) -> list[_Annotation]:
    """Keep each rater's latest blind annotation or, failing that, their latest."""
    done = [each for each in annotations if each.scores and not each.was_cancelled]
    return list({each.rater: each for each in sorted(done, key=lambda each: (each.blind, each.updated_at))}.values())


def _label_row(item: str, annotation: _Annotation) -> dict[str, Any]:
    history = {NOTE_COLUMN: annotation.remarks or None, BLIND_COLUMN: None if annotation.blind else "no"}
    known = {column: cell for column, cell in history.items() if cell}
    return known | annotation.scores | {"id": item, "rater": annotation.rater}
