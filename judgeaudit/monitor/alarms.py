"""Puts what the monitor found in words: what moved, since when and by how much, and what to do about it."""

from collections.abc import Set
from dataclasses import dataclass, replace
from typing import NamedTuple

from judgeaudit.advice import Command, NextStep, Option
from judgeaudit.core.formatting import count, decimal, listed, percent, points, signed, span
from judgeaudit.core.scale import Scale
from judgeaudit.core.status import MISSING
from judgeaudit.monitor.accepting import Acceptance
from judgeaudit.monitor.episodes import Episode
from judgeaudit.monitor.readings import undo_logarithm
from judgeaudit.monitor.result import Alarm, JudgeChange, LabelsToCatch, Lapse
from judgeaudit.monitor.series import Difference
from judgeaudit.monitor.signals import CHECKLISTS, Detector
from judgeaudit.stats.estimate import Confidence, Estimate

_CHANGE_LEVEL = 0.999
"""This level is about as strict as the test that picked the periods, so a change's interval holds despite that."""
_HUMAN_SCORE_LEVEL = 0.99
_DATING_SLACK = 2
"""The start of a change may be dated up to this many periods late."""
_MAX_CHANGES_MENTIONED = 3


class _Diagnosis(NamedTuple):
    """What may have caused an alarm, and what to do about it."""

    cause: str
    step: NextStep


@dataclass(frozen=True, kw_only=True)
class AlarmWriter:
    """Turns episodes into alarms. It holds them all, since one alarm bears on what another one means."""

    period_names: list[str]
    episodes: list[Episode]
    judge_changes: list[JudgeChange]
    confidence: Confidence
    checklist_criteria: Set[str] = frozenset()

    def alarm(self, episode: Episode, now: int) -> Alarm:
        """Describe an episode from what was known after the period `now`."""
        confidence = replace(self.confidence, level=_CHANGE_LEVEL)
        difference = episode.signal.series.difference(episode.split_at(now), confidence)
        assert difference is not None  # the two sides share a stratum, or there would have been no alarm
        difference, since = _in_own_units(difference, episode), self.period_names[episode.moved[0]]
        accept = str(Acceptance(since, episode.detector.name))
        cause, step = self._diagnose(episode, now, since, Option("accept", accept))
        return Alarm(
            period=self.period_names[episode.raised],
            criterion=episode.detector.criterion,
            kind=episode.detector.kind,
            watched=episode.signal.watched,
            since=since,
            before=round(difference.before, 6),
            after=round(difference.after, 6),
            change=difference.change,
            finding=f"{_finding(episode, difference, since)}. {_interval_in_words(episode, difference.change)}",
            cause=" ".join([cause, *_echoes(episode, now), *map(change_in_words, self.judge_changes_near(episode))]),
            next_step=str(step),
            next_command=step.command,
            accept=accept,
            figure=episode.detector.figure_of(episode.signal),
        )

    def judge_changes_near(self, episode: Episode) -> list[JudgeChange]:
        """Return the changes to the judge that this episode's alarm mentions as possible causes."""
        if episode.detector.kind == "answers":
            return []
        # What changed after the alarm was raised cannot have raised it.
        near = self.period_names[max(0, episode.moved[0] - _DATING_SLACK) : episode.raised + 1]
        return [each for each in self.judge_changes if each.period in near][:_MAX_CHANGES_MENTIONED]

    def _diagnose(self, episode: Episode, now: int, since: str, accept: Option) -> _Diagnosis:
        # The option ends its sentence with no full stop, so that it can be copied.
        match episode.signal.watched:
            case "error" | "leniency":
                cause = (
                    "Answers are compared only with those that people graded alike, so a change in how many are good "
                    "does not explain it. New raters or a new kind of answer could."
                )
                if episode.detector.unit == "check":
                    cause = (
                        "Checks are compared only with those of their kind that people marked alike, so a change in "
                        "how many are met does not explain it. New raters or harder checks could."
                    )
                cause = self._what_else_changed(episode, now) or cause
                step = NextStep(
                    f"Don't rely on the judge's scores from {since} on. Run ",
                    Command("audit"),
                    " on those periods, and improve the judge with ",
                    Command("calibrate"),
                    " or ",
                    Command("tune"),
                    ".",
                ).then("Once an audit trusts it, give ", accept)
            case "score":
                return self._diagnose_score(episode, now, since, accept)
            case "failed" if episode.signal.value == MISSING:
                cause = "A script that skips its errors leaves no row, and those answers may be harder than the rest."
                step = NextStep("Find why those answers have no row, and score them.").then(
                    "If a smaller sample is now scored on purpose, give ", accept
                )
            case "failed":
                cause = "A failed call gives no score, and the answers that fail may be harder than the rest."
                if episode.detector.unit == "check":
                    cause = "Such a check is not unmet. It leaves its answer with no score, and those may be harder."
                step = NextStep("Read the failures' status in the scores, fix the cause, and score those again.").then(
                    "If they can't be scored again, and an audit still trusts the judge, give ", accept
                )
            case "abstained":
                cause = (
                    "The judge's score covers only the answers that it decides, so scores from before and after this "
                    "change can't be compared."
                )
                step = NextStep("Have people label the undecided answers. If the change is expected, give ", accept)
            case "length" | "mix":
                cause = "An audit holds only for answers like those that it saw."
                step = NextStep("Label a sample of the new answers, and run ", Command("audit"), " on them.").then(
                    "If it trusts the judge, give ", accept
                )
        return _Diagnosis(cause, step)

    def _what_else_changed(self, episode: Episode, now: int) -> str | None:
        """Put a change in agreement down to the judge's settings or to the answers, if they changed with it."""
        starts = (each.moved[0] for each in self._standing("answers", {None}, now))
        answers_changed = any(abs(start - episode.moved[0]) <= _DATING_SLACK for start in starts)
        if self.judge_changes_near(episode):
            if answers_changed:
                return (
                    "Both the judge's settings and the answers changed at about that time, so either may be the cause."
                )
            return "The judge's settings changed at about that time, which is the likeliest cause."
        if answers_changed:
            return (
                "The answers changed at about that time, so the judge may be unchanged, but worse at these new answers."
            )
        return None

    def _diagnose_score(self, episode: Episode, now: int, since: str, accept: Option) -> _Diagnosis:
        """Tell, as far as the labels can, whether the judge or the system moved a score."""
        detector = episode.detector
        if_expected = NextStep("If the change is expected, give ", accept)
        criteria = _criterion_and_parts(detector)
        of_the_judge = self._standing("agreement", criteria, now)
        if any(_may_have_caused(each, episode) for each in of_the_judge):
            return _Diagnosis(
                "The judge's agreement with people changed too, so this may come from the judge and not the system.",
                NextStep(
                    "Use the score that is corrected by labels, and deal with the alarm about the judge first."
                ).then(if_expected),
            )
        if not criteria.isdisjoint(self.checklist_criteria) and any(
            _may_have_caused(each, episode)
            for each in self._standing("answers", {None}, now)
            if each.detector.name == CHECKLISTS
        ):
            return _Diagnosis(
                "The mix of checklists changed too, so the answers are now held to other requirements.",
                NextStep("Compare scores only between answers to the same checklists.").then(if_expected),
            )
        confidence = replace(self.confidence, level=_HUMAN_SCORE_LEVEL)
        labels, later = episode.signal.by_people, ""
        by_people = labels and labels.difference(episode.split_at(now), confidence)
        if of_the_judge:
            start = self.period_names[of_the_judge[0].moved[0]]
            later = (
                f" The judge's agreement with people changed later, so from {start} on, use the score that is "
                "corrected by labels."
            )
        if by_people and by_people.change.times(episode.direction).above(0):
            return _Diagnosis(
                f"People's labels moved the same way, so the answers really did change.{later}",
                NextStep("Look at what changed in the system, or in what it is asked.").then(if_expected),
            )
        lack = "Without labels from both before and after, nothing can tell"
        if by_people:
            lack = "The labels so far are too few to tell"
        cause = f"{lack} whether the judge or the system moved."
        if any(_may_have_caused(each, episode) for each in self._standing("failures", criteria, now)):
            cause += " The failed calls may explain it."
        step = NextStep(
            f"Label about 100 random answers from {since} on, and as many from before. Or score some earlier answers "
            "again, and run ",
            Command("drift"),
            ".",
        )
        return _Diagnosis(cause + later, step.then(if_expected))

    def _standing(self, kind: str, criteria: Set[str | None], now: int) -> list[Episode]:
        own = (each for each in self.episodes if each.detector.kind == kind and each.detector.criterion in criteria)
        return [each for each in own if each.stands_at(now)]


