"""Reads MLflow's traces: `Trace.to_json()`, the rows of `search_traces()`, and the REST search's reply."""

import base64
import binascii
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import Field

from judgeaudit.core.formatting import count
from judgeaudit.inputs.content.dialects import otel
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
    rater_in,
    respelled,
    with_metadata,
)
from judgeaudit.inputs.rows import Row
from judgeaudit.inputs.table import unpack_data

ORDER = 5
_SOURCE_KINDS: dict[str, SourceKind] = {"HUMAN": "person", "LLM_JUDGE": "judge", "AI_JUDGE": "judge", "CODE": "judge"}
_NO_ID = "default"
_SESSION = "mlflow.trace.session"
_AS_CODE = "and MLflow logs that as code whether a judge or a person is behind it"
_WHY_ASK = {"default": _AS_CODE, "override": _AS_CODE, "HUMAN": "but they name a model or a scorer"}
_MODEL_URI = re.compile(r"[\w-]+:/[^/]")


class _Source(Record):
    source_type: str = "SOURCE_TYPE_UNSPECIFIED"
    source_id: str = _NO_ID


class _Error(Record):
    error_code: str = ""
    error_message: str = ""


class _Value(Record):
    value: Any = None
    serialized_value: dict[str, Any] = Field(default_factory=dict)
    error: _Error | None = None


class _Assessment(Record):
    assessment_id: str = ""
    assessment_name: str
    span_id: str = ""
    source: _Source = _Source()
    create_time: Moment | None = None
    feedback: _Value | None = None
    expectation: _Value | None = None
    rationale: str = ""
    overrides: str = ""
    valid: bool = True
    metadata: Metadata = Field(default_factory=dict)


class _Status(Record):
    code: str = ""
    message: str = ""


class _Span(Record):
    span_id: str
    parent_span_id: str = ""
    name: str = ""
    start_time_unix_nano: int = Field(0, ge=0, lt=2**63)
    status: _Status = _Status()
    attributes: Metadata = Field(default_factory=dict)


class _Trace(Record):
    trace_id: str
    request_time: Moment | None = None
    request: Annotated[Any, InACell] = None
    response: Annotated[Any, InACell] = None
    trace_metadata: Metadata = Field(default_factory=dict)
    tags: Metadata = Field(default_factory=dict)
    assessments: Annotated[tuple[_Assessment, ...], InACell] = ()
    spans: Annotated[tuple[_Span, ...], InACell] = ()


_KEYS = (*_Trace.model_fields, "id", "trace")


def recognises(file: ExportFile) -> bool:
    record = respelled(file.first_record, _KEYS)
    info = record["info"] if isinstance(record.get("info"), dict) else record
    is_a_trace = "trace_id" in info and "id" not in info
    return is_a_trace and not {"assessments", "trace_location", "trace_metadata"}.isdisjoint(info)


def read(file: ExportFile) -> Export:
    return export_of(_log_of(file.rows(), file.origin), file)


def _log_of(records: Iterable[Row], origin: Origin) -> PlatformLog:
    log, overridden = PlatformLog("MLflow", why_ask=_WHY_ASK), 0
    for number, record in records:
        trace = origin.parse(_Trace, _flat(respelled(record, _KEYS)), f"row {number}")
        ids = _ids_of_spans(trace)
        log.spans += [_whole(trace, number), *_steps(trace, ids, number)]
        log.scores += _scores(trace, ids, number)
        log.half_corrections += _half_corrections(trace.assessments)
        overridden += sum(bool(it.feedback) and _is_by_a_person(it) and not it.valid for it in trace.assessments)
    if overridden:
        log.notes.append(f"left out {count(overridden, 'label')} by people that another label overrides.")
    return log


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Flatten a trace. A data frame's row has the whole trace as JSON too, which keeps more than its other cells."""
    whole = unpack_data(record.get("trace"))
    match whole if isinstance(whole, dict) else record:
        case {"info": dict(info), "data": {"spans": spans}}:
            return info | {"spans": spans}
        case {"info": dict(info)}:
            return info
    return record


def _in_hex(span_id: str) -> str:
    """Convert a span's id from base64 to hex, which is how an assessment names it."""
    try:
        return base64.b64decode(span_id, validate=True).hex() if span_id.endswith("=") else span_id
    except (binascii.Error, ValueError):
        return span_id


def _ids_of_spans(trace: _Trace) -> dict[str, str]:
    """Return an item id for each step. The root span has none, since it stands for the trace.

    Where the spans were not exported, a span counts as a step only if another has a score of the same name.
    """
    steps = {_in_hex(span.span_id) for span in trace.spans if span.parent_span_id}
    if not trace.spans:
        scored = {(each.assessment_name, each.span_id) for each in trace.assessments if each.span_id}
        names = [name for name, _ in scored]
        steps = {span for name, span in scored if names.count(name) > 1}
    return {step: f"{trace.trace_id}/{step}" for step in steps}


