"""Reads Inspect AI's logs, as .json files or .eval archives.

NaN, "Grade not found" and a scorer that raised are failed judgments. An excluded score or an invalidated sample is left
out. Where a score was edited after the run, the scorer's original counts. Two scorers' keys of one name become
`scorer.key`. With no labels the verdict is used, unless there is partial credit.

Where the model called a tool or made an image, the answer is the trace from its first own turn. Otherwise it is the
completion, without any reasoning.
"""

import json
import lzma
import sys
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import Field, PrivateAttr

from judgeaudit.core.formatting import count
from judgeaudit.core.item import as_text
from judgeaudit.errors import InputError
from judgeaudit.inputs.importers.export import (
    PASS_FAIL,
    ZERO_TO_ONE,
    Declared,
    Export,
    Record,
    ToolScore,
    by_criterion,
    item_row,
)
from judgeaudit.inputs.importers.export_file import ExportFile
from judgeaudit.inputs.limits import MAX_FILE_BYTES, check_expansion, check_size
from judgeaudit.inputs.text import cannot_open

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

ORDER = 1
# A run that was killed has only the second.
_HEADERS = ("header.json", "_journal/start.json")
_DAMAGE = (zipfile.BadZipFile, ZstdError, zlib.error, lzma.LZMAError, EOFError, ValueError, RuntimeError, OSError)
_ATTACHMENT = "attachment://"
_PROMPT_OPTIONS = ("template", "instructions", "grade_pattern", "include_history", "partial_credit")
# Correct, partial, incorrect and no answer, with the values that Inspect's own metrics give them.
_GRADES = {"C": "1", "P": "0.5", "I": "0", "N": "0"}


class _Part(Record):
    type: str = "text"
    text: str = ""


class _Message(Record):
    role: str = "assistant"
    content: str | list[_Part] = ""


class _Choice(Record):
    message: _Message


class _Output(Record):
    completion: str = ""
    choices: tuple[_Choice, ...] = ()


class _Grade(Record):
    value: Any = None
    explanation: str = ""
    reason: str = ""


class _Score(_Grade):
    history: tuple[_Grade, ...] = ()


class _Error(Record):
    message: str = ""


class _Sample(Record):
    id: str
    epoch: int = 1
    input: str | list[_Message] = ""
    target: str | list[str] = ""
    output: _Output = _Output()
    scores: dict[str, _Score] = Field(default_factory=dict)
    metadata: dict[str, Any] = Field(default_factory=dict)
    error: _Error | None = None
    invalidation: Any = None
    attachments: dict[str, str] = Field(default_factory=dict)
    _logged: dict[str, list[Any]] = PrivateAttr(default_factory=dict)
    _reasons_unshown: bool = False

    def text(self, content: str | list[_Part]) -> str:
        if not isinstance(content, str):
            return "\n".join(self.text(part.text) for part in content if part.type == "text")
        if content.startswith(_ATTACHMENT):
            return self.attachments.get(content.removeprefix(_ATTACHMENT), content)
        return content


class _Scorer(Record):
    name: str = ""
    options: dict[str, Any] = Field(default_factory=dict)


class _Spec(Record):
    model: str = ""
    model_roles: dict[str, Any] = Field(default_factory=dict)
    model_generate_config: dict[str, Any] = Field(default_factory=dict)
    scorers: tuple[_Scorer, ...] = ()


class _Log(Record):
    eval: _Spec
    status: str = "started"
    samples: Iterable[Any] = ()


def recognises(file: ExportFile) -> bool:
    document = _log_in(file)
    return isinstance(document, dict) and "eval" in document and ("plan" in document or "samples" in document)


def read(file: ExportFile) -> Export:
    document, origin = _log_in(file), file.origin
    log, export = origin.parse(_Log, document), Export(origin, "Inspect AI", "sample")
    samples = [_resolved(origin.parse(_Sample, each, f"sample {n}"), each) for n, each in enumerate(log.samples, 1)]
    names = [sample.id for sample in samples]
    if origin.options.columns_of(origin.role).get("id"):
        names = origin.own_ids([sample.metadata for sample in samples], export.record) or names
    has_epochs, criteria, unanswered = any(sample.epoch != 1 for sample in samples), _criteria(samples), 0
    for number, (name, sample) in enumerate(zip(names, samples, strict=True), 1):
        if sample.invalidation is not None:
            continue
        if sample.error and not (sample.scores or sample.output.completion):
            unanswered += 1
            continue
        item = f"{name}#{sample.epoch}" if has_epochs else name
        export.items.append((number, _item(sample, item, name, log.eval)))
        export.logged |= {(item, column): messages for column, messages in sample._logged.items()}
        for (scorer, key), criterion in criteria.items():
            if judgment := _judgment(ToolScore(number, item, criterion), sample, scorer, key):
                export.judgments.append(judgment)
    _read_letters(export, {scorer.name for scorer in log.eval.scorers if scorer.options.get("partial_credit")})
    export.graders = {grader for scorer in log.eval.scorers for grader in _graders(scorer, log.eval)}
    export.versions[""] = {wording for scorer in log.eval.scorers if (wording := _wording(scorer))}
    if unanswered:
        export.note(f"left out {unanswered:,} samples that failed before there was an answer to judge.")
    if invalidated := sum(sample.invalidation is not None for sample in samples):
        export.note(f"left out {count(invalidated, 'sample')} marked as invalidated.")
    if reasoned := sum(sample._reasons_unshown for sample in samples):
        export.note(f"the answers of {count(reasoned, 'sample')} are read without the model's reasoning before them.")
    if edited := sum(bool(score.history) for sample in samples for score in sample.scores.values()):
        export.note(f"{edited:,} scores were edited after the run. The scorer's own are used.")
    if log.status != "success":
        export.note(f'the status of this run is "{log.status[:20]}", so samples may be missing.')
    return export


