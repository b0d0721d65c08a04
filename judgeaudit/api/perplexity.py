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
    """Each system's perplexity and mean negative log-likelihood, from the items' `token_logprobs`."""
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
