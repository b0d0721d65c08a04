"""Fills a user's own prompt. Texts are values, never source, so nothing in an item is rendered."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from jinja2 import StrictUndefined, Template

from judgeaudit.core.item import ANSWER_COLUMNS, Item, Message, mend_surrogates
from judgeaudit.core.rubric import Criterion, Rubric, WorkedExample
from judgeaudit.core.scale import Scale
from judgeaudit.errors import InputError
from judgeaudit.inputs.templates import VARIABLES, compile_template, variables_used


class _Absent(StrictUndefined):
    """False in `{% if reference %}`, and an error when shown, where None would print as "None"."""

    def __bool__(self) -> bool:  # type: ignore[override]
        return False


@dataclass(frozen=True)
class _Asked:
    name: str
    question: str

    def __str__(self) -> str:
        return self.question


class PromptTemplate:
    """A rubric's template and system text, for one criterion."""

    def __init__(self, rubric: Rubric, criterion: Criterion) -> None:
        own = rubric.prompt_for(criterion)
        self._place = f'The template of "{criterion.name}"'
        self._answers = criterion.answer_columns
        self._fixed = _values(
            criterion=_Asked(criterion.name, criterion.question),
            levels=criterion.rising_levels,
            instructions=rubric.instructions,
            examples=[_example(each, criterion.scale) for each in criterion.examples],
        )
        self._template = compile_template(own.template or "", VARIABLES["template"], self._place)
        self._check_answers_are_shown(variables_used(own.template or ""))
        place = f'The system text of "{criterion.name}"'
        self.system = _render(compile_template(own.system or "", VARIABLES["system"], place), self._fixed, place)

    def fill(self, item: Item, answers: list[str]) -> str:
        """`answers` are in the order shown."""
        turns = (Message(role="user", content=item.input),) if isinstance(item.input, str) else item.input
        shown = dict.fromkeys(ANSWER_COLUMNS) | dict(zip(self._answers, answers, strict=True))
        values = _values(
            input=item.input_text,
            messages=None if turns is None else [turn.model_dump() for turn in turns],
            context=item.context,
            reference=item.reference,
            **shown,
        )
        return _render(self._template, self._fixed | values, f'{self._place}, on id "{item.id}"')

    def _check_answers_are_shown(self, used: set[str]) -> None:
        trial = Item(id="trial", input="?", context="?", reference="?")
        for column in self._answers:
            shown = column in used
            # A template that expects more of an item than the trial has is checked by its variables alone.
            with suppress(InputError):
                changed = ["b" if each == column else "a" for each in self._answers]
                shown = self.fill(trial, ["a"] * len(changed)) != self.fill(trial, changed)
            if not shown:
                raise InputError(f"{self._place} never shows the answer. Add {{{{ {column} }}}} to it.")


def _example(example: WorkedExample, scale: Scale) -> dict[str, Any]:
    return _values(**example.model_dump(exclude={"id"}) | {"score": scale.word(scale.read(example.score))})


def _values(**given: object) -> dict[str, Any]:
    return {name: _Absent(f"there is no {name}") if value is None else value for name, value in given.items()}


def _render(template: Template, values: Mapping[str, Any], place: str) -> str:
    try:
        return mend_surrogates(template.render(values))
    except Exception as error:  # The user's expressions can raise anything.
        raise InputError(
            f"{place}: {str(error).rstrip('.')}. Correct the template, or put what may be missing inside {{% if %}}."
        ) from None
