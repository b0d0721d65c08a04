"""How surprised a model is by a text, from its token log-probabilities."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from judgeaudit.core.item import Item
from judgeaudit.core.result import Section
from judgeaudit.stats.envelope import envelope
from judgeaudit.stats.estimate import Confidence, Estimate, Floats, Ints
from judgeaudit.stats.rates import ratio
from judgeaudit.stats.sample import Sample

MOST_NLL = 700
"""A float can't hold e to a much higher power."""

CAVEAT = (
    "Perplexity is not accuracy: a model can be sure of a wrong answer. It is not comparable across tokenizers, "
    "or across different texts."
)


class SystemPerplexity(Section):
    system: str | None
    items: int
    without_logprobs: int
    tokens: int
    mean_nll: Estimate
    """Nats a token."""
    perplexity: Estimate


class PerplexityResult(Section):
    schema_version: Literal[1] = 1
    level: float
    seed: int
    systems: list[SystemPerplexity]
    caveat: str = CAVEAT


def perplexities(items: Iterable[Item], confidence: Confidence) -> PerplexityResult:
    by_system = defaultdict(list)
    for item in sorted(items, key=lambda item: (item.system or "", item.id)):
        by_system[item.system].append(item)
    systems = [_of_system(system, its_items, confidence) for system, its_items in by_system.items()]
    return PerplexityResult(level=confidence.level, seed=confidence.seed, systems=systems)


def _of_system(system: str | None, items: Sequence[Item], confidence: Confidence) -> SystemPerplexity:
    usable = [(item, item.token_logprobs) for item in items if item.token_logprobs]
    tokens = np.array([float(len(logprobs)) for _, logprobs in usable])
    losses = np.array([-math.fsum(logprobs) for _, logprobs in usable])
    names = [f"group {item.group}" if item.group else f"item {item.id}" for item, _ in usable]
    nll = mean_nll(tokens, losses, np.unique(names, return_inverse=True)[1], confidence)
    powers = {
        name: round(math.exp(value), 8)
        for name in ("value", "low", "high")
        if (value := getattr(nll, name)) is not None
    }
    return SystemPerplexity(
        system=system,
        items=len(items),
        without_logprobs=len(items) - len(usable),
        tokens=int(tokens.sum()),
        mean_nll=nll,
        perplexity=nll.model_copy(update=powers),
    )


def mean_nll(tokens: Floats, losses: Floats, groups: Ints, confidence: Confidence) -> Estimate:
    """`losses` is each item's summed negative log-likelihood."""
    if not len(tokens):
        return Estimate.undefined("no item has log-probabilities")
    value, size = float(losses.sum() / tokens.sum()), float(tokens.mean())
    if len(np.unique(groups)) < 2:
        reason = "an interval needs two or more independent items"
        return Estimate(value=round(value, 10) + 0.0, low=None, high=None, n=len(tokens), method="mean", reason=reason)
    # A loss has no maximum. The unseen item pulls the mean twice as hard as any seen one, and at least as hard as
    # an item of usual length with no loss, or with double the usual loss.
    pulls = losses - value * tokens
    down, up = (max(value * size, 2 * float(pull)) for pull in (-pulls.min(), pulls.max()))
    low, high = (np.array([[size, value * size + pull]]) for pull in (-down, up))
    drawn = envelope(np.column_stack([tokens, losses]), low, high, Sample(confidence, groups))
    return drawn.estimate(lambda totals: ratio(totals).clip(0, MOST_NLL))
