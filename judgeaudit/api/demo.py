"""The demo: three mock judges really score the sample answers. All are audited, and one is mended."""

from contextvars import Context
from dataclasses import replace
from pathlib import Path
from typing import Any

from judgeaudit.api.audit import AuditResult, audit_judge
from judgeaudit.api.calibrate import calibrate_judge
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
from judgeaudit.store.scratch import scratch_folder

JUDGES = {"fair": "mock:noise=0.12", "length-biased": "mock:noise=0.12,length_bias=0.45"}
HARSH, MENDED = "too-harsh", "too-harsh, calibrated"
HARSH_MOCK = "mock:noise=0.08,leniency=-0.35"
REPEATS = 2

_MODEL_LABELLED = "The answers are model-labelled."
_FROM_THE_LABELS = "Here a model's labels stand in for people's, and the mocks' scores were simulated from them."


class DemoResult(AuditResult):
    mended: list[JudgeAudit]
    """The harsh judge, before and after it is calibrated."""

    def _document(self, command: str | None) -> Document:
        return audit_document(self.with_all_judges(), command)

    def with_all_judges(self) -> Audit:
        """Return an audit of all four judges, without what was measured across only the first two."""
        return self.model_copy(update={"judges": [*self.judges, *self.mended], "rankings": [], "blind_spots": []})


def run_demo() -> DemoResult:
    """Audit three simulated judges on sample answers: one fair, one that favours long answers, and one too harsh.

    The last is then calibrated, and audited again. It needs no key or network, and leaves no file.

    Returns:
        An `AuditResult` whose `judges` are "fair" and "length-biased", with "too-harsh" and "too-harsh, calibrated"
        in `mended`. `choice` and `to_html()` cover them all.
    """
    folder, rubric = shipped_folder("fixtures") / "demo", load_rubric("open-answers")
    items, labels = _items_with_quality(folder, rubric), folder / "labels.csv"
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
    choice = choose([*result.judges, *mended], contests)
    caveats = {"notes": [*result.notes, _MODEL_LABELLED], "scope": f"{result.scope} {_FROM_THE_LABELS}"}
    return DemoResult(**dict(result) | caveats | {"choice": choice}, mended=mended)


def _contests(sources: list[Sources], rubric: Rubric) -> list[Contest]:
    """Compare the judges of several files, all of which hold the same answers, on each criterion."""
    evidence = [build_evidence(replace(each, rubric=rubric)) for each in sources]
    held = (
        hold_contest([panel for each in evidence for panel in each.panels(criterion, Purpose.AUDIT).values()])
        for criterion in rubric.criteria
    )
    return [contest for contest in held if contest]


def _items_with_quality(folder: Path, rubric: Rubric) -> list[dict[str, Any]]:
    """Return the items with their labels as `mock_quality`, to which the mocks add their own noise and bias."""
    options = ReadOptions()
    items = {
        item.id: {**item.model_dump(exclude={"fields"}, exclude_none=True), **item.fields, "mock_quality": {}}
        for item in read_items(folder / "items.jsonl", options).values()
    }
    bounds = {criterion.name: criterion.scale.bounds for criterion in rubric.criteria}
    for label in read_ratings(read_table(folder / "labels.csv", "human", options), rubric, options).ratings.rows():
        least, most = bounds[label.criterion]
        items[label.id]["mock_quality"][label.criterion] = (label.value - least) / (most - least)
    return list(items.values())
