"""Applies a recipe to new scores, once it is sure that they come from the same judges, asked in the same way."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from judgeaudit.advice import Option
from judgeaudit.calibrate.calibrating import Derivation
from judgeaudit.calibrate.derived import (
    answers_fitted_on,
    derived_scores,
    inherited_history,
    is_asked_together,
    member_record,
    ratings_of,
)
from judgeaudit.calibrate.findings import describe_rule
from judgeaudit.calibrate.jury import Jury, member_coverage, member_panels
from judgeaudit.calibrate.opinions import Opinions
from judgeaudit.calibrate.recipe import CriterionRecipe, Recipe
from judgeaudit.calibrate.result import Calibrated, CriterionCalibration, DecisionCounts
from judgeaudit.calibrate.rule import Method
from judgeaudit.calibrate.shared_words import shared_words_in
from judgeaudit.calibrate.total import WORKED_OUT
from judgeaudit.core.formatting import count, listed, listed_in_quotes, percent
from judgeaudit.core.history_cells import DetailsCell, recorded_probes
from judgeaudit.core.judge import RecordedHistory
from judgeaudit.core.ratings import MAX_FAILED_SHARE, Ratings
from judgeaudit.core.rubric import TOTAL, Criterion, Rubric, Total
from judgeaudit.core.scale import Scale
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.settings import Settings
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Estimate

_UNMEASURED = Estimate.undefined("a recipe is applied without labels")
_REMEDY = "Score with the recipe's own judges, or calibrate again."
_RECIPE_SETTINGS = ("pass_at", "gates", "exempt_from")
"""The recipe was measured under these settings of a criterion, so its own replace those of new scores."""
_MOST_DRIFT = 0.5
"""New answers may share this many standard deviations more or fewer words than those that a router was fitted on."""


def apply_recipe(recipe: Recipe, evidence: Evidence, source: str) -> Derivation:
    """Score the evidence's answers by the recipe. `source` is what messages call the scores."""
    # The history is put on record first, since the criteria may be renamed and changed below.
    scores, settings = _with_criterion_named(recipe, evidence.recorded()), evidence.settings
    criteria = [criterion_for(part, scores.rubric, source) for part in recipe.criteria]
    total = total_for(recipe, scores.rubric, criteria)
    rubric_notes = list(_notes_on_rubric(scores, criteria, total))
    scores = replace(scores, rubric=scores.rubric.model_copy(update={"criteria": tuple(criteria), "total": total}))
    _require_points(recipe, scores, source)
    evidence, known = evidence.with_scores(scores), answers_fitted_on(recipe, scores)
    ratings, histories, notes = [], {}, [*scores.notes, *rubric_notes]
    coverage_warnings: list[str] = []
    for part, criterion in zip(recipe.criteria, criteria, strict=True):
        jury = _jury_for(part, evidence, criterion, source)
        _require_same_way_of_asking(recipe, part, jury, scores, source)
        notes += _check_members(part, jury, source, scores.unread_columns)
        opinions = replace(jury.opinions, shared_words=shared_words_in(jury.catalog, criterion, part.sources))
        notes += _check_texts(part, jury, opinions, source)
        coverage_warnings += [*_coverage_warnings(part, jury), *_drift_warnings(part, jury, opinions)]
        decided = part.decide(opinions)
        ratings.append(ratings_of(recipe.name, jury, list(jury.panels), decided))
        history = _with_known_faults(inherited_history(jury, list(jury.panels)), part)
        histories[criterion.name] = replace(history, fitted_on=history.fitted_on | known)
    derived = derived_scores(scores, recipe, Ratings.joined(ratings), histories, coverage_warnings)
    results = [
        _criterion_result(part.criterion, part.rule.method, f"The judge is {describe_rule(part.rule)}.", own)
        for part, own in zip(recipe.criteria, ratings, strict=True)
    ]
    if total:
        totals = evidence.with_scores(derived).by_answer.scores.ratings.where("criterion", {TOTAL})
        results.append(_criterion_result(TOTAL, "total", WORKED_OUT, totals))
    result = Calibrated(
        judge=recipe.name,
        mock=derived.judge(recipe.name).mock,
        verdict="inconclusive",
        criteria=results,
        recipe_hash=recipe.hash,
        from_recipe=True,
        level=settings.confidence.level,
        notes=list(dict.fromkeys([*notes, *coverage_warnings, *_notes(recipe, settings, len(known))])),
    )
    return Derivation(result, derived, recipe)


