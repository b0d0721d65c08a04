"""Makes one derived judge from the members' scores and the labels, and audits it."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from judgeaudit.advice import Option
from judgeaudit.audit.auditing import audit_criterion
from judgeaudit.audit.checks.judges import as_contenders
from judgeaudit.audit.result import CriterionAudit
from judgeaudit.audit.verdict import worst
from judgeaudit.calibrate.derived import (
    derived_scores,
    inherited_history,
    is_asked_together,
    member_record,
    ratings_of,
    texts_hash,
    with_strata,
)
from judgeaudit.calibrate.findings import gain_finding, kappa_gate, next_step
from judgeaudit.calibrate.fitting import CrossFit
from judgeaudit.calibrate.gain import gain_of, members_of
from judgeaudit.calibrate.jury import Jury, eligible_members, member_panels
from judgeaudit.calibrate.recipe import CriterionRecipe, Decisions, Recipe
from judgeaudit.calibrate.result import Calibrated, CriterionCalibration, DecisionCounts
from judgeaudit.calibrate.routing import Routed, route
from judgeaudit.calibrate.total import total_result
from judgeaudit.core.history_cells import judge_cell
from judgeaudit.core.judge import Judge, RecordedHistory
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.evidence.designs import Stratified
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence, notes_on_tries


class Derivation(NamedTuple):
    """A derived judge: what is reported of it, its scores, and the recipe that makes more."""

    result: Calibrated
    scores: Scores
    recipe: Recipe


@dataclass(frozen=True)
class DerivedJudge:
    """The derived judge on one criterion."""

    name: str
    fitted: CrossFit
    routed: Routed | None

    @property
    def members(self) -> list[str]:
        """The judges that it reads: those of its rule or, with a router, all of them."""
        return list(self.fitted.jury.panels) if self.routed and self.routed.router else self.fitted.final.rule.members

    @property
    def is_cross_fitted(self) -> bool:
        return self.fitted.is_out_of_fold or bool(self.routed and self.routed.router)

    @property
    def used_labels(self) -> bool:
        """Whether the labels shaped it. If not, they may still grade the scores that its recipe gives."""
        return self.is_cross_fitted or (self.fitted.is_handed_back and len(self.fitted.jury.panels) > 1)

    @cached_property
    def ratings(self) -> Ratings:
        scores, routed = self.fitted.scores, self.routed
        confidence = routed.confidence if routed else np.full(len(scores), np.nan)
        left = ~routed.decided if routed else np.zeros(len(scores), dtype=bool)
        decisions = Decisions(scores, confidence, left)
        return ratings_of(self.name, self.fitted.jury, self._in_any_fold, decisions)

    @property
    def _in_any_fold(self) -> list[str]:
        return list(dict.fromkeys([*self.members, *(name for fit in self.fitted.folds for name in fit.rule.members)]))

    @cached_property
    def history(self) -> RecordedHistory:
        jury = self.fitted.jury
        own, behind_the_folds = inherited_history(jury, self.members), inherited_history(jury, self._in_any_fold)
        history = replace(
            own,
            in_prompt=behind_the_folds.in_prompt,
            fitted_on=behind_the_folds.fitted_on,
            cross_fitted=self.is_cross_fitted,
        )
        return with_strata(history, jury)

    def recipe(self) -> CriterionRecipe:
        jury = self.fitted.jury
        mock = any(jury.panels[name].judge.mock for name in self.members)
        judge = Judge(self.name, mock=mock, records={jury.criterion.name: inherited_history(jury, self.members)})
        return CriterionRecipe(
            criterion=jury.criterion.name,
            history=judge_cell(judge, jury.as_asked, Ratings.from_rows([])),
            as_pass_fail=jury.criterion is not jury.as_scored,
            members={name: member_record(jury, name) for name in self.members},
            rule=self.fitted.final.rule,
            routed=self.routed is not None,
            router=self.routed.router if self.routed else None,
        )


def calibrate_scores(evidence: Evidence, name: str, max_error: float | None) -> Derivation:
    """Fit one judge of this name to the scores of all the evidence's judges, and audit it out of fold."""
    scores, settings = evidence.scores, evidence.settings
    _require_labels(evidence)
    if isinstance(design := evidence.design, Stratified) and design.by and design.by.judge == name:
        raise InputError(
            f'The labels were drawn by the scores of "{name}". Give the new judge another {Option("name")}.'
        )
    juries = [
        eligible_members(Jury(panels)) for each in scores.rubric.criteria if (panels := member_panels(evidence, each))
    ]
    derived_judges = {jury.criterion.name: derive_judge(jury, name, max_error) for jury, _ in juries}
    fitted_on = {
        item_id: texts_hash(scores, item_id)
        for each in derived_judges.values()
        if each.used_labels
        for item_id in each.fitted.jury.catalog.answer_ids(each.fitted.jury.training.labelled.items)
    }
    parts = [each.recipe() for each in derived_judges.values()]
    total = scores.rubric.with_only(*(jury.as_asked for jury, _ in juries)).total
    recipe = Recipe(
        name=name,
        criteria=parts,
        where=settings.where,
        fitted_on=fitted_on,
        total=total,
        together=sorted({each for part in parts for each in part.members if is_asked_together(scores, each)}),
        has_faults=scores.rubric.has_checklist
        and any(check.is_fault for each in scores.ids for check in scores.checklist(each).values()),
    )
    ratings = [each.ratings for each in derived_judges.values()]
    histories = {
        criterion: replace(each.history, picked_among=_picked_among(each.fitted, evidence))
        for criterion, each in derived_judges.items()
    }
    derived = derived_scores(scores, recipe, Ratings.joined(ratings), histories)
    audited, costs = evidence.with_scores(derived), _costs(scores)
    criteria = [
        _criterion_result(each, audit_criterion(audited.panels(each.fitted.jury.as_asked, Purpose.AUDIT)[name]), costs)
        for each in derived_judges.values()
    ]
    if total:
        unrouted = Ratings.joined([replace(each, routed=None).ratings for each in derived_judges.values()])
        fits = [derived_judges[part].fitted for part in total.parts]
        criteria.append(total_result(evidence, audited, evidence.with_scores(replace(derived, ratings=unrouted)), fits))
    result = Calibrated(
        judge=name,
        mock=derived.judge(name).mock,
        verdict=worst([each.verdict for each in criteria]),
        criteria=criteria,
        recipe_hash=recipe.hash,
        from_recipe=False,
        level=settings.confidence.level,
        notes=[
            *evidence.notes(Purpose.FIT),
            *notes_on_tries(evidence),
            *(note for _, notes in juries for note in notes),
        ],
    )
    return Derivation(result, derived, recipe)


