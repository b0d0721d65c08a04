"""Finds where the monitor has stopped seeing, so that the absence of an alarm says nothing."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise

from judgeaudit.advice import Command, NextStep, Option
from judgeaudit.core.formatting import count, listed_in_quotes
from judgeaudit.evidence.periods import MARK_FIELD, Selection
from judgeaudit.monitor.accepting import RETIRED, Acceptance
from judgeaudit.monitor.label_coverage import LabelCoverage
from judgeaudit.monitor.result import Lapse, LapseCode, PeriodFigures

LATE_PERIODS = 2
"""The latest period may not be over, and the labels or scores of the one before may still be on their way."""
_LONGEST_RHYTHM = 7
"""Labels may come as seldom as every seventh period, such as once a week where the periods are days."""
_ENOUGH_LABELS = 10
"""This many recent labels show that they still come, however many more there used to be."""


@dataclass(frozen=True, kw_only=True)
class LapseFinder:
    """Checks that the scores and the labels still come."""

    figures: list[PeriodFigures]
    given: Mapping[str, Set[str]]
    """For each criterion, the periods that were given labels, whether or not those can be used."""
    expects_labels: bool
    unscored: Sequence[str]
    """The periods after the last one with scores, which have only items."""
    unplaced: int
    """How many answers have no row of scores and no known period."""
    coverage: LabelCoverage
    selections: Mapping[str, Selection]
    """For each period, how to draw from its answers alone."""
    judge_changed: str | None
    """The period of the latest change in the judge's settings."""
    acceptances: Set[Acceptance]

    @property
    def _names(self) -> list[str]:
        return [each.period for each in self.figures]

    def _usable(self, criterion: str) -> dict[str, int]:
        """Count the usable labels in each period that was scored on this criterion."""
        return {
            own.period: each.error.n for own in self.figures for each in own.criteria if each.criterion == criterion
        }

    @property
    def _criteria(self) -> list[str]:
        """The criteria that have not been retired since they were last scored."""
        names = self._names

        def is_retired(criterion: str) -> bool:
            later = names[names.index(next(reversed(self._usable(criterion)))) + 1 :]
            return any(Acceptance(period, f"{RETIRED}:{criterion}") in self.acceptances for period in later)

        criteria = {each.criterion for period in self.figures for each in period.criteria}
        return [each for each in sorted(criteria) if not is_retired(each)]

    def lapses(self) -> Iterator[Lapse]:
        names, criteria = self._names, self._criteria
        if len(self.unscored) > LATE_PERIODS:
            finding = f"The judge has scored nothing since {names[-1]}, though the items go on to {self.unscored[-1]}."
            step = NextStep("Score the later answers with ", Command("score"), ".")
            step = step.then("If another judge has taken over, watch both with ", Option("judge"), ".")
            step = step.then("If they are not meant to be scored, give ", Option("partly_scored", True))
            yield _lapse("scores_stopped", None, finding, step)
        if self.unplaced:
            finding = (
                f"There is no row of scores and no known period for {count(self.unplaced, 'answer')}, so a rise in "
                "failures would go unseen."
            )
            step = NextStep(
                "Give ",
                Option("items"),
                " that hold every answer, and name their period's column with ",
                Option("period"),
                ".",
            )
            step = step.then("If the judge was never given them, give ", Option("partly_scored", True))
            yield _lapse("rows_missing", None, finding, step)
        none_is_usable = not any(any(self._usable(each).values()) for each in criteria)
        for criterion in criteria:
            if lapse := self._of_scores(criterion) or self._of_labels(
                criterion, self.expects_labels and none_is_usable
            ):
                yield lapse
        if len(names) == 1:
            finding = f"{names[0]} is the baseline, and there is no later period to compare with it."
            step = NextStep("Run ", Command("monitor"), " again after the next period, on every period so far.")
            yield _lapse("one_period", None, finding, step)

    def _of_scores(self, criterion: str) -> Lapse | None:
        names, last = self._names, next(reversed(self._usable(criterion)))
        if len(later := names[names.index(last) + 1 :]) <= LATE_PERIODS:
            return None
        retire = Option("accept", str(Acceptance(later[0], f"{RETIRED}:{criterion}")))
        step = NextStep("Score the later answers on it with ", Command("score"), ".")
        step = step.then("If it was dropped on purpose, give ", retire)
        return _lapse("scores_stopped", criterion, f'"{criterion}" has not been scored since {last}.', step)

    def _of_labels(self, criterion: str, is_expected: bool) -> Lapse | None:
        usable, given = self._usable(criterion), self.given.get(criterion, set[str]())
        periods, sizes = list(usable), list(usable.values())
        unseen = "so a change in the judge's agreement with people would go unseen."
        latest = periods[-1], self.selections[periods[-1]]
        if not any(sizes):
            if not (given or is_expected):
                return None
            finding = f'None of the labels can be used on "{criterion}", {unseen}'
            return _lapse("labels_unusable", criterion, finding, _step_to_label(*latest, _ENOUGH_LABELS))
        labelled = [number for number, size in enumerate(sizes) if size]
        rhythm = min(_reached_twice([later - earlier for earlier, later in pairwise(labelled)]), _LONGEST_RHYTHM)
        recent, usual = periods[-(rhythm + LATE_PERIODS) :], _reached_twice([size for size in sizes if size])
        enough, step = min(_ENOUGH_LABELS, usual / 2), _step_to_label(*latest, usual)
        if (have := sum(usable[each] for each in recent)) >= enough:
            since = self._names[self._names.index(self.judge_changed) :] if self.judge_changed else []
            if periods[-1] in since and sum(usable.get(each, 0) for each in since) < enough:
                finding = f'The judge changed in {since[0]}, and has too few labels on "{criterion}" since, {unseen}'
            elif kind := self.coverage.passed_over(criterion, recent):
                finding = f'Since {recent[0]} the labels on "{criterion}" pass over the answers where {kind}, {unseen}'
            else:
                return None
            return _lapse("labels_stopped", criterion, finding, step)
        if any(each in given and not usable[each] for each in recent) and not have:
            finding = f'No label on "{criterion}" after {periods[labelled[-1]]} can be used, {unseen}'
            return _lapse("labels_unusable", criterion, finding, step)
        how = f"have dwindled to {count(have, 'answer')} since {recent[0]}" if have else "stopped"
        when = "" if have else f" after {periods[labelled[-1]]}"
        return _lapse("labels_stopped", criterion, f'The labels on "{criterion}" {how}{when}, {unseen}', step)

    def warnings(self, lapses: list[Lapse]) -> Iterator[str]:
        """Say what was never watched, and which criteria are late, unless a lapse says so."""
        names, unlabelled = self._names, []
        for criterion in (each for each in self._criteria if each not in {lapse.criterion for lapse in lapses}):
            usable = self._usable(criterion)
            if not (labelled := [period for period, size in usable.items() if size]):
                unlabelled.append(criterion)
            elif len(labelled) == 1 and len(names) > 1:
                yield f'"{criterion}" has labels only in {labelled[0]}, so its agreement has not been compared yet.'
            if names[-1] not in usable:
                yield f'"{criterion}" has not been scored since {next(reversed(usable))}.'
        if unlabelled:
            yield (
                f"With no usable labels on {listed_in_quotes(unlabelled)}, this cannot tell whether the judge still "
                "agrees with people, nor whether the judge or the system moved a score."
            )


def _reached_twice(values: list[int]) -> int:
    """Return the second largest value, so that one large baseline or one holiday sets no habit. It is 1 by default."""
    return sorted(values)[-2] if len(values) > 1 else 1


def _step_to_label(period: str, selection: Selection, usual: int) -> NextStep:
    labels, first = max(usual, 3 * _ENOUGH_LABELS), NextStep()
    if selection.to_mark:
        first = NextStep(
            f'Add a column "{MARK_FIELD}" to the items, with "{selection.where[MARK_FIELD][0]}" where '
            f"{selection.to_mark}, and give those as ",
            Option("items"),
            " from now on.",
        )
    files, where = [selection.file] if selection.file else [], dict(selection.where)
    source = f"period {period}" if files or where else f"the scores of period {period} alone"
    return first.then(
        f"Draw {labels:,} random answers from {source} with ",
        Command("sample", *files, n=labels, where=where or None),
        ", have them labelled blind, and add the sheet to ",
        Option("human"),
        ". To watch only the scores, give no labels.",
    )


def _lapse(code: LapseCode, criterion: str | None, finding: str, step: NextStep) -> Lapse:
    return Lapse(code=code, criterion=criterion, finding=finding, next_step=str(step), next_command=step.command)
