"""What raters would not see of the answers that are drawn."""

from collections.abc import Sequence

from judgeaudit.core.item import Item
from judgeaudit.core.sheet import Sheet
from judgeaudit.core.wording import count
from judgeaudit.errors import InputError
from judgeaudit.labelling.cells import is_cut


def what_a_sheet_lacks(sheet: Sheet, items: Sequence[Item], has_page: bool) -> list[str]:
    """Raises InputError where a page could not show it either."""
    for item in items:
        for column, content in item.contents.items():
            if content.unshowable:
                raise InputError(f'id "{item.id}", {column}, {content.unshowable[0]}')
    use_the_page = "Label on the page, which shows it all." if has_page else "Add --page, and label there."
    notes = []
    if with_images := sum(bool(row.images) for row in sheet.rows):
        notes.append(f"The sheet cannot show the images of {count(with_images, 'answer')}. {use_the_page}")
    if cut := sum(any(is_cut(row.text(column)) for column in row.shown) for row in sheet.rows):
        notes.append(f"The sheet cuts the text of {count(cut, 'answer')} to fit a cell. {use_the_page}")
    return notes