def _picked_among(fitted: CrossFit, evidence: Evidence) -> int:
    """Count the contenders that the gates must allow for, as an audit of the members would.

    A vote or a fit of them all picks none. Any other judge keeps the luck of whichever members came out best.
    """
    criterion, members = fitted.jury.as_asked, fitted.jury.panels
    panels = as_contenders(evidence.panels(criterion, Purpose.AUDIT), partial(evidence.unchosen_panels, criterion))
    contenders = max(panels[name].contenders for name in members)
    picks_one = any(fit.rule.method == "judge" for fit in fitted.fits)
    return contenders if picks_one or contenders > len(members) else 1


def _require_labels(evidence: Evidence) -> None:
    if not evidence.has_labels:
        raise InputError(
            f"Calibrating needs people's labels. Give them with {Option('human')}, or apply an earlier calibration "
            f"with {Option('recipe')}."
        )
    if not len(evidence.labels(Purpose.FIT)) and (why := evidence.notes_on(evidence.left_out(Purpose.FIT))):
        raise InputError(" ".join(["None of the labels can be used for calibrating.", *why]))


def derive_judge(jury: Jury, name: str, max_error: float | None) -> DerivedJudge:
    """Fit a judge of this name to the jury's scores and, with `max_error`, choose the answers that it decides."""
    fitted = CrossFit.of(jury)
    return DerivedJudge(name, fitted, None if max_error is None else route(fitted, max_error))


def _costs(scores: Scores) -> dict[str, float]:
    """Return each judge's cost for 1,000 answers on one criterion, where that was recorded."""
    ratings = scores.ratings
    answers = Counter(judge for judge, _, _ in set(zip(ratings.source, ratings.criterion, ratings.id, strict=True)))
    made = {name: scores.judge(name).provenance for name in answers}
    return {
        name: round(1000 * each.cost / answers[name], 6)
        for name, each in made.items()
        if each and each.cost is not None
    }


def _criterion_result(judge: DerivedJudge, audit: CriterionAudit, costs: dict[str, float]) -> CriterionCalibration:
    fitted, routing = judge.fitted, judge.routed.routing if judge.routed else None
    gain, members = gain_of(fitted), members_of(fitted, judge.members, costs)
    step, command = next_step(fitted, audit, gain, members, routing)
    kappa = kappa_gate(audit)
    return CriterionCalibration(
        criterion=audit.criterion,
        method=fitted.final.rule.method,
        **dict(gain),
        finding=gain_finding(fitted, gain, members, is_routed=routing is not None),
        verdict=audit.verdict,
        summary=audit.summary,
        reasons=audit.reasons,
        warnings=audit.warnings,
        next_step=str(step),
        next_command=command,
        routing=routing,
        on_decided=kappa.estimate if kappa and routing and 0 < routing.share < 1 else None,
        members=members,
        labelled=len(fitted.jury.training),
        unit=fitted.jury.catalog.noun,
        **dict(DecisionCounts.of(judge.ratings)),
    )
