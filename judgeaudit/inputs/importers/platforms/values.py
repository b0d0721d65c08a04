"""One value for each score, where a platform keeps both a word and a number."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from judgeaudit.core.item import as_text
from judgeaudit.core.rubric import name_key
from judgeaudit.core.scale import Binary, parse_number
from judgeaudit.inputs.importers.platforms.log import LoggedScore
from judgeaudit.inputs.options import ReadOptions


def with_one_value(scores: list[LoggedScore], options: ReadOptions) -> list[LoggedScore]:
    """On each criterion, judges and people get the form that they share."""
    by_criterion: defaultdict[str, list[LoggedScore]] = defaultdict(list)
    for score in scores:
        is_nan = score.value != score.value
        by_criterion[name_key(score.criterion)].append(replace(score, value=None) if is_nan else score)
    return [score for own in by_criterion.values() for score in _in_one_form(own, options)]


def _in_one_form(scores: list[LoggedScore], options: ReadOptions) -> list[LoggedScore]:
    given = [each for each in scores if each.has_a_value and not each.failed]
    words = {each.word for each in given}
    pairs = {(each.word, as_text(each.value)) for each in given if each.word and each.value is not None}
    numbers = dict(pairs)
    words_fix_numbers = len(numbers) == len(pairs)
    words_are_verdicts = all(Binary().has(options.label(word)) for word in words)
    by_word = "" not in words and (words_are_verdicts or not words_fix_numbers)

    def value_of(score: LoggedScore) -> Any:
        if by_word:
            return score.word
        if score.value is not None:
            return score.value
        return numbers.get(score.word, score.word) if words_fix_numbers else score.word

    return [replace(each, value=value_of(each)) if each.word else each for each in scores]


def meaning(score: LoggedScore, options: ReadOptions) -> float | str:
    """The same for "yes", true and 1."""
    text = options.label(as_text(score.value).strip())
    return next((each for each in (parse_number(text), Binary().find(text)) if each is not None), text.casefold())
