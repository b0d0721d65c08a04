"""Compares every candidate with the baseline on every criterion, and says whether their answers were made alike."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from judgeaudit.audit.auditing import fingerprints
from judgeaudit.compare.advice import Advice
from judgeaudit.compare.pairing import (
    Pairing,
    by_judge,
    corrected_by_labels,
    labelled_pairs,
    lost_and_won,
    pair,
    slice_differences,
    system_score,
)
from judgeaudit.compare.result import Comparison, Comparisons, System
from judgeaudit.compare.verdict import Contrast
from judgeaudit.compare.vouching import carried_over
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


def describe_system(name: str, answers: Sequence[Item]) -> System:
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


def setting_text(values: list[str] | None) -> str:
    return " or ".join(values) if values else "not recorded"


def not_run_alike(baseline: System, candidate: System) -> list[str]:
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
    return [f"The two were not run alike. They differ in {listed(differences)}; any of that may be the cause."]


@dataclass(frozen=True)
class CompareRequest:
    baseline: str
    margin: float | None = None
    audits: Sequence[Mapping[str, SavedFinding]] = ()
    """For each file of scores, what a saved audit found of its judge, by criterion."""
    strict: bool = False
    separate_files: bool = False
    """Each system's scores came in a file of their own, which changes how more labels are drawn."""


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
        found = f"The scored systems are {', '.join(cases)}." if cases else 'Give --items with a "system" column.'
        raise InputError(f'--baseline "{request.baseline}" must be one of two or more systems. {found}')
    systems = {
        name: describe_system(name, [scores.items[evidence.catalog.ids[position]] for position in own.values()])
        for name, own in cases.items()
    }
    comparisons, panels, notes = [], [], [*evidence.notes(Purpose.CORRECT), *scores.assumptions]
    if unnamed := sum(item_id not in scores.items or scores.items[item_id].system is None for item_id in scored):
        notes.append(f"Left out {unnamed:,} scored items that name no system.")
    for criterion in scores.rubric.criteria:
        if not criterion.scale.ordered:
            notes.append(f'"{criterion.name}" has no better or worse score; `judgeaudit audit` gives its shares.')
        elif panel := evidence.panels(criterion, Purpose.CORRECT).get(judge.name):
            panels.append(panel)
            comparisons += _on_criterion(panel, cases, systems, request)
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


def _on_criterion(
    panel: Panel, cases: dict[str, AnswersByCase], systems: dict[str, System], request: CompareRequest
) -> list[Comparison]:
    criterion, baseline = panel.criterion, request.baseline
    pairings = {name: pair(panel, cases[baseline], own) for name, own in cases.items() if name != baseline}
    _require_shared_cases(pairings, baseline)
    judged = {name: by_judge(each) for name, each in pairings.items()}
    corrected = {name: corrected_by_labels(pairing) for name, pairing in pairings.items()}
    bases = {name: corrected[name] or judged[name] for name in pairings}
    p_values = [basis.p_value for basis in bases.values()]
    comparisons = []
    for (name, pairing), p_adjusted in zip(pairings.items(), paired.holm(p_values), strict=True):
        if request.margin is not None and not 0 <= request.margin < pairing.width:
            raise InputError(
                f'--margin {request.margin:g} does not fit "{criterion.name}". For 2 points of pass rate, give 0.02.'
            )
        basis, is_corrected = bases[name], corrected[name] is not None
        audit = carried_over([saved.get(criterion.name) for saved in request.audits], pairing)
        contrast = Contrast(
            pairing=pairing,
            baseline=baseline,
            candidate=name,
            basis=basis.difference,
            by_judge=judged[name].difference,
            is_corrected=is_corrected,
            p_adjusted=p_adjusted,
            margin=request.margin,
            audit=audit,
            candidates=len(pairings),
        )
        advice = Advice(
            pairing=pairing,
            basis=Tested(contrast.gain, basis.p_value),
            is_corrected=is_corrected,
            margin=request.margin,
            pairings=list(pairings.values()),
            p_values=p_values,
            separate_files=request.separate_files,
        )
        comparisons.append(_reported(contrast, advice, not_run_alike(systems[baseline], systems[name])))
    return comparisons


def _require_shared_cases(pairings: dict[str, Pairing], baseline: str) -> None:
    for name, pairing in pairings.items():
        if pairing.cases:
            continue
        mend = 'Give their answers to one question the same "case" (in separate files, the same id).'
        if pairing.unpaired.failed:
            mend = "The judgments of those that they share all failed. Mend that, and score again."
        elif pairing.unpaired.abstained:
            mend = "The judge left an answer to a person in each of them. Label those, and pass --human."
        criterion = pairing.panel.criterion.name
        raise InputError(f'"{name}" and "{baseline}" have no scored case in common on "{criterion}". {mend}')


def _reported(contrast: Contrast, advice: Advice, on_conditions: list[str]) -> Comparison:
    pairing, criterion = contrast.pairing, contrast.pairing.panel.criterion
    unsettled = contrast.outcome == "inconclusive" and not (contrast.obstacle or contrast.waits_on_people)
    return Comparison(
        criterion=criterion.name,
        scale=criterion.scale,
        higher_is_better=criterion.higher_is_better,
        baseline=contrast.baseline,
        candidate=contrast.candidate,
        pairs=len(pairing.cases),
        wins=int((pairing.gains > 0).sum()),
        losses=int((pairing.gains < 0).sum()),
        unpaired=pairing.unpaired,
        baseline_score=system_score(pairing, pairing.baseline, pairing.open_baseline),
        candidate_score=system_score(pairing, pairing.candidate, pairing.open_candidate),
        difference=contrast.by_judge,
        corrected=contrast.basis if contrast.is_corrected else Estimate.undefined("it needs labels for both systems"),
        p_value=advice.basis.p_value,
        p_adjusted=contrast.p_adjusted,
        verdict=contrast.outcome,
        judge_verdict=contrast.audit.verdict,
        audit_gap=contrast.audit.gap,
        vouched_by=contrast.vouched_by,
        cases_needed=advice.cases_needed if unsettled else None,
        summary=contrast.summary(),
        warnings=[*contrast.warnings(), *on_conditions],
        next_step=contrast.next_step(advice),
        slices=slice_differences(pairing),
        disagreements=lost_and_won(pairing, pairing.gains),
        by_people=labelled_pairs(pairing),
        judge_differs=contrast.judge_differs,
    )
