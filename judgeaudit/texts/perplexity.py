"""Measures how surprised a model is by a text, from its token log-probabilities.

Perplexity (Jelinek, Mercer, Bahl and Baker, 1977) is e to the mean negative log-likelihood (NLL) of a token. The mean
is over all of a system's tokens, and not over its items. The interval resamples items, or their groups, since the
tokens of one text are not independent.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from judgeaudit.core.groups import original_of
from judgeaudit.core.item import Item
from judgeaudit.core.result import Section
from judgeaudit.stats.envelope import envelope
from judgeaudit.stats.estimate import Confidence, Estimate, Floats, Ints
from judgeaudit.stats.rates import ratio
from judgeaudit.stats.sample import Sample

MOST_NLL = 700
"""The cap on a mean negative log-likelihood, since a float can't hold e to a much higher power."""

_CAVEAT = (
    "Perplexity is not accuracy: a model can be sure of a wrong answer. It is not comparable across tokenizers, "
    "or across different texts."
)


def mean_nll(tokens: Floats, losses: Floats, groups: Ints, confidence: Confidence) -> Estimate:
    """Estimate total loss over total tokens. Each array has an entry for each item, whose loss is its summed NLL."""
    if not len(tokens):
        return Estimate.undefined("no item has log-probabilities")
    nll = float(losses.sum() / tokens.sum())
    if len(np.unique(groups)) < 2:
        reason = "an interval needs two or more independent items"
        return Estimate(value=round(nll, 10) + 0.0, low=None, high=None, n=len(tokens), method="mean", reason=reason)

    # The envelope adds the most adverse item that there could be, but a loss has no maximum. So its pseudo-item is of
    # usual length and has twice the largest residual seen, or at least no loss, or double the usual loss.
    usual_tokens = float(tokens.mean())
    usual_loss = nll * usual_tokens
    residuals = losses - nll * tokens
    lowest_loss = usual_loss - max(usual_loss, 2 * float(-residuals.min()))
    highest_loss = usual_loss + max(usual_loss, 2 * float(residuals.max()))
    drawn = envelope(
        np.column_stack([tokens, losses]),
        low=np.array([[usual_tokens, lowest_loss]]),
        high=np.array([[usual_tokens, highest_loss]]),
        sample=Sample(confidence, groups),
    )
    return drawn.estimate(lambda totals: ratio(totals).clip(0, MOST_NLL))


class SystemPerplexity(Section):
    """The perplexity of one system's answers."""

    system: str | None
    items: int
    without_logprobs: int
    tokens: int
    mean_nll: Estimate
    """The mean negative log-likelihood of a token, in nats."""
    perplexity: Estimate


class PerplexityResult(Section):
    """The perplexity of each system."""

    schema_version: Literal[1] = 1
    level: float
    seed: int
    systems: list[SystemPerplexity]
    caveat: str = _CAVEAT


def perplexities(items: Iterable[Item], confidence: Confidence) -> PerplexityResult:
    by_system = defaultdict(list)
    for item in sorted(items, key=lambda item: (item.system or "", item.id)):
        by_system[item.system].append(item)
    systems = [_system_perplexity(system, its_items, confidence) for system, its_items in by_system.items()]
    return PerplexityResult(level=confidence.level, seed=confidence.seed, systems=systems)


def _system_perplexity(system: str | None, items: Sequence[Item], confidence: Confidence) -> SystemPerplexity:
    tokens, losses, group_names = [], [], []
    for item in items:
        if item.token_logprobs:
            tokens.append(len(item.token_logprobs))
            losses.append(-math.fsum(item.token_logprobs))
            group_names.append(f"group {item.group}" if item.group else f"item {original_of(item.id)}")
    _, groups = np.unique(group_names, return_inverse=True)
    nll = mean_nll(np.array(tokens, dtype=float), np.array(losses), groups, confidence)
    return SystemPerplexity(
        system=system,
        items=len(items),
        without_logprobs=len(items) - len(tokens),
        tokens=sum(tokens),
        mean_nll=nll,
        perplexity=nll.model_copy(update={"value": _exp(nll.value), "low": _exp(nll.low), "high": _exp(nll.high)}),
    )


def _exp(nll: float | None) -> float | None:
    return None if nll is None else round(math.exp(nll), 8)
