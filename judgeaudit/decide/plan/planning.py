"""The cases for a margin of error or a difference, and the labels for a verdict.

Paired pass/fail cases go by the power of the exact McNemar test, unpaired ones by two proportions with a continuity
correction, and numbers by the t-test. Labels go by 1,000 simulated audits at each size, of independent answers with one
label each.
"""

import math

from judgeaudit.audit.checks.sequence import MOST_LABELS
from judgeaudit.core.rubric import Gates
from judgeaudit.decide.interval import MOST_CASES
from judgeaudit.decide.plan.request import PlanRequest
from judgeaudit.decide.plan.result import CasesForDifference, CasesForWidth, HalfWidth, LabelsForVerdict, PlanResult
from judgeaudit.errors import InputError
from judgeaudit.stats import sizes
from judgeaudit.stats.estimate import Confidence
from judgeaudit.stats.power import cases_for_mean, pairs_needed

_USUAL_CASES = (50, 200, 1000, 5000)
_USUAL_DIFFERENCES = (0.1, 0.05, 0.03)
_USUAL_RATE = 0.75
_HARDEST_RATE = 0.5
_USUAL_DISCORDANCE = 0.2
_LABEL_COUNTS = range(10, MOST_LABELS + 1, 5)


def plan(request: PlanRequest, confidence: Confidence) -> PlanResult:
    """Answers each part that is asked; with none, gives a table of usual sizes."""
    rate = _rate_to_plan_for(request)
    sd_of_a_case = math.sqrt(rate * (1 - rate)) if rate else request.sd or 0
    cases = _USUAL_CASES if request.is_overview else sorted(set(request.cases))
    differences = [_for_difference(each, rate, request, confidence) for each in _differences_to_plan_for(request)]
    return PlanResult(
        level=confidence.level,
        seed=confidence.seed,
        power=request.power,
        rate=rate,
        sd=request.sd,
        half_widths=[_half_width_at(each, sd_of_a_case, rate, confidence) for each in cases],
        precision=_for_width(request.half_width, sd_of_a_case, rate, confidence) if request.half_width else None,
        differences=differences,
        audit=_for_verdict(rate, request, confidence) if rate and request.about_judge else None,
        assumptions=_assumptions(request, rate, differences),
    )


def _rate_to_plan_for(request: PlanRequest) -> float | None:
    """None for numeric scores, and for a paired difference alone, which doesn't depend on the rate."""
    if request.rate is not None or request.sd is not None:
        return request.rate
    if request.is_overview or request.about_judge:
        return _USUAL_RATE
    if request.cases or request.half_width or request.unpaired:
        return _HARDEST_RATE
    return None


def _differences_to_plan_for(request: PlanRequest) -> tuple[float, ...]:
    if request.difference:
        return (request.difference,)
    return _USUAL_DIFFERENCES if request.is_overview and request.sd is None else ()


def _assumptions(request: PlanRequest, rate: float | None, differences: list[CasesForDifference]) -> list[str]:
    assumptions = []
    if rate is not None and request.rate is None:
        why = ", which needs the most cases" if rate == _HARDEST_RATE else ""
        assumptions.append(f"The pass rate is {rate:.0%}{why}. Set yours with --rate.")
    if differences and differences[0].discordance and request.discordance is None:
        assumptions.append(
            f"On {differences[0].discordance:.0%} of cases, one system passes and the other fails. Set yours with "
            "--discordance: wins plus losses, over pairs, in an earlier comparison."
        )
    if request.sd is not None:
        of = "each case's difference between the systems" if differences and not request.unpaired else "the scores"
        assumptions.append(
            f"--sd is the standard deviation of {of}. Below about 100 cases, reports give wider intervals than "
            "this plan: take its numbers as the least you need."
        )
    if request.kappa is not None:
        assumptions.append("The judge scores pass/fail, and passes as many answers as the people do.")
    assumptions.append("Cases are independent, and drawn at random. Count a group of related cases as one.")
    return assumptions


