"""Applies a recipe to a loaded judge's answers, one at a time, once it is sure that the recipe is that judge's."""

import math

from judgeaudit.advice import Command, Option
from judgeaudit.calibrate.applying import criterion_for, total_for
from judgeaudit.calibrate.derived import LEFT_TO_PEOPLE
from judgeaudit.calibrate.recipe import Answer, CriterionRecipe, Recipe
from judgeaudit.core.checklist import Check
from judgeaudit.core.formatting import count, listed, listed_in_quotes
from judgeaudit.core.item import Item
from judgeaudit.core.overlap import answer_text
from judgeaudit.core.ratings import Rating
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.status import ABSTAINED
from judgeaudit.errors import InputError
from judgeaudit.judging.plan import Plan
from judgeaudit.store.provenance import hashes_of

_REMEDY = "Load the judge that it was fitted on, or score with this one and calibrate again."


def judgments_of(criterion: Criterion, repeats: int) -> int:
    """Return how many judgments an answer gets. A pair is judged in both orders."""
    return repeats * (2 if criterion.scale.paired else 1)


class Calibration:
    """A recipe with the one judge that it reads. `source` is what messages call the recipe."""

    def __init__(self, recipe: Recipe, plan: Plan, source: str) -> None:
        self.hash, asked = recipe.hash, plan.rubric
        self._parts: dict[str, tuple[CriterionRecipe, str]] = {}
        criteria = {each.name: each for each in asked.criteria}
        for part in recipe.criteria:
            member = _member_in(part, recipe, plan, source)
            criterion = criterion_for(part, asked, source)
            _check_judgments(part, member, criterion, plan, source)
            if (own := criteria[criterion.name].pass_at) not in (None, criterion.pass_at):
                raise InputError(
                    f'{source} was fitted with another pass_at on "{criterion.name}" than the rubric\'s {own:g}. '
                    "Put the earlier one back, or calibrate again."
                )
            criteria[criterion.name], self._parts[criterion.name] = criterion, (part, member)
        total = total_for(recipe, asked, list(criteria.values()))
        if asked.total and total and asked.total.model_copy(update={"gates": total.gates}) != total:
            raise InputError(
                f"{source} was fitted with another total than the rubric's. Put the earlier one back, or calibrate "
                "again."
            )
        self.rubric = asked.model_copy(update={"criteria": tuple(criteria.values()), "total": total})
        """The rubric with the pass marks, gates and total that the recipe was measured under."""
        self.reads_probabilities = any(
            part.members[member].signals != ["scores"] for part, member in self._parts.values()
        )

    def covers(self, criterion: Criterion) -> bool:
        return criterion.name in self._parts

    def applied(self, ratings: list[Rating], item: Item, criterion: Criterion, check: Check | None) -> Rating:
        """Return the recipe's rating of an answer or a check, of whose judgments at least one has a score."""
        part, member = self._parts[criterion.name]
        answers = [
            Answer(answer_text(item, column) if part.sources else None, item.length(column))
            for column in criterion.answer_columns[::-1]
        ]
        sources = {name: item.field(name) for name in part.sources}
        subject, is_fault = (item.id, check.id if check else ""), bool(check and check.is_fault)
        value, confidence, is_left = part.decide_one({member: ratings}, subject, answers, sources, is_fault)
        scored = [each for each in ratings if each.status == "ok"]
        nearest = min(scored, key=lambda each: abs(each.value - value))
        rating = nearest._replace(value=value, confidence=confidence, probabilities=None, repeat=1)
        if is_left:
            lacking = [name for name, text in sources.items() if not text]
            why = f"Left to a person: it has no {listed(lacking)} to be routed by." if lacking else LEFT_TO_PEOPLE
            return rating._replace(value=math.nan, confidence=math.nan, status=ABSTAINED, explanation=why)
        if math.isnan(value):
            return rating._replace(status="error", explanation="The recipe can make no score from this reply.")
        return rating


def _member_in(part: CriterionRecipe, recipe: Recipe, plan: Plan, source: str) -> str:
    """Return the name that this judge has in the recipe, or say how it differs from the recipe's."""
    if len(part.needed) > 1:
        raise InputError(
            f'{source} needs the scores of {listed_in_quotes(part.needed)} on "{part.criterion}", and a loaded judge '
            "is one model. Load each with no recipe, and give their scores to `load_recipe(...).apply`. Or make a "
            f"recipe of one with {Command('calibrate', judge=part.needed[0])}."
        )
    (name,) = part.needed
    then, (judge_hash, prompt_hash) = part.members[name], hashes_of(plan.setup, plan.rubric)
    start = f'{source} was fitted on "{name}"'
    if not (then.judge_hash and then.prompt_hash):
        raise InputError(
            f"{start}, from a table that does not say which model and prompt that was. Score the labelled answers "
            "with this judge, and calibrate that run file."
        )
    if then.judge_hash != judge_hash:
        raise InputError(f"{start}, which is another model, or has other settings, than this judge. {_REMEDY}")
    if then.prompt_hash != prompt_hash:
        if (name in recipe.together) != plan.rubric.together:
            raise InputError(f"{start} as asked with {Option('together', name in recipe.together)}. {_REMEDY}")
        raise InputError(f"{start} under another wording of the rubric. {_REMEDY}")
    return name


def _check_judgments(part: CriterionRecipe, member: str, criterion: Criterion, plan: Plan, source: str) -> None:
    if judgments_of(criterion, plan.repeats) < (then := part.members[member].judgments):
        repeats = math.ceil(then / judgments_of(criterion, 1))
        raise InputError(
            f"{source} was fitted on {count(then, 'judgment')} of each answer. Give {Option('repeats', repeats)}."
        )
