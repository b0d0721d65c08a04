"""Reads Langfuse's observations, traces and scores, which have a `subject` or the older flat ids."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import Field
from pydantic.alias_generators import to_snake

from judgeaudit.core.formatting import count
from judgeaudit.errors import InputError
from judgeaudit.inputs.importers.export import Export, Origin, Record
from judgeaudit.inputs.importers.export_file import ExportFile
from judgeaudit.inputs.importers.platforms.assembly import export_of
from judgeaudit.inputs.importers.platforms.log import (
    InACell,
    LoggedScore,
    LoggedSpan,
    Metadata,
    Moment,
    PlatformLog,
    SourceKind,
    from_json,
    model_in,
)
from judgeaudit.inputs.rows import Row

ORDER = 7
_SOURCE_KINDS: dict[str, SourceKind] = {"EVAL": "judge", "ANNOTATION": "person"}
_PROSE = ("TEXT", "CORRECTION")
"""These data types are a remark and a corrected answer. Neither is a score."""


class _Subject(Record):
    kind: str
    id: str
    trace_id: str = ""


class _Score(Record):
    id: str = ""
    name: str
    source: str
    data_type: str = ""
    value: Any = None
    string_value: str = ""
    comment: str = ""
    author_user_id: str = ""
    timestamp: Moment | None = None
    metadata: Metadata = Field(default_factory=dict)
    subject: Annotated[_Subject | None, InACell] = None
    trace_id: str = ""
    observation_id: str = ""
    session_id: str = ""
    dataset_run_id: str = ""

    @property
    def about(self) -> _Subject | None:
        flat = {
            "observation": self.observation_id,
            "trace": self.trace_id,
            "session": self.session_id,
            "experiment": self.dataset_run_id,
        }
        subjects = (_Subject(kind=kind, id=own, trace_id=self.trace_id) for kind, own in flat.items() if own)
        return self.subject or next(subjects, None)


class _Observation(Record):
    """An observation, or a whole trace, which has an `id` and no `trace_id`."""

    id: str
    trace_id: str = ""
    parent_observation_id: str = ""
    is_root_observation: bool = False
    type: str = ""
    name: str = ""
    input: Any = None
    output: Any = None
    level: str = ""
    status_message: str = ""
    start_time: Moment | None = None
    timestamp: Moment | None = None
    session_id: str = ""
    environment: str | None = None
    metadata: Metadata = Field(default_factory=dict)


def recognises(file: ExportFile) -> bool:
    record = file.first_record
    keys = set(map(to_snake, record))
    is_a_score = {"name", "data_type"} <= keys and record.get("source") in (*_SOURCE_KINDS, "API")
    is_an_observation = {"trace_id", "start_time", "type"} <= keys and str(record.get("type")).isupper()
    return is_a_score or is_an_observation or {"html_path", "timestamp"} <= keys


def read(file: ExportFile) -> Export:
    return export_of(_log_of(file.rows(), file.origin), file)


def _log_of(records: Iterable[Row], origin: Origin) -> PlatformLog:
    scores, observations = [], []
    for number, record in records:
        for each in (record, *_nested(record)):
            if "source" in each:
                scores.append((number, origin.parse(_Score, each, f"row {number}")))
            else:
                observations.append((number, origin.parse(_Observation, each, f"row {number}")))
    ids = _ids_of_roots([each for _, each in observations])
    log = PlatformLog("Langfuse", spans=_spans(observations, ids))
    for number, score in scores:
        if (subject := score.about) is None:
            raise InputError(
                f"{origin.name}, row {number}: this score does not say which trace it is about. Export the scores "
                "again, with fields=details,subject,annotation"
            )
        if score.data_type not in _PROSE and subject.kind != "experiment":
            log.scores.append(_score(score, subject, ids, number))
    if others := len(scores) - len(log.scores):
        log.notes.append(f"left out {count(others, 'row')} of text, of corrected output, or about a whole experiment.")
    return log


def _nested(trace: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the observations and scores inside a trace that was fetched alone. A list of traces has only ids."""
    lists = (trace[key] for key in ("observations", "scores") if isinstance(trace.get(key), list))
    return [each for own in lists for each in own if isinstance(each, dict)]


def _ids_of_roots(observations: list[_Observation]) -> dict[str, str]:
    """Map each trace's only root observation to the trace, so that scores on either are about one item."""
    roots: dict[str, set[str]] = {}
    for each in observations:
        if each.trace_id and (each.is_root_observation or not each.parent_observation_id):
            roots.setdefault(each.trace_id, set()).add(each.id)
    return {root: trace for trace, own in roots.items() if len(own) == 1 for root in own}


def _spans(observations: list[tuple[int, _Observation]], ids: dict[str, str]) -> list[LoggedSpan]:
    traces = {each.id for _, each in observations if not each.trace_id and each.output is not None}
    spans = []
    # Traces come first, so that a root observation stands in for one that has no texts.
    for number, each in sorted(observations, key=lambda row: bool(row[1].trace_id)):
        own_id, parent = ids.get(each.id, each.id), ids.get(each.parent_observation_id, each.parent_observation_id)
        if each.id in ids:
            parent = ""
        if each.trace_id in traces and not parent:
            # The trace has texts of its own, so its root is a step of it.
            own_id, parent = each.id, each.trace_id
        spans.append(
            LoggedSpan(
                record=number,
                id=own_id,
                trace=each.trace_id or each.id,
                parent=parent,
                kind=each.type.lower(),
                name=each.name,
                input=from_json(each.input),
                output=from_json(each.output),
                error=(each.status_message or "error") if each.level == "ERROR" else "",
                time=each.start_time or each.timestamp,
                session=each.session_id,
                fields=each.metadata | {"environment": each.environment},
            )
        )
    return spans


def _score(score: _Score, subject: _Subject, ids: dict[str, str], number: int) -> LoggedScore:
    given_by = _SOURCE_KINDS.get(score.source, "unknown")
    # In the older shape, a category that has no number of its own is given 0.
    is_a_category = score.data_type == "CATEGORICAL" and score.string_value
    return LoggedScore(
        record=number,
        key=score.id,
        target=ids.get(subject.id, subject.id),
        trace=subject.id if subject.kind == "trace" else subject.trace_id,
        session=subject.id if subject.kind == "session" else score.session_id,
        criterion=score.name,
        source=score.source,
        given_by=given_by,
        name=score.author_user_id if given_by == "person" else model_in(score.metadata) or score.author_user_id,
        value=score.string_value if is_a_category else score.value,
        comment=score.comment,
        time=score.timestamp,
    )
