"""Marks criteria as measuring a fault, as the `lower_is_better` option asks."""

from collections.abc import Sequence

from pydantic import ValidationError

from judgeaudit.advice import Option
from judgeaudit.core.rubric import Criterion, Rubric, name_key
from judgeaudit.core.scale import Binary
from judgeaudit.errors import InputError


def with_lower_is_better(rubric: Rubric, names: Sequence[str]) -> Rubric:
    """Return the rubric with `higher_is_better: false` on each of these criteria."""
    for name in names:
        if rubric.find(name) is None:
            known = ", ".join(f'"{criterion.name[:60]}"' for criterion in rubric.criteria[:12])
            raise InputError(f'In {Option("lower_is_better")}, "{name}" names no criterion. They are {known}.')
    faults = set(map(name_key, names))
    criteria = tuple(_as_fault(each) if name_key(each.name) in faults else each for each in rubric.criteria)
    return rubric.model_copy(update={"criteria": criteria})


def _as_fault(criterion: Criterion) -> Criterion:
    if not criterion.higher_is_better:
        return criterion
    option = Option("lower_is_better", [criterion.name])
    if isinstance(criterion.scale, Binary) and (criterion.levels or criterion.examples):
        # Their yes and no were read as pass and fail when the rubric was loaded.
        raise InputError(
            f"{option}: this criterion has levels or examples. Put `higher_is_better: false` in the rubric instead."
        )
    try:
        return Criterion.model_validate(dict(criterion) | {"higher_is_better": False})
    except ValidationError as error:
        raise InputError(f"{option}: {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from None
