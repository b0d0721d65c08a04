"""Matches the checks that tables of scores and labels name with those on the answers' checklists.

A check that is not on its list is an error, and is never just left out. A table that counts its checks from 0 has only
one such check for each answer, while every other row is about the wrong requirement.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache
from itertools import compress

import numpy as np

from judgeaudit.advice import Option
from judgeaudit.core.answer_record import AnswerRecord
from judgeaudit.core.checklist import CHECK_COLUMN, CHECKLIST_COLUMN, Check, Checklist, check_key, checklist_of
from judgeaudit.core.formatting import count, quoted
from judgeaudit.core.item import Item
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.recorded_checks import has_lost_checks
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.inputs.check_columns import StatedPoints, stated_points
from judgeaudit.inputs.checklists import with_checklists_read
from judgeaudit.inputs.column_hints import may_hold_checklists
from judgeaudit.inputs.items import items_to_show
from judgeaudit.inputs.ratings import TableRatings
from judgeaudit.inputs.table import Table
from judgeaudit.stats.estimate import Bools

_Stated = Mapping[tuple[str, str], StatedPoints]


def items_with_checklists(table: Table, scores: Scores, plain: Collection[str] = ()) -> dict[str, Item]:
    """Return the items that were given beside scores. If they have no checklists, the scores' own still hold."""
    if CHECKLIST_COLUMN in table.columns or not scores.rubric.has_checklist:
        return items_to_show(with_checklists_read(table, scores.rubric), plain).items
    if may_hold_checklists(table.columns) and not any(map(scores.checklist, scores.ids)):
        raise table.missing_column(CHECKLIST_COLUMN)
    items = items_to_show(table, plain).items
    for item_id, item in items.items():
        if checklist_of(stored := scores.items.get(item_id)) and stored:
            fields = item.fields | {CHECKLIST_COLUMN: stored.fields[CHECKLIST_COLUMN]}
            items[item_id] = item.model_copy(update={"fields": fields})
    return items


def with_checks_matched(scores: Scores, table: Table | None, name: str) -> Scores:
    """Return the scores with each check spelt as on its checklist. `table` is their source, which is called `name`."""
    if not scores.rubric.has_checklist:
        return scores
    scores = _with_a_checklist_for_each_answer(scores, table, name)
    ratings, is_known = _respelt(scores.ratings, scores)
    if table is not None and not is_known.all():
        first = next(iter(ratings[~is_known].rows()))
        named = list(zip(table.ids(), table.texts(CHECK_COLUMN), strict=True))
        raise table.error(named.index((first.id, first.check)), _not_on_its_list(first.id, first.check, scores))

    def known(own: Ratings) -> Ratings:
        respelt, is_on_its_list = _respelt(own, scores)
        return respelt[is_on_its_list]

    # A run file, and an earlier version of a judge, may hold scores on checks that have since been removed.
    versions = {key: replace(own, ratings=known(own.ratings)) for key, own in scores.versions.items()}
    return replace(scores, ratings=ratings[is_known], versions=versions)


def _with_a_checklist_for_each_answer(scores: Scores, table: Table | None, name: str) -> Scores:
    """Where no checklist is given at all, take each answer's from the rows of every judge, with any points there."""
    rows = scores.ratings[scores.ratings.check != ""]
    stated = stated_points(table, scores.rubric) if table else {}
    if not (without := sorted(each for each in set(rows.id) if not scores.checklist(each))):
        if table and (odd := _at_odds(stated, scores)):
            raise table.error(odd[0], f"{odd[1]} Correct one of them, or rename the column if it means something else.")
        return scores
    if len(without) < len(set(rows.id)):
        raise InputError(
            f"{name}: there is no checklist for {count(len(without), 'scored answer')} ({quoted(without)}), so the "
            f"points of their checks are unknown. Give {Option('items')} that include them."
        )
    named = defaultdict[str, dict[str, Check]](dict)
    rows = rows if scores.whole_table is None else scores.whole_table[scores.whole_table.check != ""]
    for item_id, check in sorted(set(zip(rows.id, rows.check, strict=True))):
        given = stated.get((item_id, check_key(check)))
        named[item_id].setdefault(check_key(check), Check(check, points=given.points if given else 1))
    records = {
        item_id: scores.records.get(item_id, AnswerRecord()).model_copy(update={"checks": tuple(checks.values())})
        for item_id, checks in named.items()
    }
    weights = "each check counts for one point and none is a fault"
    if table and stated:
        _require_usable_points(stated, named, rows, table)
        weights = f'the checks\' points are those in "{next(iter(stated.values())).column}"'
    note = (
        f"{name}: no checklists are given, so {weights}. A check that has no row is not known to be missing. If that "
        f"may matter, give {Option('items')} with their checklists."
    )
    records = {**scores.records, **records}
    return replace(scores, records=records, points_are_assumed=not stated, notes=(*scores.notes, note))


def require_points(scores: Scores) -> None:
    """Refuse to decide anything by the answers' scores while the points of their checks are only assumed."""
    if scores.points_are_assumed:
        raise InputError(
            "A verdict on these answers depends on what each check is worth, and no checklists are given. Give them "
            f'with {Option("items")}, or add a column "points" to the scores, with 1 in every row if all count alike.'
        )