def _with_criterion_named(recipe: Recipe, scores: Scores) -> Scores:
    """Give the scores' only criterion the recipe's name for it, since a table of one criterion need not name it."""
    (criterion, *others), (part, *other_parts) = scores.rubric.criteria, recipe.criteria
    if others or other_parts or criterion.name != "score":
        return scores
    ratings = replace(scores.ratings, criterion=np.full(len(scores.ratings), part.criterion, object))
    rubric = scores.rubric.model_copy(update={"criteria": (criterion.model_copy(update={"name": part.criterion}),)})
    judges = {name: each.with_record(part.criterion, each.recorded("score")) for name, each in scores.judges.items()}
    return replace(scores, ratings=ratings, rubric=rubric, judges=judges)


def criterion_for(part: CriterionRecipe, rubric: Rubric, source: str) -> Criterion:
    """Return the scores' criterion, with the pass mark, gates and exemptions that the recipe was measured under."""
    criterion, then = rubric.find(part.criterion), part.history
    if criterion is None:
        raise InputError(f'{source}: there are no scores on "{part.criterion}", which the recipe is for. {_REMEDY}')
    if _comparable(criterion.scale) != _comparable(then.scale) or criterion.higher_is_better != then.higher_is_better:
        raise InputError(f'{source}: "{criterion.name}" is on another scale than the recipe was fitted on. {_REMEDY}')
    kept = {name: getattr(then, name) for name in _RECIPE_SETTINGS}
    return criterion.model_copy(update={"scale": part.as_scored.scale, **kept})


def _comparable(scale: Scale) -> object:
    """Return what two scales must share. For numbers that is the range, since new scores may happen to be all whole."""
    return scale.describe() if scale.numeric else scale.model_dump()


def total_for(recipe: Recipe, rubric: Rubric, criteria: list[Criterion]) -> Total | None:
    """Return the total that the recipe was measured with, or else that of these scores if the recipe has its parts."""
    total = recipe.total or rubric.total
    try:
        return total and total.over(tuple(criteria))
    except ValueError:
        return None


def _require_points(recipe: Recipe, scores: Scores, source: str) -> None:
    """Refuse checks that are known only from their rows, since a fault would be taken for a requirement."""
    checks = (check for each in scores.ids for check in scores.checklist(each).values())
    if recipe.has_faults and not any(check.text_hash or check.is_fault for check in checks):
        raise InputError(
            f"{source}: the recipe treats faults apart from requirements, and these checks' points are unknown. Give "
            f"the checklists with {Option('items')}."
        )


def _require_same_way_of_asking(recipe: Recipe, part: CriterionRecipe, jury: Jury, scores: Scores, source: str) -> None:
    ways = {True: "in one call (`together`)", False: "in separate calls"}
    for name, panel in jury.panels.items():
        then, now = name in recipe.together, is_asked_together(scores, name)
        has_same_prompt = panel.judge.identity.prompt and panel.judge.identity.prompt == part.members[name].prompt_hash
        if then != now and not has_same_prompt:
            remedy = _REMEDY if now else f"If it was asked that way here too, give its {Option('rubric')}. {_REMEDY}"
            raise InputError(
                f'{source}: the recipe was fitted on "{name}" as asked {ways[then]}, which is another judge than one '
                f"asked {ways[now]}. {remedy}"
            )


