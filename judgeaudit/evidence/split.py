"""What a split of the answers needs to know: by which key it was made, and how often its test half has been used."""

import os
from dataclasses import replace

from judgeaudit.core.formatting import count
from judgeaudit.core.judge import Judge
from judgeaudit.core.scores import Scores
from judgeaudit.core.split import Half, SplitKey, half_of
from judgeaudit.errors import InputError
from judgeaudit.evidence.labels import Labels
from judgeaudit.store.read import read_split_usage
from judgeaudit.store.records import wording_hash
from judgeaudit.store.scratch import is_scratch
from judgeaudit.store.split_usage import SplitUsage


def with_split_of_rubric(scores: Scores) -> Scores:
    """A rubric that is given beside the scores may be the only record that they were tuned."""
    if not (key := scores.rubric.split):
        return scores
    judges = {name: scores.judge(name) for name in scores.judge_names}
    for name in (name for name, judge in judges.items() if judge.rubric is None or judge.is_current):
        for criterion in scores.rubric.criteria:
            history = judges[name].history(criterion.name)
            tuned = replace(history, tuned_by=history.tuned_by | {key})
            judges[name] = judges[name].with_history(criterion.name, tuned)
    return replace(scores, judges={**scores.judges, **judges})


def recorded_keys(scores: Scores) -> frozenset[SplitKey]:
    histories = (history for name in scores.judge_names for history in scores.judge(name).histories.values())
    return frozenset().union(*(history.tuned_by for history in histories))


def require_same_key(recorded: frozenset[SplitKey], scores: Scores) -> None:
    if recorded - {scores.split_key}:
        was, now, mend = "id", "have a group", 'Give the items without their "group"'
        if scores.split_key == "id":
            was, now, mend = "group", "have none", "Give the items with their groups"
        raise InputError(
            f"The answers were split by {was} when the wording was tuned, and these {now}. Other halves would put "
            f"answers that taught it into the test half. {mend} or, if these are all new answers, score them into a "
            "new run file with `split` taken out of the rubric."
        )


def with_uses_in_run(scores: Scores, trail: SplitUsage, ids: set[str]) -> Scores:
    """Each judge's turn among the wordings that have scored those of these answers that are in the test half."""
    tested = scores.ids_in("test", ids)
    uses = {name: trail.uses(name, tested) for name in trail.first_scored}

    def counted(judge: Judge) -> Judge:
        if (rubric := judge.rubric) is None:
            return judge
        for criterion in rubric.criteria:
            asked = judge.identity.setup or "", wording_hash(rubric, criterion)
            if asked in (order := uses.get(criterion.name, [])):
                history = replace(judge.history(criterion.name), test_use=order.index(asked) + 1)
                judge = judge.with_history(criterion.name, history)
        return judge

    def in_turn(own: Scores) -> Scores:
        return replace(own, judges={name: counted(judge) for name, judge in own.judges.items()})

    return replace(in_turn(scores), versions={name: in_turn(own) for name, own in scores.versions.items()})


def with_uses_in_table(scores: Scores, every_judge: Scores) -> Scores:
    """A table does not say which judge came first, so each is taken to have come last."""
    tested = every_judge.ratings.where("id", scores.ids_in("test", every_judge.ids))
    judges = {name: scores.judge(name) for name in scores.judge_names}
    for criterion in scores.rubric.criteria:
        rivals = len(tested.where("criterion", {criterion.name}).sources)
        for name, judge in judges.items():
            history = judge.history(criterion.name)
            judges[name] = judge.with_history(criterion.name, replace(history, test_use=max(history.test_use, rivals)))
    note = (
        "The judges in this table count as the uses of the test half. Earlier tries are unknown: if there were any, "
        "add their scores to it under other names."
    )
    return replace(scores, judges={**scores.judges, **judges}, notes=(*scores.notes, note))


def with_uses(
    scores: Scores, labels: Labels, every_judge: Scores, run: str | os.PathLike[str] | None, split: Half | None
) -> tuple[Scores, Labels]:
    """For an audit of one half. A wording that never met these labels' answers is no use of them."""
    recorded = recorded_keys(scores)
    if not (split or recorded):
        return scores, labels
    trail = read_split_usage(run) if run else None
    require_same_key(recorded | (trail.split_keys if trail else frozenset()), scores)
    if not scores.ids_in(half := split or "test", set(scores.ratings.id)):
        raise InputError(f"No answer of the {half} half has a score. Score it with `judgeaudit score --split {half}`.")
    if not (run and trail):
        return (with_uses_in_table(scores, every_judge) if half == "test" else scores), labels
    scores, labels = without_regrouped(scores, labels, trail)
    if half == "test" and is_scratch(run) and not scores.versions:
        note = "Earlier tries are unknown to a new run file. Score each wording with the last result as `run`."
        scores = replace(scores, notes=(*scores.notes, note))
    return with_uses_in_run(scores, trail, labels.ids or scores.ids), labels


def without_regrouped(scores: Scores, labels: Labels, trail: SplitUsage) -> tuple[Scores, Labels]:
    """A group with a new name may fall in the other half, and bring answers that taught the wording with it."""
    moved = scores.ids_in("test", labels.ids & trail.once_in_tune_half) if trail.split_keys else set()
    if not moved:
        return scores, labels
    note = f"Left out the labels of {count(len(moved), 'answer')} that an earlier group put in the tune half."
    return replace(scores, notes=(*scores.notes, note)), labels.where("id", labels.ids - moved)


def in_tune_half(scores: Scores, ids: set[str]) -> set[str]:
    """Those of these answers that may have taught a tuned judge, by the split that it records."""
    keys = recorded_keys(scores)
    return {
        each for each in ids for key in keys if half_of(each, scores.group(each) if key == "group" else None) == "tune"
    }
