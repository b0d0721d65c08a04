"""Reads the verdicts out of an audit that was saved as JSON.

The models here name only the keys that are needed. Their defaults stand for keys that an earlier release did not save.
"""

import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from judgeaudit.advice import Command
from judgeaudit.core.judge import RecordedHistory, rubric_hash
from judgeaudit.core.probe import PADDING_PROBES
from judgeaudit.core.ratings import MAX_FAILED_SHARE
from judgeaudit.core.result import Verdict
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.saved_audit import Coverage, SavedFinding
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.inputs.text import open_text
from judgeaudit.stats.estimate import Estimate


class _Counts(BaseModel):
    items: int = 1
    judgments: int = 1
    failed: int = 0
    labelled: int = 0


class _Labels(BaseModel):
    compared: int = 0


class _Gate(BaseModel):
    name: str
    threshold: float
    estimate: Estimate


class _Scope(BaseModel):
    few_questions: int | None = None


class _Slice(BaseModel):
    field: str
    value: str
    status: str
    of_checks: bool = False


class _Checklist(BaseModel):
    faults_found: int | None = None


class _Check(BaseModel):
    status: str


class _Favour(_Check):
    system: str
    effect: Estimate


class _Probe(_Check):
    probe: str
    suspected: bool = False
    finding: str = ""


class _Abstentions(BaseModel):
    threshold: float


class _Total(BaseModel):
    weights: dict[str, float] = {}
    must_pass: list[str] = []


class _Method(BaseModel):
    level: float = 0.95
    judgments: str = "each"
    where: dict[str, list[str]] = {}
    split: str | None = None


class _Split(BaseModel):
    half: str | None
    tuned: bool = False


class AuditedCriterion(BaseModel):
    criterion: str
    verdict: Verdict
    summary: str = ""
    pass_at: float | None = None
    abstentions: _Abstentions | None = None
    total: _Total | None = None
    counts: _Counts = _Counts()
    slices: list[_Slice] = []
    coverage: Coverage | None = None
    split: _Split | None = None
    favours: list[_Favour] = []
    length: _Check | None = None
    probes: list[_Probe] = []
    labels: _Labels = _Labels()
    gates: list[_Gate] = []
    checklist: _Checklist | None = None
    scope: _Scope | None = None
    """Release 0.1.0 saved no scope. It also did not count failed judgments and missing rows as misses."""


class AuditedProvenance(BaseModel):
    judge_hash: str
    prompt_hash: str
    provider: str = ""
    model: str = ""
    temperature: float | None = None
    max_tokens: int | None = None
    params: dict[str, Any] = {}
    served_models: dict[str, int] = {}
    item_first: list[str] = []

    @property
    def hashes(self) -> tuple[str, str]:
        return self.judge_hash, self.prompt_hash


class AuditedJudge(BaseModel):
    judge: str
    provenance: AuditedProvenance | None
    derived_from: list[str] = []
    criteria: list[AuditedCriterion]


class SavedAudit(BaseModel):
    rubric_hash: str
    judges: list[AuditedJudge]
    method: _Method = _Method()
    notes: list[str] = []

    def judges_with(self, hashes: tuple[str, str] | None) -> list[AuditedJudge]:
        """Return the judges that have these hashes of a setup and a prompt. They differ only in name."""
        return [each for each in self.judges if each.provenance and each.provenance.hashes == hashes]


def read_saved_audit(path: Path) -> SavedAudit:
    with open_text(path) as file:
        try:
            return SavedAudit.model_validate_json(file.read())
        except ValidationError:
            raise InputError(
                f"{path}: this is not a saved audit. Save one with {Command('audit', json=True)}."
            ) from None