def _log_in(file: ExportFile) -> Any:
    return _read_eval_archive(file.path) if file.is_archive else file.document


def _read_eval_archive(path: Path) -> dict[str, Any] | None:
    """Return the log in an archive, or None for another kind of archive. Samples are unpacked as they are used."""
    header = None
    try:
        with zipfile.ZipFile(path) as archive:
            if header := next((name for name in _HEADERS if name in archive.namelist()), None):
                check_size(path, MAX_FILE_BYTES)
                check_expansion((member.file_size for member in archive.infolist()), path)
                log = _member(archive, header)
                return (
                    {"eval": None, "plan": None} | (log if isinstance(log, dict) else {}) | {"samples": _samples(path)}
                )
    except _DAMAGE as error:
        if header or path.suffix.lower() == ".eval":
            raise _damaged(path, error) from None
    if path.suffix.lower() == ".eval":
        raise _damaged(path, "it has no header")
    return None


def _samples(path: Path) -> Iterator[Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            # A sample that was written again is listed twice; opening it by name gives the later one.
            for name in dict.fromkeys(archive.namelist()):
                if name.startswith("samples/") and name.endswith(".json"):
                    yield _member(archive, name)
    except _DAMAGE as error:
        raise _damaged(path, error) from None


def _member(archive: zipfile.ZipFile, name: str) -> Any:
    with archive.open(name) as member:
        return json.loads(member.read(archive.getinfo(name).file_size))


def _damaged(path: Path, cause: object) -> InputError:
    if isinstance(cause, FileNotFoundError):
        return cannot_open(path, cause)
    return InputError(f"{path}: this cannot be read as an Inspect AI log ({str(cause)[:200]}). Copy it again.")


def _resolved(sample: _Sample, whole: dict[str, Any]) -> _Sample:
    """Reduce a sample to plain texts, so that its attachments, which hold the whole transcript, can be freed."""
    sample._logged = dict(_logged_in(whole))
    sample._reasons_unshown = "output" not in sample._logged and _has_unshown_reasoning(whole)
    choices = sample.output.choices
    answer = sample.text(sample.output.completion or (choices[0].message.content if choices else ""))
    sample.output = _Output(completion=answer)
    if isinstance(sample.input, str):
        sample.input = sample.text(sample.input)
    else:
        sample.input = [_Message(role=each.role, content=sample.text(each.content)) for each in sample.input]
    sample.attachments = {}
    return sample


def _logged_in(sample: Mapping[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    """Yield the messages of the input and of the answer, where their text alone is not all of them."""
    attachments = sample.get("attachments") or {}
    given, messages = _messages(sample.get("input")), _messages(sample.get("messages"))
    own = _after_the_input(messages, given)
    steps, prompt = own or _last_reply(sample), messages[: len(messages) - len(own)] if own else []
    is_a_trace = any(map(_is_more_than_text, steps))
    # A solver may have added the agent's instructions, or an image.
    if prompt and (is_a_trace or any(map(_is_more_than_text, prompt))):
        yield "input", _with_attachments(prompt, attachments)
    elif any(map(_is_more_than_text, given)):
        yield "input", _with_attachments(given, attachments)
    if is_a_trace:
        completion = (sample.get("output") or {}).get("completion")
        yield "output", _ending_in(*(_with_attachments(each, attachments) for each in (steps, completion)))


def _ending_in(steps: list[dict[str, Any]], completion: Any) -> list[dict[str, Any]]:
    """Add the completion as a last message if need be, since an answer submitted through a tool is in none."""
    content = steps[-1].get("content") if steps[-1].get("role") == "assistant" else None
    last_words = (
        content
        if isinstance(content, str)
        else "\n".join(str(each.get("text")) for each in _messages(content) if each.get("text"))
    )
    return [*steps, {"role": "assistant", "content": completion}] if completion and completion != last_words else steps


def _has_unshown_reasoning(sample: Mapping[str, Any]) -> bool:
    parts = (part for message in _last_reply(sample) for part in _messages(message.get("content")))
    return any(part.get("type") == "reasoning" for part in parts)


def _messages(given: Any) -> list[dict[str, Any]]:
    return [each for each in given if isinstance(each, dict)] if isinstance(given, list) else []


def _last_reply(sample: Mapping[str, Any]) -> list[dict[str, Any]]:
    choices = _messages((sample.get("output") or {}).get("choices"))
    return [{"role": "assistant"} | message for message in _messages([each.get("message") for each in choices[:1]])]


def _after_the_input(messages: list[dict[str, Any]], given: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the messages from the model's first own turn. A solver may reword the input, but keeps its turns."""
    replies = [position for position, message in enumerate(messages) if message.get("role") == "assistant"]
    own = replies[sum(message.get("role") == "assistant" for message in given) :]
    return messages[own[0] :] if own else []


def _is_more_than_text(message: dict[str, Any]) -> bool:
    kinds = {str(part.get("type", "text")) for part in _messages(message.get("content"))}
    return bool(message.get("tool_calls") or message.get("role") == "tool" or kinds - {"text", "reasoning"})


def _with_attachments(value: Any, attachments: Mapping[str, str]) -> Any:
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), value)
    if isinstance(value, dict):
        return {key: _with_attachments(each, attachments) for key, each in value.items()}
    return [_with_attachments(each, attachments) for each in value] if isinstance(value, list) else value


def _item(sample: _Sample, item: str, name: str, spec: _Spec) -> dict[str, Any]:
    known = {
        "id": item,
        "input": sample.input if isinstance(sample.input, str) else [each.model_dump() for each in sample.input],
        "output": sample.output.completion,
        "reference": sample.target if isinstance(sample.target, str) else "\n".join(sample.target),
        "system": spec.model,
        "settings": spec.model_generate_config or None,
        "group": name,
        "case": item,
    }
    return item_row(known, sample.metadata)


def _original(score: _Score) -> _Grade:
    return score.history[0] if score.history else score


def _criteria(samples: list[_Sample]) -> dict[tuple[str, str | None], str]:
    """Name the criterion for each scorer or, where a scorer gives a dict, for each of its keys."""
    keys: dict[str, dict[str, None]] = {}
    for sample in samples:
        for scorer, score in sample.scores.items():
            value = _original(score).value
            keys.setdefault(scorer, {}).update(dict.fromkeys(value) if isinstance(value, dict) else {})
    pairs = [(scorer, key) for scorer, own in keys.items() for key in list[str | None](own) or [None]]
    uses = Counter(key or scorer for scorer, key in pairs)
    return {(scorer, key): f"{scorer}.{key}" if key and uses[key] > 1 else key or scorer for scorer, key in pairs}


def _judgment(blank: ToolScore, sample: _Sample, scorer: str, key: str | None) -> ToolScore | None:
    if scorer not in sample.scores:
        return blank._replace(status="error", explanation=sample.error.message) if sample.error else None
    grade = _original(sample.scores[scorer])
    value, blank = grade.value, blank._replace(explanation=grade.explanation)
    if grade.reason == "excluded" or (isinstance(value, dict) and key not in value):
        return None
    if isinstance(value, dict):
        value = value[key]
    # Older versions record a reply with no grade as incorrect, and only the explanation tells.
    if grade.explanation.startswith("Grade not found in model output"):
        return blank._replace(status="unparsed")
    if value is None or value != value or grade.reason in ("grader_failed", "scoring_failed"):
        return blank._replace(status="error")
    return blank._replace(score=as_text(value))


def _read_letters(export: Export, with_partial_credit: set[str]) -> None:
    judged = by_criterion(export.judgments)
    for name, judgments in judged.items():
        used = {each.score for each in judgments if each.status == "ok"}
        if used <= _GRADES.keys():
            is_graded = "P" in used or name in with_partial_credit
            export.scales[name] = Declared(ZERO_TO_ONE, 1) if is_graded else PASS_FAIL
            export.label_words[name] = _GRADES
            judged[name] = [
                each._replace(score=_GRADES.get(each.score), passed=each.score == "C") for each in judgments
            ]
    export.judgments = [each for judgments in judged.values() for each in judgments]


def _wording(scorer: _Scorer) -> str:
    """Return the options with which a scorer's prompt was rewritten, or "" if it has Inspect's own."""
    own = {key: scorer.options[key] for key in _PROMPT_OPTIONS if scorer.options.get(key)}
    return json.dumps(own, sort_keys=True) if own else ""


def _graders(scorer: _Scorer, spec: _Spec) -> list[str]:
    given = scorer.options.get("model")
    if not given and "model_graded" in scorer.name:
        given = spec.model_roles.get(as_text(scorer.options.get("model_role", "grader"))) or spec.model
    models = (
        each.get("model") if isinstance(each, dict) else each
        for each in (given if isinstance(given, list) else [given])
    )
    return [model for model in models if model and isinstance(model, str)]
