"""Sums a stream up: what stands, what to do while nothing does, and what the monitor cannot tell."""

from judgeaudit.core.wording import count, listed
from judgeaudit.decide.monitor.judge_changes import change_in_words
from judgeaudit.decide.monitor.readings import StreamLog
from judgeaudit.decide.monitor.result import (
    Alarm,
    AlarmKind,
    JudgeChange,
    LabelsToCatch,
)
from judgeaudit.decide.monitor.signals import Detector

_WHAT_MOVED: dict[AlarmKind, str] = {
    "agreement": "the judge moved against people",
    "failures": "more calls fail",
    "score": "the score moved",
    "answers": "the answers changed",
}
_RECENT = 4


def summary(standing: list[Alarm], names: list[str]) -> str:
    if standing:
        return f"Alarm, as of {names[-1]}: {listed(list(dict.fromkeys(_WHAT_MOVED[each.kind] for each in standing)))}."
    if len(names) == 1:
        return f"No alarm: {names[0]} is the baseline, and there is no later period to set against it."
    return f"No alarm stands after {count(len(names), 'period')}, from {names[0]} to {names[-1]}."


def step_when_quiet(needed: list[LabelsToCatch], changes: list[JudgeChange]) -> str:
    if changes:
        return f"Audit the judge on answers from {changes[-1].period} on: an earlier audit does not vouch for it."
    short = [each.per_period for each in needed if each.per_period and each.per_period > each.now_per_period]
    if short:
        return f"Label about {max(short):,} random answers a period, and run this again after each."
    return "Keep labelling as you do, and run this again after the next period."


def blind_spots(log: StreamLog, on_labels: dict[str | None, Detector], names: list[str], baseline: range) -> list[str]:
    warnings, unlabelled = [], []
    for name in sorted(log.criteria):
        labelled = [each for each in baseline if name in on_labels and on_labels[name].series.sizes[each]]
        if not labelled:
            unlabelled.append(f'"{name}"')
        elif len(baseline) > 1 and (len(labelled) == 1 or labelled[-1] < baseline.stop - _RECENT):
            which = f"only in {names[labelled[0]]}" if len(labelled) == 1 else f"only up to {names[labelled[-1]]}"
            warnings.append(f'"{name}" has labels {which}, so a change in the judge\'s agreement would go unseen.')
        if (last := max(log.criteria[name].readings["failed"])) < baseline[-1]:
            warnings.append(f'"{name}" has not been scored since {names[last]}.')
    if unlabelled:
        warnings.append(
            f"With no usable labels on {listed(unlabelled)}, this cannot tell whether the judge still agrees with "
            "people, nor whether the judge or the system moved a score."
        )
    if not log.lengths:
        warnings.append("The answers' texts are not known, so their length is not watched. Give them with --items.")
    return warnings


def untold_changes(changes: list[JudgeChange], standing: list[Alarm]) -> list[str]:
    """The latest few that no alarm names."""
    told = " ".join(alarm.cause for alarm in standing)
    return [words for words in map(change_in_words, changes[-3:]) if words not in told]
