"""Scores, labels and items, joined."""

from dataclasses import dataclass
from functools import cached_property

from judgeaudit.core.probe import Trial
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scores import Scores
from judgeaudit.study.catalog import Catalog, Rows
from judgeaudit.study.labels import Labels
from judgeaudit.study.panel import Panel
from judgeaudit.study.settings import Settings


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

    def panels(self, criterion: Criterion) -> dict[str, Panel]:
        """A panel for each judge that was asked about this criterion."""
        name = {criterion.name}
        judgments = Rows.of(self.scores.ratings.where("criterion", name), self.catalog)
        labels = self.labels.where("criterion", name)
        # Where all labels are in doubt, an audit still gives their figures, and says that those decide nothing.
        label_rows = Rows.of((labels.sound or labels).ratings, self.catalog)
        trials = [trial.where("criterion", name) for trial in self.scores.trials]
        judges = set(judgments.ratings.source).union(*(trial.changed.source for trial in trials))
        panels = {
            judge: Panel(
                judge=self.scores.judge(judge),
                criterion=criterion,
                catalog=self.catalog,
                judgments=judgments[judgments.ratings.source == judge],
                settings=self.settings,
                trials=_trials_of(judge, trials),
                _labels=labels,
                _label_rows=label_rows,
            )
            for judge in sorted(judges)
        }
        if criterion.name in labels.pass_fail:
            return {judge: panel.at_pass_mark() for judge, panel in panels.items()}
        return panels


def _trials_of(judge: str, trials: list[Trial]) -> tuple[Trial, ...]:
    own = (trial.where("source", {judge}) for trial in trials)
    return tuple(trial for trial in own if len(trial.changed))
