"""Works out how many cases or labels would settle an inconclusive comparison, and says how to get them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from judgeaudit.advice import Command, NextStep, Option
from judgeaudit.compare.pairing import ABSENT, Pairing
from judgeaudit.compare.result import Layout
from judgeaudit.core.formatting import count
from judgeaudit.evidence.designs import EachSystemInTurn
from judgeaudit.stats import paired
from judgeaudit.stats.corrected_difference import Side, rests_on_pairs
from judgeaudit.stats.paired import MOST_CASES, Tested, cases_for_mean, pairs_needed
from judgeaudit.stats.sizes import labels_in_hand, labels_to_settle, labels_to_settle_unpaired, open_candidates

_FIRST_CASES = 100
_WIDE_INTERVAL = 0.2
"""An interval that spans more than this share of the scale could hide a large difference."""


@dataclass(frozen=True, kw_only=True)
class SampleSizeAdvice:
    """What it would take to settle the comparison of one candidate with the baseline."""

    pairing: Pairing
    gain: Tested
    """The difference that the verdict rests on, signed so that it is positive where the candidate is better."""
    is_corrected: bool
    margin: float | None
    pairings: Sequence[Pairing]
    """There is a pairing for every candidate, this one included."""
    p_values: Sequence[float]
    """There is a p-value for every test that the verdicts allow for."""
    separate_files: bool

    @cached_property
    def cases_needed(self) -> int | None:
        """The number of cases needed in all, which must be labelled ones if labels correct the difference.

        It is None where the difference is too small for any practical number to settle.
        """
        return self._labelled_cases_needed() if self.is_corrected else self._judged_cases_needed()

    def next_step(self) -> NextStep:
        needed, gain, cases = self.cases_needed, self.gain.difference, len(self.pairing.cases)
        design = self.pairing.panel.design
        if self.is_corrected and (design.speaks_for_differences or isinstance(design, EachSystemInTurn)):
            return self._go_on_labelling()
        if needed is None and gain.upper - gain.lower > _WIDE_INTERVAL * self.pairing.width:
            return NextStep("So few cases could hide a large difference. ", Command("plan"), " says how many it takes.")
        if needed is None:
            return NextStep(
                "The two are too close to tell apart. Choose on cost, or set ",
                Option("margin"),
                " to show that the candidate is not worse.",
            )
        if self.is_corrected:
            return self._label_more(needed)
        return NextStep(
            f"Settling a difference of this size takes about {count(needed, self.pairing.unit)}, not {cases:,}. "
            "Score both systems on new ones."
        )

    def first_labels(self) -> NextStep:
        """Say how to get labels that can carry a verdict, where there are none that can."""
        cases = min(_FIRST_CASES, len(self.pairing.cases))
        if self.separate_files:
            sheets = "Draw blind sheets by running ", Command("sample", n=cases), " on each file, with one "
            return NextStep(
                *sheets, Option("seed"), " for all. Have them labelled, and give them as ", Option("human"), "."
            )
        sample = Command("sample", paired=True, n=cases * (len(self.pairings) + 1))
        return NextStep(
            "Draw a blind sheet with ", sample, ", have it labelled, and give that alone as ", Option("human"), "."
        )

    def _go_on_labelling(self) -> NextStep:
        """Say what to do with labels that were given in a session for this comparison."""
        pairing = self.pairing
        margin = () if self.margin else (", or set ", Option("margin"), " to a loss that you accept")
        panel = pairing.where_labels_count(pairing.only(pairing.all_baseline, pairing.all_candidate))
        if not (panel.judgments.present & ~panel.has_label & ~panel.does_not_apply).any():
            return NextStep(f"Every answer that bears on it is labelled. Add new {pairing.unit}s", *margin, ".")
        label = Command("label", baseline=pairing.systems.baseline, unpaired=pairing.layout == "unpaired" or None)
        step = NextStep("Go on with ", label, ", given these inputs and the same labels file.")
        return step.then(f"If it asks for no more, add new {pairing.unit}s", *margin, ".")

    def _judged_cases_needed(self) -> int | None:
        """Return the number of cases that would settle a difference of the size seen, four times in five."""
        found, confidence = self.gain.difference, self.pairing.sample.confidence
        sd = (found.upper - found.lower) / 2 / self.pairing.confidence.z * math.sqrt(found.n)
        least, ways = 1e-6 * self.pairing.width, []
        if (distance := abs(found.point)) > least:
            strict = confidence.bonferroni(max(1, open_candidates(self.gain.p_value, self.p_values, confidence)))
            if found.method == paired.EXACT:
                ways.append(pairs_needed(float(abs(self.pairing.differences).mean()), distance, strict))
            else:
                ways.append(cases_for_mean(sd, distance, strict))
        # A margin is a second way to settle it, so it never asks for more.
        if self.margin and found.point + self.margin > least:
            ways.append(cases_for_mean(sd, found.point + self.margin, confidence))
        return max(min(ways), found.n + 1) if ways and min(ways) <= MOST_CASES else None

    def _labelled_cases_needed(self) -> int | None:
        pairing, (baseline, candidate) = self.pairing, self._sides
        tests = open_candidates(self.gain.p_value, self.p_values, pairing.sample.confidence)
        # Identical answers are a known tie, so it is the other cases that must show the difference.
        untied = ~pairing.tied
        if not (baseline.labelled[untied].any() and candidate.labelled[untied].any()):
            return None
        share = float(untied.mean())
        needed = labels_to_settle(
            baseline[untied],
            candidate[untied],
            self.gain.difference.times(1 / share),
            pairing.whole_sample[untied],
            width=pairing.width,
            margin=(self.margin or 0) / share,
            tests=tests,
        )
        if needed is None or (needed := math.ceil(needed / share)) > MOST_CASES:
            return None
        if self._draws_whole_cases:
            # Half-labelled cases count for nothing once the verdict rests on pairs, so they are all to be completed.
            needed = max(needed, int((baseline.labelled | candidate.labelled).sum()))
        # Rounding alone never asks for cases that don't exist.
        cases = len(pairing.all_baseline)
        return min(_rounded_up(needed), cases) if needed <= cases else _rounded_up(needed)

    @cached_property
    def _sides(self) -> tuple[Side, Side]:
        """The baseline's and the candidate's scores and labels, signed so that higher is better."""
        direction = self.pairing.criterion.direction
        baseline, candidate = (
            Side(direction * own.judge, direction * own.human, own.strata) for own in self.pairing.correction_sides()
        )
        return baseline, candidate

    @property
    def _draws_whole_cases(self) -> bool:
        """Whether a paired sheet can be drawn. That takes one file of scores, and can't follow a stratified sheet."""
        return self.pairing.panel.design.is_simple_random and not self.separate_files

    def _label_more(self, needed: int) -> NextStep:
        baseline, candidate = self._sides
        cases = int(((self.pairing.all_baseline != ABSENT) & (self.pairing.all_candidate != ABSENT)).sum())
        finished = int((baseline.labelled & candidate.labelled).sum())
        or_set_margin = NextStep()
        if not self.margin:
            or_set_margin = NextStep("Or set ", Option("margin"), " to show that the candidate is not worse.")
        if finished == cases:
            return NextStep(
                f"Every case is labelled, so settling it takes new cases: typically about {needed:,} in all, "
                f"not {cases:,}, each scored and labelled."
            ).then(or_set_margin)
        if self._draws_whole_cases or rests_on_pairs(baseline, candidate):
            size, have = f"{count(needed, 'case')} with both answers labelled", finished
        else:
            size, have = f"{count(needed, 'label')} for each system", labels_in_hand(baseline, candidate)
        if needed <= cases:
            return NextStep(f"Settling it typically takes about {size}, not {have:,}.").then(self._draw("more", needed))
        return (
            NextStep(
                f"Settling it typically takes about {size}, but there {'is' if cases == 1 else 'are'} only "
                f"{count(cases, 'case')}. Label them all."
            )
            .then(self._draw("the rest", cases))
            .then("If that does not settle it, add new cases.")
            .then(or_set_margin)
        )

    def _draw(self, what: str, total: int) -> NextStep:
        """Say how to draw a sheet so that `total` cases end up labelled.

        `sample` counts answers and not cases, and draws the answers of every system.
        """
        labelled = self.pairing.panel.has_label
        answers = [self.pairing.baseline, *(each.candidate for each in self.pairings)]
        lacking = [max(0, min(total, len(own)) - int(labelled[own].sum())) for own in answers]
        if self.separate_files:
            more = total - labels_in_hand(*self._sides) if rests_on_pairs(*self._sides) else max(lacking)
            return NextStep(
                f"Draw {what} by running ",
                Command("sample", n=more),
                " on each file, with its own ",
                Option("human"),
                " and one ",
                Option("seed"),
                " for all. Paste each filled sheet under that file's labels.",
            )
        if not self._draws_whole_cases:
            sample = Command("sample", n=sum(lacking))
            return NextStep(f"Draw {what} with ", sample, ", given these inputs. It keeps the strata.")
        if (to_finish := _answers_to_finish(self.pairings, total)) is not None:
            return NextStep(f"Draw {what} with ", Command("sample", paired=True, n=to_finish), ", given these inputs.")
        return NextStep(
            f"Draw {what} with ",
            Command("sample", paired=True, n=_answers_to_finish([self.pairing], total)),
            ", given these inputs and a ",
            Option("where"),
            " that keeps only these two systems.",
        )


