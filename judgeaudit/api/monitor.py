"""Looks for change in a judge, over many periods or between two runs."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from functools import partial

from judgeaudit.advice import Option
from judgeaudit.api.arguments import settings_of, sources_of
from judgeaudit.core.rubric import name_key
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import build_evidence
from judgeaudit.evidence.label_files import label_tables
from judgeaudit.evidence.periods.calendar import Calendar
from judgeaudit.evidence.periods.stream import TIME_FIELD, open_stream
from judgeaudit.evidence.selecting import as_names, slice_fields
from judgeaudit.evidence.side_by_side import one_judge, per_file, spelled_like
from judgeaudit.monitor.accepting import Acceptance
from judgeaudit.monitor.drift.result import Drift
from judgeaudit.monitor.drift.runs import measure_drift
from judgeaudit.monitor.labels_needed import Decline
from judgeaudit.monitor.result import Monitor
from judgeaudit.monitor.watching import MonitorRequest, monitor_stream
from judgeaudit.options.commands import DriftOptions, MonitorOptions
from judgeaudit.options.spec import takes
from judgeaudit.report.document import Document
from judgeaudit.report.documents.drift import drift_document
from judgeaudit.report.documents.monitor import monitor_document
from judgeaudit.report.reportable import Reportable, Row, flat


class MonitorResult(Monitor, Reportable):
    """What `monitor_judge` returns. Its tables, for `to_rows`, are "periods" and "alarms".

    Attributes:
        status: "alarm" while one stands, "inconclusive" if there are `lapses`, and else "quiet". `summary` puts it in
            words, and `next_step` says what to do.
        periods: For each period and criterion, the scores, agreement and failures, with intervals.
        alarms: Every alarm as it was raised, with its `period`, `criterion`, `kind`, `finding` and `cause`.
        standing: The alarms that have not ended, with their figures brought up to date. Each has the `accept`
            that clears it alone.
        lapses: Why the absence of an alarm says nothing, such as labels that have stopped coming.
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


@takes(MonitorOptions)
def monitor_judge(options: MonitorOptions) -> MonitorResult:
    """Watch a judge over time, and say what moved: its agreement with people, its score, its failures or the answers.

    Give it every period so far, each time. It keeps no state, and a later period changes no earlier alarm.

    Returns:
        A `MonitorResult`, with a `status` ("alarm", "inconclusive" or "quiet"), `summary`, `next_step`, `alarms` and
        `periods`.

    Raises:
        InputError: A file or a date cannot be read, or the files do not fit together. The message says where, and
            what to do.
    """
    settings = settings_of(options, by=tuple(dict.fromkeys(map(name_key, as_names(options.by)))), where={})
    files, period, every = label_tables(options.scores), options.period, options.every
    if period is None and (every or len(files) == 1):
        period, every = TIME_FIELD, every or "week"
    calendar = Calendar(every, options.timezone, options.date_order)
    items = per_file(options.items, len(files), "items")
    sources = [sources_of(options, scores=own, items=texts) for own, texts in zip(files, items, strict=True)]
    stream = open_stream(sources, period and name_key(period), calendar, settings)
    to_accept = [options.accept] if isinstance(options.accept, str | int | date) else options.accept or ()
    request = MonitorRequest(
        tolerance=options.tolerance,
        looks=calendar.looks_a_year,
        decline=Decline(options.decline, options.within),
        accepted={Acceptance.read(str(each), partial(calendar.period_named, names=stream.names)) for each in to_accept},
        expects_labels=bool(label_tables(options.human)),
    )
    return MonitorResult(**dict(monitor_stream(stream, request, settings)))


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


@takes(DriftOptions)
def check_drift(options: DriftOptions) -> DriftResult:
    """Say whether the judge, or the answers, changed between two runs.

    On answers that the runs share, it asks whether the judge changed by more than its own noise. On new answers, it
    asks whether they still look like the earlier ones.

    Returns:
        A `DriftResult`, with a `status` ("changed", "unchanged" or "inconclusive"), `summary`, `next_step`, and the
        figures in `criteria` and `new_answers`.

    Raises:
        InputError: A file cannot be read, or the files do not fit together. The message says where, and what to do.
    """
    before, after, judges = options.before, options.after, as_names(options.judge)
    if len(judges) > 2 or (after is None and len(set(judges)) < 2):
        raise InputError(
            f"Drift takes two runs. Give two files, or one file and two of its judges with {Option('judge')}."
        )
    old_items, new_items = per_file(options.items, 2, "items")
    first = sources_of(options, scores=before, items=old_items, judges=judges[:1])
    second = replace(first, scores=before if after is None else after, human=None, items=new_items, judges=judges[-1:])
    old, new = one_judge(build_evidence(first)), one_judge(build_evidence(second))
    fields = slice_fields(options.by, {**old.scores.items, **new.scores.items}) or ("system",)
    later = spelled_like(new.scores, old.scores)
    return DriftResult(**dict(measure_drift(old, later, options.tolerance, settings_of(options, by=fields))))
