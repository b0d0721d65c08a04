"""Works out which answers of the tune half a tuned wording can't have learnt from, so that their labels still count.

`tune` writes hashes of the labelled answers that it had into the rubric. A run file shows which answers an earlier
wording had scored before this one existed. Where neither is known, the whole tune half may have taught the wording.
"""

from collections.abc import Collection, Iterable

from judgeaudit.core.digest import digest
from judgeaudit.core.rubric import Criterion, Rubric, TunedOn
from judgeaudit.core.scores import Scores
from judgeaudit.core.split import SplitKey, SplitUsage, WordingKey
from judgeaudit.store.records import wording_hash, wordings_of

_IN_BOTH_HALVES = "in both halves"
"""This marks an answer that the test half held too. `tune` makes no example of such an answer, so its copies count."""


def _text_mark(scores: Scores, item_id: str, kind: str = "answer") -> str | None:
    answer = scores.answer_hash(item_id)
    return digest((kind, scores.ties(item_id).question, answer))[:8] if answer else None


def _marks(scores: Scores, item_id: str, key: SplitKey) -> set[str]:
    """Return short hashes by which an answer is known again: of its texts, and of what ties it to others."""
    tie = scores.ties(item_id).by(key)
    return set(filter(None, [_text_mark(scores, item_id), tie and digest((key, tie))[:8]]))


def _recorded(rubric: Rubric, criterion: Criterion) -> set[str] | None:
    """Return the rubric's hashes, unless this criterion has been edited since they were written."""
    record = rubric.tuned_on
    is_current = record and record.wordings.get(criterion.name) == wording_hash(rubric, criterion)
    return set(record.answers.split()) if record and is_current else None


def tuned_on(before: Rubric, after: Rubric, scores: Scores, ids: Iterable[str]) -> TunedOn | None:
    """Return the record for a rubric that was tuned on these answers, or None if its earlier tuning left none."""
    marks = set[str]()
    for criterion in before.criteria if before.split else ():
        if (earlier := _recorded(before, criterion)) is None:
            return None
        marks |= earlier
    had = set[str]().union(*(_marks(scores, each, scores.split_key) for each in ids))
    copies = (each for each in scores.ids_in("test", scores.ids) if _text_mark(scores, each) in had)
    marks |= had | set(filter(None, (_text_mark(scores, each, _IN_BOTH_HALVES) for each in copies)))
    return TunedOn(wordings=wordings_of(after), answers=" ".join(sorted(marks)))


def newer_than_rubric(rubric: Rubric, criterion: Criterion, scores: Scores, ids: Iterable[str]) -> set[str]:
    """Return those of these answers that the rubric shows it was not tuned on. That takes their texts."""
    if rubric.split is None or (recorded := _recorded(rubric, criterion)) is None:
        return set()
    known = (each for each in ids if scores.answer_hash(each))
    return {each for each in known if recorded.isdisjoint(_marks(scores, each, rubric.split))}


def moved_to_test_half(rubric: Rubric, scores: Scores) -> set[str]:
    """Return the answers that the rubric was tuned on, and that a new id or group has put in the test half.

    An edit to the wording does not undo what they taught it.
    """
    if rubric.split is None or rubric.tuned_on is None:
        return set()
    recorded = set(rubric.tuned_on.answers.split())
    known = (each for each in scores.ids if _text_mark(scores, each) in recorded)
    moved = {each for each in known if _text_mark(scores, each, _IN_BOTH_HALVES) not in recorded}
    return scores.ids_in("test", moved, rubric.split)


def newer_than_wording(
    usage: SplitUsage, criterion: str, asked: WordingKey, scores: Scores, key: SplitKey, ids: Collection[str]
) -> set[str]:
    """Return those of these answers that came into the run file after this wording, if it was tuned in that file."""
    if not (earlier := usage.scored_before(criterion, asked)):
        return set()
    marks = set[str]().union(*(_marks(scores, each, key) for each in earlier))
    return {each for each in ids if each not in earlier and marks.isdisjoint(_marks(scores, each, key))}
