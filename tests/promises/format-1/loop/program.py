"""A user's program, written against the first release. It runs in a folder that holds the files beside it."""

import json
from pathlib import Path

import judgeaudit as ja

job = "items.csv", "rubric.yaml", "mock:noise=0.1", "run.db"
scored = ja.score_items(*job, name="grader", repeats=2)
probed = ja.probe_judge(*job, name="grader", probe="empty")
audit = ja.audit_judge("run.db", ["random.csv"], by="system", raters="consensus")
compared = ja.compare_systems("run.db", baseline="old", audit="audit.json")
ja.export_scores("run.db", "again.csv")
figures = {
    "requests": [scored.requests, probed.requests],
    "verdicts": [each.verdict for each in audit.judges[0].criteria],
    "kappa": audit.judges[0].criteria[0].agreement.kappa.model_dump(),
    "stratified": ja.audit_judge("run.db", "stratified.csv").judges[0].criteria[0].agreement.tnr.model_dump(),
    "from_table": ja.audit_judge("scores.csv", "random.csv", rubric="rubric.yaml", items="items.csv").verdict,
    "compared": [[each.verdict, each.judge_verdict, each.difference.value] for each in compared.comparisons],
    "best_of": ja.best_of_n("run.db", items="attempts.csv").selections[0].by_judge.gain.value,
    "drift": ja.check_drift("run.db", "again.csv", rubric="rubric.yaml").status,
    "interval": ja.rate_interval(37, 50).exact.low,
    "plan": ja.plan_sample(half_width=0.05).precision.cases,
    "exported": len(Path("again.csv").read_text(encoding="utf-8").splitlines()),
}
print(json.dumps(figures, indent=2))
