"""Compares every candidate with the baseline on every criterion, and says whether their answers were made alike."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from judgeaudit.advice import Command, NextStep, Option
from judgeaudit.audit.auditing import fingerprints
from judgeaudit.compare.cases import labelled_pairs, largest_losses_and_wins, slice_differences
from judgeaudit.compare.doubts import Contenders
from judgeaudit.compare.figure import Bar, Figure
from judgeaudit.compare.pairing import BASELINE, CANDIDATE, Pairing, Systems, pair
from judgeaudit.compare.result import NOT_CORRECTED, Comparison, Comparisons, Omission, PassRateComparison, System
from judgeaudit.compare.sample_size import SampleSizeAdvice
from judgeaudit.compare.verdict import CandidateAssessment, assess
from judgeaudit.compare.vouching import carry_over_verdict
from judgeaudit.core.formatting import listed, listed_in_quotes, quoted
from judgeaudit.core.item import Item, settings_used
from judgeaudit.core.result import Reason
from judgeaudit.core.saved_audit import SavedFinding
from judgeaudit.errors import InputError
from judgeaudit.evidence.catalog import AnswersByCase, cases_by_system
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.panel import Panel
from judgeaudit.options.spec import Range
from judgeaudit.stats import paired
from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.paired import Tested

_UNCORRECTED = Estimate.undefined("it needs labels for both systems")


@dataclass(frozen=True)
class CompareRequest:
    """Which system is the baseline, and what it takes for a candidate to pass."""

    baseline: str
    margin: float | Mapping[str, float] | None = None
    audits: Sequence[Mapping[str, SavedFinding]] = ()
    """What a saved audit found about the judge of each file of scores, by criterion."""
    strict: bool = True
    files: Mapping[str, Evidence] = field(default_factory=dict)
    """Each system's own evidence, if its scores came in a file of their own."""


def compare(evidence: Evidence, request: CompareRequest) -> Comparisons:
    """Compare the systems by the scores of the evidence's one judge."""
    evidence = evidence.with_scores(replace(evidence.scores, trials=()))
    scores, judge = evidence.scores, evidence.scores.only_judge
    scored = set(scores.ratings.id)
    cases = {
        name: own
        for name, own in cases_by_system(evidence.catalog).items()
        if any(evidence.catalog.ids[position] in scored for position in own.values())
    }
    if request.baseline not in cases or len(cases) < 2:
        found = f"The scored systems are {', '.join(cases)}."
        if not cases:
            found = f'Give {Option("items")} with a "system" column.'
        raise InputError(f'The baseline "{request.baseline}" must be one of two or more systems. {found}')
    systems = {
        name: _describe_system(name, [scores.items[evidence.catalog.ids[position]] for position in own.values()])
        for name, own in cases.items()
    }
    panels, notes = [], [*evidence.notes(Purpose.CORRECT), *scores.assumptions]
    if unnamed := sum(item_id not in scores.items or scores.items[item_id].system is None for item_id in scored):
        notes.append(f"Left out {unnamed:,} scored items that name no system.")
    for criterion in scores.rubric.criteria:
        if not criterion.scale.ordered:
            notes.append(f'"{criterion.name}" has no better or worse score; {Command("audit")} gives its shares.')
        elif panel := evidence.panels(criterion, Purpose.CORRECT).get(judge.name):
            panels.append(panel)
        else:
            notes.append(f'"{criterion.name}" has no scores, so nothing here speaks for it.')
    if not panels:
        raise InputError(" ".join(["There is nothing to compare.", *notes]))
    comparisons = _compare_all(evidence, panels, cases, systems, request)
    return Comparisons(
        claim=scores.rubric.claim,
        judge=judge.name,
        mock=judge.mock,
        provenance=judge.provenance,
        rubric=scores.rubric.name,
        rubric_hash=scores.rubric_hash,
        level=evidence.settings.confidence.level,
        margin=None if isinstance(request.margin, Mapping) else request.margin,
        strict=request.strict,
        comparisons=comparisons,
        systems=sorted(systems.values(), key=lambda system: system.system != request.baseline),
        input_hashes=fingerprints(panels),
        notes=notes,
        not_compared=[] if evidence.settings.partly_scored else _omissions(evidence, panels, cases, request),
    )