def _notes_on_rubric(scores: Scores, criteria: list[Criterion], total: Total | None) -> Iterator[str]:
    """Yield a note on each criterion or setting of the scores' own rubric that the written table will lack."""
    if scores.rubric.total and not total:
        yield "The recipe lacks a criterion or a pass mark that the total needs, so the total is left out."
    elif scores.rubric.total not in (None, total):
        yield "The recipe has its own `total`, which replaces that of these scores."
    used = {each.name: each for each in criteria}
    for own in scores.rubric.criteria:
        if own.name not in used:
            yield f'The recipe is not for "{own.name}", so those scores are left out.'
            continue
        for name in _RECIPE_SETTINGS:
            if getattr(own, name) not in (getattr(used[own.name], name), Criterion.model_fields[name].default):
                yield f'On "{own.name}", the recipe has its own `{name}`, which replaces that of these scores.'


def _jury_for(part: CriterionRecipe, evidence: Evidence, criterion: Criterion, source: str) -> Jury:
    panels = member_panels(evidence, criterion)
    if lacking := [name for name in part.needed if name not in panels]:
        here = listed_in_quotes(panels) or "none"
        raise InputError(
            f'{source}: the recipe needs scores by {listed_in_quotes(lacking)} on "{criterion.name}", and the judges '
            f"here are {here}. {_REMEDY}"
        )
    own = {name: panels[name] for name in part.members if name in panels}
    return Jury({name: panel.at_pass_mark() if part.as_pass_fail else panel for name, panel in own.items()})


def _check_members(part: CriterionRecipe, jury: Jury, source: str, unread: Mapping[str, str]) -> Iterator[str]:
    """Refuse a member that differs from the recipe's, and yield a note on each that could not be checked."""
    for name, panel in jury.panels.items():
        then, now, place = part.members[name], member_record(jury, name), f'{source}: "{name}"'
        asked_then = part.history.questions
        if asked_then and not panel.history.questions <= set(asked_then):
            raise InputError(f'{place} was asked another question than "{asked_then[0].start}". {_REMEDY}')
        if then.judge_hash and now.judge_hash not in (None, then.judge_hash):
            raise InputError(
                f"{place} is another model, or has other settings, than the recipe was fitted on. {_REMEDY}"
            )
        if then.prompt_hash and now.prompt_hash not in (None, then.prompt_hash):
            raise InputError(f"{place} was given another wording than the recipe was fitted on. {_REMEDY}")
        if now.judgments < then.judgments or (part.history.both_orders and not jury.in_both_orders):
            raise InputError(
                f"{place} has fewer repeats or orders than the recipe was fitted on "
                f"({count(then.judgments, 'judgment')} an answer). {_REMEDY}"
            )
        if now.signals and (lacking := [signal for signal in then.signals if signal not in now.signals]):
            # The column may be there, with a cell that could not be read.
            why = unread.get(lacking[0], _REMEDY)
            raise InputError(f"{place} gives no {lacking[0]} here, which the recipe reads. {why}")
        if not (then.judge_hash and now.judge_hash):
            yield (
                f'"{name}" is known only by its name, so nothing shows that it is the same judge. The recipe holds '
                "only if its model and prompt are unchanged."
            )


def _check_texts(part: CriterionRecipe, jury: Jury, opinions: Opinions, source: str) -> Iterator[str]:
    """Refuse answers if all lack a text that the router reads, and yield a note where some do."""
    for name in part.sources:
        lacking = np.isnan(opinions.shared_with(name)).any(axis=1)
        reads = f"recipe chooses what to leave to people by the words that an answer shares with its {name}"
        if lacking.all():
            raise InputError(f'{source}: the {reads}. Give the answers, with "{name}", in {Option("items")}.')
        if left := int((lacking & jury.scored).sum()):
            yield (
                f"The {reads}, so it leaves to people the {count(left, jury.catalog.noun)} with no {name} or no text "
                f'on "{part.criterion}".'
            )
    if part.router and part.router.model.inputs.length and np.isnan(opinions.lengths).all():
        raise InputError(
            f"{source}: the recipe reads the answers' lengths to choose what to leave to people. Give the answers with "
            f"{Option('items')}."
        )


