"""Puts what the monitor found in words: what moved, since when and by how much, and what to do about it."""

import shlex
from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from judgeaudit.core.formatting import count, decimal, listed, percent, points, signed, span
from judgeaudit.core.scale import Scale
from judgeaudit.monitor.episodes import Episode
from judgeaudit.monitor.readings import LENGTH_DOUBLINGS, StreamLog
from judgeaudit.monitor.result import Alarm, AlarmKind, JudgeChange, LabelsToCatch
from judgeaudit.monitor.series import Difference
from judgeaudit.monitor.signals import Detector
from judgeaudit.stats.estimate import Confidence, Estimate


@dataclass
class SetupLog:
    changes: list[JudgeChange] = field(default_factory=list)
    _latest: dict[str, Set[str]] = field(default_factory=dict)

    def add(self, period: str, setup: Mapping[str, Set[str]]) -> None:
        """An old value that runs on into a period, or stops, is no news."""
        found = []
        for setting, values in setup.items():
            before = self._latest.get(setting, values)
            if new := values - before:
                old, now = listed(sorted(before)), listed(sorted(new))
                found.append(JudgeChange(period=period, setting=setting, before=old, after=now))
            self._latest[setting] = values
        # The hash covers the other settings, so it is news only where they show nothing.
        self.changes += [each for each in found if each.setting != "judge hash"] or found


def change_in_words(change: JudgeChange) -> str:
    return f"In {change.period} the judge's {change.setting} went from {change.before} to {change.after}."


CHANGE_LEVEL = 0.999
"""About as strict as the test that picked the data, so that the interval holds although they were picked."""
_PEOPLE_LEVEL = 0.99
_SLACK = 2
"""The start of a change may be dated so many periods late."""


class _Advice(NamedTuple):
    cause: str
    step: str


@dataclass(frozen=True, kw_only=True)
class AlarmWriter:
    names: list[str]
    """Of the periods."""
    episodes: list[Episode]
    judge_changes: list[JudgeChange]
    confidence: Confidence

    def alarm(self, episode: Episode, now: int) -> Alarm:
        """From what was known after the period `now`."""
        found = episode.signal.series.difference(episode.split_at(now), replace(self.confidence, level=CHANGE_LEVEL))
        assert found is not None  # or there had been no alarm
        found, since = _in_own_units(found, episode), self.names[episode.moved[0]]
        advice = self._advice(episode, now, accept=f"--accept {shlex.quote(since)}")
        return Alarm(
            period=self.names[episode.raised],
            criterion=episode.detector.criterion,
            kind=episode.detector.kind,
            watched=episode.signal.watched,
            since=since,
            before=round(found.before, 6),
            after=round(found.after, 6),
            change=found.change,
            finding=f"{_finding(episode, found, since)} ({_change(episode, found.change)}).",
            cause=" ".join(filter(None, [advice.cause, self._judge_changes_near(episode, now)])),
            next_step=advice.step,
        )

    def _advice(self, episode: Episode, now: int, accept: str) -> _Advice:
        match episode.signal.watched:
            case "error" | "leniency":
                return _Advice(
                    "Answers are compared only with those that people graded alike, so a change in how many are good "
                    "does not explain it. New raters or a new kind of answer could."
                    if not self._stands("answers", None, now)
                    else "The answers changed too, so the judge may be the same and less fit for them.",
                    "Don't rely on its scores since then. Audit it on those periods, and mend it with "
                    f"`judgeaudit calibrate` or `judgeaudit tune`. Once an audit trusts it, give {accept}",
                )
            case "score":
                return self._on_score(episode, now, accept)
            case "failed":
                return _Advice(
                    "A failed call has no score, and may be of a harder answer than the rest.",
                    "Read the failures' status in the scores, mend the cause, and score those answers again.",
                )
            case "abstained":
                return _Advice(
                    "The judge's score is of the answers that it decides, so it is not comparable across this change.",
                    f"Have people label the undecided answers. If the change is expected, give {accept}",
                )
        return _Advice(
            "An audit speaks only for answers like those that it saw.",
            f"Label a sample of the new answers and audit the judge on them. If it is trusted, give {accept}",
        )

    def _on_score(self, episode: Episode, now: int, accept: str) -> _Advice:
        detector, since = episode.detector, self.names[episode.moved[0]]
        if self._stands("agreement", detector.criterion, now):
            return _Advice(
                "The judge moved against people too, so this says nothing sure of the system.",
                "Go by the corrected score, and see to the judge first.",
            )
        confidence = replace(self.confidence, level=_PEOPLE_LEVEL)
        people = detector.people and detector.people.difference(episode.split_at(now), confidence)
        if people and people.change.times(episode.direction).above(0):
            return _Advice(
                "People's labels moved the same way, so the answers really did change.",
                f"Look at what changed in the system, or in what it is asked. If that is expected, give {accept}",
            )
        lack = "The labels so far are too few to tell" if people else "Without labels on both sides, nothing can tell"
        cause = f"{lack} whether the judge or the system moved."
        if self._stands("failures", detector.criterion, now):
            cause += " The failed calls may explain it."
        return _Advice(
            cause,
            f"Label about 100 random answers from {since} on, and as many from before. Or score some earlier answers "
            f"again, and run `judgeaudit drift`. If the change is expected, give {accept}",
        )

    def _stands(self, kind: str, criterion: str | None, now: int) -> bool:
        return any(
            each.stands_at(now)
            for each in self.episodes
            if (each.detector.kind, each.detector.criterion) == (kind, criterion)
        )

    def _judge_changes_near(self, episode: Episode, now: int) -> str:
        if episode.detector.kind == "answers":
            return ""
        near = self.names[max(0, episode.moved[0] - _SLACK) : now + 1]
        return " ".join([change_in_words(each) for each in self.judge_changes if each.period in near][:3])