def _may_have_caused(cause: Episode, effect: Episode) -> bool:
    """Say whether one change began early enough to explain another."""
    return cause.moved[0] <= effect.moved[0] + _DATING_SLACK


def _criterion_and_parts(detector: Detector) -> set[str | None]:
    return {detector.criterion, *(name.partition(":")[2] for name in detector.follows)}


def _echoes(episode: Episode, now: int) -> list[str]:
    """Say that the total moved too, where this alarm on one of its parts speaks for that."""
    own = [each.detector for each in episode.echoes if each.stands_at(now)]
    if not own:
        return []
    is_own = own[0].criterion == episode.detector.criterion
    return ["Its pass rate moved with it." if is_own else "The total's score moved with it."]


def _in_own_units(difference: Difference, episode: Episode) -> Difference:
    """Convert a difference from the series' range of 0 to 1 into characters, or into the units of the scale."""
    change = difference.change
    if episode.signal.watched == "length":
        value, low, high = map(undo_logarithm, change.numbers)
        ratio = Estimate.of(value, low, high, change.n, change.method)
        return Difference(undo_logarithm(difference.before) - 1, undo_logarithm(difference.after) - 1, ratio)
    if (scale := _numeric_scale(episode)) is None:
        return difference
    start = 0 if episode.signal.watched == "error" else scale.bounds[0]
    return Difference(
        start + difference.before * scale.width, start + difference.after * scale.width, change.times(scale.width)
    )


