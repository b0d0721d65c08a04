"""Which half of the answers an audit is of, and how often that half has been tried."""

from judgeaudit.core.halves import Half
from judgeaudit.core.result import Section
from judgeaudit.study.panel import Panel


class Split(Section):
    half: Half | None
    """None for all the answers."""
    tuned: bool
    """Its wording was made from the tune half."""
    use: int | None
    """On the test half: 1 for the first wording that was scored there, 2 for the next, and so on."""
    level: float
    """Of the gates' intervals, which allow for that."""
    wordings: int
    """How many were tried in its run file."""


def check_split(panel: Panel) -> Split | None:
    history = panel.history
    if panel.half is None and history.wordings == 1:
        return None
    return Split(
        half=panel.half,
        tuned=bool(history.tuned_by),
        use=max(1, history.test_use) if panel.half == "test" else None,
        level=panel.gate_level,
        wordings=history.wordings,
    )
