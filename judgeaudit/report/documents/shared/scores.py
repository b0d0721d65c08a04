"""How a scale's scores, and differences between them, are written."""

from judgeaudit.core.scale import Scale
from judgeaudit.core.wording import Format, decimal, points, signed


def precise_percent(share: float) -> str:
    return f"{share:.1%}"


def score_format(scale: Scale) -> Format:
    return decimal if scale.numeric else precise_percent


def difference_format(scale: Scale) -> Format:
    return signed if scale.numeric else points