class _AdviceForSingleLabels(SampleSizeAdvice):
    """The advice where one label settles a case: it is a pair, or an answer of an A/B test."""

    def first_labels(self) -> NextStep:
        labels = _FIRST_CASES * (2 if self.pairing.layout == "unpaired" else 1)
        return self._sheet("Draw a blind sheet", labels).then(
            "Have it labelled, and give that alone as ", Option("human"), "."
        )

    def _label_more(self, needed: int) -> NextStep:
        cases, have, unit = self._size, self._labels_in_hand, self.pairing.unit
        margin = NextStep("Or set ", Option("margin"), " to show that the candidate is not worse.")
        step = NextStep(f"Settling it typically takes about {count(needed, f'labelled {unit}')}, not {have:,}.")
        if needed <= cases:
            return step.then(self._sheet("Draw more", needed - have))
        if have < cases:
            step = step.then(f"There are only {cases:,}.").then(self._sheet("Draw the rest", cases - have))
        step = step.then(f"If that does not settle it, add new {unit}s." if have < cases else f"Add new {unit}s.")
        return step if self.margin else step.then(margin)

    @property
    def _size(self) -> int:
        return len(self.pairing.cases) + self.pairing.unpaired.open

    @property
    def _labels_in_hand(self) -> int:
        pairing = self.pairing
        return int(pairing.panel.has_label[np.union1d(pairing.all_baseline, pairing.all_candidate)].sum())

    def _sheet(self, what: str, labels: int) -> NextStep:
        """Say how to draw so many labels on these two systems, from scores that may hold other systems too."""
        labels = min(labels, self._size)
        if self.separate_files:
            sample = Command("sample", n=math.ceil(labels / 2))
            return NextStep(f"{what} by running ", sample, " on each file, with any labels that it has as its own.")
        n = math.ceil(labels * self.pairing.panel.counts.items / self._size)
        return NextStep(f"{what} with ", Command("sample", n=n), ", given these inputs.")

    @property
    def _draws_whole_cases(self) -> bool:
        return False