def _omissions(
    evidence: Evidence, panels: Sequence[Panel], cases: Mapping[str, AnswersByCase], request: CompareRequest
) -> list[Omission]:
    """Find the criteria and the systems that the inputs name, and that have no scores. A job may have died on them."""
    scores, score = evidence.scores, Command("score")
    rubrics = [scores.rubric, *(each.scores.rubric for each in request.files.values())]
    criteria = {each.name for rubric in rubrics for each in rubric.criteria if each.scale.ordered}
    criteria -= {panel.criterion.name for panel in panels}
    systems = {
        item.system
        for item in scores.items.values()
        if item.system and all(item.field(name) in values for name, values in scores.filter.items())
    }
    found = []
    if criteria:
        text = (
            f'"{request.baseline}" has no scores on {listed_in_quotes(sorted(criteria))}, so nothing is compared there.'
        )
        step = NextStep("Run ", score, " with the whole rubric for every system.")
        found.append((text, step.then("If that was left out on purpose, give ", Option("partly_scored", True), ".")))
    if unscored := sorted(systems - cases.keys()):
        text = f"The items have answers by {listed(unscored)}, and none of those has a score."
        step = NextStep("Run ", score, " on those answers.")
        only_these = Option("where", {"system": list(cases)})
        found.append((text, step.then("To compare only the others, give ", only_these, ".")))
    return [Omission(text=f"{text} So the gate does not pass.", next_step=str(step)) for text, step in found]


def _describe_system(name: str, answers: Sequence[Item]) -> System:
    def summary(column: str, summarise: Callable[[list[float]], float]) -> float | None:
        values = [value for item in answers if (value := getattr(item, column)) is not None]
        return round(summarise(values), 10) if values else None

    return System(
        system=name,
        answers=len(answers),
        latency_median=summary("latency", statistics.median),
        cost_mean=summary("cost", statistics.fmean),
        attempts_mean=summary("attempts", statistics.fmean),
        settings=settings_used(answers) or None,
    )


def _compare_all(
    evidence: Evidence,
    panels: list[Panel],
    cases: dict[str, AnswersByCase],
    systems: dict[str, System],
    request: CompareRequest,
) -> list[Comparison]:
    """Assess each candidate on each criterion, and then allow for the luck of making so many tests."""
    baseline, margins = request.baseline, _margins(request.margin, panels)
    candidates = [name for name in cases if name != baseline]
    tests = len(candidates) * sum(1 if panel.criterion.pass_at is None else 2 for panel in panels)
    pairings, assessments = {}, []
    for panel in panels:
        criterion = panel.criterion.name
        pairings[criterion] = {
            name: pair(panel, Systems(baseline, name), cases[baseline], cases[name]) for name in candidates
        }
        _require_shared_cases(pairings[criterion], baseline)
        assessments += [
            assess(
                Contenders(pairing, request.files),
                carry_over_verdict([saved.get(criterion) for saved in request.audits], pairing),
                Bar(margin=margins.get(criterion), candidates=len(candidates), tests=tests, strict=request.strict),
            )
            for pairing in pairings[criterion].values()
        ]
    p_values = [figure.tested.p_value for each in assessments for figure in each.figures]
    adjusted, comparisons = iter(paired.holm(p_values)), []
    for each in assessments:
        each = replace(each, figures=[replace(figure, p_adjusted=next(adjusted)) for figure in each.figures])
        deciding = each.deciding
        advice = SampleSizeAdvice(
            pairing=deciding.pairing,
            gain=Tested(deciding.gain, deciding.tested.p_value),
            is_corrected=deciding.by_labels,
            margin=deciding.margin,
            pairings=list(pairings[deciding.pairing.criterion.name].values()),
            p_values=p_values,
            separate_files=bool(request.files),
        )
        comparisons.append(_comparison(each, advice, _setup_warnings(systems[baseline], systems[each.candidate])))
    return comparisons


def _margins(margin: float | Mapping[str, float] | None, panels: Sequence[Panel]) -> dict[str, float]:
    """Check the margins, which are in the units of the rubric's scales. Return them in the units that are compared."""
    if margin is None:
        return {}
    scales = {panel.criterion.name: panel.as_scored.criterion.scale for panel in panels}
    if not isinstance(margin, Mapping):
        if margin and len({(scale.numeric, scale.width) for scale in scales.values()}) > 1:
            example = Option("margin", {name: round(0.02 * scale.width, 6) for name, scale in scales.items()})
            raise InputError(
                f"One {Option('margin')} cannot serve {listed_in_quotes(list(scales))}, whose scales differ: a small "
                f"loss on one is a great loss on another. Give each its own, as in {example}"
            )
        margin = dict.fromkeys(scales, margin)
    for name, own in margin.items():
        if name not in scales:
            raise InputError(
                f'{Option("margin")} names "{name}", which is not compared. Give {quoted(list(scales), 30)}.'
            )
        if not Range(0, scales[name].width, includes_high=False).includes(own):
            raise InputError(
                f'{Option("margin")} cannot be {str(own).removesuffix(".0")} on "{name}": it must be at least 0 and '
                f"below {scales[name].width:g}, the width of the scale. For 2 points of pass rate, give 0.02."
            )
    # Where labels of pass and fail cut a numeric scale at its pass mark, the margin stays the same share of the scale.
    return {
        name: margin[name] * (panel.criterion.scale.width / scales[name].width)
        for panel in panels
        if (name := panel.criterion.name) in margin
    }


