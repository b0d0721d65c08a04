"""Finds a kind of answer that the labels no longer reach, while they go on for the other kinds."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

from judgeaudit.evidence.panel import Panel

_FEWEST_DUE = 10
"""A random draw that should give a kind this many labels gives it none less than once in 20,000 times."""
_LEAST_SHARE_OF_DUE = 0.05
"""A stratified draw may give a kind far fewer labels than a random one would, but seldom under this share."""


class _Labels(NamedTuple):
    """How many labelled groups one kind of answer has in a period, and how many a random draw would give it."""

    given: int
    due: float


@dataclass
class LabelCoverage:
    """The labels of each kind of answer, by criterion, field and value, in each period that has labels."""

    _kinds: defaultdict[tuple[str, str, str], dict[str, _Labels]] = field(default_factory=lambda: defaultdict(dict))
    _first_labelled: dict[str, str] = field(default_factory=dict)

    def add(self, period: str, panels: list[Panel], fields: Iterable[str]) -> None:
        for panel in (each for each in panels if each.has_label.any()):
            criterion, catalog, judged = panel.criterion.name, panel.catalog, panel.judgments.present
            self._first_labelled.setdefault(criterion, period)
            groups = [group or each for each, group in zip(catalog.ids, catalog.group_names, strict=True)]
            for name in fields:
                pairs = list(zip(catalog.field(name), groups, strict=True))
                every, labelled = (
                    Counter(value for value, _ in set(compress(pairs, own))) for own in (judged, panel.has_label)
                )
                for value in filter(None, every):
                    due = every[value] * labelled.total() / every.total()
                    self._kinds[criterion, name, value][period] = _Labels(labelled[value], due)

    def passed_over(self, criterion: str, recent: Collection[str]) -> str | None:
        """Describe a kind that has next to no labels in these periods, and that either had some before or is new.

        A kind that the labels left out from the start was never watched, so nothing has stopped.
        """
        for (own, name, value), periods in sorted(self._kinds.items()):
            lately = [each for period, each in periods.items() if period in recent and own == criterion]
            given, due = sum(each.given for each in lately), sum(each.due for each in lately)
            if due < _FEWEST_DUE or given >= _LEAST_SHARE_OF_DUE * due:
                continue
            if self._first_labelled[criterion] not in periods or sum(each.given for each in periods.values()) > given:
                return f'{name} is "{value}"'
        return None
