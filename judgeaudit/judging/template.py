"""Fills a user's own prompt. Texts are values, never source, so nothing in an item is rendered."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from jinja2 import StrictUndefined, Template

from judgeaudit.core.item import ANSWER_COLUMNS, Item, replace_lone_surrogates
from judgeaudit.core.rubric import Criterion, Rubric, WorkedExample, name_key
from judgeaudit.core.scale import Scale
from judgeaudit.errors import InputError
from judgeaudit.inputs.table import unpack_json
from judgeaudit.inputs.templates import VARIABLES, columns_used, compile_template, variables_used
from judgeaudit.judging.prompt import messages_of


class PromptTemplate:
    """A rubric's template and system text, for one criterion."""

    def __init__(self, rubric: Rubric, criterion: Criterion) -> None:
        own = rubric.prompt_for(criterion)
        self._place = f'The template of "{criterion.name}"'
        self._answers = criterion.answer_columns
        self._fixed = _template_values(
            criterion=_CriterionValue(criterion.name, criterion.question),
            levels=criterion.rising_levels,
            instructions=rubric.instructions,
            guidance=criterion.guidance,
            examples=[_example(each, criterion.scale) for each in criterion.examples],
        )
        self._template = compile_template(own.template or "", None, self._place)
        self._own_columns = columns_used(own.template or "")
        self._check_answers_are_shown(variables_used(own.template or ""))
        place = f'The system text of "{criterion.name}"'
        self.system = _render(compile_template(own.system or "", VARIABLES["system"], place), self._fixed, place)

    def fill(self, item: Item, columns: Sequence[str]) -> str:
        """Render the template for one item. `columns` are those of its answers, in the order shown."""
        answers = {name: item.text(column) or "" for name, column in zip(self._answers, columns, strict=True)}
        values = _template_values(
            **{name: _template_value_of(unpack_json(item.fields.get(name_key(name)))) for name in self._own_columns},
            **dict.fromkeys(ANSWER_COLUMNS) | answers,
            input=item.input_text,
            messages=messages_of(item, indented=True) or None,
            context=item.text("context"),
            reference=item.text("reference"),
        )
        return _render(self._template, self._fixed | values, f'{self._place}, on id "{item.id}"')

    def _check_answers_are_shown(self, used: set[str]) -> None:
        alike = dict.fromkeys(("input", "context", "reference", *ANSWER_COLUMNS), "a")
        trial = Item.model_validate({"id": "trial", **alike})
        for column in self._answers:
            shown = column in used
            # A template that expects more of an item than the trial has is checked by its variables alone.
            with suppress(InputError):
                changed = trial.model_copy(update={column: "b"})
                shown = self.fill(trial, self._answers) != self.fill(changed, self._answers)
            if not shown:
                raise InputError(f"{self._place} never shows the answer. Add {{{{ {column} }}}} to it.")


def _render(template: Template, values: Mapping[str, Any], place: str) -> str:
    try:
        return replace_lone_surrogates(template.render(values))
    except Exception as error:  # The user's expressions can raise anything.
        raise InputError(
            f"{place}: {str(error).rstrip('.')}. Correct the template, or put what may be missing inside {{% if %}}."
        ) from None


def _template_values(**given: object) -> dict[str, Any]:
    return {name: _Absent(f"there is no {name}") if value is None else value for name, value in given.items()}


def _example(example: WorkedExample, scale: Scale) -> dict[str, Any]:
    return _template_values(**example.model_dump(exclude={"id"}) | {"score": scale.word(scale.read(example.score))})


class _Absent(StrictUndefined):
    """A missing value. It is false in `{% if reference %}`, and an error if shown, where None would print "None"."""

    def __bool__(self) -> bool:  # type: ignore[override]
        return False


@dataclass(frozen=True)
class _CriterionValue:
    """The `criterion` of a template, which prints as its question."""

    name: str
    question: str

    def __str__(self) -> str:
        return self.question


def _template_value_of(value: Any) -> Any:
    """Return a cell in a form that a template can loop over, and that prints as JSON.

    A number prints alike from any kind of file.
    """
    if isinstance(value, list):
        return _JsonList(map(_template_value_of, value))
    if isinstance(value, dict):
        return _JsonObject({key: _template_value_of(each) for key, each in value.items()})
    return int(value) if isinstance(value, float) and value.is_integer() else value


class _JsonList(list[Any]):
    def __str__(self) -> str:
        return json.dumps(self, ensure_ascii=False)


class _JsonObject(dict[str, Any]):
    def __str__(self) -> str:
        return json.dumps(self, ensure_ascii=False)
