"""Finds the answers whose right score a rubric shows to the judge."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from judgeaudit.core.item import Item
from judgeaudit.core.rubric import Criterion, WorkedExample
from judgeaudit.core.scores import Scores


def with_seen(scores: Scores, ids: Collection[str]) -> Scores:
    """The same scores, whose judges' histories now hold those of `ids` that the rubric shows them."""
    judges = {name: scores.judge(name) for name in scores.judge_names}
    for criterion in scores.rubric.criteria:
        seen = seen_answers(criterion, ids, scores.items)
        for name, judge in judges.items():
            history = judge.history(criterion.name)
            judges[name] = judge.with_history(criterion.name, replace(history, seen=history.seen | seen))
    return replace(scores, judges={**scores.judges, **judges})


def seen_answers(criterion: Criterion, ids: Iterable[str], items: Mapping[str, Item]) -> frozenset[str]:
    """Those of `ids` that are worked examples: by id, or by input and answers, letter case and spacing aside."""
    examples, columns = criterion.examples, criterion.answer_columns
    if not examples:
        return frozenset()

    def texts(asked: str | None, source: Item | WorkedExample) -> tuple[str, ...]:
        # Sorted, as a pair gives its verdict away in either order.
        return _squeezed(asked), *sorted(_squeezed(getattr(source, column)) for column in columns)

    example_ids, shown = {each.id for each in examples}, {texts(each.input, each) for each in examples}

    def is_seen(item_id: str) -> bool:
        item = items.get(item_id)
        if item is None or any(getattr(item, column) is None for column in columns):
            return item_id in example_ids
        return item_id in example_ids or texts(item.input_text, item) in shown

    return frozenset(filter(is_seen, ids))


def _squeezed(text: str | None) -> str:
    return "".join((text or "").casefold().split())
