"""All that `judgeaudit` exports. Each name here is a promise."""

from judgeaudit.api.audit import AuditResult, audit_judge
from judgeaudit.api.batch import read_batch, write_batch
from judgeaudit.api.best_of import BestOfResult, best_of_n
from judgeaudit.api.calibrate import CalibrateResult, calibrate_judge
from judgeaudit.api.compare import CompareResult, compare_systems
from judgeaudit.api.demo import run_demo
from judgeaudit.api.drift import DriftResult, check_drift
from judgeaudit.api.export import export_scores
from judgeaudit.api.interval import rate_interval
from judgeaudit.api.label import LabelResult, label_answers
from judgeaudit.api.leakage import find_leakage
from judgeaudit.api.merge import merge_decisions
from judgeaudit.api.monitor import MonitorResult, monitor_judge
from judgeaudit.api.perplexity import measure_perplexity
from judgeaudit.api.plan import plan_sample
from judgeaudit.api.probe import ProbeResult, probe_judge
from judgeaudit.api.reread import reread_replies
from judgeaudit.api.review import ReviewResult, review_labels
from judgeaudit.api.sample import sample_for_labelling
from judgeaudit.api.score import ScoreResult, score_items, score_items_async
from judgeaudit.api.start import init_project
from judgeaudit.api.tune import TuneResult, tune_rubric
from judgeaudit.core.item import Item
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.errors import InputError, JudgeAuditError, RunStopped
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import load_rubric
from judgeaudit.loading.recipe import load_recipe
from judgeaudit.mend.recipe import Recipe
from judgeaudit.stats.estimate import Estimate

__all__ = [
    "AuditResult",
    "BestOfResult",
    "CalibrateResult",
    "CompareResult",
    "Criterion",
    "DriftResult",
    "Estimate",
    "InputError",
    "Item",
    "JudgeAuditError",
    "LabelResult",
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
    "load_recipe",
    "load_rubric",
    "measure_perplexity",
    "merge_decisions",
    "monitor_judge",
    "plan_sample",
    "probe_judge",
    "rate_interval",
    "read_batch",
    "reread_replies",
    "review_labels",
    "run_demo",
    "sample_for_labelling",
    "score_items",
    "score_items_async",
    "tune_rubric",
    "write_batch",
]
