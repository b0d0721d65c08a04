"""A label counts only if its sheet showed the image that the judge saw, whether or not the item has an input."""

import pytest

from judgeaudit import audit_judge
from judgeaudit.core.sheet import KEY_COLUMN, KEY_PREFIXES, SheetKey
from tests.support.tables import drawn_sheet, rows
from tests.support.traces import image_part

SCORES = rows(["pass", "fail"] * 3)
WITH_AN_IMAGE = [{"role": "assistant", "content": [{"type": "text", "text": "Here it is."}, image_part()]}]


def as_text_only(key):
    """Return the key as a sheet of format 1 has it. Such a sheet left out tool calls and images."""
    bare = SheetKey.decode(key)._replace(questions={}, input=None)
    return bare.encode().replace(KEY_PREFIXES[-1], KEY_PREFIXES[0], 1)


@pytest.mark.parametrize("asked", [{}, {"input": "Draw a cat."}], ids=["no input", "an input"])
@pytest.mark.parametrize(("rekeyed", "counted"), [(as_text_only, 4), (str, 6)], ids=["not shown", "shown"])
def test_a_label_is_left_out_if_its_sheet_did_not_show_the_image(asked, rekeyed, counted):
    outputs = [WITH_AN_IMAGE] * 2 + ["Only words."] * 4
    items = [{"id": row["id"], "output": output} | asked for row, output in zip(SCORES, outputs, strict=True)]
    sheet = [
        row | {"score": "pass", KEY_COLUMN: rekeyed(row[KEY_COLUMN])} for row in drawn_sheet(SCORES, 6, items=items)
    ]
    found = audit_judge(SCORES, sheet, items=items).judges[0].criteria[0]
    assert found.counts.labelled == counted
    assert ("labels_other_answer" in [reason.code for reason in found.reasons]) == (counted < 6)
