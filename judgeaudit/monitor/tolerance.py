"""The least change that matters, which both `drift` and `monitor` take."""

from judgeaudit.errors import InputError


def check_tolerance(tolerance: float) -> None:
    if not 0 < tolerance < 0.5:
        raise InputError(f"--tolerance {tolerance:g} is not between 0 and 0.5. For 5 points, give 0.05.")
