"""Selects the judges, items and fields that the options `judge`, `where` and `by` ask for."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from judgeaudit.advice import Option
from judgeaudit.core.formatting import quoted
from judgeaudit.core.item import Item, as_text
from judgeaudit.core.rubric import name_key
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.options.groups import Names, Where


def as_names(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def parse_where(where: Where) -> dict[str, list[str]]:
    """Return the values allowed for each field, from a mapping or from conditions such as "topic=a,b"."""
    if isinstance(where, Mapping):
        lists = {name: each if isinstance(each, list | tuple) else [each] for name, each in where.items()}
        return {name_key(name): [as_text(value) for value in values] for name, values in lists.items()}
    conditions: dict[str, list[str]] = {}
    for condition in as_names(where):
        name, equals, values = condition.partition("=")
        if not equals or name_key(name) in conditions:
            raise InputError(f'{Option("where")} cannot be "{condition}". Give each field once, as FIELD=VALUE,VALUE.')
        conditions[name_key(name)] = [value.strip() for value in values.split(",")]
    return conditions


def slice_fields(by: Names, items: Mapping[str, Item]) -> tuple[str, ...]:
    """Return the fields to split the results by, after checking that the items have them."""
    fields = tuple(dict.fromkeys(map(name_key, as_names(by))))
    for field in fields:
        _require_field(items, field, "by")
    return fields


def ids_where(items: Mapping[str, Item], where: Mapping[str, list[str]]) -> set[str]:
    """Return the ids of the items that have one of the allowed values in every field."""
    for name, values in where.items():
        _require_field(items, name, "where")
        require_values(name, values, (item.field(name) for item in items.values()))
    return ids_matching(items, where)


def ids_matching(items: Mapping[str, Item], where: Mapping[str, list[str]]) -> set[str]:
    """Do as `ids_where` for a filter that was checked before, and whose fields or values these items may lack."""
    return {key for key, item in items.items() if all(item.field(name) in own for name, own in where.items())}


def chosen_items(scores: Scores) -> list[Item]:
    """Return the items that the scores' filter keeps, whether or not they have a score."""
    kept = ids_matching(scores.items, scores.filter)
    return [item for key, item in scores.items.items() if key in kept]


def _require_field(items: Mapping[str, Item], name: str, option: str) -> None:
    if not any(item.field(name) is not None for item in items.values()):
        known = sorted({key for item in items.values() for key in (*item.fields, *item.model_fields_set)} - {"fields"})
        raise no_such_field(name, option, known)


def require_values(name: str, wanted: list[str], found: Iterable[str | None]) -> None:
    present = sorted(set(filter(None, found)))
    if absent := [value for value in wanted if value not in present]:
        raise InputError(f'{Option("where")}: no item has {name} "{absent[0]}". The values are {quoted(present, 20)}.')


def only_ids(scores: Scores, kept: set[str]) -> Scores:
    versions = {name: version.where("id", kept) for name, version in scores.versions.items()}
    scores = replace(scores.where("id", kept), versions=versions)
    if not scores.ids:
        raise nothing_selected()
    return scores


def only_judges(scores: Scores, wanted: Names) -> Scores:
    if not wanted:
        return scores
    wanted, judges = as_names(wanted), scores.judge_names
    if unknown := [name for name in wanted if name not in judges]:
        raise unknown_judge(unknown[0], list(dict.fromkeys([*judges, *scores.versions])))
    return scores.where("source", set(wanted))


def no_such_field(name: str, option: str, known: list[str]) -> InputError:
    """Return the error for a field that no item has. `option` is the Python name of the option that names it."""
    mend = f"Its fields are {quoted(known, 20)}." if known else f"Give the items with {Option('items')}."
    return InputError(f'{Option(option)}: no item has a "{name}". {mend}')


def nothing_selected() -> InputError:
    return InputError(f"{Option('where')} leaves no scored item. Loosen it.")


def unknown_judge(name: str, known: list[str]) -> InputError:
    return InputError(
        f'{Option("judge")} names "{name}", which has no scores here. The judges are {quoted(known, 30)}.'
    )