def _numeric_scale(episode: Episode) -> Scale | None:
    scale = episode.detector.scale
    return scale if scale is not None and scale.numeric else None


def _undo_logarithm(reading: float) -> float:
    """A reading becomes one more than its length, and a difference of two becomes their ratio."""
    return float(2 ** (reading * LENGTH_DOUBLINGS))


def _in_own_units(found: Difference, episode: Episode) -> Difference:
    change = found.change
    if episode.signal.watched == "length":
        value, low, high = map(_undo_logarithm, change.numbers)
        ratio = Estimate.of(value, low, high, change.n, change.method)
        return Difference(_undo_logarithm(found.before) - 1, _undo_logarithm(found.after) - 1, ratio)
    if (scale := _numeric_scale(episode)) is None:
        return found
    start = 0 if episode.signal.watched == "error" else scale.bounds[0]
    return Difference(start + found.before * scale.width, start + found.after * scale.width, change.times(scale.width))


def _change(episode: Episode, change: Estimate) -> str:
    if episode.signal.watched == "length":
        return f"likely {span(change, decimal)} times as long"
    return f"likely {span(change, signed)}" if _numeric_scale(episode) else f"likely {span(change, points)} points"


def _finding(episode: Episode, found: Difference, since: str) -> str:
    detector, signal, up = episode.detector, episode.signal, episode.direction > 0
    write = decimal if _numeric_scale(episode) else percent
    before, after = write(found.before), write(found.after)
    on, score = f'on "{detector.criterion}" since {since}', detector.scale and detector.scale.score_name
    match signal.watched:
        case "error":
            errs = (
                f"it is {after} from their labels on average"
                if write is decimal
                else f"it differs on {after} of labels"
            )
            return f"The judge agrees less with people {on}: {errs}, against {before} before"
        case "leniency":
            return (
                f"The judge scores {'higher' if up else 'lower'} than it did {on}: on answers that people grade alike, "
                f"its {score} went from {before} to {after}"
            )
        case "score":
            what = score or f'share of "{signal.value}"'
            return f"The {what} {'rose' if up else 'fell'} {on}, from {before} to {after}"
        case "failed":
            return f"More calls fail {on}: {after}, against {before} before"
        case "abstained":
            return f"The judge leaves {after} of answers undecided {on}, against {before} before"
        case "length":
            return (
                f"The answers are {'longer' if up else 'shorter'} since {since}: a typical one has "
                f"{found.after:,.0f} characters, against {found.before:,.0f} before"
            )
    return f'The answers changed since {since}: {after} have {detector.field} "{signal.value}", against {before} before'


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
