"""Reads Ragas's table from `to_pandas()`, and the file of annotations that its metrics are trained on."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from judgeaudit.core.digest import digest
from judgeaudit.core.formatting import count
from judgeaudit.core.item import as_text
from judgeaudit.core.rubric import name_key
from judgeaudit.core.scale import Binary, parse_number
from judgeaudit.errors import InputError
from judgeaudit.inputs.content.logged import messages_in
from judgeaudit.inputs.importers.export import ZERO_TO_ONE, Declared, Export, Origin, Record, by_criterion
from judgeaudit.inputs.importers.export_file import ExportFile
from judgeaudit.inputs.importers.platforms.assembly import export_of
from judgeaudit.inputs.importers.platforms.log import LoggedScore, LoggedSpan, PlatformLog
from judgeaudit.inputs.printed import Abridged, from_printed
from judgeaudit.inputs.rows import Row
from judgeaudit.inputs.table import unpack_data, unpack_json

ORDER = 9
_FIELDS = ("persona_name", "query_style", "query_length")
_NOT_METRICS = frozenset(
    {"user_input", "response", "multi_responses", "reference", "rubrics", "reference_tool_calls", "reference_topics"}
    | {"retrieved_contexts", "reference_contexts", "retrieved_context_ids", "reference_context_ids", *_FIELDS}
    | {"", "index", "unnamed:_0"}
)


class _Annotated(Record):
    metric_input: dict[str, Any]
    metric_output: float | None = None
    is_accepted: bool
    target: float | None = None


class _Annotations(Record):
    metrics: dict[str, tuple[_Annotated, ...]]


def recognises(file: ExportFile) -> bool:
    """Recognise Ragas's annotations or its table. A table that has ids is an ordinary one."""
    record = file.first_record
    sample = _by_key(record)
    is_a_table = "user_input" in sample and "id" not in sample
    return _holds_annotations(record) or (is_a_table and _sample_has_an_answer(sample))


def _by_key(row: dict[str, Any]) -> dict[str, Any]:
    return {name_key(name): cell for name, cell in row.items()}


def _sample_has_an_answer(sample: dict[str, Any]) -> bool:
    return bool(
        {"response", "retrieved_contexts"} & sample.keys() or messages_in(unpack_data(sample.get("user_input")))
    )


def _holds_annotations(record: dict[str, Any]) -> bool:
    firsts = [samples[0] for samples in record.values() if isinstance(samples, list) and samples]
    return any(isinstance(first, dict) and "metric_input" in first for first in firsts)


def read(file: ExportFile) -> Export:
    export = export_of(_log_of(file.rows(), file.origin), file)
    scores = {
        name: {as_text(each.score) for each in own if each.status == "ok"}
        for name, own in by_criterion(export.judgments).items()
    }
    are_all_shares = all(ZERO_TO_ONE.has(each) for own in scores.values() for each in own if parse_number(each))
    for name, own in scores.items():
        are_fractions = all(map(ZERO_TO_ONE.has, own)) and not all(map(Binary().has, own))
        # A metric whose every call failed shows no scale. It gets the others', so that its failures are reported.
        if are_fractions or (are_all_shares and not own):
            export.scales[name] = Declared(ZERO_TO_ONE)
    return export


def _log_of(records: Iterable[Row], origin: Origin) -> PlatformLog:
    log, copies = PlatformLog("Ragas"), Counter[str]()
    for number, record in records:
        if _holds_annotations(record):
            log.record = "sample"
            for metric, samples in origin.parse(_Annotations, {"metrics": record}).metrics.items():
                _add_annotated(log, metric, samples)
            continue
        try:
            log.spans.append(span := _span(_by_key(record), number, copies))
        except Abridged as error:
            raise InputError(f"{origin.name}, row {number}: retrieved_contexts, {error}") from None
        metrics = {name: cell for name, cell in record.items() if name_key(name) not in _NOT_METRICS}
        log.scores += [_score(span, metric, cell) for metric, cell in metrics.items()]
    if log.half_corrections:
        rejected = count(log.half_corrections, "rejected score")
        log.notes.append(f"it gives no target for {rejected}, so what people would have given is unknown.")
    return log


def _span(sample: dict[str, Any], number: int, copies: Counter[str]) -> LoggedSpan:
    """Build a sample's span. Its id comes from its texts, so labels fit it in any order and either kind of file."""
    question, answer = sample.get("user_input"), sample.get("response")
    if answer is None and (turns := messages_in(unpack_data(question))):
        asked = max((place for place, each in enumerate(turns, 1) if each["role"] == "user"), default=0)
        question, answer = turns[:asked], turns[asked:] or None
    copies[item := _short_hash(question, answer)] += 1
    return LoggedSpan(
        record=number,
        id=item if copies[item] == 1 else f"{item}#{copies[item]}",
        input=question,
        output=answer,
        reference=sample.get("reference"),
        context=from_printed(unpack_json(sample.get("retrieved_contexts"))),
        session=_short_hash(question),
        fields={name: sample.get(name) for name in _FIELDS},
    )


def _short_hash(*texts: Any) -> str:
    """Hash texts into an id that starts with a letter, so that no spreadsheet takes it for a number."""
    return "s" + digest([" ".join(as_text(text or "").split()) for text in texts])


def _score(span: LoggedSpan, metric: str, value: Any) -> LoggedScore:
    """Build a metric's score. NaN, which a file may hold as null or as nothing, is a failed call."""
    failed = isinstance(value, str) and value.strip().casefold() == "nan"
    return LoggedScore(
        record=span.record,
        target=span.id,
        criterion=metric,
        source="metric",
        given_by="judge",
        value=value,
        failed=failed,
    )


def _add_annotated(log: PlatformLog, metric: str, samples: tuple[_Annotated, ...]) -> None:
    """Add annotated samples, in each of which a person accepted or rejected the judge's score."""
    is_binary = all(each.metric_output in (0, 1, None) and each.target in (0, 1, None) for each in samples)
    copies = Counter[str]()
    for number, sample in enumerate(samples, 1):
        log.spans.append(span := _span(sample.metric_input, number, copies))
        log.scores.append(score := _score(span, metric, sample.metric_output))
        label = _label(sample, is_binary)
        log.scores.append(replace(score, source="annotation", given_by="person", value=label, corrects=True))
        log.half_corrections += label is None and not sample.is_accepted


def _label(sample: _Annotated, is_binary: bool) -> float | None:
    if sample.target is not None:
        return sample.target
    if sample.is_accepted:
        return sample.metric_output
    return 1 - sample.metric_output if is_binary and sample.metric_output is not None else None
