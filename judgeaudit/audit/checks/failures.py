"""Failed judgments: their causes, and whether they fall on some answers more than on others."""

from collections import Counter

import numpy as np

from judgeaudit.core.result import Reason, Section, Status
from judgeaudit.core.wording import percent
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Bools
from judgeaudit.stats.length import CUTS
from judgeaudit.study.panel import Panel

MOST_FAILED = 0.05
"""The share of failed judgments past which the others can clear nothing."""
_IMMATERIAL = 0.05


class Failures(Section):
    by_cause: dict[str, int]
    with_length: Status | None
    with_system: Status | None
    findings: list[Reason]


def check_failures(panel: Panel) -> Failures | None:
    rows = panel.judgments
    if not rows.failed.any():
        return None
    known = rows.present & np.isfinite(panel.lengths)
    longest = {
        f"the longest {100 - cut}% of answers": panel.lengths > np.percentile(panel.lengths[known], cut)
        for cut in (CUTS if known.any() else ())
    }
    systems = {f"answers by {name}": items for name, items in panel.catalog.split("system", rows.present).items()}
    with_length, by_length = _concentration(panel, longest, known, "length")
    with_system, by_system = _concentration(panel, systems, rows.present, "system")
    return Failures(
        by_cause=dict(sorted(Counter(rows.ratings.status[rows.failed]).items())),
        with_length=with_length,
        with_system=with_system,
        findings=[*by_length, *by_system],
    )


def _concentration(
    panel: Panel, parts: dict[str, Bools], among: Bools, trait: str
) -> tuple[Status | None, list[Reason]]:
    """Whether judgments surely fail more often in any one of the parts than in the rest."""
    failed = panel.judgments.failed_share[among]
    sample = panel.sample(among).bonferroni(max(len(parts), 1))
    gaps = {name: rates.against_rest(failed, items[among], (0, 1), sample) for name, items in parts.items()}
    gaps = {name: gap for name, gap in gaps.items() if gap.defined}
    if not gaps:
        return None, []
    name = max(gaps, key=lambda name: gaps[name].lower)
    if not gaps[name].above(0):
        return "clear" if all(gap.below(_IMMATERIAL) for gap in gaps.values()) else "inconclusive", []
    inside = parts[name][among]
    text = (
        f"Failures go with {trait}: {percent(failed[inside].mean())} of judgments failed on {name}, "
        f"against {percent(failed[~inside].mean())} on the others."
    )
    return "flagged", [Reason(code=f"failures_go_with_{trait}", text=text)]
