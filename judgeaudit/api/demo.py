"""The demo: three mock judges really score the sample answers. All are audited, one is mended, and one is used."""

from contextvars import Context
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from judgeaudit.api.audit import AuditResult, audit_judge
from judgeaudit.api.calibrate import calibrate_judge
from judgeaudit.api.compare import CompareResult, compare_systems
from judgeaudit.api.measure import MeasureResult, measure_systems
from judgeaudit.api.probe import probe_judge
from judgeaudit.api.score import score_items
from judgeaudit.audit.checks.judges import Contest, hold_contest
from judgeaudit.audit.choice import choose
from judgeaudit.audit.result import Audit, JudgeAudit
from judgeaudit.core.rubric import Rubric
from judgeaudit.evidence.build import Sources, build_evidence
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.inputs.items import read_items
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.ratings import read_ratings
from judgeaudit.inputs.rubrics import load_rubric, shipped_folder
from judgeaudit.inputs.table_source import read_table
from judgeaudit.report.document import Document
from judgeaudit.report.documents.audit import audit_document
from judgeaudit.report.documents.start import with_release
from judgeaudit.store.scratch import scratch_folder

JUDGES = {"fair": "mock:noise=0.12", "length-biased": "mock:noise=0.12,length_bias=0.45"}
HARSH, MENDED = "too-harsh", "too-harsh, calibrated"
HARSH_MOCK = "mock:noise=0.08,leniency=-0.35"
REPEATS = 2

_MODEL_LABELLED = "The answers are model-labelled."
_FROM_THE_LABELS = "Here a model's labels stand in for people's, and the mocks' scores were simulated from them."

R = TypeVar("R", MeasureResult, CompareResult)


class DemoResult(AuditResult):
    mended: list[JudgeAudit]
    """The harsh judge, before and after it is calibrated."""
    measurement: MeasureResult | None = None
    """How good a second version's answers are, by the fair judge and the labels."""
    comparison: CompareResult | None = None
    """Whether to ship that version."""

    def _document(self, command: str | None) -> Document:
        return with_release(audit_document(self.with_all_judges(), command), self.measurement, self.comparison)

    def with_all_judges(self) -> Audit:
        """Return an audit of all four judges, without what was measured across only the first two."""
        return self.model_copy(update={"judges": [*self.judges, *self.mended], "rankings": [], "blind_spots": []})


def run_demo() -> DemoResult:
    """Audit three simulated judges on sample answers: one fair, one that favours long answers, and one too harsh.

    The last is then calibrated, and audited again. The fair one then scores a second version of the answers, which is
    measured and compared with the first. It needs no key or network, and leaves no file.

    Returns:
        An `AuditResult` whose `judges` are "fair" and "length-biased", with "too-harsh" and "too-harsh, calibrated"
        in `mended`. `choice` and `to_html()` cover them all. `measurement` has the second version's scores, and
        `comparison` the decision on it.
    """
    folder, rubric = shipped_folder("fixtures") / "demo", load_rubric("open-answers")
    labels = folder / "labels.csv"
    items = _items_with_quality(folder / "items.jsonl", labels, rubric)
    with scratch_folder() as scratch:
        run, harsh, calibrated = (Path(scratch) / name for name in ("demo.db", "harsh.db", "calibrated.csv"))
        for name, judge in JUDGES.items():
            score_items(items, rubric=rubric, judge=judge, run=run, name=name, repeats=REPEATS)
            probe_judge(items, rubric=rubric, judge=judge, run=run, name=name, probe="padding")
        result = audit_judge(run, labels)
        score_items(items, rubric=rubric, judge=HARSH_MOCK, run=harsh, name=HARSH)
        # The command line holds back files until its work is done. This one is read next, so it has its own context.
        Context().run(calibrate_judge, harsh, labels, calibrated, name=MENDED)
        mended = [audit_judge(each, labels, items=items, rubric=rubric).judges[0] for each in (harsh, calibrated)]
        contests = _contests([Sources(each, human=labels, items=items) for each in (run, harsh, calibrated)], rubric)
        measurement, comparison = _release(items, folder, rubric, Path(scratch) / "versions.db")
    choice = choose([*result.judges, *mended], contests)
    caveats = {"notes": [*result.notes, _MODEL_LABELLED], "scope": f"{result.scope} {_FROM_THE_LABELS}"}
    audit = dict(result) | caveats | {"choice": choice}
    return DemoResult(**audit, mended=mended, measurement=measurement, comparison=comparison)


def _release(
    items: list[dict[str, Any]], folder: Path, rubric: Rubric, run: Path
) -> tuple[MeasureResult, CompareResult]:
    """Have the fair judge score both versions' answers to the questions that they share. Measure and compare them."""
    first = {item["id"]: item for item in items}
    second = _items_with_quality(folder / "v2-items.jsonl", folder / "v2-labels.csv", rubric)
    both = [first[item["case"]] | {"case": item["case"], "system": "v1"} for item in second]
    both += [first[item["case"]] | item | {"system": "v2"} for item in second]
    score_items(both, rubric=rubric, judge=JUDGES["fair"], run=run, name="fair")
    labels = folder / "labels.csv", folder / "v2-labels.csv"
    measurement = measure_systems(run, human=labels, where={"system": "v2"})
    comparison = compare_systems(run, baseline="v1", human=labels, examples=0)
    return _credited_to_a_model(measurement), _credited_to_a_model(comparison)


def _credited_to_a_model(result: R) -> R:
    """Reword a result that takes the labels for people's."""
    return result.model_validate_json(result.model_dump_json().replace("human labels", "model labels"))


def _contests(sources: list[Sources], rubric: Rubric) -> list[Contest]:
    """Compare the judges of several files, all of which hold the same answers, on each criterion."""
    evidence = [build_evidence(replace(each, rubric=rubric)) for each in sources]
    held = (
        hold_contest([panel for each in evidence for panel in each.panels(criterion, Purpose.AUDIT).values()])
        for criterion in rubric.criteria
    )
    return [contest for contest in held if contest]


def _items_with_quality(answers: Path, labels: Path, rubric: Rubric) -> list[dict[str, Any]]:
    """Return the items with their labels as `mock_quality`, to which the mocks add their own noise and bias."""
    options = ReadOptions()
    items = {
        item.id: {**item.model_dump(exclude={"fields"}, exclude_none=True), **item.fields, "mock_quality": {}}
        for item in read_items(answers, options).values()
    }
    bounds = {criterion.name: criterion.scale.bounds for criterion in rubric.criteria}
    for label in read_ratings(read_table(labels, "human", options), rubric, options).ratings.rows():
        least, most = bounds[label.criterion]
        items[label.id]["mock_quality"][label.criterion] = (label.value - least) / (most - least)
    return list(items.values())
