"""Reads a user's own probe: original and changed answers, with the direction expected."""

from collections.abc import Mapping
from pathlib import Path
from typing import cast, get_args

from judgeaudit.core.item import Item
from judgeaudit.core.probe import Change, Expectation, Variant
from judgeaudit.inputs.content.cells import CellReader
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.table import TableSource
from judgeaudit.inputs.table_source import read_table


def read_pairs(
    source: TableSource, items: Mapping[str, Item], answers: set[str], options: ReadOptions
) -> dict[str, list[Change]]:
    """Changes by item id. `answers` is the item columns that the rubric judges."""
    table = read_table(source, "pairs", options)
    table.require("changed")
    changes: dict[str, list[Change]] = {}
    expected: dict[str, str] = {}
    reader = CellReader(Path(table.name).parent, options.plain_columns)
    columns = table.ids(), *map(table.texts, ("probe", "expect", "side", "original"))
    for row, (item_id, probe, expect, side, original) in enumerate(zip(*columns, strict=True)):
        expect = expect.lower() or "same"
        probe = probe or f"own-{expect}"
        if item_id not in items:
            raise table.error(row, f'id "{item_id}" is not among the items. Use an id from the items table.')
        if expect not in get_args(Expectation):
            raise table.error(row, f'expect "{expect}" is unknown. Give one of {", ".join(get_args(Expectation))}.')
        if expected.setdefault(probe, expect) != expect:
            raise table.error(
                row, f'probe "{probe}" expects "{expected[probe]}" in other rows. Give this one its own name.'
            )
        if any(change.variant.probe == probe for change in changes.get(item_id, ())):
            raise table.error(
                row, f'id "{item_id}" stands twice under "{probe}". Name each change in a "probe" column.'
            )
        targets = answers & {"output", f"output_{side.lower()}"}
        if "output_a" in answers and targets <= {"output"}:
            raise table.error(row, 'the rubric judges pairs. Say which answer is changed, A or B, in a "side" column.')
        changed = "" if (cell := table.columns["changed"][row]) is None else cell
        cells = reader.read("output", changed), reader.read("output", original)
        if faults := [fault for each in cells if each.content for fault in each.content.unshowable]:
            raise table.error(row, faults[0])
        change = Change(
            Variant(probe=probe, expect=cast(Expectation, expect)),
            changed=dict.fromkeys(sorted(targets), cells[0]),
            original=dict.fromkeys(sorted(targets) if original else (), cells[1]),
        )
        changes.setdefault(item_id, []).append(change)
    return changes
