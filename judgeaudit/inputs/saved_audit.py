"""Reads the verdicts out of an audit that was saved as JSON.

The models here name only the keys that are needed. Their defaults stand for keys that an earlier release did not save.
"""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from judgeaudit.advice import Command
from judgeaudit.core.judge import rubric_hash
from judgeaudit.core.probe import PADDING_PROBES
from judgeaudit.core.result import Verdict
from judgeaudit.core.saved_audit import Coverage, SavedFinding
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.inputs.text import open_text
from judgeaudit.stats.estimate import Estimate


class _Counts(BaseModel):
    items: int = 1
    judgments: int = 1


class _Slice(BaseModel):
    field: str
    value: str
    status: str


class _Check(BaseModel):
    status: str


class _Favour(_Check):
    system: str
    effect: Estimate


class _Probe(_Check):
    probe: str
    suspected: bool = False


class _Method(BaseModel):
    level: float = 0.95
    judgments: str = "each"
    where: dict[str, list[str]] = {}


class _Split(BaseModel):
    half: str | None


class _Criterion(BaseModel):
    criterion: str
    verdict: Verdict
    counts: _Counts = _Counts()
    slices: list[_Slice] = []
    coverage: Coverage | None = None
    split: _Split | None = None
    favours: list[_Favour] = []
    length: _Check | None = None
    probes: list[_Probe] = []


class _Provenance(BaseModel):
    judge_hash: str
    prompt_hash: str
    served_models: dict[str, int] = {}

    @property
    def hashes(self) -> tuple[str, str]:
        return self.judge_hash, self.prompt_hash


class _Judge(BaseModel):
    judge: str
    provenance: _Provenance | None
    criteria: list[_Criterion]


class _Audit(BaseModel):
    rubric_hash: str
    judges: list[_Judge]
    method: _Method = _Method()


def saved_findings(path: Path, scores: Scores) -> dict[str, SavedFinding]:
    """Return the audit's findings by criterion. An audit of any other judge or rubric is refused."""
    with open_text(path) as file:
        try:
            saved = _Audit.model_validate_json(file.read())
        except ValidationError:
            raise InputError(
                f"{path}: this is not a saved audit. Save one with {Command('audit', json=True)}."
            ) from None
    judge, current = scores.only_judge, scores.rubric_hash
    if saved.rubric_hash not in (current, rubric_hash(scores.rubric), _hash_without_history(scores)):
        raise InputError(f"{path}: it audited another rubric (hash {saved.rubric_hash}, now {current}). Audit again.")
    made = judge.provenance
    hashes = made and (made.judge_hash, made.prompt_hash)
    matches = [each for each in saved.judges if each.provenance and each.provenance.hashes == hashes]
    # A table of scores need not record hashes, so there the name must do.
    if not matches and (not hashes or scores.records):
        matches = [each for each in saved.judges if each.provenance is None and each.judge == judge.name]
    if not matches:
        raise InputError(
            f'{path}: it did not audit "{judge.name}" with this model, settings and prompt hash. Audit again.'
        )
    # Two names may have the same hashes, and have been audited on different answers.
    match = next((each for each in matches if each.judge == judge.name), matches[0])
    audited = match.provenance.served_models if match.provenance else {}
    other_models = sorted(made.served_models.keys() - audited.keys()) if made and audited else []
    return {each.criterion: _finding(each, saved.method, scores, other_models) for each in match.criteria}


def _finding(saved: _Criterion, method: _Method, scores: Scores, other_models: list[str]) -> SavedFinding:
    criterion, counts = scores.rubric.find(saved.criterion), saved.counts
    exempt = criterion.exempt_from if criterion else ()
    history = scores.only_judge.recorded(saved.criterion)
    probes = history.probes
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
        weak_slices=[(each.field, each.value) for each in saved.slices if each.status == "flagged"],
        pooled_judgments=counts.judgments / max(counts.items, 1) if method.judgments == "consensus" else 1,
        failed_probes=[
            each.probe for each in probes if (each.status == "flagged" or each.suspected) and each.probe not in exempt
        ],
    )


def _hash_without_history(scores: Scores) -> str:
    """Hash the rubric as it was for an audit that was saved from a table which did not yet carry its pass marks."""
    if not scores.records:
        return rubric_hash(scores.rubric)
    criteria = tuple(each.model_copy(update={"pass_at": None}) for each in scores.rubric.criteria)
    return rubric_hash(scores.rubric.model_copy(update={"criteria": criteria}))
