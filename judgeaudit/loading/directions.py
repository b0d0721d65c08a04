"""Which way scores and labels run: what was assumed, and the flags that would turn it round."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from judgeaudit.core.faults import with_faults
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.scale import Binary, parse_number, runs_either_way
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.loading.labels import LabelFile


def assumptions(rubric: Rubric, words: Mapping[str, frozenset[str]]) -> Iterator[str]:
    """For a rubric that was made up from a table. Only pass and fail say for themselves which is better."""
    for criterion in rubric.criteria:
        if not (criterion.higher_is_better and criterion.scale.ordered):
            continue
        good = sorted(word for word in words.get(criterion.name, ()) if runs_either_way(word) and Binary().find(word))
        if criterion.scale.numeric or good:
            taken = "a higher score" if criterion.scale.numeric else good[0]
            yield (
                f'On "{criterion.name}", {taken} is taken as good. If it marks a fault, give '
                f"--lower-is-better {shlex.quote(criterion.name)}"
            )


def reversing_flags(scores: Scores, files: list[LabelFile]) -> dict[str, str]:
    """By criterion, where flags would turn one side round and leave the other, and all else, as it is."""
    label_words: defaultdict[str, set[str]] = defaultdict(set)
    for file in files:
        for name, words in file.read.words.items():
            label_words[name] |= words
    flags = {}
    for criterion in scores.rubric.criteria:
        own = label_words[criterion.name]
        if not (isinstance(criterion.scale, Binary) and criterion.higher_is_better and own):
            continue
        of_the_judge = set(scores.words.get(criterion.name, ()))
        elsewhere = set().union(*scores.words.values(), *(each for each in label_words.values() if each is not own))
        if all(map(runs_either_way, own)) and _spellings(own).isdisjoint(_spellings(elsewhere)):
            flags[criterion.name] = _label_flags(own)
        elif _only_one_runs_either_way(own, of_the_judge):
            flags[criterion.name] = f"--lower-is-better {shlex.quote(criterion.name)}"
    return flags


def _spellings(words: Iterable[str]) -> set[str | float]:
    """--label takes 1 and 1.0 for one word."""
    return {word if (number := parse_number(word)) is None else number for word in words}


def _label_flags(words: set[str]) -> str:
    in_order = sorted(words, key=lambda word: (not Binary().find(word), word))
    return " ".join(f"--label {word}={'fail' if Binary().find(word) else 'pass'}" for word in in_order)


def _only_one_runs_either_way(first: set[str], second: set[str]) -> bool:
    def wholly(words: set[str]) -> bool:
        return bool(words) and all(map(runs_either_way, words))

    def not_at_all(words: set[str]) -> bool:
        return bool(words) and not any(map(runs_either_way, words))

    return (wholly(first) and not_at_all(second)) or (wholly(second) and not_at_all(first))


def with_faults_declared(scores: Scores, names: Sequence[str], source: str) -> Scores:
    """For scores that were read before --lower-is-better was given, and are held as pass and fail."""
    rubric = with_faults(scores.rubric, names)
    for before, after in zip(scores.rubric.criteria, rubric.criteria, strict=True):
        if before.scale != after.scale and _may_have_said_yes(scores, before):
            raise InputError(
                f'{source}: the judge\'s true, yes and 1 on "{before.name}" were stored as pass, so --lower-is-better '
                "comes too late. Give it to `judgeaudit score`, or put `higher_is_better: false` in the rubric, and "
                "score again."
            )
    return replace(scores, rubric=rubric)


def _may_have_said_yes(scores: Scores, criterion: Criterion) -> bool:
    """The default prompt asks for the words pass and fail. A function or an own prompt may give any."""
    made = [scores.judge(name).provenance for name in scores.judge_names]
    is_function = any(each and each.provider == "python" for each in made)
    return is_function or scores.rubric.prompt_for(criterion).template is not None
