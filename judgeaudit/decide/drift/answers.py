"""Two runs on different answers: do the new ones still look like those that were audited?"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from judgeaudit.core.wording import listed
from judgeaudit.decide.drift.measures import Trait, movement, score_traits, unscored_traits
from judgeaudit.decide.drift.result import Measure, NewAnswers, gravest
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Bools, Floats
from judgeaudit.study.catalog import Rows
from judgeaudit.study.panel import Panel

MOST_SLICES = 10
_MOST_TOLD = 3


@dataclass(frozen=True)
class Shift:
    """For each criterion, a panel of the old answers and one of the new. They share a catalog, and no id."""

    panels: list[tuple[Panel, Panel]]

    @property
    def _any_panel(self) -> Panel:
        """For what they all share: the catalog and the settings."""
        old, _ = self.panels[0]
        return old

    @cached_property
    def _sides(self) -> tuple[Bools, Bools]:
        old, new = np.any([[panel.judgments.present for panel in pair] for pair in self.panels], axis=0)
        return old, new

    @cached_property
    def _traits(self) -> list[Trait]:
        traits = [*self._lengths(), *self._slices(), *self._scores()]
        return [each for each in traits if np.isfinite(each.before).any() and np.isfinite(each.after).any()]

    @property
    def tests(self) -> int:
        return len(self._traits)

    def check(self, tolerance: float, tests: int) -> NewAnswers:
        measures = [self._unpaired(trait, tolerance, tests) for trait in self._traits]
        status, names = gravest([each.status for each in measures]), {each.name for each in measures}
        moved = [movement(each) for each in measures if each.status == "changed"]
        kinds = {"length": {"length"}, "slices": {"slice"}, "scores": {"score", "share"}}
        checked = [kind for kind, own in kinds.items() if own & names]
        unmoved = f"no clear difference was found in {listed(checked)}" if checked else "nothing could be compared"
        return NewAnswers(
            status=status,
            finding=listed(moved[:_MOST_TOLD]) or unmoved,
            measures=measures,
            not_checked=[kind for kind in kinds if kind not in checked],
        )

    def _split(self, values: Bools, known: Bools) -> tuple[Floats, Floats]:
        old, new = (np.where(side & known, values, np.nan) for side in self._sides)
        return old, new

    def _lengths(self) -> Iterator[Trait]:
        lengths = self._any_panel.lengths
        if (known := np.isfinite(lengths)).any():
            # Cut both runs together: cuts from one alone would add an error that the interval doesn't count.
            short, long = np.quantile(lengths[known], [0.25, 0.75], method="lower")
            yield Trait("length", f"share up to {short:,.0f} characters", *self._split(lengths <= short, known))
            yield Trait("length", f"share of {long:,.0f} characters or more", *self._split(lengths >= long, known))

    def _slices(self) -> Iterator[Trait]:
        panel, either = self._any_panel, np.logical_or(*self._sides)
        for field in panel.settings.by:
            recorded = np.array([value is not None for value in panel.catalog.field(field)])
            if all((recorded & side).any() for side in self._sides):
                parts = panel.catalog.split(field, either)
                sizes = Counter({value: part.sum() for value, part in parts.items()})
                for value, _ in sizes.most_common(MOST_SLICES):
                    yield Trait("slice", f'share with {field} "{value}"', *self._split(parts[value], either))

    def _scores(self) -> Iterator[Trait]:
        for old, new in self.panels:
            traits = score_traits(old.criterion.scale, old.scores, new.scores)
            traits += unscored_traits(old.judgments, new.judgments, _share_by_item)
            yield from (replace(each, label=f'{each.label} on "{old.criterion.name}"') for each in traits)

    def _unpaired(self, trait: Trait, tolerance: float, tests: int) -> Measure:
        old, new = np.isfinite(trait.before), np.isfinite(trait.after)
        values, known, panel = np.fmax(trait.before, trait.after), old | new, self._any_panel
        before, after = (rates.mean(values[side], trait.bounds, panel.sample(side)) for side in (old, new))
        difference = rates.against_rest(values[known], new[known], trait.bounds, panel.sample(known).bonferroni(tests))
        return trait.measured(before, after, difference, tolerance)


def _share_by_item(rows: Rows, some: Bools) -> Floats:
    return np.where(rows.present, rows.share(some), np.nan)