def _require_usable_points(stated: _Stated, named: Mapping[str, Checklist], rows: Ratings, table: Table) -> None:
    """Refuse a column of points that leaves some checks out, or that holds what each check earned."""
    column, ids = next(iter(stated.values())).column, table.ids()
    unmet = [stated.get((each.id, check_key(each.check))) for each in rows[rows.value == 0].rows()]
    if unmet and not any(each and each.points for each in unmet):
        raise InputError(
            f'{table.name}: no unmet check has any "{column}", so that column seems to hold what each check earned. '
            "Put there what each check is worth, whether it is met or not, or rename the column."
        )
    for item_id, checks in named.items():
        if blank := [each.id for key, each in checks.items() if (item_id, key) not in stated]:
            row = list(zip(ids, table.texts(CHECK_COLUMN), strict=True)).index((item_id, blank[0]))
            raise table.error(row, f'check "{blank[0]}" has no "{column}", while others have. Give it its points.')
        if not any(each.points > 0 for each in checks.values()):
            raise table.error(
                ids.index(item_id),
                f'id "{item_id}" has no check with positive "{column}", so it could have no score. Add one.',
            )


def _at_odds(stated: _Stated, scores: Scores) -> tuple[int, str] | None:
    """Return the first row whose points are not those on its checklist, with a sentence that says so."""
    points = cache(lambda item_id: {check_key(each.id): each for each in scores.checklist(item_id).values()})
    for (item_id, key), given in stated.items():
        if (check := points(item_id).get(key)) and not math.isclose(check.points, given.points, rel_tol=1e-6):
            return given.row, (
                f'check "{check.id}" of id "{item_id}" has {given.points:g} in "{given.column}", but counts for '
                f"{check.points:g} on its checklist."
            )
    return None


def on_known_checks(read: TableRatings, table: Table, scores: Scores, is_sheet: bool) -> TableRatings:
    """Return a table's labels with each check spelt as on its checklist.

    Labels are left out where their answer has no checklist, and where their check is known to have been removed.
    """
    if not scores.rubric.has_checklist:
        return read
    ratings, is_known = _respelt(read.ratings, scores)
    removed, unlisted, lost = set[str](), set[str](), set[str]()
    for row, label in zip(compress(read.rows, ~is_known), ratings[~is_known].rows(), strict=True):
        if not scores.checklist(label.id):
            unlisted.add(label.id)
        elif has_lost_checks(scores.checklist(label.id).values()):
            lost.add(label.id)
        elif is_sheet or (label.id, label.check) in scores.reworded_checks:
            removed.add(label.id)
        else:
            raise table.error(row, _not_on_its_list(label.id, label.check, scores))
    if unlisted and not is_known.any():
        raise InputError(
            f"{table.name} has no id in common with the scores: its ids are {quoted(sorted(unlisted))}, and the "
            f"scores' are {quoted(sorted(scores.ids))}. Use the same ids in both."
        )
    if (unscored := unlisted - scores.ids) and not any(map(scores.items.get, scores.ids)) and not scores.judges:
        raise InputError(
            f"{table.name}: {count(len(unscored), 'labelled answer')} ({quoted(sorted(unscored))}) have no score, and "
            f"their checklists are unknown. Give the {Option('items')}, so that those can count as failed judgments."
        )
    reasons = {
        "whose checklist is unknown": unlisted,
        "on checks that have since been replaced or removed": removed,
        f"on checks whose rows the scores have lost. To use them, give the {Option('items')}": lost,
    }
    notes = [
        f"{table.name}: left out labels of {count(len(ids), 'answer')} ({quoted(sorted(ids))}) {why}."
        for why, ids in reasons.items()
        if ids
    ]
    # A sheet only shows the points to its rater, and they may have been changed since.
    if not is_sheet and (odd := _at_odds(stated_points(table, scores.rubric), scores)):
        notes.append(
            f"{table.name}, row {table.numbers[odd[0]]}: {odd[1]} The points in a table of labels are not used."
        )
    rows = list(compress(read.rows, is_known))
    return read._replace(ratings=ratings[is_known], rows=rows, notes=[*read.notes, *notes])


def _respelt(ratings: Ratings, scores: Scores) -> tuple[Ratings, Bools]:
    """Return the ratings with their checks' own spelling, and which of them are about no check or a known one."""
    checks, is_known = ratings.check.copy(), np.ones(len(ratings), bool)
    for row, (item_id, check) in enumerate(zip(ratings.id, ratings.check, strict=True)):
        if check and check not in (checklist := scores.checklist(item_id)):
            found = next((each for each in checklist if check_key(each) == check_key(check)), None)
            checks[row], is_known[row] = found or check, found is not None
    return replace(ratings, check=checks), is_known


def _not_on_its_list(item_id: str, check: str, scores: Scores) -> str:
    if not any(each.text_hash for each in scores.checklist(item_id).values()):
        return (
            f'the scores have no row on the check "{check[:40]}" of id "{item_id}", only on '
            f"{quoted(list(scores.checklist(item_id)), 8)}. Use the same ids in both or, if the judge failed on it, "
            f"give {Option('items')} with their checklists."
        )
    return (
        f'the check "{check[:40]}" is not on the checklist of id "{item_id}", whose checks are '
        f"{quoted(list(scores.checklist(item_id)), 8)}. Use those ids; a check that has none is named by its position, "
        "from 1."
    )