def _finding(episode: Episode, difference: Difference, since: str) -> str:
    """Say what changed, since when and by how much."""
    detector, signal, up = episode.detector, episode.signal, episode.direction > 0
    write = decimal if _numeric_scale(episode) else percent
    before, after = write(difference.before), write(difference.after)
    on, score = f'on "{detector.criterion}" since {since}', detector.scale and detector.scale.score_name
    match signal.watched:
        case "error" if _numeric_scale(episode):
            return f"The judge's scores are further from people's {on}: {after} apart on average, up from {before}"
        case "error":
            return f"The judge disagrees with people more often {on}: {after} of labels, up from {before}"
        case "leniency":
            return (
                f"The judge scores {'higher' if up else 'lower'} than it did {on}: on {detector.unit}s that people "
                f"grade alike, its {score} went from {before} to {after}"
            )
        case "score":
            return f"The {_score_name(episode)} {'rose' if up else 'fell'} {on}, from {before} to {after}"
        case "failed" if signal.value == MISSING:
            return f"More answers have no row of scores {on}: {after}, up from {before}"
        case "failed":
            more = "More checks get no score from the judge" if detector.unit == "check" else "More calls fail"
            return f"{more} {on}: {after}, up from {before}"
        case "abstained":
            return (
                f"The judge leaves {after} of {detector.unit}s undecided {on}, {'up' if up else 'down'} from {before}"
            )
        case "length":
            return (
                f"The answers are {'longer' if up else 'shorter'} since {since}: a typical one has "
                f"{difference.after:,.0f} characters, {'up' if up else 'down'} from {difference.before:,.0f}"
            )
        case "mix" if detector.name == CHECKLISTS:
            return (
                f"The mix of checklists has changed since {since}: {after} {signal.value}, "
                f"{'up' if up else 'down'} from {before}"
            )
        case "mix":
            return (
                f'The mix of answers has changed since {since}: {after} have {detector.field} "{signal.value}", '
                f"{'up' if up else 'down'} from {before}"
            )


def _interval_in_words(episode: Episode, change: Estimate) -> str:
    if episode.signal.watched == "length":
        return f"Allowing for chance, they are {span(change, decimal)} times as long as before."
    size = span(change, signed) if _numeric_scale(episode) else f"{span(change, points)} percentage points"
    return f"Allowing for chance, the change is {size}."


def _numeric_scale(episode: Episode) -> Scale | None:
    """Return the scale of the episode's figure if it is numeric, and otherwise None."""
    scale = episode.detector.scale
    return scale if scale is not None and scale.numeric else None


def _score_name(episode: Episode) -> str:
    scale = episode.detector.scale
    return (scale and scale.score_name) or f'share of "{episode.signal.value}"'


def summary(standing: list[Episode], lapses: list[Lapse], period_names: list[str]) -> str:
    """Sum up the standing alarms in one sentence, or else say why their absence proves nothing."""
    first, last = period_names[0], period_names[-1]
    if standing:
        return f"Alarm, as of {last}: {listed(list(dict.fromkeys(map(_headline, standing))))}."
    if lapses:
        return f"Not enough evidence, as of {last}. {lapses[0].finding}"
    return f"No alarm stands after {count(len(period_names), 'period')}, from {first} to {last}."


def _headline(episode: Episode) -> str:
    """Say what changed in one clause, with no criterion or figures, so that alike alarms share it."""
    up = episode.direction > 0
    match episode.signal.watched:
        case "error" if _numeric_scale(episode):
            return "the judge's scores are now further from people's"
        case "error":
            return "the judge now disagrees with people more often"
        case "leniency":
            return f"the judge now gives {'higher' if up else 'lower'} scores to equally good answers"
        case "score":
            return f"the {_score_name(episode)} {'rose' if up else 'fell'}"
        case "failed":
            return "more answers get no score" if episode.signal.value == MISSING else "more calls to the judge fail"
        case "abstained":
            return f"the judge leaves {'more' if up else 'fewer'} answers undecided"
        case "length":
            return f"the answers are {'longer' if up else 'shorter'}"
        case "mix":
            return f"the mix of {'checklists' if episode.detector.name == CHECKLISTS else 'answers'} has changed"


def step_when_quiet(needed: list[LabelsToCatch], changes: list[JudgeChange]) -> NextStep:
    """Say what to do next when no alarm stands."""
    if changes:
        return NextStep(
            f"Audit the judge on answers from {changes[-1].period} on, with ",
            Command("audit"),
            ": it changed then, so an earlier audit does not hold for it.",
        )
    short = [each.per_period for each in needed if each.per_period and each.per_period > each.now_per_period]
    if short:
        return NextStep(f"Label about {max(short):,} random answers a period, and run this again after each.")
    return NextStep("Keep labelling as you do, and run this again after the next period.")


def unmentioned_changes(changes: list[JudgeChange], mentioned: list[JudgeChange]) -> list[str]:
    """Describe those of the latest few changes to the judge that no alarm mentions."""
    return [change_in_words(each) for each in changes[-_MAX_CHANGES_MENTIONED:] if each not in mentioned]


def change_in_words(change: JudgeChange) -> str:
    return f"In {change.period} the judge's {change.setting} went from {change.before} to {change.after}."
