"""The functions that look only at texts: finding copies of test items, and measuring perplexity."""

import os
from pathlib import Path

from judgeaudit.advice import Option
from judgeaudit.core.formatting import quoted
from judgeaudit.core.rubric import name_key
from judgeaudit.errors import InputError
from judgeaudit.inputs.corpus import read_corpus
from judgeaudit.inputs.importers import read_any_table
from judgeaudit.inputs.items import items_of
from judgeaudit.inputs.logs import with_content_ids
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.options.commands import LeakageOptions, PerplexityOptions
from judgeaudit.options.spec import takes
from judgeaudit.stats.estimate import Confidence
from judgeaudit.texts.leakage import LeakageResult, search, text_of
from judgeaudit.texts.perplexity import MOST_NLL, PerplexityResult, perplexities

_TEXT_COLUMNS = ("input", "text", "prompt", "question", "instruction", "content", "messages", "conversations")


@takes(LeakageOptions)
def find_leakage(options: LeakageOptions) -> LeakageResult:
    """Find exact and near copies of test items, among themselves and in files that a model may have seen.

    Paraphrases and translations are not found. Items in one `group` or `case` are not duplicates of each other.

    Returns:
        A result with the number of items `duplicated` in the set and `leaked` into other files, the `duplicates`,
        and in `against` each file's `matches`: an item's `id`, and the `row`, `kind` (exact or near) and `similarity`
        of its closest copy.

    Raises:
        InputError: A file cannot be read, no item has text under `field`, or `threshold` is out of its range.

    Example:
        >>> items = [{"id": "a", "input": "What is 2 + 2?"}, {"id": "b", "input": "what is 2+2?"}]
        >>> find_leakage(items).duplicates[0].ids
        ['a', 'b']
    """
    reading, field, against = options.reading or ReadOptions(), name_key(options.field), options.against
    table = with_content_ids(read_any_table(options.items, "items", reading), [], field)
    loaded = list(items_of(table).values())
    if not any(text_of(item, field).strip() for item in loaded):
        raise InputError(
            f'{table.name}: no item has text under "{field}"; its columns are {quoted(list(table.columns), 12)}. '
            f"Name the right one with {Option('field')}."
        )
    paths = [Path(each) for each in ([against] if isinstance(against, str | os.PathLike) else against)]
    if missing := next((path for path in paths if not path.exists()), None):
        raise InputError(f"{missing}: there is no such file. Check the path.")
    named = options.against_field
    columns = [name_key(named)] if named else list(dict.fromkeys([field, *_TEXT_COLUMNS]))
    corpora = {str(path): read_corpus(path, columns, reading.encoding_of("against")) for path in paths}
    return search(loaded, field, corpora, options.threshold)


@takes(PerplexityOptions)
def measure_perplexity(options: PerplexityOptions) -> PerplexityResult:
    """Give each system's perplexity, from the log-probabilities of its tokens. Every token weighs the same.

    Perplexity is not accuracy, and is not comparable across tokenizers or across different texts.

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
    table = read_any_table(options.items, "items", options.reading or ReadOptions())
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
    return perplexities(loaded, Confidence(options.level, options.seed))
