"""Audits every judge on every criterion."""

from collections import defaultdict

from judgeaudit.audit.checks.blind_spots import check_blind_spots
from judgeaudit.audit.checks.contest import hold_contest
from judgeaudit.audit.checks.halo import check_halo
from judgeaudit.audit.checks.humans import check_alt_test
from judgeaudit.audit.checks.ranking import rank_judges
from judgeaudit.audit.choice.choosing import choose
from judgeaudit.audit.criterion import audit_criterion
from judgeaudit.audit.result import Audit, CriterionAudit, JudgeAudit, Method
from judgeaudit.audit.revisions import revisions_of
from judgeaudit.audit.rules.mending import jury_step
from judgeaudit.audit.verdict import worst
from judgeaudit.core.item import settings_used
from judgeaudit.core.provenance import rubric_hash
from judgeaudit.core.scores import Scores
from judgeaudit.core.wording import listed, listed_in_quotes
from judgeaudit.study.catalog import MOST_SLICES
from judgeaudit.study.fingerprints import fingerprints
from judgeaudit.study.labels import Labels
from judgeaudit.study.panel import Panel
from judgeaudit.study.settings import Settings
from judgeaudit.study.study import Study


def audit_scores(scores: Scores, labels: Labels, settings: Settings) -> Audit:
    study = Study(scores, labels, settings)
    panels = {criterion.name: study.panels_to_audit(criterion) for criterion in scores.rubric.criteria}
    judges, notes = [], list(scores.notes)
    for judge in scores.judge_names:
        if own := [by_judge[judge] for by_judge in panels.values() if judge in by_judge]:
            judges.append(_audit_judge(own))
        if unasked := [name for name, by_judge in panels.items() if judge not in by_judge]:
            notes.append(
                f"{judge} has no scores for {listed_in_quotes(unasked)}, which its verdict therefore does not cover."
            )
    for field in settings.by:
        if (values := len(set(study.catalog.field(field)))) > MOST_SLICES:
            notes.append(f'"{field}" has {values:,} values; only the commonest {MOST_SLICES} are shown as slices.')
    only = listed([f"{field} is {' or '.join(values)}" for field, values in settings.where.items()])
    judges = _pointing_to_a_jury(judges)
    contests = [contest for by_judge in panels.values() if (contest := hold_contest(list(by_judge.values())))]
    return Audit(
        rubric=scores.rubric.name,
        rubric_hash=rubric_hash(scores.rubric),
        claim=scores.rubric.claim,
        verdict=worst([judge.verdict for judge in judges]),
        choice=choose(judges, contests) if judges else None,
        judges=judges,
        rankings=list(map(rank_judges, contests)),
        wordings=revisions_of(scores, labels, settings),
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
            split=settings.split,
            sequential=settings.sequential or labels.sequential,
            examples=settings.examples,
        ),
        output_settings=settings_used(filter(None, map(scores.items.get, study.catalog.ids))),
        input_hashes=fingerprints([panel for by_judge in panels.values() for panel in by_judge.values()]),
        notes=notes,
    )


def _pointing_to_a_jury(judges: list[JudgeAudit]) -> list[JudgeAudit]:
    """On the criteria that have several judges, none of them trusted or itself a jury."""
    by_criterion: defaultdict[str, list[CriterionAudit]] = defaultdict(list)
    for each in (each for judge in judges for each in judge.criteria):
        by_criterion[each.criterion].append(each)

    def advised(each: CriterionAudit) -> CriterionAudit:
        rivals = by_criterion[each.criterion]
        if len(rivals) < 2 or any(rival.verdict == "trust" or rival.labels.refitted for rival in rivals):
            return each
        return each.model_copy(update={"next_step": jury_step(each.reasons[0].code, each.next_step)})

    return [judge.model_copy(update={"criteria": list(map(advised, judge.criteria))}) for judge in judges]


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
