"""Whole requests and replies of each API, in a file of items and as each platform records them."""

import csv
import json
from pathlib import Path

import pytest

from judgeaudit import ReadOptions, sample_for_labelling, score_items
from tests.support.scoring import rubric
from tests.support.traces import ARGUMENTS, ASKED, DIALECTS, FINAL, SHOWN, anthropic_blocks, gemini, read

MODEL, RULE = "secret-7", "Refunds are allowed for 30 days only."
USER, SYSTEM = {"role": "user", "content": ASKED}, {"role": "system", "content": RULE}
TEXT = {"type": "text", "text": FINAL}
SAID = {"type": "message", "role": "assistant", "content": [TEXT | {"type": "output_text", "annotations": []}]}
CANDIDATE = {"content": {"role": "model", "parts": [{"text": FINAL}]}}
RESPONSE = {"object": "response", "model": MODEL, "instructions": RULE, "output": [SAID]}
CLAUDES = {"type": "message", "role": "assistant", "model": MODEL, "content": [TEXT], "stop_reason": "end_turn"}
TIME = "2026-01-01T00:00:00Z"

CALLS = {
    "chat": (
        {"model": MODEL, "messages": [SYSTEM, USER]},
        {
            "object": "chat.completion",
            "model": MODEL,
            "choices": [{"message": {"role": "assistant", "content": FINAL}}],
        },
    ),
    "responses": ({"model": MODEL, "instructions": RULE, "input": ASKED}, RESPONSE),
    "responses with turns": ({"model": MODEL, "instructions": RULE, "input": [USER]}, RESPONSE),
    "a reply that has the instructions": (ASKED, RESPONSE),
    "anthropic": ({"model": MODEL, "system": [{"type": "text", "text": RULE}], "messages": [USER]}, CLAUDES),
    "gemini": (
        {"contents": [{"parts": [{"text": ASKED}]}], "systemInstruction": {"parts": [{"text": RULE}]}},
        {"candidates": [CANDIDATE | {"finishReason": "STOP"}], "modelVersion": MODEL},
    ),
    "gemini in python": (
        {"model": MODEL, "contents": [ASKED], "config": {"system_instruction": RULE, "temperature": None}},
        {"candidates": [CANDIDATE], "model_version": MODEL, "automatic_function_calling_history": None},
    ),
    "converse": (
        {"modelId": MODEL, "system": [{"text": RULE}], "messages": [{"role": "user", "content": [{"text": ASKED}]}]},
        {"output": {"message": {"role": "assistant", "content": [{"text": FINAL}]}}, "stopReason": "end_turn"},
    ),
    "invoke_model": (
        {"modelId": MODEL, "body": json.dumps({"system": RULE, "messages": [USER]})},
        {"ResponseMetadata": {}, "body": CLAUDES},
    ),
    "ai sdk": (
        {"model": {"modelId": MODEL}, "system": RULE, "prompt": ASKED},
        {"text": FINAL, "response": {"modelId": MODEL, "messages": [{"role": "assistant", "content": [TEXT]}]}},
    ),
}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(*records):
    Path("log.jsonl").write_text("\n".join(map(json.dumps, records)))
    return "log.jsonl"


def items(request, reply):
    return saved({"id": "a", "input": request, "output": reply})


def mlflow(request, reply):
    attributes = {"mlflow.spanInputs": json.dumps(request), "mlflow.spanOutputs": json.dumps(reply)}
    span = {"span_id": "zC8U3RgLS8U=", "name": "call", "attributes": attributes}
    return saved({"info": {"trace_id": "a", "assessments": []}, "data": {"spans": [span]}})


def phoenix(request, reply):
    attributes = {"input.value": json.dumps(request), "output.value": json.dumps(reply)}
    return saved({"context": {"span_id": "a", "trace_id": "t"}, "span_kind": "LLM", "attributes": attributes})


def langsmith(request, reply, *tools):
    run = {"id": "a", "trace_id": "a", "run_type": "chain", "start_time": TIME}
    steps = [run | {"run_type": "tool", "parent_run_id": "a", "name": "refund"} | each for each in tools]
    inputs = request if isinstance(request, dict) else {"input": request}
    outputs = reply if isinstance(reply, dict) else {"output": reply}
    return saved(run | {"inputs": inputs, "outputs": outputs}, *steps)


