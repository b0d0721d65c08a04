"""The cases for a margin of error or a difference, and the labels for a verdict."""

import math
from dataclasses import dataclass
from typing import Literal

from judgeaudit.audit.rules.labels_needed import MOST_LABELS
from judgeaudit.core.result import Section
from judgeaudit.core.rubric import Gates
from judgeaudit.decide.interval import MOST_CASES, checked_count
from judgeaudit.errors import InputError
from judgeaudit.stats import sizes
from judgeaudit.stats.estimate import Confidence
from judgeaudit.stats.power import cases_for_mean, pairs_needed

_USUAL_CASES, _USUAL_DIFFERENCES = (50, 200, 1000, 5000), (0.1, 0.05, 0.03)
_USUAL_RATE, _HARDEST_RATE, _USUAL_DISCORDANCE = 0.75, 0.5, 0.2
_LEAST = 0.0001


class HalfWidth(Section):
    cases: int
    half_width: float
    exact_half_width: float | None
    """Of the interval that reports quote. None for numeric scores."""


class CasesForWidth(Section):
    half_width: float
    cases: int
    exact_cases: int | None


class CasesForDifference(Section):
    difference: float
    paired: bool
    discordance: float | None
    cases: int
    """For each system."""


class LabelsForVerdict(Section):
    verdict: Literal["trust", "distrust"]
    labels: int | None
    """None where the judge is too close to a gate to call."""
    kappa: float
    tpr: float
    tnr: float
    gates: Gates


class PlanResult(Section):
    schema_version: Literal[1] = 1
    level: float
    seed: int
    power: float
    rate: float | None
    sd: float | None
    half_widths: list[HalfWidth]
    precision: CasesForWidth | None
    differences: list[CasesForDifference]
    audit: LabelsForVerdict | None
    assumptions: list[str]


def _check(flag: str, value: float | None, least: float, most: float, mend: str) -> None:
    if value is not None and not least <= value <= most:
        raise InputError(f"--{flag} {value} is not between {least:g} and {most:g}. {mend}")


@dataclass(frozen=True)
class PlanRequest:
    rate: float | None
    cases: tuple[int, ...]
    half_width: float | None
    difference: float | None
    discordance: float | None
    unpaired: bool
    sd: float | None
    power: float
    tpr: float | None
    tnr: float | None
    kappa: float | None
    gates: dict[str, float]
    """Those that differ from an audit's own."""

    def __post_init__(self) -> None:
        for cases in self.cases:
            checked_count("--cases", cases, 1, MOST_CASES, "Give the size of the test set, such as 200.")
        _check("rate", self.rate, _LEAST, 1 - _LEAST, "For 75%, give 0.75.")
        _check("power", self.power, 0.5, 0.99, "For 80%, give 0.8.")
        _check("sd", self.sd, 1e-6, 1e6, "Give the scores' standard deviation, such as 1.2.")
        _check("discordance", self.discordance, _LEAST, 1, "For 20%, give 0.2.")
        for flag, value in (("tpr", self.tpr), ("tnr", self.tnr), ("kappa", self.kappa)):
            _check(flag, value, 0, 1, "Give a share, such as 0.9.")
        for name, value in self.gates.items():
            _check(f"{name}-gate", value, 0, 0.999, "Give a share, such as 0.7.")
        for flag, value, most in (("half-width", self.half_width, 0.5), ("difference", self.difference, 0.99)):
            if self.sd is None:
                _check(flag, value, _LEAST, most, "For 5 points of pass rate, give 0.05. For numeric scores, add --sd.")
            else:
                _check(flag, value, self.sd / 1000, self.sd * 100, "Give it in the same units as --sd.")
        self._check_together()

    @property
    def about_judge(self) -> bool:
        return (self.tpr, self.tnr, self.kappa) != (None, None, None)

    def _check_together(self) -> None:
        if (self.tpr is None) != (self.tnr is None) or None not in (self.tpr, self.kappa):
            raise InputError("Describe the judge with both --tpr and --tnr, or with --kappa alone.")
        if self.gates and not self.about_judge:
            raise InputError("A gate needs a judge to plan for. Add --tpr and --tnr, or --kappa.")
        if self.sd is not None and (self.about_judge or (self.rate, self.discordance) != (None, None)):
            raise InputError(
                "--sd is for numeric scores; --rate, --discordance, --tpr, --tnr and --kappa are for pass/fail. "
                "Give one kind."
            )
        if self.difference is None and (self.unpaired or self.discordance is not None):
            raise InputError("--unpaired and --discordance need a difference to detect. Add --difference 0.05.")
        if self.discordance is not None and self.unpaired:
            raise InputError("--discordance is for two systems on the same cases. Drop it, or drop --unpaired.")
        if self.discordance is not None and self.discordance < (self.difference or 0):
            raise InputError(
                "--discordance is less than --difference, but systems differ only by the cases where they disagree. "
                "Raise --discordance."
            )


