"""The choices that say what an audit compares."""

from dataclasses import dataclass, field
from typing import get_args

from judgeaudit.core.halves import Half, check_half
from judgeaudit.errors import InputError
from judgeaudit.stats.estimate import Confidence
from judgeaudit.study.pooling import Pooling


@dataclass(frozen=True, kw_only=True)
class Settings:
    raters: Pooling = "each"
    judgments: Pooling = "each"
    alt_epsilon: float = 0.2
    by: tuple[str, ...] = ()
    where: dict[str, list[str]] = field(default_factory=dict)
    """The filter that the items have already been through."""
    confidence: Confidence = field(default_factory=Confidence)
    examples: int = 5
    """How many answers to quote for each kind of example."""
    split: Half | None = None
    """The half of the answers to audit."""
    sequential: bool = False
    """The verdict must hold however often it is looked at."""

    def __post_init__(self) -> None:
        check_half(self.split)
        if self.examples < 0:
            raise InputError(f"--examples cannot be {self.examples}. Give a number from 0 up.")
        for name, pooling in (("raters", self.raters), ("judgments", self.judgments)):
            if pooling not in get_args(Pooling):
                raise InputError(f'{name} cannot be "{pooling}". Give one of {", ".join(get_args(Pooling))}.')
        if not 0 <= self.alt_epsilon <= 1:
            raise InputError(f"--alt-epsilon {self.alt_epsilon:g} is not between 0 and 1. The usual value is 0.2.")
