"""Draws the answers that people should label."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from judgeaudit.core.digest import digest
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scores import Scores
from judgeaudit.study.labels import Labels
from judgeaudit.study.panel import FAILED_BAND
from judgeaudit.study.settings import Settings
from judgeaudit.study.study import Study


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
