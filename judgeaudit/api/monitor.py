"""Has the judge changed, over many periods or between two runs?"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date

from judgeaudit.core.rubric import name_key
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources, build_evidence
from judgeaudit.evidence.label_files import LabelSources, label_tables
from judgeaudit.evidence.periods.calendar import Calendar, Every
from judgeaudit.evidence.periods.stream import TIME_FIELD, open_stream
from judgeaudit.evidence.selecting import Names, Where, as_names, parse_where, slice_fields
from judgeaudit.evidence.settings import Settings
from judgeaudit.evidence.side_by_side import PerFile, one_judge, per_file
from judgeaudit.inputs.dates import DateOrder
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import RubricSource
from judgeaudit.inputs.table import TableSource
from judgeaudit.monitor.drift.result import Drift
from judgeaudit.monitor.drift.runs import measure_drift
from judgeaudit.monitor.labels_needed import Decline
from judgeaudit.monitor.result import Monitor
from judgeaudit.monitor.watching import MonitorRequest, monitor_stream
from judgeaudit.report.document import Document
from judgeaudit.report.documents.drift import drift_document
from judgeaudit.report.documents.monitor import monitor_document
from judgeaudit.report.reportable import Reportable, Row, flat
from judgeaudit.stats.estimate import Confidence

PeriodName = str | int | date


class MonitorResult(Monitor, Reportable):
    """What `monitor_judge` returns. Its tables, for `to_rows`, are "periods" and "alarms".

    Attributes:
        status: "alarm" while one stands, and else "quiet". `summary` puts it in words; `next_step` says what to do.
        periods: For each period and criterion, the scores, agreement and failures, with intervals.
        alarms: Every alarm as it was raised, with its `period`, `criterion`, `kind`, `finding` and `cause`.
        standing: The alarms that have not ended, with their figures brought up to date.
        judge_changes: When the judge's name, model, prompt or settings changed.
        labels_needed: For each criterion, the labels a period that would catch a `decline`.
        warnings: What cannot be told from these inputs.
        notes: What was left out or assumed in reading them.
    """

    def _tables(self) -> dict[str, Iterable[Row]]:
        return {
            "periods": (flat(period) | flat(each) for period in self.periods for each in period.criteria),
            "alarms": map(flat, self.alarms),
        }

    def _document(self, command: str | None) -> Document:
        return monitor_document(self, command)


def monitor_judge(
    scores: LabelSources,
    human: LabelSources | None = None,
    *,
    items: PerFile = None,
    period: str | None = None,
    every: Every | None = None,
    accept: PeriodName | Sequence[PeriodName] | None = None,
    rubric: RubricSource | None = None,
    scale: str | None = None,
    judge: Names = None,
    by: Names = None,
    where: Where = None,
    label_design: str | None = None,
    tolerance: float = 0.05,
    decline: float = 0.1,
    within: int = 8,
    timezone: str | None = None,
    date_order: DateOrder | None = None,
    level: float = 0.95,
    seed: int = 0,
    reading: ReadOptions | None = None,
) -> MonitorResult:
    """Watch a judge over time, and say what moved: its agreement with people, its score, its failures or the answers.

    Give it every period so far, each time. It keeps no state, and a later period changes no earlier alarm.

    Args:
        scores: A run file, a table of scores or a platform's export; or several, as a list of paths or a tuple of
            tables. A table is a path, a list of dicts or a data frame, with the columns `id` and `score`.
        human: Human labels: a table or a filled sheet, or several. Without them, an export's own are used.
        items: A table of the answers, with `id` and the `period` column. One for all, or a tuple with one for each
            file of scores.
        period: The items' column that holds each answer's period or date. Without it, each of several files is a
            period, and a single file goes by the week of its column `time`.
        every: "day", "week" or "month", where `period` holds dates. Without it, each value is a period.
        accept: Periods that start a new baseline, and so end the alarms before them.
        rubric: A YAML file, the name of a shipped rubric, or a `Rubric`. Without one, the scores imply it.
        scale: The range of numeric scores where there is no rubric, such as "1-5".
        judge: Whose scores to watch. Give several where one took over from another. Where two scored an answer,
            the first counts.
        by: The item fields whose mix to watch. By default `system`, and those that sort answers into a few kinds.
        where: Keep only the items with these values, as {"topic": ["a", "b"]}.
        label_design: How the labels were drawn, where no sheet says: "random", "stratified", "handpicked" and so on.
        tolerance: The least change in a score that raises an alarm, as a share of the scale.
        decline: The rise in the judge's errors that `labels_needed` is for, as a share of the scale.
        within: The number of periods in which to catch that rise.
        timezone: Where days begin, such as "Europe/Paris". Default: UTC.
        date_order: "dmy", "mdy" or "ymd", for dates such as 03/04/2026 that could be either of two days.
        level: The confidence level of the intervals. The chance of any false alarm in a year is 1 less this.
        seed: The same seed gives the same result.
        reading: Other column names, label words and encodings, as `ReadOptions`.

    Returns:
        A `MonitorResult`, with a `status` ("alarm" or "quiet"), `summary`, `next_step`, `alarms` and `periods`.

    Raises:
        InputError: A file or a date cannot be read, or the files do not fit together. The message names the place and
            the mend.
    """
    settings = Settings(by=tuple(dict.fromkeys(map(name_key, as_names(by)))), confidence=Confidence(level, seed))
    files = label_tables(scores)
    if period is None and (every or len(files) == 1):
        period, every = TIME_FIELD, every or "week"
    calendar = Calendar(every, timezone, date_order)
    request = MonitorRequest(tolerance=tolerance, looks=calendar.looks_a_year, decline=Decline(decline, within))
    sources = [
        Sources(
            own_scores,
            human=human,
            items=own_items,
            rubric=rubric,
            scale=scale,
            judges=judge,
            where=parse_where(where),
            label_design=label_design,
            reading=reading,
        )
        for own_scores, own_items in zip(files, per_file(items, len(files), "--items"), strict=True)
    ]
    stream = open_stream(sources, period and name_key(period), calendar, settings)
    to_accept = [accept] if isinstance(accept, str | int | date) else accept or ()
    accepted = {calendar.period_named(str(name), stream.names) for name in to_accept}
    return MonitorResult(**dict(monitor_stream(stream, replace(request, accepted=accepted), settings)))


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
    old, new = one_judge(build_evidence(first)), one_judge(build_evidence(second))
    fields = slice_fields(by, {**old.scores.items, **new.scores.items}) or ("system",)
    settings = Settings(by=fields, confidence=confidence)
    return DriftResult(**dict(measure_drift(old, new.scores, tolerance, settings)))
