"""Audits every judge on every criterion."""

from judgeaudit.audit.checks.blind_spots import check_blind_spots
from judgeaudit.audit.checks.halo import check_halo
from judgeaudit.audit.checks.humans import check_alt_test
from judgeaudit.audit.checks.ranking import rank_judges
from judgeaudit.audit.criterion import audit_criterion
from judgeaudit.audit.result import Audit, JudgeAudit, Method
from judgeaudit.audit.verdict import worst
from judgeaudit.core.item import settings_used
from judgeaudit.core.provenance import rubric_hash
from judgeaudit.core.scores import Scores
from judgeaudit.core.wording import listed
from judgeaudit.study.catalog import MOST_SLICES
from judgeaudit.study.fingerprints import fingerprints
from judgeaudit.study.labels import Labels
from judgeaudit.study.panel import Panel
from judgeaudit.study.settings import Settings
from judgeaudit.study.study import Study


def audit_scores(scores: Scores, labels: Labels, settings: Settings) -> Audit:
    study = Study(scores, labels, settings)
    panels = {criterion.name: study.panels(criterion) for criterion in scores.rubric.criteria}
    judges, notes = [], list(scores.notes)
    for judge in scores.judge_names:
        if own := [by_judge[judge] for by_judge in panels.values() if judge in by_judge]:
            judges.append(_audit_judge(own))
        if unasked := [f'"{name}"' for name, by_judge in panels.items() if judge not in by_judge]:
            notes.append(f"{judge} has no scores for {listed(unasked)}, which its verdict therefore does not cover.")
    for field in settings.by:
        if (values := len(set(study.catalog.field(field)))) > MOST_SLICES:
            notes.append(f'"{field}" has {values:,} values; only the commonest {MOST_SLICES} are shown as slices.')
    only = listed([f"{field} is {' or '.join(values)}" for field, values in settings.where.items()])
    return Audit(
        rubric=scores.rubric.name,
        rubric_hash=rubric_hash(scores.rubric),
        claim=scores.rubric.claim,
        verdict=worst([judge.verdict for judge in judges]),
        judges=judges,
        rankings=[ranking for by_judge in panels.values() if (ranking := rank_judges(list(by_judge.values())))],
        blind_spots=[spots for by_judge in panels.values() if (spots := check_blind_spots(list(by_judge.values())))],
        scope=f"This speaks for answers like those audited{only and f', where {only}'}, not for traffic that has "
        "since changed. It cannot see a bias that the labels share.",
        method=Method(
            level=settings.confidence.level,
            seed=settings.confidence.seed,
            raters=settings.raters,
            judgments=settings.judgments,
            label_design=labels.design.name,
            where=settings.where,
        ),
        output_settings=settings_used(filter(None, map(scores.items.get, study.catalog.ids))),
        input_hashes=fingerprints([panel for by_judge in panels.values() for panel in by_judge.values()]),
        notes=notes,
    )


def _audit_judge(panels: list[Panel]) -> JudgeAudit:
    judge, criteria = panels[0].judge, [audit_criterion(panel) for panel in panels]
    return JudgeAudit(
        judge=judge.name,
        verdict=worst([criterion.verdict for criterion in criteria]),
        mock=judge.mock,
        provenance=judge.provenance,
        derived_from=list(judge.derived_from),
        criteria=criteria,
        halo=check_halo(panels),
        alt_test=check_alt_test(panels),
    )
