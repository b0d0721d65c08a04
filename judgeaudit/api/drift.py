"""Did the judge change?"""

from judgeaudit.decide.drift.result import Drift
from judgeaudit.decide.drift.runs import measure_drift
from judgeaudit.errors import InputError
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import RubricSource
from judgeaudit.inputs.table import TableSource
from judgeaudit.loading.selecting import Names, as_names, slice_fields
from judgeaudit.loading.several import PerFile, one_judge, per_file
from judgeaudit.loading.sources import Sources, load
from judgeaudit.stats.estimate import Confidence
from judgeaudit.study.settings import Settings


class DriftResult(Drift):
    """What `check_drift` returns: whether the judge, or the answers, changed between two runs.

    Attributes:
        status: The finding over all criteria. `summary` puts it in words, and `next_step` says what to do.
        criteria: For each criterion, the `measures` compared on the answers that both runs judged.
        new_answers: How the answers that only the later run has differ from the earlier ones, or None.
        setup_changes: The settings that differ. None unless both runs record how they were made.
        notes: What was left out or assumed in reading the inputs.
    """


def check_drift(
    before: TableSource,
    after: TableSource | None = None,
    *,
    human: TableSource | None = None,
    items: PerFile = None,
    rubric: RubricSource | None = None,
    scale: str | None = None,
    judge: Names = None,
    by: Names = None,
    tolerance: float = 0.05,
    level: float = 0.95,
    seed: int = 0,
    reading: ReadOptions | None = None,
) -> DriftResult:
    """Compare two runs, or two judges of one run. The human labels are of the first run's answers."""
    confidence, judges = Confidence(level, seed), as_names(judge)
    if len(judges) > 2 or (after is None and len(set(judges)) < 2):
        raise InputError("Drift takes two runs. Give two files, or one file and two of its judges with --judge twice.")
    old_items, new_items = per_file(items, 2, "--items")
    old, labels = one_judge(load(Sources(before, human, old_items, rubric, scale, judges[:1], reading=reading)))
    second = before if after is None else after
    new, _ = one_judge(load(Sources(second, None, new_items, rubric, scale, judges[-1:], reading=reading)))
    fields = slice_fields(by, {**old.items, **new.items}) or ("system",)
    return DriftResult(**dict(measure_drift(old, new, labels, tolerance, Settings(by=fields, confidence=confidence))))
