"""All that `judgeaudit` exports. Each name here is a promise."""

from judgeaudit.api.audit import AuditResult, audit_judge
from judgeaudit.api.batch import read_batch, release_batch, write_batch
from judgeaudit.api.calibrate import CalibrateResult, calibrate_judge, merge_decisions
from judgeaudit.api.compare import BestOfResult, CompareResult, best_of_n, compare_systems
from judgeaudit.api.demo import run_demo
from judgeaudit.api.label import LabelResult, label_answers
from judgeaudit.api.load import load_judge
from judgeaudit.api.measure import MeasureResult, measure_systems
from judgeaudit.api.monitor import DriftResult, MonitorResult, check_drift, monitor_judge
from judgeaudit.api.planning import plan_sample, rate_interval
from judgeaudit.api.probe import ProbeResult, probe_judge
from judgeaudit.api.project import project_status
from judgeaudit.api.review import ReviewResult, review_labels
from judgeaudit.api.run_file import export_scores, reread_replies
from judgeaudit.api.sample import sample_for_labelling
from judgeaudit.api.score import ScoreResult, score_items, score_items_async
from judgeaudit.api.start import init_project
from judgeaudit.api.texts import find_leakage, measure_perplexity
from judgeaudit.api.tune import TuneResult, tune_rubric
from judgeaudit.calibrate.recipe import Recipe, load_recipe
from judgeaudit.core.item import Item
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.errors import InputError, JudgeAuditError, RunStopped
from judgeaudit.grading.grade import Grade
from judgeaudit.grading.judge import LoadedJudge
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import load_rubric
from judgeaudit.stats.estimate import Estimate

__all__ = [
    "AuditResult",
    "BestOfResult",
    "CalibrateResult",
    "CompareResult",
    "Criterion",
    "DriftResult",
    "Estimate",
    "Grade",
    "InputError",
    "Item",
    "JudgeAuditError",
    "LabelResult",
    "LoadedJudge",
    "MeasureResult",
    "MonitorResult",
    "ProbeResult",
    "ReadOptions",
    "Recipe",
    "ReviewResult",
    "Rubric",
    "RunStopped",
    "ScoreResult",
    "TuneResult",
    "audit_judge",
    "best_of_n",
    "calibrate_judge",
    "check_drift",
    "compare_systems",
    "export_scores",
    "find_leakage",
    "init_project",
    "label_answers",
    "load_judge",
    "load_recipe",
    "load_rubric",
    "measure_perplexity",
    "measure_systems",
    "merge_decisions",
    "monitor_judge",
    "plan_sample",
    "probe_judge",
    "project_status",
    "rate_interval",
    "read_batch",
    "release_batch",
    "reread_replies",
    "review_labels",
    "run_demo",
    "sample_for_labelling",
    "score_items",
    "score_items_async",
    "tune_rubric",
    "write_batch",
]