def plan(question: PlanRequest, confidence: Confidence) -> PlanResult:
    """Answers each part that is asked; with none, gives a table of usual sizes."""
    width, sd, assumptions = question.half_width, question.sd, []
    overview = not (question.cases or width or question.difference or question.about_judge)
    cases = _USUAL_CASES if overview else sorted(set(question.cases))
    rate = question.rate
    if rate is None and sd is None and (cases or width or question.unpaired or question.about_judge):
        rate = _USUAL_RATE if overview or question.about_judge else _HARDEST_RATE
        why = ", which needs the most cases" if rate == _HARDEST_RATE else ""
        assumptions.append(f"The pass rate is {rate:.0%}{why}. Set yours with --rate.")
    reach = confidence.z * (math.sqrt(rate * (1 - rate)) if rate else sd or 0)
    gaps = [question.difference] if question.difference else _USUAL_DIFFERENCES if overview and sd is None else ()
    differences = [_for_difference(gap, rate, question, confidence) for gap in gaps]
    if differences and differences[0].discordance and question.discordance is None:
        assumptions.append(
            f"On {differences[0].discordance:.0%} of cases, one system passes and the other fails. Set yours with "
            "--discordance: wins plus losses, over pairs, in an earlier comparison."
        )
    if sd is not None:
        of = "each case's difference between the systems" if differences and not question.unpaired else "the scores"
        assumptions.append(
            f"--sd is the standard deviation of {of}. Below about 100 cases, reports give wider intervals than "
            "this plan: take its numbers as the least you need."
        )
    if question.kappa is not None:
        assumptions.append("The judge scores pass/fail, and passes as many answers as the people do.")
    assumptions.append("Cases are independent, and drawn at random. Count a group of related cases as one.")
    return PlanResult(
        level=confidence.level,
        seed=confidence.seed,
        power=question.power,
        rate=rate,
        sd=sd,
        half_widths=[
            HalfWidth(
                cases=n,
                half_width=round(reach / math.sqrt(n), 10),
                exact_half_width=rate and round(sizes.exact_half_width(rate, n, confidence), 10),
            )
            for n in cases
        ],
        precision=_for_width(width, reach, rate, confidence) if width else None,
        differences=differences,
        audit=_for_verdict(rate, question, confidence) if rate and question.about_judge else None,
        assumptions=assumptions,
    )


def _for_width(width: float, reach: float, rate: float | None, confidence: Confidence) -> CasesForWidth:
    exact = None
    if rate is not None:
        exact = sizes.least_size(range(1, MOST_CASES), lambda n: sizes.exact_half_width(rate, n, confidence) <= width)
    return CasesForWidth(half_width=width, cases=math.ceil((reach / width) ** 2), exact_cases=exact)


def _for_difference(
    gap: float, rate: float | None, question: PlanRequest, confidence: Confidence
) -> CasesForDifference:
    discordance = None
    if question.sd is not None:
        systems = 2 if question.unpaired else 1
        cases = cases_for_mean(question.sd * math.sqrt(systems), gap, confidence, question.power)
        cases += math.ceil(confidence.z**2 / (2 * systems))  # the spread is estimated too, as in a t-test
    elif question.unpaired and rate is not None:
        baseline = rate - gap / 2 if question.rate is None else rate
        if baseline + gap > 1 + 1e-9:
            raise InputError(f"--rate {rate:g} plus --difference {gap:g} is over 1. Give the lower system's rate.")
        cases = sizes.cases_for_rates(baseline, min(1, baseline + gap), confidence, question.power)
    else:
        discordance = question.discordance or min(1, max(_USUAL_DISCORDANCE, 2 * gap))
        cases = pairs_needed(discordance, gap, confidence, question.power)
    return CasesForDifference(difference=gap, paired=not question.unpaired, discordance=discordance, cases=cases)


def _for_verdict(rate: float, question: PlanRequest, confidence: Confidence) -> LabelsForVerdict:
    expected = question.kappa or 0
    tpr = rate + expected * (1 - rate) if question.tpr is None else question.tpr
    tnr = 1 - rate + expected * rate if question.tnr is None else question.tnr
    shares, gates = sizes.cell_shares(rate, tpr, tnr), Gates(**question.gates)
    kappa, tpr, tnr = (round(float(each), 10) + 0.0 for each in (sizes.table_kappa(shares), tpr, tnr))
    trust = kappa >= gates.kappa and tpr >= gates.tpr and tnr >= gates.tnr
    labels = sizes.least_size(
        range(10, MOST_LABELS + 1, 5),
        lambda n: (
            sizes.verdict_chance(shares, n, (gates.kappa, gates.tpr, gates.tnr), trust, confidence) >= question.power
        ),
    )
    verdict: Literal["trust", "distrust"] = "trust" if trust else "distrust"
    return LabelsForVerdict(verdict=verdict, labels=labels, kappa=kappa, tpr=tpr, tnr=tnr, gates=gates)
