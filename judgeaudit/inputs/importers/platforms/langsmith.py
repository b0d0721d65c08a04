"""Reads LangSmith's runs, feedback, feedback configs and examples, and its table of an experiment's results."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import timedelta
from typing import Annotated, Any

from pydantic import Field

from judgeaudit.core.formatting import count
from judgeaudit.core.item import as_text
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
    model_in,
    rater_in,
    respelled,
    with_metadata,
)
from judgeaudit.inputs.rows import Row

ORDER = 8
_SOURCE_KINDS: dict[str, SourceKind] = {"app": "person", "model": "judge", "auto_eval": "judge"}
_THREAD_KEYS = ("thread_id", "session_id", "conversation_id")
"""These keys in a run's metadata name its thread. The `session_id` beside the metadata is the project."""
_WHY_ASK = {
    "app": "but they name a model or a scorer",
    "correction": "and they were logged together with the scores that they correct, as an evaluator can do",
    "feedback": (
        "a column of means, in which people's labels may be averaged with the judge's scores. Export the feedback rows "
        "instead, unless each key has scores from only judges or only people"
    ),
}


class _Source(Record):
    type: str = "api"
    user_id: str = ""
    user_name: str = ""
    metadata: Metadata = Field(default_factory=dict)


class _Feedback(Record):
    id: str = ""
    run_id: str = ""
    trace_id: str = ""
    feedback_thread_id: str = ""
    key: str
    score: Any = None
    value: Any = None
    comment: str = ""
    correction: Annotated[Any, InACell] = None
    feedback_source: Annotated[_Source, InACell] = _Source()
    created_at: Moment | None = None
    modified_at: Moment | None = None
    error: bool = False
    extra: Metadata = Field(default_factory=dict)

    @property
    def corrected_score(self) -> Any:
        """The score in its correction, which may also be text or any other object."""
        return self.correction.get("score") if isinstance(self.correction, dict) else None

    @property
    def is_as_a_program_logged_it(self) -> bool:
        """Whether the SDK sent it, and nobody has edited it since."""
        source, created, modified = self.feedback_source, self.created_at, self.modified_at
        is_unedited = bool(created and modified and modified - created < timedelta(seconds=1))
        return is_unedited and (source.type == "api" or "__run" in source.metadata)


class _Config(Record):
    feedback_key: str
    is_lower_score_better: bool | None = None


class _Example(Record):
    id: str
    outputs: Annotated[Any, InACell] = None


class _Extra(Record):
    metadata: Metadata = Field(default_factory=dict)


class _Run(Record):
    id: str
    trace_id: str = ""
    parent_run_id: str = ""
    parent_run_ids: Annotated[tuple[str, ...], InACell] = ()
    thread_id: str = ""
    reference_example_id: str = ""
    run_type: str = ""
    name: str = ""
    inputs: Annotated[Any, InACell] = None
    outputs: Annotated[Any, InACell] = None
    error: str = ""
    start_time: Moment | None = None
    metadata: Metadata = Field(default_factory=dict)
    extra: Annotated[_Extra, InACell] = _Extra()
    child_runs: Annotated[tuple["_Run", ...], InACell] = ()


_KEYS = (*_Feedback.model_fields, *_Run.model_fields)


def recognises(file: ExportFile) -> bool:
    record = respelled(file.first_record, _KEYS)
    return _is_a_run_or_feedback(record) or _is_a_table_row(record)


def _is_a_run_or_feedback(record: dict[str, Any]) -> bool:
    is_a_run = {"id", "run_type", "trace_id"} <= record.keys() and not {"inputs", "outputs"}.isdisjoint(record)
    return is_a_run or {"key", "feedback_source"} <= record.keys()


def _is_a_table_row(record: dict[str, Any]) -> bool:
    return "id" in record and bool(_under(record, "feedback.")) and bool(_under(record, "outputs."))


def read(file: ExportFile) -> Export:
    log_of = _log_of if _is_a_run_or_feedback(respelled(file.first_record, _KEYS)) else _log_of_table
    records = ((number, respelled(record, _KEYS)) for number, record in file.rows())
    return export_of(log_of(records, file.origin), file)


