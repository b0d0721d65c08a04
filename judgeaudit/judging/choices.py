"""The options of the commands that ask a judge: their types, defaults and limits."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from judgeaudit.core.split import Half, check_half
from judgeaudit.errors import InputError
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.table import TableSource

MAX_REPEATS = 1000
MAX_CONCURRENCY = 4096


class JudgingOptions(TypedDict, total=False):
    """The keyword arguments of `score_items` and `probe_judge`; each is the flag of the same name."""

    name: str | None
    repeats: int
    base_url: str | None
    concurrency: int
    only: TableSource | None
    split: Half | None
    sample: int | None
    seed: int
    temperature: float | None
    max_tokens: int | None
    params: Mapping[str, Any] | None
    probabilities: bool
    timeout: float | None
    ask_again: str | Sequence[str] | None
    rpm: float | None
    max_cost: float | None
    price: str | tuple[float, float] | None
    dry_run: bool
    progress: bool
    allow_unparsed: bool
    reading: ReadOptions | None


@dataclass(frozen=True, kw_only=True)
class Choices:
    """`JudgingOptions` with their defaults. Only a TypedDict can type `**options`, and it cannot hold those."""

    name: str | None = None
    repeats: int = 1
    base_url: str | None = None
    concurrency: int = 8
    only: TableSource | None = None
    split: Half | None = None
    sample: int | None = None
    seed: int = 0
    temperature: float | None = None
    max_tokens: int | None = None
    params: Mapping[str, Any] | None = None
    probabilities: bool = False
    timeout: float | None = None
    ask_again: str | Sequence[str] | None = None
    rpm: float | None = None
    max_cost: float | None = None
    price: str | tuple[float, float] | None = None
    dry_run: bool = False
    progress: bool = False
    allow_unparsed: bool = False
    reading: ReadOptions | None = None

    def __post_init__(self) -> None:
        check_half(self.split)
        _check_range("--repeats", self.repeats, 1, MAX_REPEATS)
        _check_range("--concurrency", self.concurrency, 1, MAX_CONCURRENCY)
        _check_range("--sample", self.sample, 1)
        _check_range("--temperature", self.temperature, 0)
        _check_range("--max-tokens", self.max_tokens, 1)
        _check_range("--rpm", self.rpm, 1)
        _check_range("--max-cost", self.max_cost, 0)
        if self.timeout is not None and not 0 < self.timeout < math.inf:
            raise InputError(f"--timeout cannot be {self.timeout}. Give a number of seconds above 0.")


def _check_range(flag: str, value: float | None, low: int, high: float = math.inf) -> None:
    if value is not None and not (low <= value <= high and value != math.inf):
        allowed = f"{low} up" if high == math.inf else f"{low} to {high}"
        raise InputError(f"{flag} cannot be {value}. Give a number from {allowed}.")
