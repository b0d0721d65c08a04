"""The judge's and the people's score at each length, to draw."""

import numpy as np

from judgeaudit.core.result import Section
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Bools, Estimate
from judgeaudit.stats.summaries import percentiles
from judgeaudit.study.panel import Panel

_PERCENTILES = (20, 40, 60, 80)
_TAIL_PERCENTILE = 95
"""With enough answers the last band is narrow, since that is where faults sit."""
_FEWEST_FOR_TAIL = 200


class LengthBand(Section):
    shortest: int
    longest: int
    judge: Estimate
    human: Estimate | None


def length_bands(panel: Panel) -> list[LengthBand]:
    """On the labelled answers where there are any, so that both lines are of the same answers."""
    scale, known = panel.criterion.scale, panel.scored & np.isfinite(panel.lengths)
    labelled = panel.labels_among(known)
    items, sample = (labelled.items, labelled.sample) if panel.labelled else (known, panel.sample(known))
    if not (scale.ordered and items.any()):
        return []
    lengths, judge = panel.lengths[items], panel.scores.means[items]
    percents = (*_PERCENTILES, _TAIL_PERCENTILE) if len(lengths) >= _FEWEST_FOR_TAIL else _PERCENTILES
    band = np.digitize(lengths, percentiles(lengths, percents, sample.weights(len(lengths))), right=True)

    def summary(part: Bools) -> LengthBand:
        return LengthBand(
            shortest=int(lengths[part].min()),
            longest=int(lengths[part].max()),
            judge=rates.mean(judge[part], scale.bounds, sample[part]),
            human=panel.shared.of(rates.mean, labelled.human.means[part], scale.bounds, sample[part])
            if labelled
            else None,
        )

    return [summary(band == each) for each in np.unique(band)]
