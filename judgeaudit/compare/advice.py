"""What it would take to settle an open comparison: how many cases or labels, and how to get them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from judgeaudit.compare.pairing import Pairing, sides
from judgeaudit.core.formatting import count
from judgeaudit.stats import paired
from judgeaudit.stats.corrected_difference import Side, rests_on_pairs
from judgeaudit.stats.paired import MOST_CASES, Tested, cases_for_mean, pairs_needed
from judgeaudit.stats.sizes import labels_in_hand, labels_to_settle, open_candidates

_WIDE = 0.2
_SET_MARGIN = "set --margin to show that it is not worse"


@dataclass(frozen=True, kw_only=True)
class Advice:
    pairing: Pairing
    basis: Tested
    """Positive where the candidate is better."""
    is_corrected: bool
    margin: float | None
    pairings: Sequence[Pairing]
    """This and `p_values` are of every candidate, this one included."""
    p_values: Sequence[float]
    separate_files: bool

    @cached_property
    def cases_needed(self) -> int | None:
        """In all; labelled ones, where there are labels. None where the difference is too small to chase."""
        return self._labelled_cases_needed() if self.is_corrected else self._judged_cases_needed()

    def next_step(self) -> str:
        needed, found, cases = self.cases_needed, self.basis.difference, len(self.pairing.cases)
        if needed is None and found.upper - found.lower > _WIDE * self.pairing.width:
            return "So few cases could hide a large difference. `judgeaudit plan` says how many it takes."
        if needed is None:
            return f"They are too close to part. Choose on cost, or {_SET_MARGIN}."
        if self.is_corrected:
            return self._label_more(needed)
        return (
            f"Settling a difference of this size takes about {count(needed, 'case')}, not {cases:,}. "
            "Score both systems on new ones."
        )

    def _judged_cases_needed(self) -> int | None:
        """To settle a difference of the size seen four times in five."""
        found, confidence = self.basis.difference, self.pairing.sample.confidence
        distance = abs(found.point + (self.margin or 0))
        if not distance > 1e-6 * self.pairing.width:
            return None
        if found.method == paired.EXACT and not self.margin:
            needed = pairs_needed(float(abs(self.pairing.differences).mean()), distance, confidence)
        else:
            sd = (found.upper - found.lower) / 2 / confidence.z * math.sqrt(found.n)
            needed = cases_for_mean(sd, distance, confidence)
        return max(needed, found.n + 1) if needed <= MOST_CASES else None

    def _labelled_cases_needed(self) -> int | None:
        pairing, (baseline, candidate) = self.pairing, self._sides
        tests = open_candidates(self.basis.p_value, self.p_values, pairing.sample.confidence)
        needed = labels_to_settle(
            baseline,
            candidate,
            self.basis.difference,
            pairing.panel.sample(pairing.all_baseline),
            width=pairing.width,
            margin=self.margin or 0,
            tests=tests,
        )
        if needed is None:
            return None
        if self._draws_whole_cases:
            # Half-labelled cases count for nothing once the verdict rests on pairs, so they are all to be completed.
            needed = max(needed, int((baseline.labelled | candidate.labelled).sum()))
        # Rounding alone never asks for cases that don't exist.
        cases = len(pairing.all_baseline)
        return min(_rounded_up(needed), cases) if needed <= cases else _rounded_up(needed)

    @cached_property
    def _sides(self) -> tuple[Side, Side]:
        """With higher as better."""
        direction = self.pairing.panel.criterion.direction
        baseline, candidate = (
            Side(direction * own.judge, direction * own.human, own.strata) for own in sides(self.pairing)
        )
        return baseline, candidate

    @property
    def _draws_whole_cases(self) -> bool:
        """`sample --paired` takes one file of scores, and can't follow a stratified sheet."""
        return self.pairing.panel.design.is_simple_random and not self.separate_files

    def _label_more(self, needed: int) -> str:
        (baseline, candidate), cases = self._sides, len(self.pairing.all_baseline)
        finished = int((baseline.labelled & candidate.labelled).sum())
        or_margin = "" if self.margin else f" Or {_SET_MARGIN}."
        if finished == cases:
            return (
                f"Every case is labelled, so settling it takes new cases: typically about {needed:,} in all, "
                f"not {cases:,}, each scored and labelled.{or_margin}"
            )
        if self._draws_whole_cases or rests_on_pairs(baseline, candidate):
            size, have = f"{count(needed, 'case')} with both answers labelled", finished
        else:
            size, have = f"{count(needed, 'label')} for each system", labels_in_hand(baseline, candidate)
        if needed <= cases:
            return f"Settling it typically takes about {size}, not {have:,}. Draw more {self._how_to_draw(needed)}."
        return (
            f"Settling it typically takes about {size}, but there {'is' if cases == 1 else 'are'} only "
            f"{count(cases, 'case')}. Label them all: draw the rest {self._how_to_draw(cases)}. "
            f"If it is still open then, add new cases.{or_margin}"
        )

    def _how_to_draw(self, total: int) -> str:
        """So that `total` cases end up labelled. `sample` counts answers, and draws those of every system."""
        labelled = self.pairing.panel.has_label
        answers = [self.pairing.baseline, *(each.candidate for each in self.pairings)]
        lacking = [max(0, min(total, len(own)) - int(labelled[own].sum())) for own in answers]
        if self.separate_files:
            more = total - labels_in_hand(*self._sides) if rests_on_pairs(*self._sides) else max(lacking)
            return (
                f"by running `judgeaudit sample` on each file, with its own --human, one --seed for all and --n {more} "
                "(paste each filled sheet under that file's labels)"
            )
        if not self._draws_whole_cases:
            return f"with `judgeaudit sample`, which keeps the strata, given these inputs and --n {sum(lacking)}"
        if (to_finish := _answers_to_finish(self.pairings, total)) is not None:
            return f"with `judgeaudit sample --paired`, given these inputs and --n {to_finish}"
        return (
            "with `judgeaudit sample --paired`, given these inputs, a --where that keeps only these two systems, "
            f"and --n {_answers_to_finish([self.pairing], total)}"
        )


def _answers_to_finish(pairings: Sequence[Pairing], total: int) -> int | None:
    """What `sample --paired` must draw for `total` finished cases. None if the systems share fewer."""
    labelled, systems = pairings[0].panel.has_label, len(pairings) + 1
    shared = set.intersection(*(set(each.cases) for each in pairings))
    if len(shared) < total:
        return None
    columns = [(pairings[0].cases, pairings[0].baseline), *((each.cases, each.candidate) for each in pairings)]
    labels = Counter(
        case for cases, answers in columns for case, has in zip(cases, labelled[answers], strict=True) if has
    )
    lacking = [systems - labels[case] for case in shared]
    begun, more = [each for each in lacking if 0 < each < systems], total - lacking.count(0)
    # It completes the begun cases first, in random order.
    if more < len(begun):
        return math.ceil(more * sum(begun) / len(begun))
    return sum(begun) + (more - len(begun)) * systems


def _rounded_up(number: int) -> int:
    """To tens, and to two digits: it is no more exact than that."""
    step: int = 10 ** max(1, len(str(number)) - 2)
    return math.ceil(number / step) * step