def _require_shared_cases(pairings: dict[str, Pairing], baseline: str) -> None:
    for name, pairing in pairings.items():
        if pairing.cases:
            continue
        remedy = 'Give their answers to one question the same "case" (in separate files, the same id).'
        if pairing.unpaired.failed:
            remedy = "Every case that they share has a failed judgment. Fix the cause, and score again."
        elif pairing.unpaired.abstained:
            remedy = (
                "In every case that they share, the judge left an answer to a person. Label those answers, and give "
                f"the labels as {Option('human')}."
            )
        elif bool(pairing.unpaired.baseline_only) != bool(pairing.unpaired.candidate_only):
            remedy = "Only one of them was scored on it. Score the other too, or leave those rows out."
        criterion = pairing.panel.criterion.name
        raise InputError(f'"{name}" and "{baseline}" have no scored case in common on "{criterion}". {remedy}')


def _comparison(assessment: CandidateAssessment, advice: SampleSizeAdvice, setup_warnings: list[str]) -> Comparison:
    mean, *at_pass_mark = assessment.figures
    pairing, criterion, step = mean.pairing, mean.pairing.criterion, assessment.next_step(advice)

    def figures(figure: Figure) -> dict[str, Any]:
        own = figure.pairing
        is_corrected = figure.corrected and not assessment.contenders.label_objections
        return {
            "baseline_score": own.judged_score(BASELINE),
            "candidate_score": own.judged_score(CANDIDATE),
            "baseline_corrected": own.corrected_score(BASELINE) if is_corrected else NOT_CORRECTED,
            "candidate_corrected": own.corrected_score(CANDIDATE) if is_corrected else NOT_CORRECTED,
            "difference": figure.judged.difference,
            "corrected": figure.corrected.difference if figure.corrected else _UNCORRECTED,
            "p_value": figure.tested.p_value,
            "p_adjusted": figure.p_adjusted,
            "margin": figure.margin,
        }

    pass_rates = (
        PassRateComparison(**figures(each), verdict="inconclusive" if assessment.doubts else each.outcome)
        for each in at_pass_mark
    )
    return Comparison(
        criterion=criterion.name,
        scale=criterion.scale,
        higher_is_better=criterion.higher_is_better,
        baseline=assessment.baseline,
        candidate=assessment.candidate,
        layout=pairing.layout,
        pairs=len(pairing.gains),
        wins=int((pairing.gains > 0).sum()),
        losses=int((pairing.gains < 0).sum()),
        unpaired=pairing.unpaired,
        **figures(mean),
        pass_rate=next(pass_rates, None),
        verdict=assessment.outcome,
        doubts=[Reason(code=each.code, text=each.text) for each in assessment.doubts],
        judge_verdict=assessment.audit.verdict,
        audit_gap=assessment.audit.gap,
        vouched_by=assessment.vouched_by,
        cases_needed=advice.cases_needed if assessment.needs_more_cases else None,
        summary=assessment.summary(),
        warnings=[*assessment.warnings(), *setup_warnings],
        next_step=str(step),
        next_command=step.command,
        slices=slice_differences(pairing),
        disagreements=largest_losses_and_wins(pairing, pairing.gains),
        by_people=labelled_pairs(pairing),
        judge_differs=any(each.judge_differs for each in assessment.figures),
    )


def _setup_warnings(baseline: System, candidate: System) -> list[str]:
    """Warn if the two systems differ in their settings, or by over 5% in their attempts per answer."""
    first, second = baseline.settings or {}, candidate.settings or {}
    differences = [
        f"{key} ({setting_text(first.get(key))} against {setting_text(second.get(key))})"
        for key in sorted({*first, *second})
        if first.get(key) != second.get(key)
    ]
    attempts = baseline.attempts_mean or 1, candidate.attempts_mean or 1
    if max(attempts) > 1.05 * min(attempts):
        written = (
            f"{each.attempts_mean:.3g}" if each.attempts_mean else "not recorded" for each in (baseline, candidate)
        )
        differences.insert(0, f"attempts ({' against '.join(written)})")
    if not differences:
        return []
    return [
        f"The two systems were not run in the same way. They differ in {listed(differences)}, which may explain a "
        "difference in their scores."
    ]


def setting_text(values: list[str] | None) -> str:
    """Write out the values that one of a system's settings took."""
    return " or ".join(values) if values else "not recorded"
