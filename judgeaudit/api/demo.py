"""The demo: three mock judges really score the sample answers. All are audited, and one is mended."""

import tempfile
from pathlib import Path
from typing import Any

from judgeaudit.api.audit import AuditResult, audit_judge
from judgeaudit.api.calibrate import calibrate_judge
from judgeaudit.api.probe import probe_judge
from judgeaudit.api.score import score_items
from judgeaudit.core.rubric import Rubric
from judgeaudit.inputs.items import read_items
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.ratings import read_ratings
from judgeaudit.inputs.rubrics import load_rubric, shipped_folder
from judgeaudit.inputs.table_source import read_table

JUDGES = {"fair": "mock:noise=0.12", "length-biased": "mock:noise=0.12,length_bias=0.45"}
HARSH, MENDED = "too-harsh", "too-harsh, calibrated"
HARSH_MOCK = "mock:noise=0.08,leniency=-0.35"
REPEATS = 2

_SIMULATED = (
    "The answers are model-labelled. Those labels stand in for people's, and the judges are simulated from them."
)


def run_demo() -> AuditResult:
    """Audit three simulated judges on sample answers: one fair, one that favours long answers, and one too harsh.

    The last is then calibrated, and audited again. It needs no key or network, and leaves no file.

    Returns:
        An `AuditResult` whose `judges` are "fair", "length-biased", "too-harsh" and "too-harsh, calibrated".
        `to_html()` gives its report.
    """
    folder, rubric = shipped_folder("fixtures") / "demo", load_rubric("open-answers")
    items = _items_with_quality(folder, rubric)
    with tempfile.TemporaryDirectory() as scratch:
        run, mended, labels = Path(scratch) / "demo.db", Path(scratch) / "mended.csv", folder / "labels.csv"
        for name, judge in JUDGES.items():
            score_items(items, rubric=rubric, judge=judge, run=run, name=name, repeats=REPEATS)
            probe_judge(items, rubric=rubric, judge=judge, run=run, name=name, probe="padding")
        score_items(items, rubric=rubric, judge=HARSH_MOCK, run=run, name=HARSH, repeats=REPEATS)
        result = audit_judge(run, labels)
        calibrate_judge(run, labels, mended, judge=HARSH, name=MENDED)
        judges = [*result.judges, *audit_judge(mended, labels, items=items, rubric=rubric).judges]
    return result.model_copy(update={"judges": judges, "notes": [*result.notes, _SIMULATED]})


def _items_with_quality(folder: Path, rubric: Rubric) -> list[dict[str, Any]]:
    """The mocks start from the labels, and add their own noise and bias."""
    options = ReadOptions()
    items = {
        item.id: {**item.model_dump(exclude={"fields"}, exclude_none=True), **item.fields, "mock_quality": {}}
        for item in read_items(folder / "items.jsonl", options).values()
    }
    bounds = {criterion.name: criterion.scale.bounds for criterion in rubric.criteria}
    for label in read_ratings(read_table(folder / "labels.csv", "human", options), rubric, options)[0].rows():
        least, most = bounds[label.criterion]
        items[label.id]["mock_quality"][label.criterion] = (label.value - least) / (most - least)
    return list(items.values())
