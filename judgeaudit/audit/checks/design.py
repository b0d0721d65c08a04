"""Whether the labelled answers look like a random draw from those that were scored."""

import numpy as np

from judgeaudit.stats import rates
from judgeaudit.study.panel import Panel

# A warning on every twentieth honest sample would teach people to ignore it.
_STRICTNESS = 5


def unlike_the_rest(panel: Panel) -> str | None:
    """In what the labelled answers differ from the others by more than chance allows, if in anything."""
    judged = panel.judgments.present
    labelled = panel.labels.present[judged]
    if labelled.all() or not labelled.any():
        return None
    strata, lengths = panel.strata[judged], panel.lengths[judged]
    traits = [("the judge's scores", strata == stratum) for stratum in np.unique(strata)]
    if np.isfinite(lengths).all():
        traits.append(("length", lengths > np.median(lengths)))
    sample = panel.sample(judged).bonferroni(_STRICTNESS * len(traits))
    gaps = ((name, rates.against_rest(trait.astype(float), labelled, (0, 1), sample)) for name, trait in traits)
    return next((name for name, gap in gaps if gap.above(0) or gap.below(0)), None)
