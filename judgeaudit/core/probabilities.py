"""A judge's probabilities for the levels of a scale."""

from judgeaudit.core.scale import Scale, parse_number

_ROUNDING = 0.02


def level_shares(given: object, scale: Scale) -> tuple[float, ...] | None:
    """From a dict by label to the order of the scale's values. None unless it is one, and adds up to 1 at most."""
    if not (scale.values and isinstance(given, dict)):
        return None
    by_value = {scale.find(label): parse_number(str(share)) for label, share in given.items()}
    shares = [share for share in by_value.values() if share is not None and share >= 0]
    if None in by_value or len(shares) < len(given) or sum(shares) > 1 + _ROUNDING:
        return None
    return tuple(by_value.get(value) or 0.0 for value in scale.values)