def _log_of(records: Iterable[Row], origin: Origin) -> PlatformLog:
    log, runs, references = PlatformLog("LangSmith", why_ask=_WHY_ASK), [], {}
    unscored = set()
    for number, record in records:
        place = f"row {number}"
        if "key" in record:
            feedback = origin.parse(_Feedback, record, place)
            log.scores += _scores(feedback, number)
            if feedback.correction and feedback.corrected_score is None:
                unscored.add(feedback.id or number)
        elif "feedback_key" in record:
            config = origin.parse(_Config, record, place)
            log.lower_is_better[config.feedback_key] = config.is_lower_score_better or None  # False is the default
        elif "dataset_id" in record and "run_type" not in record:
            example = origin.parse(_Example, record, place)
            references[example.id] = example.outputs
        else:
            runs.append((number, origin.parse(_Run, record, place)))
    log.spans = [span for number, run in runs for span in _spans(run, number, references)]
    if unscored:
        log.notes.append(f'left out {count(len(unscored), "correction")} with no "score".')
    return log


def _spans(run: _Run, number: int, references: dict[str, Any]) -> Iterator[LoggedSpan]:
    metadata = run.extra.metadata | run.metadata
    yield LoggedSpan(
        record=number,
        id=run.id,
        trace=run.trace_id,
        parent=run.parent_run_id or "".join(run.parent_run_ids[-1:]),
        kind=run.run_type.lower(),
        name=run.name,
        input=run.inputs,
        output=run.outputs,
        reference=references.get(run.reference_example_id),
        error=run.error,
        time=run.start_time,
        session=run.thread_id or next((as_text(metadata[key]) for key in _THREAD_KEYS if metadata.get(key)), ""),
        fields={key: cell for key, cell in metadata.items() if not key.startswith("ls_")},
    )
    for child in run.child_runs:
        yield from _spans(child, number, references)


def _scores(feedback: _Feedback, number: int) -> Iterator[LoggedScore]:
    """Yield a feedback row's score, and any correction by a person, which is kept on the judge's own row."""
    target, source = feedback.run_id or feedback.feedback_thread_id, feedback.feedback_source
    if feedback.key == "note" or not target:  # a remark, or a figure for a whole experiment
        return
    given_by, user = _SOURCE_KINDS.get(source.type, "unknown"), source.user_name or source.user_id
    metadata = feedback.extra | source.metadata
    model = model_in(source.metadata, feedback.extra)
    score = LoggedScore(
        record=number,
        key=feedback.id,
        target=target,
        trace=feedback.trace_id,
        session=feedback.feedback_thread_id,
        criterion=feedback.key,
        source=source.type,
        given_by=given_by,
        name={"person": user, "judge": model}.get(given_by, model or rater_in(metadata) or user),
        version=source.user_id if given_by == "person" else "",
        value=feedback.score,
        word="" if feedback.value is None else as_text(feedback.value),
        comment=feedback.comment,
        failed=feedback.error or bool(feedback.extra.get("error")),
        time=feedback.created_at,
    )
    yield (described := with_metadata(score, metadata))
    if (corrected := feedback.corrected_score) is not None:
        yield replace(
            described,
            key=score.key and f"{score.key} corrected",
            source="correction",
            given_by="unknown" if feedback.is_as_a_program_logged_it else "person",
            name="correction",
            version="",
            hint="",
            value=corrected,
            word="",
            comment="",
            failed=False,
            corrects=True,
        )


def _log_of_table(records: Iterable[Row], origin: Origin) -> PlatformLog:
    log = PlatformLog("LangSmith", why_ask=_WHY_ASK)
    for number, row in records:
        run = as_text(row.get("id") or "")
        log.spans.append(
            LoggedSpan(
                record=number,
                id=run,
                input=_under(row, "inputs.") or _under(row, "input."),
                output=_under(row, "outputs."),
                reference=_under(row, "reference."),
            )
        )
        log.scores += [
            LoggedScore(record=number, target=run, criterion=key, source="feedback", given_by="unknown", value=mean)
            for key, mean in _under(row, "feedback.").items()
        ]
    return log


def _under(row: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {key[len(prefix) :]: cell for key, cell in row.items() if key.lower().startswith(prefix)}
