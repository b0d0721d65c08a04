"""Makes one derived judge from the members' scores and the labels, and audits it."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from judgeaudit.audit.criterion import audit_criterion
from judgeaudit.audit.result import CriterionAudit
from judgeaudit.audit.verdict import worst
from judgeaudit.core.history_cells import judge_cell
from judgeaudit.core.judge import History, Judge
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.mend.advice import finding, next_step, reversal_warnings
from judgeaudit.mend.attendance import seated
from judgeaudit.mend.criterion_recipe import CriterionRecipe, Decisions
from judgeaudit.mend.crossfit import CrossFit
from judgeaudit.mend.derived import inherited, ratings_of, with_strata
from judgeaudit.mend.gain import gain_of, members_of
from judgeaudit.mend.identity import derived_scores, member_record, texts_hash
from judgeaudit.mend.jury import Jury, member_panels
from judgeaudit.mend.recipe import Recipe
from judgeaudit.mend.result import Calibrated, CriterionCalibration, DecisionCounts
from judgeaudit.mend.routing import Routed, route
from judgeaudit.study.designs.stratified import Stratified
from judgeaudit.study.labels import Labels
from judgeaudit.study.settings import Settings
from judgeaudit.study.study import Study


class Derivation(NamedTuple):
    """A derived judge: what is reported of it, its scores, and how to make more."""

    result: Calibrated
    scores: Scores
    recipe: Recipe


@dataclass(frozen=True)
class Mended:
    """The derived judge on one criterion."""

    name: str
    fitted: CrossFit
    routed: Routed | None

    @property
    def members(self) -> list[str]:
        """The router reads them all."""
        return list(self.fitted.jury.panels) if self.routed and self.routed.router else self.fitted.final.rule.members

    @cached_property
    def ratings(self) -> Ratings:
        scores, routed = self.fitted.scores, self.routed
        confidence = routed.confidence if routed else np.full(len(scores), np.nan)
        left = ~routed.decided if routed else np.zeros(len(scores), dtype=bool)
        decisions = Decisions(scores, confidence, left)
        return Ratings.from_rows(ratings_of(self.name, self.fitted.jury, self._in_any_fold, decisions))

    @property
    def _in_any_fold(self) -> list[str]:
        return list(dict.fromkeys([*self.members, *(name for fit in self.fitted.folds for name in fit.rule.members)]))

    @cached_property
    def history(self) -> History:
        jury = self.fitted.jury
        own, behind_the_folds = inherited(jury, self.members), inherited(jury, self._in_any_fold)
        history = replace(
            own,
            seen=behind_the_folds.seen,
            fitted_on=behind_the_folds.fitted_on,
            cross_fitted=bool(self.fitted.folds) or own.cross_fitted,
        )
        return with_strata(history, jury)

    def step(self) -> CriterionRecipe:
        jury = self.fitted.jury
        mock = any(jury.panels[name].judge.mock for name in self.members)
        judge = Judge(self.name, mock=mock, histories={jury.criterion.name: inherited(jury, self.members)})
        return CriterionRecipe(
            criterion=jury.criterion.name,
            history=judge_cell(judge, jury.as_scored, Ratings.from_rows([])),
            as_pass_fail=jury.criterion is not jury.as_scored,
            members={name: member_record(jury, name) for name in self.members},
            rule=self.fitted.final.rule,
            routed=self.routed is not None,
            router=self.routed.router if self.routed else None,
        )


def mend(jury: Jury, name: str, max_error: float | None) -> Mended:
    fitted = CrossFit.of(jury)
    return Mended(name, fitted, None if max_error is None else route(fitted, max_error))


def calibrate_scores(
    scores: Scores, labels: Labels, settings: Settings, name: str, max_error: float | None
) -> Derivation:
    """The members' histories must already hold what their probes and positions show."""
    if isinstance(design := labels.design, Stratified) and design.by and design.by.judge == name:
        raise InputError(f'The labels were drawn by the scores of "{name}". Give the new judge another --name.')
    study = Study(scores, labels, settings)
    juries = [seated(Jury(panels)) for each in scores.rubric.criteria if (panels := member_panels(study, each))]
    mended = {jury.criterion.name: mend(jury, name, max_error) for jury, _ in juries}
    fitted_on = {
        item_id: texts_hash(scores, item_id)
        for each in mended.values()
        for item_id in study.catalog.ids_of(each.fitted.jury.training.labelled.items)
    }
    steps = [each.step() for each in mended.values()]
    recipe = Recipe(name=name, criteria=steps, where=settings.where, fitted_on=fitted_on)
    ratings, histories = [each.ratings for each in mended.values()], {key: each.history for key, each in mended.items()}
    derived = derived_scores(scores, recipe, Ratings.joined(ratings), histories)
    audited, costs = Study(derived, labels, settings), _costs(scores)
    criteria = [
        _reported(each, audit_criterion(audited.panels_to_audit(each.fitted.jury.as_scored)[name]), costs)
        for each in mended.values()
    ]
    result = Calibrated(
        judge=name,
        mock=derived.judge(name).mock,
        verdict=worst([each.verdict for each in criteria]),
        criteria=criteria,
        recipe_hash=recipe.hash,
        from_recipe=False,
        level=settings.confidence.level,
        notes=[*scores.notes, *(note for _, notes in juries for note in notes)],
    )
    return Derivation(result, derived, recipe)


def _costs(scores: Scores) -> dict[str, float]:
    ratings = scores.ratings
    answers = Counter(judge for judge, _, _ in set(zip(ratings.source, ratings.criterion, ratings.id, strict=True)))
    made = {name: scores.judge(name).provenance for name in answers}
    return {
        name: round(1000 * each.cost / answers[name], 6)
        for name, each in made.items()
        if each and each.cost is not None
    }


def _reported(mended: Mended, audit: CriterionAudit, costs: dict[str, float]) -> CriterionCalibration:
    fitted, routing = mended.fitted, mended.routed.routing if mended.routed else None
    gain, members = gain_of(fitted), members_of(fitted, mended.members, costs)
    return CriterionCalibration(
        criterion=audit.criterion,
        method=fitted.final.rule.method,
        **dict(gain),
        finding=finding(fitted, gain),
        verdict=audit.verdict,
        summary=audit.summary,
        reasons=audit.reasons,
        warnings=[*reversal_warnings(members, fitted.final.rule.method), *audit.warnings],
        next_step=next_step(fitted, audit, members, routing),
        routing=routing,
        members=members,
        labelled=len(fitted.jury.training),
        **dict(DecisionCounts.of(mended.ratings)),
    )
