"""Splits answers into a half to learn from and a half to test on."""

import hashlib
from typing import Literal, get_args

from judgeaudit.errors import InputError

Half = Literal["tune", "test"]
SplitKey = Literal["id", "group"]
"""What the answers were halved by. With "group", an answer that has none goes by its id."""

MOST_USES = 40
"""Of one test half. A later wording's share of the error rate is finer than an interval's draws can tell."""


def half_of(item_id: str, group: str | None) -> Half:
    """Stored rubrics rely on this: it takes no seed, and can never change."""
    first_byte = hashlib.sha256((group or item_id).encode(errors="replace")).digest()[0]
    return "test" if first_byte % 2 else "tune"


def check_half(split: str | None) -> None:
    if split is not None and split not in get_args(Half):
        raise InputError(f'--split cannot be "{split}". Give tune or test.')
