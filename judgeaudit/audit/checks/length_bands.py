"""The judge's and the people's score at each length, to draw."""

import numpy as np

from judgeaudit.audit.result import LengthBand
from judgeaudit.stats import rates
from judgeaudit.study.panel import Panel

# The last band is narrow, since that is where faults sit.
_PERCENTILES = (20, 40, 60, 80, 95)
_FEWEST_FOR_TAIL = 200


def length_bands(panel: Panel) -> list[LengthBand]:
    """On the labelled answers where there are any, so that both lines are of the same answers."""
    scale, lengths = panel.criterion.scale, panel.lengths
    items = (panel.labelled if panel.labelled.any() else panel.judge.present) & np.isfinite(lengths)
    if not (scale.ordered and items.any()):
        return []
    cuts = np.percentile(lengths[items], _PERCENTILES if items.sum() >= _FEWEST_FOR_TAIL else _PERCENTILES[:-1])
    band = np.digitize(lengths, cuts, right=True)
    return [
        LengthBand(
            shortest=int(lengths[part].min()),
            longest=int(lengths[part].max()),
            judge=rates.mean(panel.judge.means[part], scale.bounds, panel.sample(part)),
            human=rates.mean(panel.human.means[part], scale.bounds, panel.sample(part))
            if panel.labelled.any()
            else None,
        )
        for part in (items & (band == each) for each in np.unique(band[items]))
    ]
