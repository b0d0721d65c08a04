"""How well does a model predict these texts?"""

from judgeaudit.errors import InputError
from judgeaudit.inputs.importers import read_any_table
from judgeaudit.inputs.items import items_of
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.table import TableSource
from judgeaudit.stats.estimate import Confidence
from judgeaudit.texts.perplexity import MOST_NLL, PerplexityResult, perplexities


def measure_perplexity(
    items: TableSource, *, level: float = 0.95, seed: int = 0, reading: ReadOptions | None = None
) -> PerplexityResult:
    """Give each system's perplexity, from the log-probabilities of its tokens. Every token weighs the same.

    Perplexity is not accuracy, and is not comparable across tokenizers or across different texts.

    Args:
        items: A path, a list of dicts, or a pandas or polars frame, with `id` and `token_logprobs`, a list of natural
            logs. Each `system` is reported apart, and intervals allow for items that share a `group`. Items without
            log-probabilities are counted and left out.
        level: The confidence level, from 0.5 to 0.999. Default 0.95.
        seed: Of the intervals' draws, from 0 up. Default 0.
        reading: A `ReadOptions`, for a table with other column names or another encoding.

    Returns:
        A result whose `systems` each have two `Estimate`s, `perplexity` and `mean_nll` (nats a token), and the counts
        of `items` and `tokens`. One item or group gives a value with no interval.

    Raises:
        InputError: The table cannot be read, no item has log-probabilities, or one is above 0 or below -700.

    Example:
        >>> result = measure_perplexity([{"id": "a", "token_logprobs": [-0.693, -2.079]}])
        >>> round(result.systems[0].perplexity.value, 1)
        4.0
    """
    confidence, table = Confidence(level, seed), read_any_table(items, "items", reading or ReadOptions())
    loaded = list(items_of(table).values())
    for row, item in enumerate(loaded):
        if (most := max(item.token_logprobs or [0])) > 0:
            raise table.error(
                row, f"token_logprobs holds {most:g}, but none can be above 0. Give each probability's natural log."
            )
        if (least := min(item.token_logprobs or [0])) < -MOST_NLL:
            raise table.error(
                row,
                f"token_logprobs holds {least:g}, a placeholder for a probability that was not reported. "
                "Get the real value, or leave the cell empty.",
            )
    if not any(item.token_logprobs for item in loaded):
        raise InputError(f'{table.name}: no item has "token_logprobs". Give each a list, such as [-0.1, -2.3].')
    return perplexities(loaded, confidence)
