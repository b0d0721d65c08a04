"""Applies a recipe to new scores, once it is sure that they come from the same judges, asked in the same way."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from judgeaudit.calibrate.calibrating import Derivation, described
from judgeaudit.calibrate.derived import derived_scores, inherited, known_answers, member_record, ratings_of
from judgeaudit.calibrate.jury import Jury, attendance, member_panels
from judgeaudit.calibrate.recipe import CriterionRecipe, Recipe
from judgeaudit.calibrate.result import Calibrated, CriterionCalibration, DecisionCounts
from judgeaudit.core.formatting import count, listed, listed_in_quotes, percent
from judgeaudit.core.history_cells import DetailsCell, recorded_probes
from judgeaudit.core.judge import RecordedHistory
from judgeaudit.core.ratings import MOST_FAILED, Ratings
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scale import Scale
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.settings import Settings
from judgeaudit.stats.estimate import Estimate

_UNMEASURED = Estimate.undefined("a recipe is applied without labels")
_AGAIN = "Score with the recipe's own judges, or calibrate again."
_PROMISED_UNDER = ("pass_at", "gates", "exempt_from")


def apply_recipe(recipe: Recipe, evidence: Evidence, source: str) -> Derivation:
    """`source` names the scores, for a message."""
    # The history is put on record first, since the criteria may be renamed and changed below.
    scores, settings = _named_as_in(recipe, evidence.recorded()), evidence.settings
    criteria = [_criterion_for(step, scores, source) for step in recipe.criteria]
    set_aside = list(_set_aside(scores, criteria))
    scores = replace(scores, rubric=scores.rubric.model_copy(update={"criteria": tuple(criteria)}))
    evidence, known = evidence.with_scores(scores), known_answers(recipe, scores)
    ratings, histories, notes = [], {}, [*scores.notes, *set_aside]
    absences: list[str] = []
    for step, criterion in zip(recipe.criteria, criteria, strict=True):
        jury = _jury_for(step, evidence, criterion, source)
        notes += _check_members(step, jury, source, scores.notes)
        absences += _absences(step, jury)
        decided = step.decide(jury.opinions)
        ratings.append(Ratings.from_rows(ratings_of(recipe.name, jury, list(jury.panels), decided)))
        history = _with_known_faults(inherited(jury, list(jury.panels)), step)
        histories[criterion.name] = replace(history, fitted_on=history.fitted_on | known)
    derived = derived_scores(scores, recipe, Ratings.joined(ratings), histories, absences)
    result = Calibrated(
        judge=recipe.name,
        mock=derived.judge(recipe.name).mock,
        verdict="inconclusive",
        criteria=list(map(_reported, recipe.criteria, ratings)),
        recipe_hash=recipe.hash,
        from_recipe=True,
        level=settings.confidence.level,
        notes=list(dict.fromkeys([*notes, *absences, *_notes(recipe, settings, len(known))])),
    )
    return Derivation(result, derived, recipe)


def _named_as_in(recipe: Recipe, scores: Scores) -> Scores:
    """A table of one criterion need not name it."""
    (criterion, *others), (step, *other_steps) = scores.rubric.criteria, recipe.criteria
    if others or other_steps or criterion.name != "score":
        return scores
    ratings = replace(scores.ratings, criterion=np.full(len(scores.ratings), step.criterion, object))
    rubric = scores.rubric.model_copy(update={"criteria": (criterion.model_copy(update={"name": step.criterion}),)})
    judges = {name: each.with_record(step.criterion, each.recorded("score")) for name, each in scores.judges.items()}
    return replace(scores, ratings=ratings, rubric=rubric, judges=judges)


def _criterion_for(step: CriterionRecipe, scores: Scores, source: str) -> Criterion:
    """With the recipe's pass mark, gates and exemptions, which its promises were made under."""
    criterion, then = scores.rubric.find(step.criterion), step.history
    if criterion is None:
        raise InputError(f'{source}: there are no scores on "{step.criterion}", which the recipe is for. {_AGAIN}')
    if _in_effect(criterion.scale) != _in_effect(then.scale) or criterion.higher_is_better != then.higher_is_better:
        raise InputError(f'{source}: "{criterion.name}" is on another scale than the recipe was fitted on. {_AGAIN}')
    kept = {name: getattr(then, name) for name in _PROMISED_UNDER}
    return criterion.model_copy(update={"scale": step.as_scored.scale, **kept})


def _in_effect(scale: Scale) -> object:
    """Numbers go by their range alone, since new scores may happen to be all whole."""
    return scale.describe() if scale.numeric else scale.model_dump()


def _set_aside(scores: Scores, criteria: list[Criterion]) -> Iterator[str]:
    """Notes on what the scores' own rubric has, and the table that is written does not."""
    used = {each.name: each for each in criteria}
    for own in scores.rubric.criteria:
        if own.name not in used:
            yield f'The recipe is not for "{own.name}", so those scores are left out.'
            continue
        for name in _PROMISED_UNDER:
            if getattr(own, name) not in (getattr(used[own.name], name), Criterion.model_fields[name].default):
                yield f'On "{own.name}", the recipe has its own `{name}`, which replaces that of these scores.'


