"""Reads Arize Phoenix's spans with their annotations and annotation configs, and the JSON of an experiment."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from pydantic import AliasChoices, Field

from judgeaudit.core.formatting import count
from judgeaudit.inputs.content.dialects import openinference, otel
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
    is_minimized,
    model_in,
    rater_in,
    respelled,
    with_metadata,
)
from judgeaudit.inputs.rows import Row
from judgeaudit.inputs.table import unpack_data

ORDER = 6
_SOURCE_KINDS: dict[str, SourceKind] = {"HUMAN": "person", "LLM": "judge", "CODE": "judge"}
_WHY_ASK = {
    "HUMAN": "which is also what Phoenix's client logs when a program gives no kind, and they name a model or no rater"
}
_CONFIG_TYPES = ("CATEGORICAL", "CONTINUOUS", "FREEFORM")


class _Annotation(Record):
    id: str = ""
    name: str = Field(validation_alias=AliasChoices("annotation_name", "name"))
    annotator_kind: str
    span_id: str = ""
    trace_id: str = ""
    session_id: str = ""
    label: str = ""
    score: float | None = None
    explanation: str = ""
    error: str = ""
    identifier: str = ""
    user_id: str = ""
    source: str = ""
    metadata: Metadata = Field(default_factory=dict)
    created_at: Moment | None = None

    @property
    def slot(self) -> tuple[str, str, bool, bool]:
        """What two annotations must share for one to replace the other. Spans, traces and sessions are kept apart."""
        return self.name, self.identifier, bool(self.span_id), bool(self.trace_id)


class _Config(Record):
    name: str
    optimization_direction: str = ""


class _Context(Record):
    span_id: str
    trace_id: str = ""


class _Span(Record):
    context: _Context
    parent_id: str = ""
    name: str = ""
    span_kind: str = ""
    start_time: Moment | None = None
    status_code: str = ""
    status_message: str = ""
    attributes: Metadata = Field(default_factory=dict)


class _Run(Record):
    example_id: str
    repetition_number: int = 1
    input: Any = None
    output: Any = None
    reference_output: Any = None
    error: str = ""
    start_time: Moment | None = None
    annotations: Annotated[tuple[_Annotation, ...], InACell] = ()


_KEYS = (*_Annotation.model_fields, "annotation_name", "result", "result.label", "result.score", "result.explanation")


def recognises(file: ExportFile) -> bool:
    record = respelled(file.first_record, _KEYS)
    is_a_span = "span_kind" in record and isinstance(record.get("context"), dict)
    is_an_annotation = "annotator_kind" in record and not {"span_id", "trace_id", "session_id"}.isdisjoint(record)
    return is_a_span or is_an_annotation or {"example_id", "repetition_number", "annotations"} <= record.keys()


def read(file: ExportFile) -> Export:
    return export_of(_log_of(file.rows(), file.origin), file)


def _log_of(records: Iterable[Row], origin: Origin) -> PlatformLog:
    log, annotations, runs = PlatformLog("Phoenix", why_ask=_WHY_ASK), [], []
    for number, record in records:
        place = f"row {number}"
        if "example_id" in record:
            runs.append((number, origin.parse(_Run, record, place)))
        elif "context" in record:
            log.spans.append(_span(origin.parse(_Span, record, place), number))
        elif record.get("type") in _CONFIG_TYPES:
            config = origin.parse(_Config, record, place)
            log.lower_is_better[config.name] = is_minimized(config.optimization_direction)
        else:
            annotations.append((number, origin.parse(_Annotation, _flat(respelled(record, _KEYS)), place)))
    _add_annotations(log, [(number, each) for number, each in annotations if each.name != "note"])
    _add_runs(log, runs)
    return log


def _flat(annotation: dict[str, Any]) -> dict[str, Any]:
    """Flatten an annotation, whose result is an object or, in a data frame, the columns `result.label` and so on."""
    result = unpack_data(annotation.get("result"))
    cells = {key.removeprefix("result."): cell for key, cell in annotation.items()}
    return cells | (result if isinstance(result, dict) else {})


def _span(span: _Span, number: int) -> LoggedSpan:
    attributes, kind = span.attributes, span.span_kind.lower()
    documents = [cell for key, cell in attributes.items() if key.endswith(".document.content")]
    own = {key.removeprefix("metadata."): cell for key, cell in attributes.items() if key.startswith("metadata.")}
    sent = openinference.messages(attributes, "llm.input_messages")
    return LoggedSpan(
        record=number,
        id=span.context.span_id,
        trace=span.context.trace_id,
        parent=span.parent_id,
        kind=kind,
        name=str(attributes.get("tool.name") or span.name),
        input=_first(attributes, "input.value", "gen_ai.input.messages", "gen_ai.tool.call.arguments", otherwise=sent),
        output=documents if kind == "retriever" and documents else _output(attributes),
        sent=sent or otel.system_prompt(from_json(attributes.get("gen_ai.system_instructions"))),
        error=(span.status_message or "error") if span.status_code == "ERROR" else "",
        time=span.start_time,
        session=str(attributes.get("session.id") or ""),
        fields=own,
    )


def _first(attributes: dict[str, Any], *keys: str, otherwise: list[Any]) -> Any:
    return next((from_json(attributes[key]) for key in keys if attributes.get(key) is not None), otherwise or None)


def _output(attributes: dict[str, Any]) -> Any:
    """Return a span's answer. For OpenTelemetry's, Phoenix fills `output.value` with the reply's id and model."""
    filled_in = {key: value for key in ("id", "model") if (value := attributes.get(f"gen_ai.response.{key}"))}
    keys = [] if filled_in and from_json(attributes.get("output.value")) == filled_in else ["output.value"]
    said = openinference.messages(attributes, "llm.output_messages")
    return _first(attributes, *keys, "gen_ai.output.messages", otherwise=said)


