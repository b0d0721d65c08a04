"""Reads the JSON that `promptfoo eval -o` and `promptfoo export` write.

- Assertions that share a name pass when all do, and their scores are averaged. With no labels the verdict is used.
- Only some assertions mark a grader's error. The others are known by promptfoo's own messages.
- An assertion of weight 0 always passes in promptfoo, so its score is used.
- A system is named by its provider or its prompt, whichever differs; a prompt with no short label is numbered.
- A thumb overwrites the test's verdict, so that is worked out again from the assertions.
- A source of ids counts only if it tells all tests apart. A repeated test's id gains `#` and the run.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from pydantic import Field

from judgeaudit.core.formatting import count
from judgeaudit.core.rubric import name_key
from judgeaudit.inputs.importers.export import (
    OVERALL,
    PASS_FAIL,
    ZERO_TO_ONE,
    Declared,
    Export,
    Origin,
    Record,
    ToolScore,
    are_distinct,
    by_criterion,
    item_row,
)
from judgeaudit.inputs.importers.export_file import ExportFile
from judgeaudit.inputs.ratings import BLIND_COLUMN

ORDER = 2
_LONGEST_LABEL = 40
_GRADER_ERROR = re.compile(
    "|".join(
        [
            # From the grader's provider.
            r"([\w.]+ ){0,2}API (call |response )?error(:| \d{3})",
            r"(Vertex AI|Service|Webhook) error:",
            r"Malformed response data:",
            r"(Error: )?(Rate limit exceeded|Request (timed out|failed) after)",
            # From the assertion, which could not get or read a grade.
            r"(No output|No embedding|Embedding not found)\Z",
            r"Unknown error fetching ",
            r"Error parsing output:",
            r"Could not (perform remote grading|extract JSON from)",
            r"Invalid (similarity score|select-best verdict|category value):",
            r"[\w -]{1,40} produced (a )?malformed response",
            r"Factuality checker output did not match expected format",
            r"(Custom function threw error|(Python|Ruby) code execution failed):",
        ]
    )
)


class _Assertion(Record):
    type: str = ""
    metric: str = ""
    weight: float = 1
    provider: Any = None


class _Marks(Record):
    grader_error: Any = None
    assertion_set: _Assertion | None = None


class _Grading(Record):
    passed: bool = Field(alias="pass")
    score: float | None = None
    reason: str = ""
    assertion: _Assertion | None = None
    metadata: _Marks = _Marks()
    component_results: tuple["_Grading", ...] = ()

    @property
    def asked(self) -> _Assertion:
        return self.assertion or self.metadata.assertion_set or _Assertion()

    @property
    def failed(self) -> bool:
        """Return whether the grader failed. Only some assertions mark that; others give its message as the reason."""
        if self.metadata.grader_error or any(part.failed for part in self.component_results):
            return True
        return self.asked.type != "human" and not self.component_results and bool(_GRADER_ERROR.match(self.reason))


class _Options(Record):
    provider: Any = None


class _Test(Record):
    description: str = ""
    vars: dict[str, Any] = Field(default_factory=dict)
    metadata: dict[str, Any] = Field(default_factory=dict)
    assertions: tuple[_Assertion, ...] = Field((), alias="assert")
    threshold: float | None = None
    options: _Options = _Options()


class _Prompt(Record):
    raw: str = ""
    label: str = ""


class _Response(Record):
    output: Any = None


class _Result(Record):
    test_idx: int
    prompt_idx: int
    test_case: _Test = _Test()
    prompt: _Prompt = _Prompt()
    provider: Any = None
    response: _Response = _Response()
    grading_result: _Grading | None = None
    error: str = ""
    latency_ms: float | None = None
    cost: float | None = None


def recognises(file: ExportFile) -> bool:
    document = file.document
    summary = document.get("results") if isinstance(document, dict) else None
    return isinstance(summary, dict) and isinstance(summary.get("results"), list)


def read(file: ExportFile) -> Export:
    document, origin = file.document, file.origin
    export = Export(origin, "promptfoo", "result")
    results = [origin.parse(_Result, each, f"result {n}") for n, each in enumerate(document["results"]["results"], 1)]
    systems, tests = _systems(results), _tests(results, origin)
    thumbs, ungraded = [], []
    for number, result in enumerate(results, 1):
        (name, case), system = tests[result.test_idx], systems[result.prompt_idx]
        item = f"{case}/{system}" if len(systems) > 1 else case
        if result.response.output is None:
            continue
        export.items.append((number, _item(result, {"id": item, "system": system, "group": name, "case": case})))
        blank, grading = ToolScore(number, item, OVERALL), result.grading_result
        parts = (grading.component_results or (grading,)) if grading else ()
        thumbs += [(number, item, part.passed) for part in parts if part.asked.type == "human"][-1:]
        if grading and (machine := [part for part in parts if part.asked.type not in ("human", "")]):
            export.judgments += _judgments(blank, machine)
            export.overall.append(_overall(blank, grading, machine, result.test_case.threshold))
            export.graders |= _add_graders(export, number, [part.asked for part in machine], result.test_case)
        elif result.error:
            ungraded.append((blank._replace(status="error", explanation=result.error), result.test_case))
    # A grader that throws leaves an answer with no grading at all.
    for failed, test in ungraded:
        names = dict.fromkeys(filter(None, map(_criterion, test.assertions)))
        export.judgments += [failed._replace(criterion=name) for name in names]
        export.overall.append(failed)
        _add_graders(export, failed.record, test.assertions, test)
    for name, judgments in (judged := by_criterion(export.judgments)).items():
        scored = [each for each in judgments if each.status == "ok"]
        if all(each.passed is not None for each in scored):
            export.scales[name] = PASS_FAIL
        elif all(ZERO_TO_ONE.has(each.score) for each in scored):
            export.scales[name] = Declared(ZERO_TO_ONE)
    rated = next(iter(judged)) if len(judged) == 1 else OVERALL
    # A thumb is given in the viewer, beside the verdict that it overrides.
    export.labels = [
        (number, {BLIND_COLUMN: "no", rated: "pass" if passed else "fail", "id": item})
        for number, item, passed in thumbs
    ]
    if errors := [each for each in export.judgments if each.status == "error"]:
        export.note(f"{count(len(errors), 'grade')} failed, and so count as no score: {errors[0].explanation[:100]}")
    if unanswered := len(results) - len(export.items):
        export.note(f"left out {unanswered:,} results in which the provider gave no answer to judge.")
    return export


def _add_graders(export: Export, number: int, assertions: Sequence[_Assertion], test: _Test) -> set[str]:
    """Record which grader each of a result's criteria had, and return them all."""
    graders = [(_criterion(each), _provider_name(each.provider or test.options.provider)) for each in assertions]
    for criterion, grader in graders:
        export.graded_by.setdefault((number, name_key(criterion)), set()).update(filter(None, [grader]))
    return {grader for _, grader in graders if grader}


