"""Compares every candidate with the baseline on every criterion, and says whether their answers were made alike."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from judgeaudit.advice import Command, Option
from judgeaudit.audit.auditing import fingerprints
from judgeaudit.compare.pairing import (
    Pairing,
    corrected_difference,
    judged_difference,
    labelled_pairs,
    largest_losses_and_wins,
    pair,
    slice_differences,
    system_score,
)
from judgeaudit.compare.result import Comparison, Comparisons, System
from judgeaudit.compare.sample_size import SampleSizeAdvice
from judgeaudit.compare.verdict import CandidateAssessment
from judgeaudit.compare.vouching import carry_over_verdict
from judgeaudit.core.formatting import listed
from judgeaudit.core.item import Item, settings_used
from judgeaudit.core.saved_audit import SavedFinding
from judgeaudit.errors import InputError
from judgeaudit.evidence.catalog import AnswersByCase, cases_by_system
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats import paired
from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.paired import Tested


@dataclass(frozen=True)
class CompareRequest:
    """Which system is the baseline, and what it takes for a candidate to pass."""

    baseline: str
    margin: float | None = None
    audits: Sequence[Mapping[str, SavedFinding]] = ()
    """What a saved audit found about the judge of each file of scores, by criterion."""
    strict: bool = False
    separate_files: bool = False
    """Whether each system's scores came in a file of their own, which changes how more labels are drawn."""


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
    comparisons, panels, notes = [], [], [*evidence.notes(Purpose.CORRECT), *scores.assumptions]
    if unnamed := sum(item_id not in scores.items or scores.items[item_id].system is None for item_id in scored):
        notes.append(f"Left out {unnamed:,} scored items that name no system.")
    for criterion in scores.rubric.criteria:
        if not criterion.scale.ordered:
            notes.append(f'"{criterion.name}" has no better or worse score; {Command("audit")} gives its shares.')
        elif panel := evidence.panels(criterion, Purpose.CORRECT).get(judge.name):
            panels.append(panel)
            comparisons += _compare_on_criterion(panel, cases, systems, request)
    if not comparisons:
        raise InputError(" ".join(["There is nothing to compare.", *notes]))
    return Comparisons(
        claim=scores.rubric.claim,
        judge=judge.name,
        mock=judge.mock,
        provenance=judge.provenance,
        rubric=scores.rubric.name,
        rubric_hash=scores.rubric_hash,
        level=evidence.settings.confidence.level,
        margin=request.margin,
        strict=request.strict,
        comparisons=comparisons,
        systems=sorted(systems.values(), key=lambda system: system.system != request.baseline),
        input_hashes=fingerprints(panels),
        notes=notes,
    )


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


def _compare_on_criterion(
    panel: Panel, cases: dict[str, AnswersByCase], systems: dict[str, System], request: CompareRequest
) -> list[Comparison]:
    criterion, baseline = panel.criterion, request.baseline
    pairings = {name: pair(panel, cases[baseline], own) for name, own in cases.items() if name != baseline}
    _require_shared_cases(pairings, baseline)
    judged = {name: judged_difference(each) for name, each in pairings.items()}
    corrected = {name: corrected_difference(pairing) for name, pairing in pairings.items()}
    differences = {name: corrected[name] or judged[name] for name in pairings}
    p_values = [tested.p_value for tested in differences.values()]
    comparisons = []
    for (name, pairing), p_adjusted in zip(pairings.items(), paired.holm(p_values), strict=True):
        if request.margin is not None and not 0 <= request.margin < pairing.width:
            raise InputError(
                f'{Option("margin")} cannot be {request.margin:g} on "{criterion.name}": it must be at least 0 and '
                f"below {pairing.width:g}, the width of the scale. For 2 points of pass rate, give 0.02."
            )
        tested, is_corrected = differences[name], corrected[name] is not None
        audit = carry_over_verdict([saved.get(criterion.name) for saved in request.audits], pairing)
        assessment = CandidateAssessment(
            pairing=pairing,
            baseline=baseline,
            candidate=name,
            difference=tested.difference,
            judge_difference=judged[name].difference,
            is_corrected=is_corrected,
            p_adjusted=p_adjusted,
            margin=request.margin,
            audit=audit,
            candidates=len(pairings),
        )
        advice = SampleSizeAdvice(
            pairing=pairing,
            gain=Tested(assessment.gain, tested.p_value),
            is_corrected=is_corrected,
            margin=request.margin,
            pairings=list(pairings.values()),
            p_values=p_values,
            separate_files=request.separate_files,
        )
        comparisons.append(_comparison(assessment, advice, _setup_warnings(systems[baseline], systems[name])))
    return comparisons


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
        criterion = pairing.panel.criterion.name
        raise InputError(f'"{name}" and "{baseline}" have no scored case in common on "{criterion}". {remedy}')


def _comparison(assessment: CandidateAssessment, advice: SampleSizeAdvice, setup_warnings: list[str]) -> Comparison:
    pairing, criterion = assessment.pairing, assessment.pairing.panel.criterion
    waits_for_something_else = assessment.blocking_step or assessment.needs_abstentions_labelled
    needs_more_cases = assessment.outcome == "inconclusive" and not waits_for_something_else
    uncorrected = Estimate.undefined("it needs labels for both systems")
    step = assessment.next_step(advice)
    return Comparison(
        criterion=criterion.name,
        scale=criterion.scale,
        higher_is_better=criterion.higher_is_better,
        baseline=assessment.baseline,
        candidate=assessment.candidate,
        pairs=len(pairing.cases),
        wins=int((pairing.gains > 0).sum()),
        losses=int((pairing.gains < 0).sum()),
        unpaired=pairing.unpaired,
        baseline_score=system_score(pairing, pairing.baseline, pairing.open_baseline),
        candidate_score=system_score(pairing, pairing.candidate, pairing.open_candidate),
        difference=assessment.judge_difference,
        corrected=assessment.difference if assessment.is_corrected else uncorrected,
        p_value=advice.gain.p_value,
        p_adjusted=assessment.p_adjusted,
        verdict=assessment.outcome,
        judge_verdict=assessment.audit.verdict,
        audit_gap=assessment.audit.gap,
        vouched_by=assessment.vouched_by,
        cases_needed=advice.cases_needed if needs_more_cases else None,
        summary=assessment.summary(),
        warnings=[*assessment.warnings(), *setup_warnings],
        next_step=str(step),
        next_command=step.command,
        slices=slice_differences(pairing),
        disagreements=largest_losses_and_wins(pairing, pairing.gains),
        by_people=labelled_pairs(pairing),
        judge_differs=assessment.judge_differs,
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