def _add_annotations(log: PlatformLog, annotations: list[tuple[int, _Annotation]]) -> None:
    roots = {span.trace: span.id for span in log.spans if not span.parent}

    def target_of(annotation: _Annotation) -> str:
        return annotation.span_id or roots.get(annotation.trace_id, annotation.trace_id) or annotation.session_id

    by_judges = [each for _, each in annotations if each.annotator_kind != "HUMAN"]
    uses = Counter(each.slot for each in by_judges)
    judged = {(each.name, target_of(each)) for each in by_judges}
    for number, each in annotations:
        # An identifier that is new for each score names no judge.
        log.scores.append(_score(each, number, target_of(each), each.identifier if uses[each.slot] > 1 else ""))
        log.half_corrections += (each.name, target_of(each)) not in judged and each.slot in uses
    if log.half_corrections:
        log.notes.append(
            f"{count(log.half_corrections, 'label')} by people may have erased the judge's score, since Phoenix keeps "
            "one annotation for each span, name and identifier. Give people's annotations an identifier of their own."
        )


def _add_runs(log: PlatformLog, runs: list[tuple[int, _Run]]) -> None:
    is_repeated = any(run.repetition_number > 1 for _, run in runs)
    for number, run in _answered(log, runs):
        item = f"{run.example_id}#{run.repetition_number}" if is_repeated else run.example_id
        log.spans.append(
            LoggedSpan(
                record=number,
                id=item,
                input=run.input,
                output=run.output,
                reference=run.reference_output,
                time=run.start_time,
                session=run.example_id if is_repeated else "",
            )
        )
        log.scores += [_score(each, number, item, "") for each in run.annotations]


def _answered(log: PlatformLog, runs: list[tuple[int, _Run]]) -> Iterator[tuple[int, _Run]]:
    if failed := sum(bool(run.error) for _, run in runs):
        log.notes.append(f"left out {count(failed, 'run')} in which the task failed, and gave no answer.")
    return ((number, run) for number, run in runs if not run.error)


def _score(annotation: _Annotation, number: int, target: str, judge: str) -> LoggedScore:
    given_by = _SOURCE_KINDS.get(annotation.annotator_kind, "unknown")
    model, rater = model_in(annotation.metadata), annotation.identifier or rater_in(annotation.metadata)
    is_a_label = given_by == "person"
    if is_a_label and annotation.source == "API" and not rater:
        given_by = "unknown"
    score = LoggedScore(
        record=number,
        key=annotation.id,
        target=target,
        session=annotation.session_id,
        criterion=annotation.name,
        source=annotation.annotator_kind,
        given_by=given_by,
        name=(annotation.user_id or rater or model) if is_a_label else model or judge,
        # Labels that are logged with one API key have one user, and scorers that call one model have one name.
        hint=rater if is_a_label else judge,
        value=annotation.score,
        word=annotation.label,
        comment=annotation.error or annotation.explanation,
        failed=bool(annotation.error),
        time=annotation.created_at,
    )
    return with_metadata(score, annotation.metadata)