def _item(result: _Result, names: dict[str, str]) -> dict[str, Any]:
    latency = None if result.latency_ms is None else result.latency_ms / 1000
    known = {
        "input": result.prompt.raw,
        "output": result.response.output,
        "latency": latency,
        "cost": result.cost or None,
    }
    return item_row(names | known, result.test_case.metadata | result.test_case.vars)


def _provider_name(provider: Any) -> str:
    """Return a provider's name, and never its config, which may hold a key."""
    if isinstance(provider, dict):
        provider = provider.get("text") or provider
    if isinstance(provider, dict):
        provider = provider.get("label") or provider.get("id") or provider.get("modelName")
    return provider if isinstance(provider, str) else ""


def _systems(results: list[_Result]) -> dict[int, str]:
    """Name each column of promptfoo's table, by as much of its provider and prompt as tells it apart."""
    columns = dict(
        sorted({each.prompt_idx: (_provider_name(each.provider), each.prompt.label) for each in results}.items())
    )
    providers = {provider for provider, _ in columns.values()}
    prompts = {
        label: label if 0 < len(label) <= _LONGEST_LABEL and "{{" not in label else f"prompt{number}"
        for number, label in enumerate(dict.fromkeys(label for _, label in columns.values()), 1)
    }
    names = [
        provider if len(prompts) == 1 else prompts[label] if len(providers) == 1 else f"{provider}/{prompts[label]}"
        for provider, label in columns.values()
    ]
    if not are_distinct(names):
        names = [f"{name}({number})" for number, name in enumerate(names, 1)]
    return dict(zip(columns, names, strict=True))


def _tests(results: list[_Result], origin: Origin) -> dict[int, tuple[str, str]]:
    """Return each test's name and case. promptfoo writes a repeated test several times, and does not mark it."""
    tests = dict(sorted({each.test_idx: each.test_case for each in results}.items()))
    contents = {index: ascii((test.description, test.vars, test.metadata)) for index, test in tests.items()}
    distinct = {contents[index]: test for index, test in tests.items()}
    own = origin.own_ids([test.metadata | test.vars for test in distinct.values()], "test")
    choices = (own, [test.description for test in distinct.values()])
    chosen = next((each for each in choices if each and are_distinct(each)), None)
    names = dict(zip(distinct, chosen or map(str, range(1, len(distinct) + 1)), strict=True))
    runs, seen, cases = Counter(contents.values()), Counter[str](), {}
    for index, content in contents.items():
        seen[content] += 1
        cases[index] = names[content], names[content] + (f"#{seen[content]}" if runs[content] > 1 else "")
    return cases


def _criterion(assertion: _Assertion) -> str:
    """Return an assertion's criterion. It is empty for an unnamed set, whose members are listed after it."""
    return assertion.metric or ("" if assertion.type == "assert-set" else assertion.type)


def _judgments(blank: ToolScore, parts: list[_Grading]) -> list[ToolScore]:
    """Return a judgment for each criterion. Assertions that share a name are one, which passes when they all do."""
    named: dict[str, list[_Grading]] = {}
    for part in parts:
        if name := _criterion(part.asked):
            named.setdefault(name, []).append(part)
    return [
        blank._replace(
            criterion=name,
            score=sum(map(_score, own)) / len(own),
            # promptfoo passes an assertion of weight 0, whatever its score.
            passed=all(part.passed for part in own) if all(part.asked.weight for part in own) else None,
            explanation="\n".join(part.reason for part in own),
            status="error" if any(part.failed for part in own) else "ok",
        )
        for name, own in named.items()
    ]


def _score(part: _Grading) -> float:
    return float(part.passed) if part.score is None else part.score


def _overall(blank: ToolScore, grading: _Grading, parts: list[_Grading], threshold: float | None) -> ToolScore:
    passed = grading.passed
    if any(part.asked.type == "human" for part in grading.component_results):
        # A person's rating has overwritten the verdict, so it is worked out again.
        top, members = [], 0
        for part in parts:
            if members:
                members -= 1
            else:
                top.append(part)
                members = len(part.component_results)
        passed = all(part.passed for part in top)
        if threshold is not None and (weight := sum(part.asked.weight for part in top)):
            passed = sum(_score(part) * part.asked.weight for part in top) / weight >= threshold
    reasons = "\n".join(dict.fromkeys(part.reason for part in parts if passed or not part.passed))
    return blank._replace(
        score=int(passed), passed=passed, explanation=reasons, status="error" if grading.failed else "ok"
    )
