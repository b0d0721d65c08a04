"""Shares a stratified draw among the bands of a judge's score, by what narrows the gated figures most.

This is Neyman's allocation (Cochran, 1977, section 5.5). A band's share is its size times the spread that its labels
give the gated figures, each measured against the room that a good judge has above its gate. No label is known before
the draw, so the spreads are those of a model: a good judge with these bands, whose near misses are its likeliest.
"""

from collections.abc import Mapping

import numpy as np

from judgeaudit.core.rubric import Criterion
from judgeaudit.evidence.panel import FAILED_BAND, MAX_BANDS
from judgeaudit.stats.estimate import Floats

_LEAST_ROOM = 0.1
"""A figure has at least this much room above its gate, so that no single gate takes the whole draw."""


def band_shares(sizes: Mapping[int, int], criterion: Criterion | None) -> dict[int, float]:
    """Return each band's share of the labels. Failed judgments say nothing about agreement, so they go by size."""
    total = sum(sizes.values())
    shares = {band: size / total for band, size in sizes.items()}
    scored = sorted(sizes.keys() - {FAILED_BAND})
    if criterion is None or len(scored) < 2:
        return shares
    mix = np.array([shares[band] for band in scored])
    wanted = mix * _spreads(mix / mix.sum(), _scores_of(scored, criterion), criterion)
    return shares | dict(zip(scored, (wanted * mix.sum() / wanted.sum()).tolist(), strict=True))


def _scores_of(bands: list[int], criterion: Criterion) -> Floats:
    """Return a typical score for each band."""
    scale = criterion.scale
    if not scale.score_name:
        return np.array(bands, float)
    return np.linspace(*scale.bounds, min(len(scale.values or ()) or MAX_BANDS, MAX_BANDS))[bands]


def _spreads(mix: Floats, scores: Floats, criterion: Criterion) -> Floats:
    """Return, for each band, the standard deviation of one label's influence on the gated figures together."""
    gates, gaps = criterion.gates, np.abs(np.subtract.outer(scores, scores))
    apart: Floats = gaps / (scores[-1] - scores[0]) if criterion.scale.numeric else (gaps > 0).astype(float)
    cost, kappa = apart**2, (1 + gates.kappa) / 2
    by_chance = float(mix @ cost @ mix)
    table = _confusions(mix, apart, (1 - kappa) * by_chance)
    of_kappa = (cost - (1 - kappa) * ((cost @ mix)[:, None] + cost @ mix)) / by_chance
    influences = [of_kappa / (kappa - gates.kappa)]
    if criterion.pass_mark is not None and len(set(passes := criterion.passes(scores))) > 1:
        for side, gate in ((passes, gates.tpr), (~passes, gates.tnr)):
            rate = float(side @ table @ side / (side @ mix))
            influences.append((side[:, None] - rate) * side / (side @ mix) / max(rate - gate, _LEAST_ROOM))
    given_band = table / table.sum(axis=1, keepdims=True)
    variances = [(given_band * each**2).sum(axis=1) - (given_band * each).sum(axis=1) ** 2 for each in influences]
    return np.asarray(np.sqrt(np.maximum(np.sum(variances, axis=0), np.finfo(float).eps)))


def _confusions(mix: Floats, apart: Floats, disagreement: float) -> Floats:
    """Return the shares of answers by the judge's band (rows) and people's, with this mean squared distance.

    Both sides have the same mix, and a miss is less likely the further it is. Bisection finds how much less.
    """
    low, high = 0.0, 200.0
    for _ in range(20):
        decay = (low + high) / 2
        closeness, scaling = np.exp(-decay * apart), np.sqrt(mix)
        for _ in range(30):  # Sinkhorn's iteration, for a symmetric table
            scaling = np.sqrt(scaling * mix / (closeness @ scaling))
        table: Floats = scaling[:, None] * closeness * scaling
        low, high = (decay, high) if (table * apart**2).sum() > disagreement else (low, decay)
    return table
