"""Finds which answers belong together, because they were given a group or answer the same case or question.

A judge tends to get all the answers to one question right, or all of them wrong. Counting them as independent would
make intervals far too narrow, and splitting them between the two halves would let one half teach the other.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from judgeaudit.core.answer_record import AnswerRecord, question_hash
from judgeaudit.core.item import Item
from judgeaudit.core.split import SplitKey

FEWEST_QUESTIONS = 10
"""With fewer different questions than this, they are taken to be the task itself, and not a sample of questions."""

CONTENT_ID_START = "ans-"
_CONTENT_ID = re.compile(rf"({CONTENT_ID_START}[0-9a-f]{{16}})(-\d+)?")


def is_content_id(item_id: str) -> bool:
    """Tell whether an id was made from its answer's content, for a table that had none."""
    return _CONTENT_ID.fullmatch(item_id) is not None


def original_of(item_id: str) -> str:
    """Return the id of the first of the identical rows that this one is among. Any other id is its own original."""
    return match[1] if (match := _CONTENT_ID.fullmatch(item_id)) else item_id


class Ties(NamedTuple):
    """What may tie one answer to others. Each part is None where it is not known."""

    group: str | None
    case: str | None
    question: str | None
    """A hash of the input and the context."""
    content_id: str | None = None
    """Its id, if that came from its content and so shows which answers are copies of it."""

    @classmethod
    def of(cls, item: Item | None, record: AnswerRecord | None = None, item_id: str = "") -> "Ties":
        item_id = item.id if item else item_id
        made = item_id if is_content_id(item_id) else None
        own = cls(item.group, item.case, question_hash(item), made) if item else cls(None, None, None, made)
        if record is None:
            return own
        return cls(own.group or record.group, own.case or record.case, own.question or record.question_hash, made)

    @property
    def implied_case(self) -> str | None:
        """In logs that have no ids, the question is the case. To name a column as that would change their ids."""
        return f"question-{self.question}" if self.content_id and self.question else None

    def by(self, key: SplitKey) -> str | None:
        """Return what decides this answer's half under a split by this key, or None if its id does."""
        tie = {"id": None, "group": self.group, "case": self.case, "question": self.question or self.case}[key]
        return tie or (self.content_id and original_of(self.content_id))


class Grouping(NamedTuple):
    names: list[str | None]
    """The name of each answer's group, or None if nothing ties it to any. Their order changes no name."""
    key: SplitKey
    """The widest tie that joins any two answers, or "id" if none does. Given groups come first."""
    few_questions: int | None
    """The number of different questions or cases, if they repeat and are too few to be groups."""
    has_copies: bool = False
    """Whether some answers are identical rows of a table with no ids. Those are a group, whatever `key` is."""


def group_answers(ties: Sequence[Ties]) -> Grouping:
    """Keep the groups that were given, and join the other answers wherever they share a case or a question."""
    loose = [each for each in ties if not each.group]
    cases, questions = (Counter(filter(None, (getattr(each, tie) for each in loose))) for tie in ("case", "question"))
    by_case, by_question = (len(counts) >= FEWEST_QUESTIONS for counts in (cases, questions))
    joined = _joined(loose) if by_case and by_question else {}
    if joined and len(set(joined.values())) < FEWEST_QUESTIONS:
        by_question, joined = False, {}

    def name(own: Ties) -> str | None:
        if own.group:
            return own.group
        if by_question and own.question:
            return joined.get(question := f"\0question {own.question}", question)
        return joined.get(case := f"\0case {own.case}", case) if by_case and own.case else None

    names = list(map(name, ties))
    repeated = [counts for counts in (cases, questions) if len(counts) < counts.total()]
    # A few cases say nothing where the questions are many, but many cases may all ask the same few questions.
    deciding = questions if len(questions) > 1 or not cases else cases
    few = len(deciding) if deciding in repeated and len(deciding) < FEWEST_QUESTIONS else None
    key: SplitKey = "id"
    if len(loose) < len(ties):
        key = "group"
    elif by_question and questions in repeated and (not by_case or len(set(names)) < len(cases)):
        key = "question"
    elif by_case and cases in repeated:
        key = "case"
    # A judge that errs on one copy errs on all. They move to the group of the first, since joining their groups would
    # make one of all the sessions that open with the same greeting.
    copies = _copies(ties)
    for original, places in copies.items():
        shared = names[min(places, key=lambda place: ties[place].content_id or "")] or f"\0copies {original}"
        for place in places:
            names[place] = shared
    return Grouping(names, key, few, bool(copies))


def _copies(ties: Sequence[Ties]) -> dict[str, list[int]]:
    """Return the positions of each set of identical rows, by the first one's id."""
    places: dict[str, list[int]] = {}
    for place, each in enumerate(ties):
        if each.content_id:
            places.setdefault(original_of(each.content_id), []).append(place)
    return {original: own for original, own in places.items() if len(own) > 1}


def _joined(ties: Sequence[Ties]) -> dict[str, str]:
    """Map each case and question to the first, by name, of all those that a chain of answers links it to."""
    parent: dict[str, str] = {}

    def root(name: str) -> str:
        while (above := parent.setdefault(name, name)) != name:
            parent[name] = parent[above]  # shortens the way for the next search
            name = above
        return name

    for each in (each for each in ties if each.case and each.question):
        first, last = sorted((root(f"\0case {each.case}"), root(f"\0question {each.question}")))
        parent[last] = first
    return {name: root(name) for name in list(parent)}
