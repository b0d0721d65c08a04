"""Puts on a judge's record what only its source can show, so that it can travel with the scores."""

from dataclasses import replace
from typing import get_args

from judgeaudit.core.judge import History
from judgeaudit.core.scores import Scores
from judgeaudit.evidence.evidence import Study
from judgeaudit.evidence.labels import Labels
from judgeaudit.evidence.panel import Panel
from judgeaudit.evidence.position_bias import check_position
from judgeaudit.evidence.probe_results import probes_of
from judgeaudit.evidence.prompt_leakage import with_seen
from judgeaudit.evidence.settings import Pooling, Settings


def with_seen_and_findings(scores: Scores) -> Scores:
    """For scores that are written out or derived from: any of their answers may be labelled later."""
    return with_findings(with_seen(scores, scores.ids))


def with_findings(scores: Scores) -> Scores:
    """The same scores, whose judges' histories now hold their probes' outcomes and any position bias."""
    # A later audit may pool the judgments either way, so the graver outcome is kept.
    studies = [Study(scores, Labels.none(), Settings(judgments=pooling)) for pooling in get_args(Pooling)]
    judges = {name: scores.judge(name) for name in scores.judge_names}
    for criterion in scores.rubric.criteria:
        by_pooling = [study.panels(criterion) for study in studies]
        for name in by_pooling[0]:
            history = History.combined([_found(panels[name]) for panels in by_pooling])
            judges[name] = judges[name].with_history(criterion.name, history)
    return replace(scores, judges=judges)


def _found(panel: Panel) -> History:
    history, position = panel.history, check_position(panel)
    if position and position.status == "flagged":
        history = replace(history, position_bias=position.finding)
    return replace(history, probes=tuple(probes_of(panel)))
