"""Scores, labels and items, joined."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from judgeaudit.core.judge import Judge
from judgeaudit.core.probe import Trial
from judgeaudit.core.question import Question
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scores import Scores
from judgeaudit.core.split import Half
from judgeaudit.core.status import ABSTAINED
from judgeaudit.evidence.catalog import Catalog, Rows
from judgeaudit.evidence.labels import Labels
from judgeaudit.evidence.panel import Panel
from judgeaudit.evidence.settings import Settings
from judgeaudit.evidence.shared_figures import SharedFigures
from judgeaudit.stats.estimate import Bools


class _Usable(NamedTuple):
    """A criterion's labels, for all the judges that were asked the same question."""

    given: Labels
    usable: Labels
    rows: Rows
    first_rows: Rows | None


@dataclass(frozen=True)
class Study:
    """All that one command looks at."""

    scores: Scores
    labels: Labels
    settings: Settings

    @cached_property
    def catalog(self) -> Catalog:
        ids = set(self.scores.ratings.id) | self.labels.ids
        for trial in self.scores.trials:
            ids.update(trial.original.id, trial.changed.id)
        return Catalog(sorted(ids), self.scores.items, self.scores.records)

    def panels_to_audit(self, criterion: Criterion) -> dict[str, Panel]:
        """Each on the half that was asked for. By default a tuned judge is on the test half, and any other on all."""

        def in_its_half(panel: Panel) -> Panel:
            half = self.settings.split or ("test" if panel.history.tuned_by else None)
            return panel.in_half(half, self._halves[half]) if half else panel

        return {name: in_its_half(panel) for name, panel in self.panels(criterion, by_own_question=True).items()}

    @cached_property
    def _halves(self) -> dict[Half, Bools]:
        test = self.catalog.among(self.scores.ids_in("test", self.catalog.ids))
        return {"tune": ~test, "test": test}

    def panels(self, criterion: Criterion, by_own_question: bool = False) -> dict[str, Panel]:
        """A panel for each judge that was asked about this criterion.

        A label that was given for another question than any one of them was asked is in doubt for all, or
        `by_own_question` only for that one.
        """
        only_this = {criterion.name}
        judgments = Rows.of(self.scores.ratings.where("criterion", only_this), self.catalog)
        given = self.labels.where("criterion", only_this)
        trials = [trial.where("criterion", only_this) for trial in self.scores.trials]
        shared = SharedFigures()

        @cache
        def labels_beside(asked: frozenset[Question]) -> _Usable:
            labels = given.beside(asked) if by_own_question else given
            # Where all labels are in doubt, an audit still gives their figures, and says that those decide nothing.
            usable = labels.sound or labels
            first = Rows.of(usable.first.ratings, self.catalog) if usable.final.any() else None
            return _Usable(labels, usable.settled, Rows.of(usable.settled.ratings, self.catalog), first)

        def panel(judge: Judge) -> Panel:
            own = judgments[judgments.ratings.source == judge.name]
            labels, usable, label_rows, first_rows = labels_beside(judge.history(criterion.name).questions)
            barred = self._barred(usable, judge, own, criterion.name)
            return Panel(
                judge=judge,
                criterion=criterion,
                catalog=self.catalog,
                judgments=own,
                settings=self.settings,
                trials=_trials_of(judge.name, trials),
                shared=shared,
                _labels=labels,
                _label_rows=Rows.of(usable[~barred].ratings, self.catalog) if barred.any() else label_rows,
                _first_rows=first_rows,
            )

        judges = set(judgments.ratings.source).union(*(trial.changed.source for trial in trials))
        panels = {judge: panel(self.scores.judge(judge)) for judge in sorted(judges)}
        if criterion.name in given.pass_fail:
            return {judge: panel.at_pass_mark() for judge, panel in panels.items()}
        return panels

    def _barred(self, labels: Labels, judge: Judge, judgments: Rows, criterion: str) -> Bools:
        """The labels that it was fitted on, and those from a routed sheet, unless it left their answers to people."""
        barred = labels.ratings.has("id", judge.history(criterion).fitted_on)
        if not labels.routed.any():
            return barred
        left = ~judgments.votes.present
        if not judge.derived_from:
            left &= judgments.share(judgments.with_status(ABSTAINED)) > 0
        return barred | (labels.routed & ~labels.ratings.has("id", set(self.catalog.ids_of(left))))


def _trials_of(judge: str, trials: list[Trial]) -> tuple[Trial, ...]:
    own = (trial.where("source", {judge}) for trial in trials)
    return tuple(trial for trial in own if len(trial.changed))