class _AdviceForUnpaired(_AdviceForSingleLabels):
    """The advice for an A/B test. Its numbers count the answers of both systems together."""

    def _labelled_cases_needed(self) -> int | None:
        needed = labels_to_settle_unpaired(
            *self._sides,
            self.gain.difference,
            self.pairing.whole_sample,
            width=self.pairing.width,
            margin=self.margin or 0,
            tests=open_candidates(self.gain.p_value, self.p_values, self.pairing.sample.confidence),
        )
        if needed is None:
            return None
        return min(_rounded_up(needed), self._size) if needed <= self._size else _rounded_up(needed)


ADVICE: dict[Layout, type[SampleSizeAdvice]] = {
    "same_cases": SampleSizeAdvice,
    "pairs": _AdviceForSingleLabels,
    "unpaired": _AdviceForUnpaired,
}


def _answers_to_finish(pairings: Sequence[Pairing], total: int) -> int | None:
    """Count the answers that a paired sheet must hold for `total` cases to be fully labelled.

    Return None if the systems share fewer cases than that.
    """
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
    # `sample` completes the begun cases first, in random order.
    if more < len(begun):
        return math.ceil(more * sum(begun) / len(begun))
    return sum(begun) + (more - len(begun)) * systems


def _rounded_up(number: int) -> int:
    """Round up to tens and to two significant digits, since the estimate is no more exact than that."""
    step: int = 10 ** max(1, len(str(number)) - 2)
    return math.ceil(number / step) * step
