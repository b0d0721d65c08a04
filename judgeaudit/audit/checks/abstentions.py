"""The share of the answers that the judge decides, and does not leave to a person.

Answers to which the criterion does not apply count neither way. But a judge could call the hard ones "not
applicable". Among the labelled answers that it called so, some got a score from people. The same share of the
unlabelled ones is taken to be abstentions, and the lower limit allows for as large a share as the labels do.
"""

import numpy as np

from judgeaudit.core.result import Section
from judgeaudit.core.status import NOT_APPLICABLE
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Bools, Estimate
from judgeaudit.study.panel import Panel


class Abstentions(Section):
    decided: Estimate
    """As a share of the answers to which the criterion applies. Failed judgments count neither way."""
    threshold: float
    unchecked: int
    """Answers that the judge alone calls not applicable, and that nobody has labelled."""


def check_abstentions(panel: Panel) -> Abstentions | None:
    rows, lost = panel.judgments, panel.history.lost
    said_na = rows.share(rows.with_status(NOT_APPLICABLE))
    if not (panel.abstentions.any() or said_na.any() or lost.abstained):
        return None
    is_labelled = panel.has_label | panel.does_not_apply
    scored, half_decided = rows.share(~rows.no_score) * ~panel.does_not_apply, _skipped_in_one_order(panel)
    decided = float(scored[~half_decided].sum())
    abstained = float(rows.share(panel.abstentions).sum() + scored[half_decided].sum())
    unchecked = float(said_na[~is_labelled].sum())

    def share_decided(evasions: float) -> float:
        """If this share of the unchecked answers are abstentions."""
        whole = decided + abstained + evasions * unchecked
        return min(decided / whole if whole else 0.0, 1 - lost.abstained)

    checked = (said_na > 0) & is_labelled
    evasions = rates.mean(panel.has_label[checked].astype(float), (0, 1), panel.sample(checked))
    likely, fewest, most = evasions.numbers if evasions.defined else (0.0, 0.0, 1.0)
    n = int(rows.present.sum())
    return Abstentions(
        decided=Estimate.of(share_decided(likely), share_decided(most), share_decided(fewest), n, "count"),
        threshold=panel.criterion.gates.share,
        unchecked=int(((said_na > 0) & ~is_labelled).sum()),
    )


def _skipped_in_one_order(panel: Panel) -> Bools:
    """A pair is not decided by a judge that answers only when it likes the order."""
    skipped = [
        ~rows.votes.present & (rows.share(rows.no_score & ~rows.failed) > 0) for rows in panel.judgments.by_order
    ]
    return np.asarray(np.any(skipped, axis=0))
