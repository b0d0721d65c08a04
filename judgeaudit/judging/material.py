"""Checks, before any call, that a judge can be shown all of each item. Says what it will not be shown."""

from collections.abc import Collection, Iterator

from judgeaudit.advice import Option
from judgeaudit.core.formatting import count, quoted
from judgeaudit.core.item import ITEM_COLUMNS, SHOWN_COLUMNS, Item
from judgeaudit.core.rubric import Rubric
from judgeaudit.errors import InputError
from judgeaudit.inputs.checklists import with_checklists_read
from judgeaudit.inputs.column_names import named_as
from judgeaudit.inputs.items import ItemsRead, items_to_show, why_unshowable
from judgeaudit.inputs.table import Table
from judgeaudit.judging.backends.base import Backend

_LIKELY_MATERIAL = (
    *("tool_calls", "tools_called", "tool_results", "trace", "steps", "intermediate_steps", "trajectory", "messages"),
    *("passages", "contexts", "retrieved_contexts", "retrieval_context", "documents"),
)
_LIKELY_IMAGES = ("image", "images", "image_url", "image_path", "screenshot")


def own_columns(table: Table) -> list[str]:
    """Return the table's columns that are the user's own, and none of an item's standard ones."""
    return [name for name in table.columns if name not in ITEM_COLUMNS]


def checked_items(table: Table, rubric: Rubric, backend: Backend, plain: Collection[str]) -> ItemsRead:
    """Read the items, and refuse any that the judge cannot be shown. The columns in `plain` are shown as text."""
    if unknown := set(plain).difference(SHOWN_COLUMNS):
        raise InputError(
            f'{Option("as_text")} cannot be "{min(unknown)[:40]}". Give one of {", ".join(SHOWN_COLUMNS)}.'
        )
    backend.check_rubric(rubric)
    (items, notes), needed = items_to_show(with_checklists_read(table, rubric), plain), texts_needed(rubric)
    for column in (*needed, *rubric.columns_shown):
        table.require(column)
    for row, item in enumerate(items.values()):
        for column, criterion in needed.items():
            if getattr(item, column) is None:
                raise table.error(
                    row,
                    f'id "{item.id}" has no {column}, which "{criterion}" needs. Add it, or remove the row.',
                )
        if objection := why_unshowable(item) or backend.objection(item, rubric):
            raise table.error(row, objection)
    return ItemsRead(items, [*table.notes, *notes, *_notes_on_unshown(table, items.values(), rubric, backend)])


def texts_needed(rubric: Rubric) -> dict[str, str]:
    """Return the item columns without which the rubric cannot be asked, each with a criterion that needs it."""
    return {
        column: criterion.name
        for criterion in reversed(rubric.criteria)
        for column in (*criterion.answer_columns, *criterion.needs)
    }


def unshown_question(table: Table, rubric: Rubric, backend: Backend) -> str | None:
    """Return the column that seems to hold the question, where there is no `input` and the judge is not shown it."""
    if "input" in table.columns or backend.setup.reads_whole_item:
        return None
    likely = named_as("input", own_columns(table))
    return likely[0] if likely and set(likely).isdisjoint(rubric.columns_shown) else None


def _notes_on_unshown(table: Table, items: Collection[Item], rubric: Rubric, backend: Backend) -> Iterator[str]:
    if backend.setup.reads_whole_item:
        return
    unshown = [name for name in own_columns(table) if name not in rubric.columns_shown]
    if material := [name for name in unshown if name in _LIKELY_MATERIAL]:
        yield (
            f"The judge is not shown the column {quoted(material)}. If it should be, name it under `shows` in the "
            "criterion, or use it in the template."
        )
    if images := [name for name in table.columns if name in _LIKELY_IMAGES]:
        yield f"The judge sees no image from the column {quoted(images)}. Give images as parts of input or output."
    if backend.setup.provider == "mock" and (with_images := sum(bool(item.images) for item in items)):
        yield f"The mock takes no images, so those of {count(with_images, 'item')} are not shown to it."
    yield from _notes_on_templates(items, rubric)


def _notes_on_templates(items: Collection[Item], rubric: Rubric) -> Iterator[str]:
    with_steps = {column for item in items for column, each in item.contents.items() if each.has_calls or each.images}
    for criterion in rubric.criteria:
        if not with_steps or (template := rubric.prompt_for(criterion).template) is None:
            continue
        from judgeaudit.inputs.templates import variables_used

        used = {"input" if name == "messages" else name for name in variables_used(template)}
        for column in sorted((with_steps - used) & {"input", "context", "reference"}):
            yield f'The template of "{criterion.name}" leaves out {column}, which has tool calls or images.'