def _half_width_at(cases: int, sd: float, rate: float | None, confidence: Confidence) -> HalfWidth:
    """The normal half-width, z sd / sqrt(n), and for a pass rate the exact interval's too."""
    exact = None if rate is None else round(sizes.exact_half_width(rate, cases, confidence), 10)
    return HalfWidth(cases=cases, half_width=round(confidence.z * sd / math.sqrt(cases), 10), exact_half_width=exact)


def _for_width(half_width: float, sd: float, rate: float | None, confidence: Confidence) -> CasesForWidth:
    """The inverse of `_half_width_at`."""
    exact = None
    if rate is not None:
        exact = sizes.least_size(
            range(1, MOST_CASES), lambda cases: sizes.exact_half_width(rate, cases, confidence) <= half_width
        )
    normal = math.ceil((confidence.z * sd / half_width) ** 2)
    return CasesForWidth(half_width=half_width, cases=normal, exact_cases=exact)


def _for_difference(
    difference: float, rate: float | None, request: PlanRequest, confidence: Confidence
) -> CasesForDifference:
    """The test is Student's t for numeric scores, two proportions if unpaired, and else McNemar's (1947)."""
    discordance = None
    if request.sd is not None:
        samples = 2 if request.unpaired else 1
        cases = cases_for_mean(request.sd * math.sqrt(samples), difference, confidence, request.power)
        # The spread is estimated too. This brings the normal formula close to the t-test's (Guenther, 1981).
        cases += math.ceil(confidence.z**2 / (2 * samples))
    elif request.unpaired and rate is not None:
        # An assumed rate lies half-way between the systems, where they are hardest to tell apart.
        lower_rate = rate - difference / 2 if request.rate is None else rate
        if lower_rate + difference > 1 + 1e-9:
            raise InputError(
                f"--rate {rate:g} plus --difference {difference:g} is over 1. Give the lower system's rate."
            )
        cases = sizes.cases_for_rates(lower_rate, min(1, lower_rate + difference), confidence, request.power)
    else:
        discordance = request.discordance or min(1, max(_USUAL_DISCORDANCE, 2 * difference))
        cases = pairs_needed(discordance, difference, confidence, request.power)
    return CasesForDifference(difference=difference, paired=not request.unpaired, discordance=discordance, cases=cases)


def _for_verdict(rate: float, request: PlanRequest, confidence: Confidence) -> LabelsForVerdict:
    """The fewest labels with which simulated audits reach, as often as `power` asks, the verdict that is true."""
    # Kappa settles both rates for a judge that passes as many answers as the people do.
    given_kappa = request.kappa or 0
    tpr = rate + given_kappa * (1 - rate) if request.tpr is None else request.tpr
    tnr = 1 - rate + given_kappa * rate if request.tnr is None else request.tnr
    shares = sizes.cell_shares(rate, tpr, tnr)

    kappa, tpr, tnr = _rounded(float(sizes.table_kappa(shares))), _rounded(tpr), _rounded(tnr)
    gates = Gates(**request.gates)
    deserves_trust = kappa >= gates.kappa and tpr >= gates.tpr and tnr >= gates.tnr

    def enough(labels: int) -> bool:
        chance = sizes.verdict_chance(
            shares, labels, gates=(gates.kappa, gates.tpr, gates.tnr), trust=deserves_trust, confidence=confidence
        )
        return chance >= request.power

    return LabelsForVerdict(
        verdict="trust" if deserves_trust else "distrust",
        labels=sizes.least_size(_LABEL_COUNTS, enough),
        kappa=kappa,
        tpr=tpr,
        tnr=tnr,
        gates=gates,
    )


def _rounded(figure: float) -> float:
    """So that a judge exactly on its gate is not put below it by rounding error. Adding 0.0 turns -0.0 into 0.0."""
    return round(float(figure), 10) + 0.0
