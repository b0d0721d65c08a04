"""The scores that a rater may give, alike on the sheet and on the page."""

from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scale import FaultBinary

_FAULT_LEVELS = {"yes": "The answer has this fault.", "no": "The answer does not have this fault."}


def described_levels(criterion: Criterion) -> list[tuple[str, str]]:
    """Each score's word with its meaning: all of them, or on a continuous scale those that the rubric describes."""
    scale, levels = criterion.scale, criterion.rising_levels
    if isinstance(scale, FaultBinary):
        return list((_FAULT_LEVELS | levels).items())
    return [(str(word), levels.get(str(word), "")) for word in scale.reply_schema().get("enum") or levels]