def _whole(trace: _Trace, number: int) -> LoggedSpan:
    root = next((span.attributes for span in trace.spans if not span.parent_span_id), {})

    def text(part: str, in_the_frame: Any) -> Any:
        # The copy in the metadata may be cut short, so it comes last.
        copies = from_json(root.get(f"mlflow.span{part}")), in_the_frame
        metadata = from_json(trace.trace_metadata.get(f"mlflow.trace{part}") or None)
        return next((each for each in copies if each is not None), metadata)

    expected = {
        each.assessment_name: from_json(each.expectation.serialized_value.get("value", each.expectation.value))
        for each in trace.assessments
        if each.expectation and each.valid
    }
    return LoggedSpan(
        record=number,
        id=trace.trace_id,
        trace=trace.trace_id,
        input=text("Inputs", trace.request),
        output=text("Outputs", trace.response),
        sent=_system_prompt(root),
        reference=expected.get("expected_response", expected),
        time=trace.request_time,
        session=str(trace.trace_metadata.get(_SESSION) or ""),
        fields={
            key: cell for key, cell in (trace.trace_metadata | trace.tags).items() if not key.startswith("mlflow.")
        },
    )


def _system_prompt(attributes: dict[str, Any]) -> list[Any]:
    """Return OpenTelemetry's system prompt, which MLflow leaves out of the inputs. It encodes that JSON once more."""
    return otel.system_prompt(from_json(from_json(attributes.get("gen_ai.system_instructions"))))


def _steps(trace: _Trace, ids: dict[str, str], number: int) -> Iterator[LoggedSpan]:
    for span in trace.spans:
        if span.parent_span_id:
            yield LoggedSpan(
                record=number,
                id=ids[_in_hex(span.span_id)],
                trace=trace.trace_id,
                parent=ids.get(_in_hex(span.parent_span_id), trace.trace_id),
                kind=str(from_json(span.attributes.get("mlflow.spanType"))).lower(),
                name=span.name,
                input=from_json(span.attributes.get("mlflow.spanInputs")),
                output=from_json(span.attributes.get("mlflow.spanOutputs")),
                sent=_system_prompt(span.attributes),
                error=(span.status.message or "error") if span.status.code.endswith("ERROR") else "",
                time=datetime.fromtimestamp(span.start_time_unix_nano / 1e9, UTC),
            )


def _scores(trace: _Trace, ids: dict[str, str], number: int) -> Iterator[LoggedScore]:
    """Yield a trace's scores. One that was overridden is no longer `valid`, but is still what the judge said."""
    by_id = {each.assessment_id: each for each in trace.assessments}
    for each in trace.assessments:
        if each.feedback is None or (_is_by_a_person(each) and not each.valid):
            continue
        kind, name, error = each.source.source_type, each.source.source_id, each.feedback.error
        session = _session_scored(each, by_id)
        score = LoggedScore(
            record=number,
            key=each.assessment_id,
            target=session or ids.get(each.span_id, trace.trace_id),
            trace="" if session else trace.trace_id,
            session=session,
            criterion=each.assessment_name,
            source=kind,
            given_by=_SOURCE_KINDS.get(kind, "unknown"),
            # Code is named after its scorer, and so is a judge that raised before it could name its model.
            name="" if name == _NO_ID or (kind == "CODE" and name == each.assessment_name) else name,
            version="" if each.overrides else _version(each),
            value=each.feedback.value,
            comment=(error.error_message or error.error_code) if error else each.rationale,
            failed=error is not None,
            corrects=_corrects_a_judge(each, by_id),
            time=each.create_time,
        )
        if kind == "CODE" and (name == _NO_ID or each.overrides):
            # Who overrides a score is seldom who gave it, so each is asked about apart.
            score = replace(score, given_by="unknown", source="override" if each.overrides else "default")
        elif kind == "HUMAN" and (score.version or _MODEL_URI.match(name)):
            score = replace(score, given_by="unknown")
        if score.given_by != "judge":
            score = replace(score, name=score.name or rater_in(each.metadata))
        # An override may carry the metadata of the score that it replaces.
        yield score if each.overrides else with_metadata(score, each.metadata)


def _session_scored(assessment: _Assessment, by_id: dict[str, _Assessment]) -> str:
    """Return the session that an assessment is about, if any. MLflow keeps it on that session's first trace."""
    for _ in by_id:
        if _SESSION in assessment.metadata or not assessment.overrides or assessment.overrides not in by_id:
            break
        assessment = by_id[assessment.overrides]
    return str(assessment.metadata.get(_SESSION) or "")


def _version(assessment: _Assessment) -> str:
    """Return the digest of the scorer's definition or, where MLflow gives none, its registered version."""
    digest, version = (assessment.metadata.get(f"mlflow.assessment.scorer{key}") for key in ("Digest", "Version"))
    return str(digest or version or "").removeprefix("sha256:")


def _is_by_a_person(assessment: _Assessment) -> bool:
    return assessment.source.source_type == "HUMAN"


def _corrects_a_judge(assessment: _Assessment, by_id: dict[str, _Assessment]) -> bool:
    """Return whether an assessment overrides a judge's score, directly or through an earlier correction."""
    for _ in by_id:
        if not assessment.overrides:
            return False
        earlier = by_id.get(assessment.overrides)
        if earlier is None or not _is_by_a_person(earlier):
            return True
        assessment = earlier
    return True


def _half_corrections(assessments: tuple[_Assessment, ...]) -> int:
    """Count the overridden scores whose overrides were filtered out of the file."""
    overridden = {each.overrides for each in assessments}
    return sum(bool(each.feedback) and not each.valid and each.assessment_id not in overridden for each in assessments)
