"""Gathers a run file's probe judgments into trials."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from judgeaudit.core.probe import Trial, Variant
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.rubric import Rubric
from judgeaudit.store.records import VariantRecord


class _Sides(NamedTuple):
    """One judge's ratings of one item, before and after a change."""

    original: list[Rating]
    changed: list[Rating]


def trials_of(
    db: sqlite3.Connection, judged: Iterable[tuple[str, Rating]], rubric: Rubric, made_with: str = ""
) -> tuple[Trial, ...]:
    """A trial for each dose of each probe. Of the changes made to an item, the latest that a judge has rated counts.

    `judged` is probe judgments, each with the name of the text that it is of. `made_with` is as in `Trial`.
    """
    ratings_of: defaultdict[tuple[str, str], list[Rating]] = defaultdict(list)
    for text_name, rating in judged:
        ratings_of[rating.id, text_name].append(rating)
    pairwise = {criterion.name for criterion in rubric.criteria if criterion.scale.paired}

    variants: dict[tuple[str, str], Variant] = {}
    sides_of_dose: defaultdict[tuple[str, str], dict[tuple[str, str], _Sides]] = defaultdict(dict)
    for record in _variant_records(db):
        dose = record.probe, record.dose
        variants[dose] = Variant.model_validate({"probe": record.probe, "dose": record.dose, "expect": record.expect})
        original, changed = ratings_of[record.item, record.original], ratings_of[record.item, record.changed]
        # A pairwise value is stored as A's win, and a trial wants the win of the answer that changes.
        flipped = pairwise if "output_b" in record.texts else set()
        for judge in {rating.source for rating in changed}:
            sides_of_dose[dose][judge, record.item] = _Sides(
                original=_by_judge(original, judge, flipped), changed=_by_judge(changed, judge, flipped)
            )

    return tuple(
        Trial(
            variant=variants[dose],
            original=Ratings.from_rows(rating for each in sides.values() for rating in each.original),
            changed=Ratings.from_rows(rating for each in sides.values() for rating in each.changed),
            made_with=made_with,
        )
        for dose, sides in sorted(sides_of_dose.items())
    )


def _variant_records(db: sqlite3.Connection) -> Iterator[VariantRecord]:
    """The earliest first."""
    for row in db.execute(f"SELECT {', '.join(VariantRecord._fields)} FROM variants ORDER BY version"):
        stored = dict(zip(VariantRecord._fields, row, strict=True))
        yield VariantRecord(**stored | {"texts": json.loads(stored["texts"])})


def _by_judge(ratings: list[Rating], judge: str, flipped: set[str]) -> list[Rating]:
    """That judge's ratings, with A and B exchanged on the criteria in `flipped`."""
    return [
        rating._replace(value=1 - rating.value) if rating.criterion in flipped else rating
        for rating in ratings
        if rating.source == judge
    ]
