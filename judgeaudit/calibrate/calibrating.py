"""Makes one derived judge from the members' scores and the labels, audits it, and says what to do next."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from judgeaudit.advice import Option
from judgeaudit.audit.auditing import audit_criterion
from judgeaudit.audit.result import CriterionAudit
from judgeaudit.audit.rules.next_steps import BEYOND_CALIBRATION
from judgeaudit.audit.verdict import worst
from judgeaudit.calibrate.derived import derived_scores, inherited, member_record, ratings_of, texts_hash, with_strata
from judgeaudit.calibrate.fitting import FEWEST_LABELS, CrossFit
from judgeaudit.calibrate.gain import Gain, Member, gain_of, members_of, why_no_claim
from judgeaudit.calibrate.jury import FOLDS, Jury, eligible_members, member_panels
from judgeaudit.calibrate.recipe import CriterionRecipe, Decisions, Recipe
from judgeaudit.calibrate.result import Calibrated, CriterionCalibration, DecisionCounts
from judgeaudit.calibrate.routing import Routed, Routing, route
from judgeaudit.calibrate.rule import Method, Rule, outcomes
from judgeaudit.core.formatting import decimal, exact_percent, listed_in_quotes, percent, span
from judgeaudit.core.history_cells import judge_cell
from judgeaudit.core.judge import Judge, RecordedHistory
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.evidence.designs import Stratified
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence, notes_on_tries


def described(rule: Rule) -> str:
    if rule.method == "judge":
        best, *others = rule.members
        stand_ins = listed_in_quotes(others)
        return f'"{best}" as it is' + (f" (with {stand_ins} where it has no score)" if stand_ins else "")
    if len(rule.members) == 1:
        return f'"{rule.members[0]}", refitted'
    return f"the {'plain vote' if rule.method == 'vote' else 'fitted jury'} of {len(rule.members)} judges"


def finding(fitted: CrossFit, gain: Gain) -> str:
    rule = described(fitted.final.rule)
    if not fitted.folds:
        return (
            f"Nothing was fitted, which takes {FEWEST_LABELS} labelled answers in {FOLDS} groups, not all with the "
            f"same label. This is {rule}."
        )
    figures = (
        f"kappa {decimal(gain.after.point)} against the best judge's {decimal(gain.before.point)}, "
        f"a gain of likely {span(gain.gain, decimal)}"
    )
    if gain.helped:
        pooled = ", with its judgments pooled," if fitted.final.rule.method == "judge" else ""
        return f"It helps. On answers that it has not seen, {rule}{pooled} has {figures}."
    if fitted.final.rule.method == "judge":
        return f"Nothing helps: no vote or fitted model beats {rule}, so that is handed back."
    if why := why_no_claim(fitted.jury):
        return f"No gain is claimed for {rule}, with {figures}: {why}."
    return f"No gain is shown. The best on answers that it has not seen is {rule}, with {figures}."


def reversal_warnings(members: list[Member], method: Method) -> list[str]:
    """A fit turns such a judge round, and would so hide labels that were read backwards."""
    backwards = [each for each in members if each.used and each.alone.below(0)]
    if method != "fitted" or not backwards or any(each.alone.above(0) for each in members):
        return []
    return [
        f'"{backwards[0].judge}" agrees with people less than chance would (kappa '
        f"{decimal(backwards[0].alone.point)}), and the fit turns it round. If it is the labels or the scale that are "
        "reversed, every new score is too. Read a few answers before you use it."
    ]


def routing_finding(routing: Routing, all_scored: bool = True) -> str:
    answers = "answers" if all_scored else "the answers that have a score,"
    allowed = exact_percent(routing.max_error)
    if not routing.share:
        return f"It can't promise at most {allowed} wrong, so it decides nothing: {routing.error.reason}."
    text = (
        f"It can decide {percent(routing.share)} of {answers} with at most {allowed} wrong "
        f"(likely {span(routing.error, percent)})."
    )
    if (bad := routing.bad_passed) and bad.defined:
        text += f" Of the bad answers, {percent(bad.point)} get through unseen (likely {span(bad, percent)})."
    if routing.raters_differ:
        text += f" Two raters differ on {percent(routing.raters_differ.point)} of those that it decides."
    return text


def next_step(fitted: CrossFit, audit: CriterionAudit, members: list[Member], routing: Routing | None) -> str:
    convicted = [each.judge for each in members if each.used and each.convicted]
    is_inherited = audit.reasons[0].code in ("probe_flagged", "probe_suspected", "position_bias")
    if is_inherited and convicted and any(not each.convicted for each in members):
        names = listed_in_quotes(convicted)
        return f"It inherits that from {names}. Calibrate again, naming only the others with --judge."
    if routing and not routing.share:
        return _without_a_promise(routing, fitted.jury.criterion)
    misses_a_gate = audit.verdict != "trust" and any(gate.estimate.point < gate.threshold for gate in audit.gates)
    if is_inherited or not (misses_a_gate and fitted.folds):
        return audit.next_step
    step = audit.next_step if audit.verdict == "inconclusive" else BEYOND_CALIBRATION
    if routing is None and outcomes(fitted.jury.criterion):
        return f"{step} With --max-error, it may still decide the answers that it is sure of."
    return step


def _without_a_promise(routing: Routing, criterion: Criterion) -> str:
    measured = [each for each in routing.tried if each.error.defined]
    if not measured:
        if not outcomes(criterion):
            return "Set `pass_at` in the rubric, or leave --max-error out."
        return "Label answers drawn at random from all of them (`judgeaudit sample`), or leave --max-error out."
    best = min(measured, key=lambda each: each.error.upper)
    more = "Label more answers" if best.error.point < routing.max_error else "Add a stronger judge"
    step = (
        f"{more}, or allow more error: the least that these labels show is {percent(best.error.upper)}, "
        f"on {percent(best.share)} of the answers."
    )
    if criterion.scale.numeric and criterion.pass_mark is None:
        step += " A score one step out counts as wrong: if only pass or fail matters, set `pass_at` in the rubric."
    return step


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
    def history(self) -> RecordedHistory:
        jury = self.fitted.jury
        own, behind_the_folds = inherited(jury, self.members), inherited(jury, self._in_any_fold)
        history = replace(
            own,
            in_prompt=behind_the_folds.in_prompt,
            fitted_on=behind_the_folds.fitted_on,
            cross_fitted=bool(self.fitted.folds) or own.cross_fitted,
        )
        return with_strata(history, jury)

    def step(self) -> CriterionRecipe:
        jury = self.fitted.jury
        mock = any(jury.panels[name].judge.mock for name in self.members)
        judge = Judge(self.name, mock=mock, records={jury.criterion.name: inherited(jury, self.members)})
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


def calibrate_scores(evidence: Evidence, name: str, max_error: float | None) -> Derivation:
    """Fit one judge of this name to the scores of all the evidence's judges, and audit it out of fold."""
    scores, settings = evidence.scores, evidence.settings
    _require_labels(evidence)
    if isinstance(design := evidence.design, Stratified) and design.by and design.by.judge == name:
        raise InputError(f'The labels were drawn by the scores of "{name}". Give the new judge another --name.')
    juries = [
        eligible_members(Jury(panels)) for each in scores.rubric.criteria if (panels := member_panels(evidence, each))
    ]
    mended = {jury.criterion.name: mend(jury, name, max_error) for jury, _ in juries}
    fitted_on = {
        item_id: texts_hash(scores, item_id)
        for each in mended.values()
        for item_id in evidence.catalog.ids_of(each.fitted.jury.training.labelled.items)
    }
    steps = [each.step() for each in mended.values()]
    recipe = Recipe(name=name, criteria=steps, where=settings.where, fitted_on=fitted_on)
    ratings, histories = [each.ratings for each in mended.values()], {key: each.history for key, each in mended.items()}
    derived = derived_scores(scores, recipe, Ratings.joined(ratings), histories)
    audited, costs = evidence.with_scores(derived), _costs(scores)
    criteria = [
        _reported(each, audit_criterion(audited.panels(each.fitted.jury.as_scored, Purpose.AUDIT)[name]), costs)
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
        notes=[
            *evidence.notes(Purpose.FIT),
            *notes_on_tries(evidence),
            *(note for _, notes in juries for note in notes),
        ],
    )
    return Derivation(result, derived, recipe)


def _require_labels(evidence: Evidence) -> None:
    if not evidence.has_labels:
        raise InputError(
            f"There are no labels to fit to. Give them with {Option('human')}, or a saved {Option('recipe')} to apply."
        )
    if not len(evidence.labels(Purpose.FIT)) and (why := evidence.notes_on(evidence.left_out(Purpose.FIT))):
        raise InputError(" ".join(["No label can be fitted to.", *why]))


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
