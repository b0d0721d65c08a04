"""The choices that say what an audit compares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from judgeaudit.errors import InputError
from judgeaudit.stats.estimate import Confidence

Pooling = Literal["each", "consensus"]
LabelDesign = Literal["random", "stratified", "balanced", "handpicked"]


@dataclass(frozen=True)
class Settings:
    raters: Pooling = "each"
    judgments: Pooling = "each"
    label_design: LabelDesign = "random"
    alt_epsilon: float = 0.2
    by: tuple[str, ...] = ()
    where: dict[str, list[str]] = field(default_factory=dict)
    """The filter that the items have already been through."""
    confidence: Confidence = field(default_factory=Confidence)
    examples: int = 5
    """How many answers to quote for each kind of example."""
    strata: Mapping[str, int] | None = None
    """By id, the strata that a sheet was drawn from. Without them, each judge's own scores make its strata."""

    def __post_init__(self) -> None:
        for name, choices in (("raters", Pooling), ("judgments", Pooling), ("label_design", LabelDesign)):
            if getattr(self, name) not in get_args(choices):
                raise InputError(
                    f'{name} cannot be "{getattr(self, name)}". Give one of {", ".join(get_args(choices))}.'
                )
        if not 0 <= self.alt_epsilon <= 1:
            raise InputError(f"--alt-epsilon {self.alt_epsilon:g} is not between 0 and 1. The usual value is 0.2.")
