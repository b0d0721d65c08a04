"""Draws the answers that people should label, and puts them on a blind sheet."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from pydantic import BaseModel, Field

from judgeaudit.core.answer_record import answer_hash, input_hash
from judgeaudit.core.digest import digest
from judgeaudit.core.item import Item
from judgeaudit.core.question import Question
from judgeaudit.core.rubric import Criterion, name_key
from judgeaudit.core.scores import Scores
from judgeaudit.core.sheet import TEXT_COLUMNS, Sheet, SheetKey, SheetRow, Stratum
from judgeaudit.study.designs import DESIGNS
from judgeaudit.study.labels import Labels
from judgeaudit.study.panel import FAILED_BAND
from judgeaudit.study.settings import Settings
from judgeaudit.study.study import Study


class SheetFile(BaseModel):
    rater: str | None
    rows: int
    sheet: str
    page: str | None


class Sampling(BaseModel):
    """What was drawn, and where it was written. It holds nothing that would unblind a rater."""

    schema_version: int = 1
    design: str = Field(json_schema_extra={"enum": list(DESIGNS)})
    judge: str | None
    criterion: str | None
    """With `judge`, whose scores made the strata."""
    seed: int
    scored: int
    already_labelled: int
    drawn: int
    files: list[SheetFile]
    notes: list[str]
    cases: int | None = None
    """How many whole cases the drawn answers make up, in a paired draw."""
    abstained: bool = False
    """The sheet holds what the judge left to people, which is no sample of the other answers."""


def score_bands(scores: Scores, judge: str, criterion: Criterion) -> dict[str, int]:
    """The band of the judge's score, for each item that it was asked about."""
    study = Study(Scores(scores.ratings.where("source", {judge}), scores.rubric), Labels.none(), Settings())
    if (panel := study.panels(criterion).get(judge)) is None:
        return {}
    rows = zip(study.catalog.ids, panel.score_bands.tolist(), panel.judgments.present, strict=True)
    return {item: band for item, band, asked in rows if asked}


def shuffled(ids: Iterable[str], seed: int, purpose: str) -> list[str]:
    """The purpose keeps each use of one seed independent of the others."""
    return sorted(ids, key=lambda item: (digest([purpose, seed, item]), item))


def draw(bands: Mapping[str, int], labelled: Collection[str], n: int, seed: int) -> list[str]:
    """Up to n unlabelled ids, shuffled, that leave the bands as evenly labelled as their sizes allow.

    Failed judgments say nothing about agreement, so their band gets only its share.
    """
    sizes = Counter(bands.values())
    shares = {band: size / len(bands) if band == FAILED_BAND else 1 / len(sizes) for band, size in sizes.items()}
    taken = Counter(band for item, band in bands.items() if item in labelled)
    turns = {}
    for item in shuffled((item for item in bands if item not in labelled), seed, "draw"):
        turns[item] = (taken[bands[item]] + 0.5) / shares[bands[item]]
        taken[bands[item]] += 1
    return shuffled(sorted(turns, key=turns.__getitem__)[:n], seed, "rows")


class RowMaker:
    """Puts answers on a blind sheet, with keys that say how they came there."""

    def __init__(self, scores: Scores, how: SheetKey, paired: bool = False) -> None:
        """`how` is what all the keys have in common."""
        self._scores, rubric, scored = scores, scores.rubric, set(scores.ratings.criterion)
        self.criteria = {
            each.name if len(rubric.criteria) > 1 else "score": each for each in rubric.criteria if each.name in scored
        }
        answers = {column for criterion in self.criteria.values() for column in criterion.answer_columns}
        self._columns = [column for column in TEXT_COLUMNS if column in answers or not column.startswith("output")]
        # Side by side, any pattern in the ids ("7a", "7b") would tell the systems apart.
        self._is_opaque = paired or any(map(_names_its_system, scores.items.values()))
        asked = {name_key(each.name): question for each in self.criteria.values() if (question := Question.of(each))}
        self._how = how._replace(questions=asked)

    def row(self, item_id: str, swapped: bool, stratum: Stratum | None = None) -> SheetRow:
        item, own_columns = self._scores.items.get(item_id) or Item(id=item_id), self._scores.rubric.columns_shown
        key = self._how._replace(id=item.id, answer=answer_hash(item), stratum=stratum, input=input_hash(item))
        return SheetRow(
            shown_id=f"item-{digest(item.id)}" if self._is_opaque else item.id,
            key=key.encode(),
            shown={column: steps for column in self._columns if (steps := item.shown_to_people(column, own_columns))},
            swapped=swapped,
        )


def blind_sheet(
    scores: Scores,
    ids: list[str],
    where: dict[str, list[str]],
    by: tuple[str, str] | None,
    bands: Mapping[str, int],
    seed: int,
    *,
    paired: bool = False,
    routed: bool = False,
) -> Sheet:
    maker = RowMaker(scores, SheetKey("", None, where, None, routed=routed), paired)
    all_bands = digest(bands) if by else ""
    swapped = set(shuffled(ids, seed, "sides")[seed % 2 :: 2])
    rows = (maker.row(each, each in swapped, Stratum(*by, bands[each], all_bands) if by else None) for each in ids)
    return Sheet(scores.rubric, maker.criteria, tuple(rows))


def _names_its_system(item: Item) -> bool:
    """However the name is punctuated. A very short one must stand apart: "a" is in "case-1" by chance."""
    words = re.findall(r"[^\W_]+", (item.system or "").casefold())
    if len(name := "".join(words)) > 2:
        return name in re.sub(r"[\W_]", "", item.id.casefold())
    return bool(name and name in item.id.casefold() and re.search(f"(?<![a-z]){name}(?![a-z])", item.id.casefold()))


def for_raters(sheet: Sheet, second_share: float, seed: int, case_sizes: Sequence[int] = ()) -> list[Sheet]:
    """A sheet each, so that neither sees the other's labels.

    `case_sizes` says how many rows in a row make up each case. The second rater then gets whole cases, so that a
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