def printed_by_pandas(request, reply):
    with Path("items.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["id", "input", "output"], ["a", request, reply]])
    return "items.csv"


def langfuse(request, reply):
    return saved(
        {"id": "a", "traceId": "t", "startTime": TIME, "type": "GENERATION", "input": request, "output": reply}
    )


PLATFORMS = (mlflow, phoenix, langsmith, langfuse)


@pytest.mark.parametrize("logger", [items, printed_by_pandas, *PLATFORMS])
@pytest.mark.parametrize("api", CALLS)
def test_every_api_reads_alike_wherever_it_was_logged(api, logger):
    item = read(logger(*CALLS[api]))
    assert item.text("input") == f"system: {RULE}\n\nuser: {ASKED}"
    assert item.text("output") == FINAL


@pytest.mark.parametrize("logger", PLATFORMS)
@pytest.mark.parametrize("trace", DIALECTS)
def test_an_agent_that_returns_the_whole_conversation_keeps_its_calls(trace, logger):
    assert read(logger(ASKED, [USER, *trace()])).text("output") == SHOWN


@pytest.mark.parametrize("logger", PLATFORMS)
def test_a_system_prompt_in_a_returned_conversation_goes_to_the_input(logger):
    item = read(logger(ASKED, {"messages": [SYSTEM, {"role": "assistant", "content": FINAL}]}))
    assert (item.text("input"), item.text("output")) == (f"system: {RULE}\n\nuser: {ASKED}", FINAL)


@pytest.mark.parametrize("logger", [items, *PLATFORMS])
@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        (anthropic_blocks()[0], "calls refund (call 1)"),
        (CLAUDES | {"content": [{"type": "thinking", "thinking": "Hm."}, TEXT]}, "thinks: Hm."),
        ({"choices": [{"message": {"role": "assistant", "content": None, "refusal": "No."}}]}, "No."),
        ({"candidates": [{"finishReason": "SAFETY"}], "modelVersion": MODEL}, "[SAFETY]"),
        ({"promptFeedback": {"blockReason": "BLOCKLIST"}}, "[BLOCKLIST]"),
        ({"candidates": [CANDIDATE | {"groundingMetadata": {"groundingChunks": [{"web": {"uri": "u"}}]}}]}, '"uri"'),
        ({"candidates": [CANDIDATE], "automaticFunctionCallingHistory": [USER, *gemini()[:2]]}, SHOWN),
    ],
)
def test_all_that_a_reply_holds_is_shown(reply, shown, logger):
    assert shown in read(logger(ASKED, reply)).text("output")


def test_a_call_in_both_the_turns_and_a_span_is_one_call():
    span = {"id": "s1", "inputs": ARGUMENTS, "outputs": {"output": "done"}}
    assert read(langsmith(ASKED, anthropic_blocks(), span)).text("output") == SHOWN
    assert read(langsmith(ASKED, anthropic_blocks()[::2], span)).text("output").count("(call 1)") == 2
    inner, again = span | {"id": "s2", "parent_run_id": "s1"}, span | {"id": "s2"}
    assert read(langsmith(ASKED, FINAL, span, inner)).text("output").count("calls refund") == 1
    assert read(langsmith(ASKED, FINAL, span, again)).text("output").count("calls refund") == 2
    assert read(langsmith(ASKED, anthropic_blocks(), span, again)).text("output").count("calls refund") == 2


UNKNOWN_SHAPES = [
    ({"model": MODEL, "ask": ASKED, "max_new_tokens": 9}, {"model": MODEL, "said": FINAL}),
    ({"question": ASKED, "model_name": "gpt-4o"}, {"answer": FINAL, "meta": {"model": "claude-x"}}),
    (ASKED, {"model": MODEL, "response": FINAL, "done": True}),
    (ASKED, {"result": {"said": FINAL, "modelId": MODEL, "usage": {"inputTokens": 3}}}),
    (ASKED, {"candidates": [CANDIDATE, CANDIDATE], "modelVersion": MODEL, "usageMetadata": {}}),
    (ASKED, f'{{"object": "chat.completion", "model": "{MODEL}", "choices": [{{"text": "{FINAL} And th'),
    (ASKED, f"ChatCompletion(id='c', choices=[Choice(content='{FINAL}')], model='{MODEL}')"),
    ({"messages": [USER], "extra_body": {"models": [MODEL]}, "extra_headers": {"key": MODEL}}, FINAL),
]


