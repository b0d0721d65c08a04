"""Figures of the labels alone, which the judges on a criterion mostly have in common."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import fields, is_dataclass
from typing import ParamSpec

import numpy as np

from judgeaudit.stats.estimate import Estimate

P = ParamSpec("P")


class SharedFigures:
    """Goes by the content of the arguments, so a judge with other labels or weights gets its own figure."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Estimate] = {}

    def of(self, measure: Callable[P, Estimate], *args: P.args, **kwargs: P.kwargs) -> Estimate:
        key = measure, _content(args), _content(tuple(kwargs.items()))
        if key not in self._known:
            self._known[key] = measure(*args, **kwargs)
        return self._known[key]


def _content(value: object) -> Hashable:
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, tuple):
        return tuple(map(_content, value))
    if is_dataclass(value):
        return _content(tuple((each.name, getattr(value, each.name)) for each in fields(value)))
    return value
