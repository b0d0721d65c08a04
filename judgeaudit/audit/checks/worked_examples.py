"""Finds labelled items whose answer the judge was given, as a worked example in its prompt."""

import numpy as np

from judgeaudit.core.item import Item
from judgeaudit.core.rubric import WorkedExample
from judgeaudit.study.panel import Panel


def leaked_examples(panel: Panel) -> list[str]:
    """Their ids, sorted. An item matches by id, or by its input and answers, letter case and spacing aside."""
    examples, columns = panel.criterion.examples, panel.criterion.answer_columns
    if not examples:
        return []

    def texts(asked: str | None, source: Item | WorkedExample) -> tuple[str, ...]:
        # Sorted, as a pair gives its verdict away in either order.
        return _squeezed(asked), *sorted(_squeezed(getattr(source, column)) for column in columns)

    ids, shown = {each.id for each in examples}, {texts(each.input, each) for each in examples}

    def leaked(item_id: str) -> bool:
        item = panel.catalog.items.get(item_id)
        if item is None or any(getattr(item, column) is None for column in columns):
            return item_id in ids
        return item_id in ids or texts(item.input_text, item) in shown

    return list(filter(leaked, (panel.catalog.ids[position] for position in np.flatnonzero(panel.labelled))))


def _squeezed(text: str | None) -> str:
    return "".join((text or "").casefold().split())
