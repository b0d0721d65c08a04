"""Sets each version of a judge against the one before it."""

from dataclasses import replace

from judgeaudit.audit.checks.wordings import Revision, check_revisions
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scores import Scores
from judgeaudit.core.versions import is_scored_alike, of_versions
from judgeaudit.study.labels import Labels
from judgeaudit.study.settings import Settings
from judgeaudit.study.study import Study


def revisions_of(scores: Scores, labels: Labels, settings: Settings) -> list[Revision]:
    return [
        revision
        for criterion in scores.rubric.criteria
        for revision in _on_criterion(criterion, scores, labels, settings)
    ]


def _on_criterion(criterion: Criterion, scores: Scores, labels: Labels, settings: Settings) -> list[Revision]:
    versions = {
        name: replace(version.where("criterion", {criterion.name}), rubric=version.rubric.with_only(own))
        for name, version in scores.versions.items()
        for own in version.rubric.criteria
        if own.name == criterion.name and is_scored_alike(own, criterion)
    }
    if len(versions) < 2:
        return []
    together = of_versions(replace(scores, versions=versions), list(versions))
    panels = Study(together, labels, settings).panels_to_audit(criterion)
    return check_revisions([panels[name] for name in versions if name in panels])
