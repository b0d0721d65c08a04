"""Is the judge still what it was?"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date

from judgeaudit.core.rubric import name_key
from judgeaudit.decide.monitor.labels_needed import Decline
from judgeaudit.decide.monitor.result import Monitor
from judgeaudit.decide.monitor.stream import MonitorRequest, monitor_stream
from judgeaudit.inputs.dates import DateOrder
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import RubricSource
from judgeaudit.loading.calendar import Calendar, Every
from judgeaudit.loading.labels import LabelSources, label_tables
from judgeaudit.loading.selecting import Names, Where, as_names, parse_where
from judgeaudit.loading.several import PerFile, per_file
from judgeaudit.loading.sources import Sources
from judgeaudit.loading.stream import TIME_FIELD, open_stream
from judgeaudit.report.document import Document
from judgeaudit.report.documents.monitor import monitor_document
from judgeaudit.report.reportable import Reportable
from judgeaudit.report.rows import Row, flat
from judgeaudit.stats.estimate import Confidence
from judgeaudit.study.settings import Settings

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
    stream = open_stream(sources, period and name_key(period), calendar, settings.by)
    to_accept = [accept] if isinstance(accept, str | int | date) else accept or ()
    accepted = {calendar.period_named(str(name), stream.names) for name in to_accept}
    return MonitorResult(**dict(monitor_stream(stream, replace(request, accepted=accepted), settings)))
