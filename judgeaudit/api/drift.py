"""Did the judge change?"""

from collections.abc import Iterable
from dataclasses import replace

from judgeaudit.decide.drift.result import Drift
from judgeaudit.decide.drift.runs import measure_drift
from judgeaudit.errors import InputError
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import RubricSource
from judgeaudit.inputs.table import TableSource
from judgeaudit.loading.selecting import Names, as_names, slice_fields
from judgeaudit.loading.several import PerFile, one_judge, per_file
from judgeaudit.loading.sources import Sources, load_to_correct
from judgeaudit.report.document import Document
from judgeaudit.report.documents.drift import drift_document
from judgeaudit.report.reportable import Reportable
from judgeaudit.report.rows import Row, flat
from judgeaudit.stats.estimate import Confidence
from judgeaudit.study.settings import Settings


class DriftResult(Drift, Reportable):
    """What `check_drift` returns: whether the judge, or the answers, changed between two runs.

    Attributes:
        status: The finding over all criteria. `summary` puts it in words, and `next_step` says what to do.
        criteria: For each criterion, the `measures` compared on the answers that both runs judged.
        new_answers: How the answers that only the later run has differ from the earlier ones, or None.
        setup_changes: The settings that differ. None unless both runs record how they were made.
        notes: What was left out or assumed in reading the inputs.
    """

    def _tables(self) -> dict[str, Iterable[Row]]:
        return {
            "measures": ({"criterion": each.criterion} | flat(own) for each in self.criteria for own in each.measures)
        }

    def _document(self, command: str | None) -> Document:
        return drift_document(self)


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
    """Say whether the judge, or the answers, changed between two runs.

    On answers that the runs share, it asks whether the judge changed by more than its own noise. On new answers, it
    asks whether they still look like the earlier ones.

    Args:
        before: The earlier scores. A run file, a table of scores, or an export of a tool such as promptfoo, Inspect or
            MLflow. A table is a path (CSV, TSV, JSON, JSON Lines or xlsx), a list of dicts or a data frame, with the
            columns `id` and `score`.
        after: The later scores. Leave it out to compare two judges of `before`.
        human: Human labels of the first run's answers, to compare agreement too: a table or a filled sheet, random or
            stratified.
        items: A table of the answers, with `id` and `output`, and optionally `input`, `group`, `system` and `case`. A
            run file has its own. One table for both runs, or a tuple of two.
        rubric: A YAML file, the name of a shipped rubric, or a `Rubric`. Without one, the scores imply it.
        scale: The range of numeric scores where there is no rubric, such as "1-5".
        judge: Whose scores to use: one name, or the earlier and the later.
        by: The item fields whose mix to compare on new answers. By default `system`.
        tolerance: The largest change that does not matter, as a share of the scale.
        level: The confidence level of the intervals, from 0.5 to 0.999.
        seed: The same seed gives the same result.
        reading: Other column names, label words and encodings, as `ReadOptions`.

    Returns:
        A `DriftResult`, with a `status` ("changed", "unchanged" or "inconclusive"), `summary`, `next_step`, and the
        figures in `criteria` and `new_answers`.

    Raises:
        InputError: A file cannot be read, or the files do not fit together. The message names the place and the mend.
    """
    confidence, judges = Confidence(level, seed), as_names(judge)
    if len(judges) > 2 or (after is None and len(set(judges)) < 2):
        raise InputError("Drift takes two runs. Give two files, or one file and two of its judges with --judge twice.")
    old_items, new_items = per_file(items, 2, "--items")
    first = Sources(
        before, human=human, items=old_items, rubric=rubric, scale=scale, judges=judges[:1], reading=reading
    )
    second = replace(first, scores=before if after is None else after, human=None, items=new_items, judges=judges[-1:])
    old, new = one_judge(load_to_correct(first)), one_judge(load_to_correct(second))
    fields = slice_fields(by, {**old.scores.items, **new.scores.items}) or ("system",)
    settings = Settings(by=fields, confidence=confidence)
    return DriftResult(**dict(measure_drift(old.scores, new.scores, old.labels, tolerance, settings)))
