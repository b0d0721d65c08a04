"""Puts drawn answers on a sheet that shows neither their scores nor their systems."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Literal

from judgeaudit.advice import Option
from judgeaudit.core.answer_record import answer_hash, input_hash
from judgeaudit.core.checklist import Check
from judgeaudit.core.digest import digest
from judgeaudit.core.formatting import count
from judgeaudit.core.item import SHOWN_COLUMNS, Item
from judgeaudit.core.judge import StratifiedBy
from judgeaudit.core.question import Question
from judgeaudit.core.rubric import name_key
from judgeaudit.core.scores import Scores
from judgeaudit.core.sheet import ForComparison, Place, Sheet, SheetCheck, SheetKey, SheetRow, Stratum, opaque_name
from judgeaudit.errors import InputError
from judgeaudit.evidence.label_draws import is_worked_out
from judgeaudit.labelling.draw import shuffled
from judgeaudit.labelling.sheet_file import is_cut


class RowMaker:
    """Makes the rows of a blind sheet, each with a key that records how its answer was drawn."""

    def __init__(
        self,
        scores: Scores,
        where: dict[str, list[str]],
        *,
        paired: bool = False,
        routed: bool = False,
        kind: Literal["sequential", "second", "lowest"] | None = None,
        compared: ForComparison | None = None,
        band_sizes: tuple[tuple[int, int], ...] | None = None,
    ) -> None:
        """All the arguments but `scores` and `paired` are recorded in every row's key."""
        self._scores, rubric, scored = scores, scores.rubric, scores.asked_criteria
        self.criteria = {
            each.name if len(rubric.criteria) > 1 else "score": each for each in rubric.criteria if each.name in scored
        }
        answers = {column for criterion in self.criteria.values() for column in criterion.answer_columns}
        self._columns = [column for column in SHOWN_COLUMNS if column in answers or not column.startswith("output")]
        # Side by side, any pattern in the ids ("7a", "7b") would tell the systems apart.
        self._hides_ids = paired or compared is not None or any(map(_names_its_system, scores.items.values()))
        asked = {name_key(each.name): question for each in self.criteria.values() if (question := Question.of(each))}
        self._shared_key = SheetKey(
            id="",
            answer=None,
            where=where,
            stratum=None,
            questions=asked,
            routed=routed,
            kind=kind,
            compared=compared,
            band_sizes=band_sizes,
        )

    def checks_of(self, item_id: str) -> list[Check]:
        is_asked = any(criterion.scale.per_check for criterion in self.criteria.values())
        return list(self._scores.checklist(item_id).values()) if is_asked else []

    def row(self, item_id: str, swapped: bool, stratum: Stratum | None = None, place: Place | None = None) -> SheetRow:
        item, own_columns = self._scores.items.get(item_id) or Item(id=item_id), self._scores.rubric.columns_shown
        key = self._shared_key._replace(
            id=item.id, answer=answer_hash(item), stratum=stratum, input=input_hash(item), place=place
        )
        return SheetRow(
            shown_id=opaque_name(item.id) if self._hides_ids else item.id,
            key=key.encode(),
            shown={column: steps for column in self._columns if (steps := item.shown_to_people(column, own_columns))},
            swapped=swapped,
            checks=tuple(SheetCheck(check, key.for_check(check).encode()) for check in self.checks_of(item_id)),
        )

    def for_the_page(self, item_id: str, swapped: bool) -> SheetRow:
        """Return a row to serve. In a comparison even its key hides the id, whose mere length may tell the system."""
        row = self.row(item_id, swapped)
        if self._shared_key.compared is None:
            return row
        return row.with_key(SheetKey.decode(row.key)._replace(id=row.shown_id))


def _names_its_system(item: Item) -> bool:
    """Say whether an item's id gives away its system, however the name is punctuated.

    A very short name must stand apart, since "a" is in "case-1" by chance.
    """
    words = re.findall(r"[^\W_]+", (item.system or "").casefold())
    if len(name := "".join(words)) > 2:
        return name in re.sub(r"[\W_]", "", item.id.casefold())
    return bool(name and name in item.id.casefold() and re.search(f"(?<![a-z]){name}(?![a-z])", item.id.casefold()))


def blind_sheet(
    scores: Scores,
    ids: list[str],
    *,
    where: dict[str, list[str]],
    by: StratifiedBy | None,
    bands: Mapping[str, int],
    seed: int,
    paired: bool,
    routed: bool,
    lowest: bool = False,
    places: Mapping[str, Place],
) -> Sheet:
    """Put these answers on a sheet. `by` says whose scores made the `bands`, and is None for a simple random sample."""
    has_weights = by is not None and is_worked_out(by.criterion, scores.rubric)
    sizes = tuple(sorted(Counter(bands.values()).items())) if has_weights else None
    maker = RowMaker(scores, where, paired=paired, routed=routed, kind="lowest" if lowest else None, band_sizes=sizes)
    all_bands = digest(bands) if by else ""
    swapped = set(shuffled(ids, seed, "sides")[seed % 2 :: 2])
    rows = (
        maker.row(each, each in swapped, Stratum(*by, bands[each], all_bands) if by else None, places.get(each))
        for each in ids
    )
    return Sheet(scores.rubric, maker.criteria, tuple(rows))


def sheets_for_raters(sheet: Sheet, second_share: float, seed: int, case_sizes: Sequence[int] = ()) -> list[Sheet]:
    """Return a sheet for each rater, so that neither sees the other's labels.

    `case_sizes` says how many consecutive rows make up each case. The second rater then gets whole cases, so that a
    stricter rater lowers every system alike.
    """
    if not second_share:
        return [sheet]
    rest = iter(sheet.rows)
    runs = [list(islice(rest, size)) for size in case_sizes or [1] * len(sheet.rows)]
    cases = {rows[0].shown_id: rows for rows in runs}
    shared = shuffled(cases, seed, "second rater")[: math.ceil(round(second_share * len(cases), 6)) or 1]
    second = tuple(row for case in shared for row in cases[case])
    return [replace(sheet, rater="rater1"), replace(sheet, rater="rater2", rows=second)]


def notes_on_sheet_limits(sheet: Sheet, items: Sequence[Item], has_page: bool) -> list[str]:
    """Return notes on the images and long texts that a sheet can't show. Refuse what a page could not show either."""
    for item in items:
        for column, content in item.contents.items():
            if content.unshowable:
                raise InputError(f'id "{item.id}", {column}, {content.unshowable[0]}')
    use_the_page = "Label on the page, which shows it all." if has_page else f"Add {Option('page')}, and label there."
    notes = []
    if with_images := sum(bool(row.images) for row in sheet.rows):
        notes.append(f"The sheet cannot show the images of {count(with_images, 'answer')}. {use_the_page}")
    if cut := sum(any(is_cut(row.text(column)) for column in row.shown) for row in sheet.rows):
        notes.append(f"The sheet cuts the text of {count(cut, 'answer')} to fit a cell. {use_the_page}")
    return notes
