"""Reads DeepEval's test runs, with their tool calls, passages and images.

They are in its results folder, or in `.deepeval/.latest_run_full.json` or `.latest_test_run.json`.

- A metric's name loses a suffix such as `[GEval]`, though labels and rubrics may keep it.
- A `flaky` metric is no part of the verdict on the whole test.
- With no labels the number is used. A metric whose threshold varies, or on which lower is better, is read as pass or
  fail, unless its labels are numbers.
- Cases with the same input are one group. A conversation's last assistant turn is its output.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import Field

from judgeaudit.core.formatting import listed
from judgeaudit.core.rubric import name_key
from judgeaudit.errors import InputError
from judgeaudit.inputs.importers.export import (
    OVERALL,
    PASS_FAIL,
    ZERO_TO_ONE,
    Declared,
    Export,
    Record,
    ToolScore,
    are_distinct,
    by_criterion,
    item_row,
)
from judgeaudit.inputs.importers.export_file import ExportFile

ORDER = 3
_PLACEHOLDER = re.compile(r"\[DEEPEVAL:(IMAGE|PDF):([^\]]*)\]")
_KIND = re.compile(r" [\[(]((Conversational ?|Arena |Multimodal )?(GEval|JevEval|DAG)|Agent Judge)[\])]$")
_POSITIONAL = re.compile(r"(conversational_)?test_case_\d+")
_TOP_KEYS = frozenset({"testRunData", "testCases", "conversationalTestCases", "testRunLink"})


class _ToolCall(Record):
    name: str
    input_parameters: Any = None
    output: Any = None
    reasoning: str = ""


class _Turn(Record):
    role: str
    content: str = ""
    tools_called: tuple[_ToolCall, ...] = ()
    retrieval_context: tuple[Any, ...] = ()


class _Media(Record):
    data_base64: str = ""
    mime_type: str = ""
    url: str = ""


class _Metric(Record):
    name: str
    score: float | None = None
    threshold: float | None = None
    success: bool | None = None
    reason: str = ""
    error: str = ""
    evaluation_model: str = ""
    flaky: bool = False


class _Case(Record):
    name: str = ""
    order: int | None = None
    input: str | None = None
    actual_output: str | None = None
    expected_output: str | None = None
    context: tuple[Any, ...] = ()
    retrieval_context: tuple[Any, ...] = ()
    turns: tuple[_Turn, ...] = ()
    expected_tools: Any = None
    trace: Any = None
    tools_called: tuple[_ToolCall, ...] = ()
    images_mapping: dict[str, _Media] = Field(default_factory=dict)
    completion_time: float | None = None
    token_cost: float | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)
    additional_metadata: dict[str, Any] = Field(default_factory=dict)
    metrics_data: tuple[_Metric, ...] = ()


class _Run(Record):
    test_cases: tuple[Any, ...] = ()
    conversational_test_cases: tuple[Any, ...] = ()
    hyperparameters: dict[str, Any] = Field(default_factory=dict)


def recognises(file: ExportFile) -> bool:
    document = file.document
    return isinstance(document, dict) and not _TOP_KEYS.isdisjoint(document)


def read(file: ExportFile) -> Export:
    document, origin = file.document, file.origin
    if _TOP_KEYS & document.keys() == {"testRunLink"}:
        raise InputError(
            f"{origin.name}: DeepEval sent this run to its website, and kept only the link here. "
            "The whole run is in .deepeval/.latest_run_full.json; give that file."
        )
    run, export = origin.parse(_Run, document.get("testRunData", document)), Export(origin, "DeepEval", "test case")
    given = (*run.test_cases, *run.conversational_test_cases)
    cases = [origin.parse(_Case, each, f"test case {n}") for n, each in enumerate(given, 1)]
    groups: dict[str, str] = {}
    thresholds: dict[str, set[float | None]] = {}
    for number, (item, case) in enumerate(zip(_ids(cases, export), cases, strict=True), 1):
        group = groups.setdefault(case.input, item) if case.input else item
        export.items.append((number, _item(case, {"id": item, "group": group}, run.hyperparameters)))
        export.logged |= {(item, column): whole for column, whole in _logged(case)}
        own = [_judgment(ToolScore(number, item, name), metric) for name, metric in _named(case.metrics_data)]
        export.judgments += own
        for judgment, metric in zip(own, case.metrics_data, strict=True):
            export.full_names.setdefault(metric.name, judgment.criterion)
            thresholds.setdefault(judgment.criterion, set()).add(metric.threshold)
            export.graded_by[number, name_key(judgment.criterion)] = {metric.evaluation_model} - {""}
        export.graders.update(metric.evaluation_model for metric in case.metrics_data if metric.evaluation_model)
        # DeepEval reports a flaky metric, and never lets it decide the case.
        if deciding := [each for each, metric in zip(own, case.metrics_data, strict=True) if not metric.flaky]:
            passed = all(each.passed is not False for each in deciding)
            status = "ok" if all(each.status == "ok" for each in deciding) else "error"
            reasons = "\n".join(each.explanation for each in deciding)
            blank = ToolScore(number, item, OVERALL)
            export.overall.append(blank._replace(score=int(passed), passed=passed, explanation=reasons, status=status))
    if unread := sorted({name for case in cases for name in _unread(case)}):
        export.note(f"its cases' {listed(unread)} are shown to neither judge nor raters.")
    for name, judgments in by_criterion(export.judgments).items():
        _declare(export, name, [each for each in judgments if each.status == "ok"], thresholds[name])
    return export


def _ids(cases: list[_Case], export: Export) -> list[str]:
    own = export.origin.own_ids([case.additional_metadata | case.metadata for case in cases], export.record)
    choices = (
        own or [],
        [case.name for case in cases],
        [f"test_case_{case.order}" for case in cases if case.order is not None],
    )
    ids = next((each for each in choices if len(each) == len(cases) and are_distinct(each)), None)
    ids = ids or [f"test_case_{number}" for number in range(len(cases))]
    if any(map(_POSITIONAL.fullmatch, ids)):
        export.note(
            "its ids, such as test_case_0, are positions, so labels and other runs fit only while the cases keep "
            "their order. Give each test case its own name."
        )
    return ids


def _item(case: _Case, names: dict[str, str], settings: dict[str, Any]) -> dict[str, Any]:
    known = {
        "input": case.input,
        "output": case.actual_output,
        "reference": case.expected_output,
        "context": "\n\n".join(map(str, case.retrieval_context or case.context)),
        "latency": case.completion_time,
        "cost": case.token_cost,
        "system": settings.get("model"),
        "settings": settings or None,
    }
    if turns := [turn.model_dump(include={"role", "content"}) for turn in case.turns]:
        known["output"] = turns.pop()["content"] if turns[-1]["role"] == "assistant" else None
        known["input"] = turns or None
    return item_row(names | known, case.additional_metadata | case.metadata)


def _logged(case: _Case) -> Iterator[tuple[str, list[Any]]]:
    """Yield the whole content of each column whose text is only a part of it."""
    media, turns = case.images_mapping, list(case.turns)
    answer = _Turn(role="assistant", content=case.actual_output or "", tools_called=case.tools_called)
    if turns and turns[-1].role == "assistant":
        answer = turns.pop()
    columns = {
        "input": turns or [_Turn(role="user", content=case.input or "")],
        "output": [answer],
        "reference": [_Turn(role="assistant", content=case.expected_output or "")],
    }
    yield from ((column, _messages_of(own, media)) for column, own in columns.items() if _is_more_than_text(own))
    passages = case.retrieval_context or case.context
    if passages and "context" not in map(name_key, case.additional_metadata | case.metadata):
        yield "context", _passages_of(passages, media)


def _is_more_than_text(turns: Sequence[_Turn]) -> bool:
    return any(turn.tools_called or turn.retrieval_context or _PLACEHOLDER.search(turn.content) for turn in turns)


def _messages_of(turns: Sequence[_Turn], media: Mapping[str, _Media]) -> list[dict[str, Any]]:
    return [message for number, turn in enumerate(turns) for message in _messages(turn, str(number), media)]


def _messages(turn: _Turn, place: str, media: Mapping[str, _Media]) -> Iterator[dict[str, Any]]:
    if turn.retrieval_context:
        passages = (f"[{number}] {text}" for number, text in enumerate(turn.retrieval_context, 1))
        yield {"role": "retrieved", "content": _parts_of("\n".join(passages), media)}
    for number, call in enumerate(turn.tools_called):
        call_id = f"{place}.{number}"
        if call.reasoning:
            yield {"type": "thinking", "thinking": call.reasoning}
        yield {"type": "function_call", "call_id": call_id, "name": call.name, "arguments": call.input_parameters or {}}
        if call.output is not None:
            yield {"type": "function_call_output", "call_id": call_id, "output": call.output}
    yield {"role": turn.role, "content": _parts_of(turn.content, media)}


def _passages_of(texts: Sequence[Any], media: Mapping[str, _Media]) -> list[Any]:
    def passage(text: Any) -> Any:
        if isinstance(text, str) and _PLACEHOLDER.search(text):
            return {"type": "document", "source": {"type": "content", "content": _parts_of(text, media)}}
        return text

    return list(map(passage, texts))


def _parts_of(text: str, media: Mapping[str, _Media]) -> list[dict[str, Any]]:
    parts: list[dict[str, Any]] = []
    start = 0
    for found in _PLACEHOLDER.finditer(text):
        parts += [{"type": "text", "text": text[start : found.start()]}, _part(found[1], media.get(found[2], _Media()))]
        start = found.end()
    return [part for part in (*parts, {"type": "text", "text": text[start:]}) if part.get("text") != ""]


def _part(kind: str, media: _Media) -> dict[str, Any]:
    if kind == "PDF":
        return {"type": "file", "file": {}}
    if media.data_base64:
        return {"type": "image", "data": media.data_base64, "mimeType": media.mime_type}
    return {"type": "image", "image": media.url or None}


def _unread(case: _Case) -> list[str]:
    has_another_context = case.retrieval_context and case.context and case.context != case.retrieval_context
    given = {"expectedTools": case.expected_tools, "trace": case.trace, "context": has_another_context}
    return [name for name, value in given.items() if value]


def _named(metrics: tuple[_Metric, ...]) -> list[tuple[str, _Metric]]:
    """Name each metric without the "[GEval]" that DeepEval adds, and number one that was run twice."""
    names = [_KIND.sub("", metric.name) for metric in metrics]
    return [
        (f"{name} {earlier + 1}" if (earlier := names[:position].count(name)) else name, metrics[position])
        for position, name in enumerate(names)
    ]


def _judgment(blank: ToolScore, metric: _Metric) -> ToolScore:
    if metric.error or metric.score is None or metric.score != metric.score:
        return blank._replace(status="error", explanation=metric.error)
    return blank._replace(
        score=metric.score, passed=metric.success, threshold=metric.threshold, explanation=metric.reason
    )


def _declare(export: Export, name: str, scored: list[ToolScore], thresholds: set[float | None]) -> None:
    mark = next(iter(thresholds))
    in_range = all(ZERO_TO_ONE.has(each.score) for each in scored)
    if len(thresholds) == 1 and (mark is None or all(each.passed == (each.score >= mark) for each in scored)):
        if in_range:
            export.scales[name] = Declared(ZERO_TO_ONE, mark if mark is not None and 0 < mark <= 1 else None)
        return
    # Its verdicts are used. Labels of true and 1 then mean a pass, unless the user says that lower is better.
    export.scales[name] = PASS_FAIL
    if in_range and _lower_is_better(scored):
        pass_at = mark if len(thresholds) == 1 and mark != 1 else None
        export.numbers[name] = Declared(ZERO_TO_ONE, pass_at, higher_is_better=False)
    else:
        export.note(f'"{name}" does not pass from one threshold upwards, so its verdicts are used, not its scores.')


def _lower_is_better(scored: list[ToolScore]) -> bool:
    """Return whether the threshold is the highest score that passes, as on hallucination, toxicity and bias."""
    with_verdicts = [each for each in scored if each.threshold is not None and each.passed is not None]
    return bool(with_verdicts) and all(each.passed == (each.score <= each.threshold) for each in with_verdicts)