def _coverage_warnings(part: CriterionRecipe, jury: Jury) -> Iterator[str]:
    """Warn of each member that scored fewer answers than at fitting, which leaves more for the others to decide.

    These sentences go into the derived judge's hash, so rewording them changes it.
    """
    for name in part.needed:
        now, then = member_coverage(jury, name), part.members[name].share
        if now.below(then - MAX_FAILED_SHARE):
            yield (
                f'"{name}" scored {percent(now.point)} of these answers on "{part.criterion}", against {percent(then)} '
                "when the recipe was fitted. So its figures, its promise and its saved audit don't hold here. Score "
                "the rest with that judge, or calibrate again."
            )


def _drift_warnings(part: CriterionRecipe, jury: Jury, opinions: Opinions) -> Iterator[str]:
    """Warn where the answers surely share far more or fewer words with a source than those at fitting did.

    A system that has learnt to copy words has more of its passes decided, and the wrong ones among them go unseen.
    These sentences go into the derived judge's hash too.
    """
    for name in part.sources:
        assert part.router is not None
        then, now = part.router.model.inputs.shared_words[name], opinions.shared_with(name)
        known = jury.scored & np.isfinite(now).all(axis=1)
        sample = jury.first.sample(known).bonferroni(now.shape[1])
        for values, mean, spread in zip(now[known].T, then.mean, then.spread, strict=True):
            found, margin = rates.mean(values, (0, 1), sample), _MOST_DRIFT * spread
            if found.above(mean + margin) or found.below(mean - margin):
                yield (
                    f'On "{part.criterion}", these answers share far {"more" if found.point > mean else "fewer"} words '
                    f"with their {name} than those that the recipe was fitted on, and it routes by that. So its "
                    "promise and its saved audit don't hold here. Label some of these answers, and calibrate again."
                )
                break


def _with_known_faults(history: RecordedHistory, part: CriterionRecipe) -> RecordedHistory:
    """Add the faults that the recipe has on record. What a probe found stands until a member is probed again."""
    probes = {probe.probe: probe for probe in recorded_probes(part.history, DetailsCell())}
    probes |= {
        probe.probe: probe for probe in history.probes if probe.status != "inconclusive" or probe.probe not in probes
    }
    return replace(
        history,
        questions=history.questions or frozenset(part.history.questions),
        probes=tuple(probes.values()),
        position_bias=history.position_bias or part.history.position_bias,
    )


def _notes(recipe: Recipe, settings: Settings, known: int) -> Iterator[str]:
    if known:
        yield f"The recipe was fitted on {known:,} of these answers, so an audit will leave their labels out."
    if recipe.where and recipe.where != settings.where:
        only = listed([f"{name} is {' or '.join(values)}" for name, values in recipe.where.items()])
        yield f"The recipe was fitted only where {only}, and promises nothing for other answers."


def _criterion_result(
    name: str, method: Method | Literal["total"], finding: str, ratings: Ratings
) -> CriterionCalibration:
    return CriterionCalibration(
        criterion=name,
        method=method,
        before=_UNMEASURED,
        after=_UNMEASURED,
        gain=_UNMEASURED,
        helped=False,
        finding=finding,
        verdict="inconclusive",
        summary="Nothing was measured here. The recipe's figures hold for answers like those that it was fitted on.",
        reasons=[],
        warnings=[],
        next_step="Now and then, label some new answers and audit these scores against them.",
        routing=None,
        members=[],
        labelled=0,
        unit="check" if any(ratings.check) else "answer",
        **dict(DecisionCounts.of(ratings)),
    )
