"""Faults that were found where the scores came from, and that the scores in hand no longer show."""

from judgeaudit.core.result import Section
from judgeaudit.study.panel import Panel


class Inherited(Section):
    position_bias: str | None
    """The finding."""
    failed_share: float
    """Of the judgments at the source, where failed ones have since been removed."""
    orders_combined: bool = False
    """Its scores come from both orders, and the audit is of such a consensus."""


def check_inherited(panel: Panel) -> Inherited | None:
    history = panel.history
    if not (history.position_bias or history.lost.failed):
        return None
    return Inherited(
        position_bias=history.position_bias,
        failed_share=history.lost.failed,
        orders_combined=history.both_orders and panel.settings.judgments == "consensus",
    )
