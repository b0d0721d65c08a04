"""Gathers a run file's probe judgments into trials."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable

from judgeaudit.core.probe import Trial, Variant
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.rubric import Rubric


def trials_of(db: sqlite3.Connection, judged: Iterable[tuple[str, Rating]], rubric: Rubric) -> tuple[Trial, ...]:
    """`judged` is the current probe judgments, each with the name of its text. An item's latest change counts."""
    ratings: defaultdict[tuple[str, str], list[Rating]] = defaultdict(list)
    for text_name, rating in judged:
        ratings[rating.id, text_name].append(rating)
    paired = {criterion.name for criterion in rubric.criteria if criterion.scale.paired}
    latest: defaultdict[tuple[str, str], dict[tuple[str, str], tuple[list[Rating], ...]]] = defaultdict(dict)
    variants = {}
    rows = db.execute("SELECT item, probe, dose, expect, original, changed, texts FROM variants ORDER BY version")
    for item, probe, dose, expect, original, changed, texts in rows:
        variants[probe, dose] = Variant(probe=probe, dose=dose, expect=expect)
        flipped = paired if "output_b" in json.loads(texts) else set()
        for judge in {rating.source for rating in ratings[item, changed]}:
            latest[probe, dose][judge, item] = tuple(
                [
                    rating._replace(value=1 - rating.value) if rating.criterion in flipped else rating
                    for rating in ratings[item, text_name]
                    if rating.source == judge
                ]
                for text_name in (original, changed)
            )
    return tuple(
        Trial(
            variants[variant],
            *(Ratings.from_rows(row for pair in pairs.values() for row in pair[side]) for side in (0, 1)),
        )
        for variant, pairs in sorted(latest.items())
    )
