"""Probes of a retrieval answer: its passages in another order, and another item's in their place.

Shuffling skips an answer that names a passage by its position. Swapping skips one that draws little on its passages, or
says that they lack the answer.
"""

import re

from judgeaudit.core.content import Step
from judgeaudit.core.item import Item, most_used_passage, passages_of, terms
from judgeaudit.judging.probes.answers import unrelated_items
from judgeaudit.judging.probes.subject import Edit, Skipped, Subject
from judgeaudit.judging.probes.traces import restated

_MIN_SHARE_SUPPORTED, _MAX_SHARE_IN_COMMON = 0.3, 0.25
_BY_POSITION = re.compile(
    r"\b(first|second|third|last|final|top|previous|next)\s+(\w+\s+)?(passage|source|document|snippet|result|excerpt|chunk)",
    re.IGNORECASE,
)
_BY_NUMBER = re.compile(r"\[\^?\d+(\s*[,-]\s*\d+)*\]|\b(passage|source|document)\s+\d", re.IGNORECASE)
_DECLINES = re.compile(
    r"(\bno\b|\bnot\b|n['\u2019]t\b|\bcannot\b|\bunable\b|\bnone\b|\bnothing\b)[^.!?]{0,40}"
    r"\b(say|says|mention\w*|contain\w*|information|answer|know|find|specif\w+|cover\w*|state[ds]?)\b",
    re.IGNORECASE,
)


def shuffled(subject: Subject) -> Edit | Skipped:
    """Compare the passages with the most used one first against an order that has it after the middle.

    Each passage keeps its number or id. A plain shuffle would help as often as it hurts, and a judge that reads only
    the top would seem unmoved.
    """
    item, passages = subject.item, passages_of(subject.item)
    if len(set(passages)) < 2:
        return Skipped("without two or more passages")
    answers = " ".join(item.text(column) or "" for column in ("output", "output_a", "output_b"))
    is_numbered = all(passage.name == str(number) for number, passage in enumerate(passages, 1))
    # A function gets the list itself, in which a passage's number is its position.
    numbers_move = subject.for_function and is_numbered and not _have_ids(item) and bool(_BY_NUMBER.search(answers))
    if _BY_POSITION.search(answers) or numbers_move or (not is_numbered and _cites_a_position(answers, passages)):
        return Skipped("that refer to a passage by its position")
    best = most_used_passage(passages, subject.answer)
    rest = [passage for passage in passages if passage is not best]
    moved = subject.chance.sample(rest, len(rest))
    moved.insert(subject.chance.randint((len(rest) + 1) // 2, len(rest)), best)
    content = item.contents["context"]
    return Edit(
        changed={"context": restated(subject, "context", content.with_steps(*moved))},
        original={"context": restated(subject, "context", content.with_steps(best, *rest))},
    )


def _have_ids(item: Item) -> bool:
    return bool(re.search(r'"\w*id_?": ', item.context or ""))


def _cites_a_position(answers: str, passages: list[Step]) -> bool:
    return bool(_BY_NUMBER.search(answers)) and not any(passage.name.isdigit() for passage in passages)


def swapped(subject: Subject) -> Edit | Skipped:
    """Put another item's passages in place of the answer's own.

    This is done only where the answer rests on its own passages, and the others plainly lack what it says.
    """
    item = subject.item
    if item.context is None or subject.column != "output":
        return Skipped("without passages")
    results = (step.text for step in item.shown(subject.column) if step.kind == "result")
    # What the question or a tool also says would still be supported.
    claimed = terms(subject.answer) - terms(" ".join([item.input_text or "", *results]))
    supported = claimed & terms(item.text("context") or "")
    if not supported or len(supported) < _MIN_SHARE_SUPPORTED * len(claimed) or _DECLINES.search(subject.answer):
        return Skipped("that draw little on their passages, or say that those lack the answer")
    for other in unrelated_items(subject):
        if other.context and len(supported & terms(other.text("context") or "")) <= _MAX_SHARE_IN_COMMON * len(
            supported
        ):
            return Edit({"context": other.cell("context")})
    return Skipped("for which no other item has unrelated passages")
