"""Finds the answers whose right score a rubric shows to the judge: as worked examples, or quoted in its wording."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import lru_cache

from judgeaudit.core.item import Item
from judgeaudit.core.rubric import Criterion, Rubric, WorkedExample

_LONG_QUOTE = 50
"""A run of this many characters in common is a quotation."""
_STRIDE = 25
"""A quotation is looked for at every stride of this many characters through an answer."""
_SHORTEST_QUOTE = 8
_INPUTS_KEPT = 2**15
_MAX_SHARE_WITH_ONE_INPUT = 0.05
"""An input that a larger share of the items have is the task itself, and not one case of it."""


def answers_in_prompt(
    rubric: Rubric, criterion: Criterion, ids: Collection[str], items: Mapping[str, Item]
) -> frozenset[str]:
    """Return those of these ids whose right score the prompt for this criterion gives away."""
    columns, examples = criterion.answer_columns, criterion.examples
    shown = {_example_texts(example.input, example, columns) for example in examples}
    answers = _QuotedAnswers(_wording(rubric, criterion), columns)
    # A worked example gives away its own answer, and not every other answer to its input.
    inputs = _QuotedInputs(_wording(rubric, criterion.model_copy(update={"examples": ()})))
    found = {example.id for example in examples if example.id in ids and example.id}
    for item in filter(None, map(items.get, ids)):  # one pass, as the items may be on disk
        if None not in [getattr(item, column) for column in columns]:
            if shown and _example_texts(item.input_text, item, columns) in shown:
                found.add(item.id)
            answers.search(item)
            inputs.search(item)
    return frozenset(found | answers.ids() | inputs.ids())


def _example_texts(asked: str | None, source: Item | WorkedExample, columns: tuple[str, ...]) -> tuple[str, ...]:
    """Return the input and the answers, letter case and spacing aside."""
    # Sorted, as a pair gives its verdict away in either order.
    return _squeezed(asked), *sorted(_squeezed(getattr(source, column)) for column in columns)


def _squeezed(text: str | None) -> str:
    return "".join((text or "").casefold().split())


def _wording(rubric: Rubric, criterion: Criterion) -> str:
    """Return all the words of the criterion's prompt as one text to search."""
    own = rubric.prompt_for(criterion)
    parts = [rubric.instructions, criterion.question, criterion.guidance, own.template, own.system]
    parts += criterion.levels.values()
    for example in criterion.examples:
        parts += [example.input, example.output, example.output_a, example.output_b, example.explanation]
    return " | ".join(_words(part) for part in parts if part)


def _words(text: str) -> str:
    """Return the text without the case, spacing and punctuation that a quotation may lose."""
    return " ".join(re.findall(r"\w+", text.casefold()))


class _QuotedAnswers:
    """Finds the items whose answer a wording quotes."""

    def __init__(self, wording: str, columns: tuple[str, ...]) -> None:
        self._wording, self._columns = f" {wording} ", columns
        self._stretches = {wording[start : start + _LONG_QUOTE] for start in range(len(wording) - _LONG_QUOTE + 1)}
        self._quoting: defaultdict[str, list[Item]] = defaultdict(list)

    def search(self, item: Item) -> None:
        for column in self._columns:
            for text in _forms(item, column):
                for quotation in self._quotations(text):
                    self._quoting[quotation].append(item)

    def _quotations(self, text: str) -> Collection[str]:
        if not self._stretches and len(text) > 2 * _LONG_QUOTE:
            return ()  # it can't stand in so short a wording, and most rubrics have one
        words = _words(text)
        if words and f" {words} " in self._wording:
            return (words,)
        starts = range(0, len(words) - _LONG_QUOTE + 1, _STRIDE) if self._stretches else ()
        return self._stretches.intersection(words[start : start + _LONG_QUOTE] for start in starts)

    def ids(self) -> set[str]:
        """Return the ids of those that were searched and are quoted.

        Words that answer several different inputs, such as "I do not know", state a rule and not a case. They count
        only where the input is quoted too, as does an answer short enough to stand in the wording by chance.
        """
        seen = set()
        for quotation, owners in self._quoting.items():
            is_one_case = len({item.input_text or item.id for item in owners}) == 1
            seen |= {
                item.id
                for item in owners
                if (_is_distinctive(quotation) and is_one_case) or self._quotations(item.input_text or "")
            }
        return seen


def _forms(item: Item, column: str) -> list[str]:
    """Return the texts by which an answer may be quoted.

    A trace is quoted as it is shown, or by its final message. Its JSON is mostly keys, which all traces share.
    """
    if column in item.contents:
        return [item.text(column) or "", item.final_message(column) or ""]
    return [getattr(item, column)]


class _QuotedInputs:
    """Finds the items whose whole input stands in a wording."""

    def __init__(self, wording: str) -> None:
        self._wording, self._searched = wording, 0
        self._owners: defaultdict[str, set[str]] = defaultdict(set)
        self._quotation = lru_cache(_INPUTS_KEPT)(self._words_quoted)  # many answers have the same input

    def search(self, item: Item) -> None:
        self._searched += 1
        if len(text := item.input_text or "") <= 2 * len(self._wording) and (words := self._quotation(text)):
            self._owners[words].add(item.id)

    def _words_quoted(self, text: str) -> str | None:
        words = _words(text)
        return words if _is_distinctive(words) and f" {words} " in f" {self._wording} " else None

    def ids(self) -> set[str]:
        """Return the ids of those that were searched and are quoted, unless many of them share that input."""
        most = max(1, _MAX_SHARE_WITH_ONE_INPUT * self._searched)
        return set().union(*(ids for ids in self._owners.values() if len(ids) <= most))


def _is_distinctive(words: str) -> bool:
    """Return whether these words are unlikely to stand in the wording by chance, as a single word may."""
    return len(words) >= _SHORTEST_QUOTE and not (words.isascii() and words.isalpha())


def without_prompt(rubric: Rubric) -> Rubric:
    """Return the rubric with only what its scores mean, and none of the words that could quote an answer."""
    own: dict[str, object] = {"template": None, "system": None}
    bare = own | {"question": "", "guidance": None, "examples": (), "levels": {}}
    criteria = tuple(each.model_copy(update=bare) for each in rubric.criteria)
    return rubric.model_copy(update=own | {"instructions": None, "criteria": criteria})
