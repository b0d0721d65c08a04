"""Which answer each system gave to each case."""

from judgeaudit.errors import InputError
from judgeaudit.study.catalog import Catalog

AnswersByCase = dict[str, int]
"""Each case's answer, as its position in the catalog."""


def cases_by_system(catalog: Catalog) -> dict[str, AnswersByCase]:
    systems: dict[str, AnswersByCase] = {}
    for position, item in enumerate(map(catalog.items.get, catalog.ids)):
        if item is None or item.system is None:
            continue
        if (case := item.case or item.group) is None:
            raise InputError(f'Item "{item.id}" has no case. Add a "case" column that names its question.')
        if (first := systems.setdefault(item.system, {}).setdefault(case, position)) != position:
            raise InputError(
                f'Case "{case}" occurs twice for system "{item.system}" (ids "{catalog.ids[first]}" and "{item.id}"). '
                'Add a "case" column or, for attempts, use `judgeaudit best-of`.'
            )
    return dict(sorted(systems.items()))