@pytest.mark.parametrize("logger", [items, *PLATFORMS])
@pytest.mark.parametrize(("asked", "reply"), UNKNOWN_SHAPES)
def test_a_models_name_is_taken_out_of_a_shape_that_is_not_known(asked, reply, logger):
    item = read(logger(asked, reply))
    assert ASKED in item.text("input")
    assert FINAL in item.text("output")
    assert not any(name in item.text("input") + item.text("output") for name in (MODEL, "gpt-4o", "claude-x"))


@pytest.mark.parametrize("logger", [items, *PLATFORMS])
@pytest.mark.parametrize(
    "answer",
    [
        {"make": "Honda", "model": "Civic", "usage": "daily"},
        {"model": "thinkpad-x1", "answer": "It fits."},
        {"model": "Model 3", "text": "Electric.", "temperature": 1},
        {"model": "gpt-4o", "reason": "It is the cheapest that reads images."},
        {"cars": [{"model": "Civic", "engine": "1.5T"}], "count": 1},
    ],
)
def test_a_users_own_answer_with_a_model_stays_whole(answer, logger):
    request = {"model": MODEL, "messages": [USER]}
    in_a_reply = CLAUDES | {"content": [{"type": "text", "text": json.dumps(answer)}]}
    for reply in (answer, in_a_reply):
        assert json.loads(read(logger(request, reply)).text("output")) == answer


@pytest.mark.parametrize("logger", [items, mlflow, langsmith])
@pytest.mark.parametrize(
    "asked",
    [{"model": "Civic", "question": "Which oil?", "top_k": 5}, {"instructions": "Add them.", "input": "2 and 2"}],
)
def test_a_users_own_input_stays_whole(asked, logger):
    assert json.loads(read(logger(asked, FINAL)).text("input")) == asked


def test_a_thought_without_words_adds_nothing_to_a_logged_reply():
    reply = CLAUDES | {"content": [{"type": "redacted_thinking", "data": "abc"}, TEXT]}
    assert read(mlflow(ASKED, reply)).text("output") == FINAL


def test_a_reply_that_needs_nothing_from_its_span_is_the_same_answer_as_in_a_file_of_items():
    reply = RESPONSE | {"instructions": None}
    assert read(mlflow(ASKED, reply)).cell("output") == read(items(ASKED, reply)).cell("output")


def test_a_tools_schema_keeps_its_model():
    tools = [{"type": "function", "name": "find", "parameters": {"properties": {"model": {"type": "string"}}}}]
    shown = read({"input": {"model": MODEL, "input": ASKED, "tools": tools}}).text("input")
    assert shown == f"request: {json.dumps({'tools': tools})}\n\nuser: {ASKED}"


def test_what_is_left_out_of_an_item_is_named_and_can_be_kept():
    def dry_run(item, asked=None, **options):
        return score_items([{"id": "a", **item}], asked or rubric(), "mock", "run.db", dry_run=True, **options)

    item = {"input": ASKED, "output": {"model": "gpt-4o", "answer": "That one."}}
    assert 'as_text="output"' in dry_run(item).notes[0]
    assert "gpt-4o" in dry_run(item, reading=ReadOptions(as_text=["output"])).dry_run.prompt[-1]["content"]
    pair = {"input": ASKED, "output": FINAL, "output_a": RESPONSE, "output_b": RESPONSE | {"instructions": "Be kind."}}
    assert "different instructions" in dry_run(pair).notes[0]
    assert [read(pair).text(column) for column in ("input", "output_a", "output_b")] == [ASKED, FINAL, FINAL]


@pytest.mark.parametrize("logger", [items, mlflow])
@pytest.mark.parametrize("call", [CALLS["responses"], CALLS["gemini in python"], UNKNOWN_SHAPES[0]])
def test_the_sheet_and_the_page_are_blind(call, logger):
    score_items(logger(*call), rubric(), "mock", "run.db")
    sample_for_labelling("run.db", 1, "sheet.csv", page="page.html")
    for text in (Path("sheet.csv").read_text(), Path("page.html").read_text()):
        assert FINAL in text
        assert MODEL not in text
