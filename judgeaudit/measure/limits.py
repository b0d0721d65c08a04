"""Checks the floors and ceilings that were asked for, and says where an interval lies against them."""

from collections.abc import Mapping
from typing import NamedTuple

from judgeaudit.advice import Option
from judgeaudit.core.formatting import quoted
from judgeaudit.core.rubric import Criterion, Rubric, name_key
from judgeaudit.errors import InputError
from judgeaudit.measure.result import Outcome
from judgeaudit.stats.estimate import Estimate


class Limit(NamedTuple):
    at_least: float | None = None
    at_most: float | None = None

    @property
    def values(self) -> list[float]:
        return [each for each in self if each is not None]

    def outcome(self, score: Estimate) -> Outcome:
        """Say whether the whole interval is within the limit, wholly beyond it, or neither."""
        floor = -float("inf") if self.at_least is None else self.at_least
        ceiling = float("inf") if self.at_most is None else self.at_most
        if score.below(floor) or score.above(ceiling):
            return "missed"
        return "met" if floor <= score.lower and score.upper <= ceiling else "inconclusive"


def limits_on(rubric: Rubric, at_least: Mapping[str, float], at_most: Mapping[str, float]) -> dict[str, Limit]:
    """Return the limits by the name of their score, which for a nominal criterion is CRITERION:LABEL."""
    scores = {name_key(name): (name, each) for each in rubric.criteria for name in _names(each)}
    limits: dict[str, Limit] = {}
    for option, given in (("at_least", at_least), ("at_most", at_most)):
        for typed, value in given.items():
            if name_key(typed) not in scores:
                raise _unknown(option, typed, rubric)
            name, criterion = scores[name_key(typed)]
            _check_value(option, name, value, criterion)
            earlier = limits.get(name, Limit())
            if getattr(earlier, option) not in (None, value):
                raise InputError(f'{Option(option)} gives "{name}" two values. Give it one.')
            limits[name] = earlier._replace(**{option: value})
    for name, limit in limits.items():
        _check_sides(name, limit, scores[name_key(name)][1])
    return limits


def _names(criterion: Criterion) -> list[str]:
    scale = criterion.scale
    if scale.score_name:
        return [criterion.name]
    return [f"{criterion.name}:{scale.label(value)}" for value in scale.values or ()]


def _unknown(option: str, typed: str, rubric: Rubric) -> InputError:
    if criterion := rubric.find(typed):
        return InputError(
            f'{Option(option)}: the labels of "{criterion.name}" have no order, so a limit is on the share of one. '
            f"Name one of {quoted(_names(criterion), 30)}."
        )
    names = [name for each in rubric.criteria for name in _names(each)]
    return InputError(f'{Option(option)} names "{typed}", which is no criterion here. Give {quoted(names, 30)}.')


def _check_value(option: str, name: str, value: float, criterion: Criterion) -> None:
    is_mean = criterion.scale.numeric and criterion.pass_mark is None
    least, most = criterion.scale.bounds if is_mean else (0, 1)
    if least <= value <= most:
        return
    if is_mean:
        why = f"the limit is on the mean score, from {least:g} to {most:g}."
    else:
        share = value / 100 if 1 < value <= 100 and not criterion.scale.has(value) else 0.85
        what = "a share" if criterion.pass_mark is None else "the pass rate"
        why = f"the limit is on {what}, from 0 to 1. For {share * 100:g}%, give {share:g}."
        if criterion.pass_at is not None:
            why += ' To set a limit on the mean, give a rubric without "pass_at".'
    raise InputError(f'{Option(option)} cannot be {value:g} on "{name}": {why}')


def _check_sides(name: str, limit: Limit, criterion: Criterion) -> None:
    floor, ceiling = limit
    if floor is not None and ceiling is not None and floor >= ceiling:
        raise InputError(f'On "{name}", {Option("at_least")} must be below {Option("at_most")}.')
    if floor is None and ceiling is not None and criterion.pass_mark is not None and not criterion.higher_is_better:
        # Whoever gives this means the share with the fault, and would pass a system in which nearly all have it.
        raise InputError(
            f'"{name}" marks a fault, and its limit is on the pass rate, which is the share of answers without the '
            f"fault. To allow the fault in at most {ceiling * 100:g}% of answers, give "
            f"{Option('at_least', {name: round(1 - ceiling, 10)})} in place of {Option('at_most')}."
        )