def saved_findings(path: Path, scores: Scores) -> dict[str, SavedFinding]:
    """Return the audit's findings by criterion. An audit of any other judge or rubric is refused."""
    saved = read_saved_audit(path)
    judge, current = scores.only_judge, scores.rubric_hash
    if saved.rubric_hash not in (current, rubric_hash(scores.rubric), _hash_without_history(scores)):
        raise InputError(f"{path}: it audited another rubric (hash {saved.rubric_hash}, now {current}). Audit again.")
    made = judge.provenance
    hashes = (made.judge_hash, made.prompt_hash) if made else None
    matches = saved.judges_with(hashes)
    # A table of scores need not record hashes, so there the name must do. It does not say how the judge was asked.
    is_together = judge.together or (not made and scores.rubric.together)
    if not matches and (not hashes or scores.records):
        if is_together and (made or saved.rubric_hash != current):
            raise InputError(f'{path}: it did not audit "{judge.name}" as it is when asked in one call. Audit again.')
        matches = [each for each in saved.judges if each.provenance is None and each.judge == judge.name]
    if not matches:
        raise InputError(
            f'{path}: it did not audit "{judge.name}" with this model, settings and prompt hash. Audit again.'
        )
    # Two names may have the same hashes, and have been audited on different answers.
    match = next((each for each in matches if each.judge == judge.name), matches[0])
    if made and match.provenance and (unaudited := sorted(set(made.item_first) - set(match.provenance.item_first))):
        raise InputError(
            f'{path}: these scores show the judge a long item before the question on "{unaudited[0]}", so that it can '
            "be cached. The audited ones never did, and the order can change a judge's scores. Audit these scores, or "
            "score these answers into the run file that was audited, which keeps its order."
        )
    audited = match.provenance.served_models if match.provenance else {}
    other_models = sorted(made.served_models.keys() - audited.keys()) if made and audited else []
    # A run file, or its export, has a row for every answer that the judge was asked about.
    notes = [] if match.provenance else saved.notes
    return {
        each.criterion: finding_of(
            each, saved.method, scores.rubric.find(each.criterion), judge.recorded(each.criterion), other_models, notes
        )
        for each in match.criteria
    }


def finding_of(
    saved: AuditedCriterion,
    method: _Method,
    criterion: Criterion | None,
    history: RecordedHistory,
    other_models: list[str],
    notes: list[str],
) -> SavedFinding:
    """Return what the audit found, in the light of the criterion and the judge's history as they are now."""
    counts, exempt = saved.counts, criterion.exempt_from if criterion else ()
    probes, weak = history.probes, [each for each in saved.slices if each.status == "flagged"]
    # A probe that has been run since the audit has the last word.
    padding = {each.probe: each.status == "clear" and not each.suspected for each in saved.probes}
    padding |= {each.probe: each.status == "clear" and not each.suspected for each in probes}
    return SavedFinding(
        verdict=saved.verdict,
        includes_tune_half=bool(history.tuned_by) and not (saved.split and saved.split.half == "test"),
        where=method.where,
        level=method.level,
        other_models=other_models,
        favoured=[each.system for each in saved.favours if each.status == "flagged"],
        leniency={each.system: each.effect for each in saved.favours if each.status == "inconclusive"},
        length_is_cleared=bool(saved.length and saved.length.status == "clear")
        or any(map(padding.get, PADDING_PROBES)),
        coverage=saved.coverage,
        weak_slices=[(each.field, each.value) for each in weak if not each.of_checks],
        weak_tags=[each.value for each in weak if each.of_checks and each.field == "tag"],
        had_no_faults=saved.checklist is not None and saved.checklist.faults_found is None,
        pooled_judgments=counts.judgments / max(counts.items, 1) if method.judgments == "consensus" else 1,
        failed_probes=[
            each.probe for each in probes if (each.status == "flagged" or each.suspected) and each.probe not in exempt
        ],
        few_questions=saved.scope.few_questions if saved.scope else None,
        uncounted_failures=0 if saved.scope else _uncounted_failures(saved, notes),
    )


def _uncounted_failures(saved: AuditedCriterion, notes: list[str]) -> int:
    """Count the labelled answers with no score in an audit by release 0.1.0. Return 0 if its gates can bear them.

    Only its notes tell of missing rows. It does not record the labels of these answers, so each gate on a rate takes
    them all as its own misses, and kappa takes them as answers on which it is -1.
    """
    counts, compared = saved.counts, saved.labels.compared
    said = rf': (?:([\d,]+) labelled ids have no score|"{re.escape(saved.criterion)}" has no score for ([\d,]+) label)'
    no_row = sum(int((hit[1] or hit[2]).replace(",", "")) for note in notes if (hit := re.search(said, note)))
    at_random = counts.labelled * counts.failed / max(counts.judgments, 1)
    lost = no_row + max(round(at_random), min(counts.failed, counts.labelled - compared))
    if not lost:
        return 0
    share = lost / (lost + compared)

    def survives(gate: _Gate) -> bool:
        least, cases = gate.estimate.lower, gate.estimate.n
        return (
            least - share * (1 + least) if gate.name == "kappa" else least * cases / (cases + lost)
        ) >= gate.threshold

    return 0 if no_row <= MAX_FAILED_SHARE * (lost + compared) and all(map(survives, saved.gates)) else lost


def _hash_without_history(scores: Scores) -> str:
    """Hash the rubric as it was for an audit that was saved from a table which did not yet carry its pass marks."""
    if not scores.records:
        return rubric_hash(scores.rubric)
    criteria = tuple(each.model_copy(update={"pass_at": None}) for each in scores.rubric.criteria)
    return rubric_hash(scores.rubric.model_copy(update={"criteria": criteria}))
