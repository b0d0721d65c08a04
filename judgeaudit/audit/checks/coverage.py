"""Records the kind of answers that were labelled, so that a saved audit is not taken to vouch for others."""

from collections import Counter

import numpy as np

from judgeaudit.core.coverage import Coverage
from judgeaudit.study.catalog import MOST_SLICES, NO_VALUE
from judgeaudit.study.panel import Panel

_MOST_FIELDS = 20
_FEWEST_A_KIND = 5
"""On average. Fewer, and the field is more likely to be text about each answer."""


def check_coverage(panel: Panel) -> Coverage | None:
    if not panel.labelled:
        return None
    items = [item for item in map(panel.catalog.item, np.flatnonzero(panel.labelled.items).tolist()) if item]
    names = [name for name in panel.catalog.kinds if any(name in item.fields for item in items)]
    counts = {name: Counter(item.field(name) or NO_VALUE for item in items) for name in names}
    kinds = [name for name in names if len(counts[name]) <= len(items) / _FEWEST_A_KIND][:_MOST_FIELDS]
    lengths = panel.lengths[panel.labelled.items & np.isfinite(panel.lengths)]
    return Coverage(
        fields={name: dict(sorted(counts[name].items())) for name in kinds},
        systems=sorted({item.system for item in items if item.system})[:MOST_SLICES],
        shortest=int(lengths.min()) if len(lengths) else None,
        longest=int(lengths.max()) if len(lengths) else None,
    )
