"""The functions that look only at texts: finding copies of test items, and measuring perplexity."""

import os
from collections.abc import Iterable
from pathlib import Path

from judgeaudit.core.rubric import name_key
from judgeaudit.errors import InputError
from judgeaudit.inputs.corpus import read_corpus
from judgeaudit.inputs.importers import read_any_table
from judgeaudit.inputs.items import items_of
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.table import TableSource, quoted
from judgeaudit.stats.estimate import Confidence
from judgeaudit.texts.leakage import LeakageResult, search, text_of
from judgeaudit.texts.perplexity import MOST_NLL, PerplexityResult, perplexities

_TEXT_COLUMNS = ("input", "text", "prompt", "question", "instruction", "content", "messages", "conversations")

File = str | os.PathLike[str]


def find_leakage(
    items: TableSource,
    against: File | Iterable[File] = (),
    *,
    field: str = "input",
    against_field: str | None = None,
    threshold: float = 0.75,
    reading: ReadOptions | None = None,
) -> LeakageResult:
    """Find exact and near copies of test items, among themselves and in files that a model may have seen.

    Paraphrases and translations are not found. Items in one `group` or `case` are not duplicates of each other.

    Args:
        items: The test set, with an `id` column: a path, a list of dicts, or a pandas or polars frame.
        against: A path or a list of paths to search: tables, or .txt or .md files with one text a line. All but .json
            and .xlsx files are streamed. Default: only the items are searched.
        field: The column of the items to look for. Default "input".
        against_field: The column to search in those tables. Default: `field`, and input, text, prompt, question,
            instruction, content, messages and conversations.
        threshold: The share of an item's own words that a near copy keeps in order, from 0.5 to 1. Words of a template
            that many items share do not count. Default 0.75.
        reading: A `ReadOptions`, for tables with other column names or encodings.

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
    reading, field = reading or ReadOptions(), name_key(field)
    table = read_any_table(items, "items", reading)
    loaded = list(items_of(table).values())
    if not any(text_of(item, field).strip() for item in loaded):
        raise InputError(
            f'{table.name}: no item has text under "{field}"; its columns are {quoted(list(table.columns), 12)}. '
            "Name the right one with --field."
        )
    paths = [Path(each) for each in ([against] if isinstance(against, str | os.PathLike) else against)]
    if missing := next((path for path in paths if not path.exists()), None):
        raise InputError(f"{missing}: there is no such file. Check the path.")
    columns = [name_key(against_field)] if against_field else list(dict.fromkeys([field, *_TEXT_COLUMNS]))
    return search(
        loaded,
        field,
        {str(path): read_corpus(path, columns, reading.encoding_of("against")) for path in paths},
        threshold,
    )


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