def _jury_for(step: CriterionRecipe, evidence: Evidence, criterion: Criterion, source: str) -> Jury:
    panels = member_panels(evidence, criterion)
    if lacking := [name for name in step.needed if name not in panels]:
        here = listed_in_quotes(panels) or "none"
        raise InputError(
            f'{source}: the recipe needs scores by {listed_in_quotes(lacking)} on "{criterion.name}", and the judges '
            f"here are {here}. {_AGAIN}"
        )
    own = {name: panels[name] for name in step.members if name in panels}
    return Jury({name: panel.at_pass_mark() if step.as_pass_fail else panel for name, panel in own.items()})


def _check_members(step: CriterionRecipe, jury: Jury, source: str, notes: Sequence[str]) -> Iterator[str]:
    """Raises on a difference. Gives notes on what could not be checked."""
    for name, panel in jury.panels.items():
        then, now, place = step.members[name], member_record(jury, name), f'{source}: "{name}"'
        asked_then = step.history.questions
        if asked_then and not panel.history.questions <= set(asked_then):
            raise InputError(f'{place} was asked another question than "{asked_then[0].start}". {_AGAIN}')
        if then.judge_hash and now.judge_hash not in (None, then.judge_hash):
            raise InputError(
                f"{place} is another model, or has other settings, than the recipe was fitted on. {_AGAIN}"
            )
        if then.prompt_hash and now.prompt_hash not in (None, then.prompt_hash):
            raise InputError(f"{place} was given another wording than the recipe was fitted on. {_AGAIN}")
        if now.judgments < then.judgments or (step.history.both_orders and not jury.in_both_orders):
            raise InputError(
                f"{place} has fewer repeats or orders than the recipe was fitted on "
                f"({count(then.judgments, 'judgment')} an answer). {_AGAIN}"
            )
        if now.signals and (lacking := [signal for signal in then.signals if signal not in now.signals]):
            # The column may be there, with a cell that could not be read.
            why = next((note for note in notes if f'"{lacking[0]}" is not' in note), _AGAIN)
            raise InputError(f"{place} gives no {lacking[0]} here, which the recipe reads. {why}")
        if not (then.judge_hash and now.judge_hash):
            yield f'"{name}" is known only by its name. The recipe holds only if its model and prompt are unchanged.'
    if step.router and step.router.model.inputs.length and np.isnan(jury.opinions.lengths).all():
        raise InputError(f"{source}: the recipe routes by the answers' lengths too. Give the answers with --items.")


def _absences(step: CriterionRecipe, jury: Jury) -> Iterator[str]:
    """The others then decide more than they did when the recipe was measured."""
    for name in step.needed:
        now, then = attendance(jury, name), step.members[name].share
        if now.below(then - MOST_FAILED):
            yield (
                f'"{name}" scored {percent(now.point)} of these answers on "{step.criterion}", against {percent(then)} '
                "when the recipe was fitted. So its figures, its promise and its saved audit don't hold here. Score "
                "the rest with that judge, or calibrate again."
            )


def _with_known_faults(history: RecordedHistory, step: CriterionRecipe) -> RecordedHistory:
    """New scores come without the probes of the old. What those found stands, until a member is probed again."""
    probes = {probe.probe: probe for probe in recorded_probes(step.history, DetailsCell())}
    probes |= {
        probe.probe: probe for probe in history.probes if probe.status != "inconclusive" or probe.probe not in probes
    }
    return replace(
        history,
        questions=history.questions or frozenset(step.history.questions),
        probes=tuple(probes.values()),
        position_bias=history.position_bias or step.history.position_bias,
    )


def _notes(recipe: Recipe, settings: Settings, known: int) -> Iterator[str]:
    if known:
        yield f"The recipe was fitted on {count(known, 'answer')} among these. An audit leaves their labels out."
    if recipe.where and recipe.where != settings.where:
        only = listed([f"{name} is {' or '.join(values)}" for name, values in recipe.where.items()])
        yield f"The recipe was fitted only where {only}, and promises nothing for other answers."


def _reported(step: CriterionRecipe, ratings: Ratings) -> CriterionCalibration:
    return CriterionCalibration(
        criterion=step.criterion,
        method=step.rule.method,
        before=_UNMEASURED,
        after=_UNMEASURED,
        gain=_UNMEASURED,
        helped=False,
        finding=f"Scored by {described(step.rule)}.",
        verdict="inconclusive",
        summary="Nothing was measured: the recipe's figures hold for answers like those that it was fitted on.",
        reasons=[],
        warnings=[],
        next_step="Now and then, audit it on fresh labels.",
        routing=None,
        members=[],
        labelled=0,
        **dict(DecisionCounts.of(ratings)),
    )
