"""Reads Langfuse's observations, traces and scores, which have a `subject` or the older flat ids."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from pydantic import Field

from judgeaudit.advice import Option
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
    rater_in,
    respelled,
    with_metadata,
)
from judgeaudit.inputs.rows import Row

ORDER = 7
_SOURCE_KINDS: dict[str, SourceKind] = {"EVAL": "judge", "ANNOTATION": "person"}
_PROSE = ("TEXT", "CORRECTION")
"""These data types are a remark and a corrected answer. Neither is a score."""
_WHY_ASK = {"ANNOTATION": "which programs also use to fill scores in, and they name a model or no author"}
_TASK, _EVALUATION = "experiment-item-task", "experiment-item-evaluation"
"""An experiment logs each item as a root with these two steps: its task, and its evaluators' calls."""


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
    author_user_name: str = ""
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


_KEYS = (*_Score.model_fields, *_Observation.model_fields, "html_path", "bookmarked", "public", "score")


def recognises(file: ExportFile) -> bool:
    record = respelled(file.first_record, _KEYS)
    keys = set(record)
    is_a_score = {"name", "data_type"} <= keys and record.get("source") in (*_SOURCE_KINDS, "API")
    is_an_observation = {"trace_id", "start_time", "type"} <= keys and str(record.get("type")).isupper()
    is_a_trace = {"html_path", "timestamp"} <= keys or _is_a_download(record)
    # As items, the table of traces is an ordinary table, whose columns are all fields.
    return is_a_score or is_an_observation or is_a_trace or (file.origin.role == "scores" and _is_a_table_row(record))


def _is_a_download(record: dict[str, Any]) -> bool:
    trace = record.get("trace")
    return isinstance(trace, dict) and {"id", "timestamp"} <= trace.keys() and "observations" in record | trace


def _is_a_table_row(record: dict[str, Any]) -> bool:
    return {"id", "timestamp", "bookmarked", "public"} <= record.keys() and "score" not in record


def read(file: ExportFile) -> Export:
    log = _log_of(file.rows(), file.origin)
    export = export_of(log, file)
    if not log.scores and _is_a_table_row(respelled(file.first_record, _KEYS)):
        export.question = (
            f"{file.origin.name}: this is Langfuse's table of traces, whose columns do not say whether a judge or a "
            f"person gave a score. Export the table of scores and give that, with this file as {Option('items')}."
        )
    return export


def _log_of(records: Iterable[Row], origin: Origin) -> PlatformLog:
    scores, observations = [], []
    for number, record in records:
        for each in _with_nested(respelled(record, _KEYS)):
            if "source" in each:
                scores.append((number, origin.parse(_Score, each, f"row {number}")))
            else:
                observations.append((number, origin.parse(_Observation, each, f"row {number}")))
    ids = _ids_of_roots([each for _, each in observations])
    tasks = [each for _, each in observations if each.name == _TASK and each.trace_id]
    # An experiment's evaluators score the task, and people label its trace.
    ids |= {each.id: each.trace_id for each in tasks}
    unanswered = {each.trace_id for each in tasks if each.level == "ERROR"}
    observations = [(number, each) for number, each in observations if (each.trace_id or each.id) not in unanswered]
    log = PlatformLog("Langfuse", spans=_spans(observations, ids), why_ask=_WHY_ASK)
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
    log.scores += _failed_evaluations(observations)
    if unanswered:
        log.scores = [each for each in log.scores if each.trace not in unanswered]
        log.notes.append(f"left out {count(len(unanswered), 'item')} on which the task failed, and gave no answer.")
    return log


def _with_nested(record: dict[str, Any]) -> list[dict[str, Any]]:
    """Return a record with the observations and scores of a trace that was saved alone. A list has only their ids."""
    holders = [record["trace"], record] if _is_a_download(record) else [record]
    lists = (it[key] for it in holders for key in ("observations", "scores") if isinstance(it.get(key), list))
    return [holders[0], *(each for own in lists for each in own if isinstance(each, dict))]


def _evaluators(observations: list[tuple[int, _Observation]]) -> list[tuple[int, _Observation]]:
    """Return the calls of an experiment's evaluators."""
    holders = {each.id for _, each in observations if each.name == _EVALUATION}
    return [(n, each) for n, each in observations if each.type == "EVALUATOR" and each.parent_observation_id in holders]


def _failed_evaluations(observations: list[tuple[int, _Observation]]) -> Iterator[LoggedScore]:
    """Yield a failure for each score that an evaluator gives elsewhere. It has its function's name, and not theirs."""
    evaluators, criteria = _evaluators(observations), defaultdict[str, dict[str, None]](dict)
    for _, each in evaluators:
        given = output if isinstance(output := from_json(each.output), list) else []
        scored = (it for it in given if isinstance(it, dict) and it.get("name") and it.get("data_type") not in _PROSE)
        criteria[each.name] |= dict.fromkeys(str(it["name"]) for it in scored)
    for number, each in evaluators:
        if each.level == "ERROR":
            for criterion in criteria[each.name] or [each.name]:
                yield LoggedScore(
                    record=number,
                    key=f"{each.id} {criterion}",
                    target=each.trace_id,
                    trace=each.trace_id,
                    criterion=criterion,
                    source="API",
                    given_by="unknown",
                    comment=each.status_message,
                    failed=True,
                    time=each.start_time,
                )


def _expected_outputs(observations: list[tuple[int, _Observation]]) -> dict[str, Any]:
    """Return each trace's expected output, which an experiment hands to its evaluators."""
    inputs = ((each.trace_id, from_json(each.input)) for _, each in _evaluators(observations))
    return {trace: given.get("expected_output") for trace, given in inputs if isinstance(given, dict)}


def _ids_of_roots(observations: list[_Observation]) -> dict[str, str]:
    """Map each trace's only root observation to the trace, so that scores on either are about one item."""
    roots: dict[str, set[str]] = {}
    for each in observations:
        if each.trace_id and (each.is_root_observation or not each.parent_observation_id):
            roots.setdefault(each.trace_id, set()).add(each.id)
    return {root: trace for trace, own in roots.items() if len(own) == 1 for root in own}


def _spans(observations: list[tuple[int, _Observation]], ids: dict[str, str]) -> list[LoggedSpan]:
    traces = {each.id for _, each in observations if not each.trace_id and each.output is not None}
    spans, expected = [], _expected_outputs(observations)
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
                reference=expected.get(own_id),
                error=(each.status_message or "error") if each.level == "ERROR" else "",
                time=each.start_time or each.timestamp,
                session=each.session_id,
                fields=each.metadata | {"environment": each.environment},
            )
        )
    return spans


def _score(score: _Score, subject: _Subject, ids: dict[str, str], number: int) -> LoggedScore:
    given_by, author = _SOURCE_KINDS.get(score.source, "unknown"), score.author_user_id or score.author_user_name
    if given_by == "person" and not author:
        given_by = "unknown"
    # In the older shape, a category that has no number of its own is given 0.
    is_a_category = score.data_type == "CATEGORICAL" and score.string_value
    logged = LoggedScore(
        record=number,
        key=score.id,
        target=ids.get(subject.id, subject.id),
        trace=subject.id if subject.kind == "trace" else subject.trace_id,
        session=subject.id if subject.kind == "session" else score.session_id,
        criterion=score.name,
        source=score.source,
        given_by=given_by,
        name=author if given_by == "person" else model_in(score.metadata) or rater_in(score.metadata) or author,
        value=score.string_value if is_a_category else score.value,
        comment=score.comment,
        time=score.timestamp,
    )
    return with_metadata(logged, score.metadata)
