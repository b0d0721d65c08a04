"""Each type of part that Gemini, Bedrock, OpenTelemetry, the AI SDK and LangChain define, and calls logged twice."""

import base64
import copy
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeaudit import InputError
from judgeaudit.core.answer_record import question_hash
from judgeaudit.inputs.content.dialects import translated
from tests.support.traces import DIALECTS, PNG, PNG_BYTES, PNG_URL, read

NOTES = base64.b64encode(b"Body").decode()
USED = {"toolCallId": "c1", "toolName": "pay"}
UI_CALL = {"type": "dynamic-tool", **USED, "input": {}}
DATA = {"data": PNG, "mimeType": "image/png"}

SHOWN_PARTS = [
    # Gemini
    ({"text": "Hm.", "thought": True, "thoughtSignature": "SECRET"}, "assistant thinks: Hm."),
    ({"inlineData": DATA}, "[image "),
    ({"inline_data": {"data": str(PNG_BYTES), "mime_type": "image/png"}}, "[image "),
    ({"inlineData": {"data": NOTES, "mimeType": "text/plain"}}, "Body"),
    ({"executableCode": {"code": "1/0", "language": "PYTHON"}}, 'code_execution (call 1): {"code": "1/0"'),
    ({"codeExecutionResult": {"outcome": "OUTCOME_FAILED", "output": "Zero"}}, "error from code_execution: Zero"),
    ({"code_execution_result": {"outcome": "OUTCOME_OK", "output": "2"}}, "result from code_execution: 2"),
    ({"functionCall": {"name": "pay", "args": {"toWhom": None}}}, 'pay (call 1): {"toWhom": null}'),
    ({"functionResponse": {"name": "pay", "response": {"error": "No."}}}, 'error from pay: {"error": "No."}'),
    ({"functionResponse": {"name": "see", "response": {"a": 1}, "parts": [{"inlineData": DATA}]}}, "1}\n    [image "),
    ({"toolCall": {"id": "s", "toolType": "URL_CONTEXT", "args": {"u": 1}}}, 'url_context (call 1): {"u": 1}'),
    ({"toolResponse": {"id": "s", "toolType": "URL_CONTEXT", "response": {"u": 2}}}, '{"u": 2}'),
    ({"audioTranscription": {"text": "Hello.", "speakerLabel": "A"}}, "A: Hello."),
    # Bedrock
    ({"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": "SECRET"}}}, "assistant thinks: Hm."),
    ({"reasoningContent": {"redactedContent": "SECRET"}}, "(hidden by the provider)"),
    ({"image": {"format": "png", "source": {"bytes": PNG}}}, "[image "),
    ({"document": {"format": "txt", "name": "T", "source": {"bytes": NOTES}}}, "title: T\n    Body"),
    ({"document": {"name": "T", "source": {"content": [{"text": "Body"}]}}}, "title: T\n    Body"),
    ({"guardContent": {"text": {"text": "Guarded.", "qualifiers": ["query"]}}}, "Guarded."),
    ({"guardContent": {"image": {"format": "png", "source": {"bytes": PNG}}}}, "[image "),
    ({"citationsContent": {"content": [{"text": "So."}], "citations": [{"title": "T"}]}}, 'So. [cites [{"title": "T"'),
    ({"searchResult": {"source": "u", "title": "T", "content": [{"text": "Body"}]}}, "source: u\n    Body"),
    ({"toolResult": {"toolUseId": "t", "content": [{"json": {"a": 1}}], "status": "error"}}, 'tool error: {"a": 1}'),
    ({"toolAddition": {"tool": {"name": "pay"}}}, 'tool_addition: {"tool": {"name": "pay"}}'),
    ({"toolRemoval": {"tool": {"name": "pay"}}}, "tool_removal: "),
    # OpenTelemetry
    ({"type": "reasoning", "content": "Hm."}, "assistant thinks: Hm."),
    ({"type": "blob", "modality": "image", "mime_type": None, "content": PNG}, "[image "),
    ({"type": "uri", "modality": "image", "mime_type": "image/png", "uri": PNG_URL}, "[image "),
    ({"type": "server_tool_call", "name": "web", "server_tool_call": {"q": "x"}}, 'web (call 1): {"q": "x"}'),
    ({"type": "server_tool_call_response", "server_tool_call_response": {"hits": 2}}, '{"hits": 2}'),
    ({"type": "compaction", "content": "So far."}, "So far."),
    # The AI SDK
    ({"type": "reasoning", "text": "Hm.", "providerMetadata": {"a": {"signature": "SECRET"}}}, "thinks: Hm."),
    ({"type": "reasoning", "reasoning": "Hm.", "details": [{"signature": "SECRET"}]}, "thinks: Hm."),
    ({"type": "redacted-reasoning", "data": "SECRET"}, "(hidden by the provider)"),
    ({"type": "file", "mediaType": "image/png", "url": PNG_URL}, "[image "),
    ({"type": "file", **DATA}, "[image "),
    ({"type": "file", "mediaType": "text/plain", "data": f"data:text/plain;base64,{NOTES}"}, "Body"),
    ({"type": "source-url", "sourceId": "s", "url": "https://example.com/a"}, "example.com/a"),
    ({"type": "source", "source": {"sourceType": "url", "url": "https://example.com/a"}}, "example.com/a"),
    ({"type": "source-document", "sourceId": "s", "mediaType": "application/pdf", "title": "Terms"}, "Terms"),
    ({"type": "data-weather", "data": {"sky": "grey"}}, '"weather", "data": {"sky": "grey"}'),
    ({"type": "tool-result", **USED, "output": {"type": "json", "value": 0}}, "result from pay: 0"),
    ({"type": "tool-result", **USED, "output": {"type": "error-text", "value": "No."}}, "error from pay: No."),
    ({"type": "tool-result", **USED, "output": {"type": "execution-denied", "reason": "Dear"}}, "denied: Dear"),
    ({"type": "tool-result", **USED, "output": {"type": "content", "value": [{"type": "media", **DATA}]}}, "[image "),
    ({"type": "tool-result", **USED, "result": "No.", "isError": True}, "error from pay: No."),
    ({"type": "tool-approval-response", "approvalId": "a", "approved": False}, '"approved": false'),
    (UI_CALL | {"state": "output-error", "errorText": "No."}, "error from pay (call 1): No."),
    (UI_CALL | {"state": "output-denied", "approval": {"approved": False}}, "pay (call 1): {} [denied]"),
    (UI_CALL | {"state": "approval-requested", "approval": {"id": "a"}}, "{} [awaiting approval]"),
    # LangChain and Anthropic
    ({"type": "tool_call", "id": "c", "name": "pay", "args": {"a": 1}}, 'pay (call 1): {"a": 1}'),
    ({"type": "invalid_tool_call", "id": "c", "name": "pay", "args": "{", "error": "Bad"}, "(call 1): Bad"),
    ({"type": "image", "base64": PNG, "mime_type": "image/png"}, "[image "),
    ({"type": "text-plain", "text": "Body", "mime_type": "text/plain"}, "Body"),
    ({"type": "non_standard", "value": {"type": "thinking", "thinking": "Hm."}}, "thinks: Hm."),
    ({"type": "container_upload", "file_id": "SECRET"}, "[a file for the code execution tool]"),
]


def after_some_text(part):
    return read({"output": [{"role": "user", "content": "See."}, {"role": "assistant", "parts": [part]}]})


@pytest.mark.parametrize(("part", "shown"), SHOWN_PARTS)
def test_each_part_that_holds_content_is_shown(part, shown):
    item = after_some_text(part)
    assert item.contents["output"].unshowable == ()
    assert shown in item.text("output")
    assert "SECRET" not in item.text("output")
    assert [image.data for image in item.images] == ([PNG] if "[image " in shown else [])
    assert translated(translated(part)) == translated(part)


@pytest.mark.parametrize(
    "part",
    [
        {"type": "fallback", "from": {"model": "a"}, "to": {"model": "b"}, "trigger": {"type": "refusal"}},
        {"type": "step-start"},
        {"cachePoint": {"type": "default"}},
        {"thought_signature": "abc", "text": None},
    ],
)
def test_a_part_without_content_is_left_out(part):
    item = read({"output": [{"role": "assistant", "content": [part, {"type": "text", "text": "Answer."}]}]})
    assert (item.text("output"), item.contents["output"].unshowable) == ("Answer.", ())


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        ({"inlineData": {"data": "AAAA", "mimeType": "audio/wav"}}, '"audio"'),
        ({"fileData": {"fileUri": "gs://b/a.pdf", "mimeType": "application/pdf"}}, "PDF"),
        ({"fileData": {"fileUri": "gs://b/a.png", "mimeType": "image/png"}}, "never fetched"),
        ({"video": {"format": "mp4", "source": {"bytes": "AAAA"}}}, '"video"'),
        ({"image": {"format": "png", "source": {"s3Location": {"uri": "s3://b/a"}}}}, "never fetched"),
        ({"document": {"format": "pdf", "name": "a", "source": {"bytes": "AAAA"}}}, "PDF"),
        ({"type": "file", "modality": "image", "file_id": "f"}, "never fetched"),
        ({"type": "file", "mediaType": "application/pdf", "data": "AAAA"}, "PDF"),
        ({"type": "item_reference", "id": "msg_1"}, "provider keeps"),
        ({"hologram": {"data": "AAAA"}}, "no message or part"),
    ],
)
def test_content_that_cannot_be_shown_is_refused_with_its_place(part, cause):
    (reason,) = after_some_text(part).contents["output"].unshowable
    assert reason.startswith("message 2, part 1: ")
    assert cause in reason


@pytest.mark.parametrize("saved", [list, str])
@pytest.mark.parametrize("part", [lambda text: {"text": text}, lambda text: {"type": "text", "content": text}])
def test_questions_in_parts_are_told_apart(part, saved):
    first, second = (read({"input": saved([{"role": "user", "parts": [part(text)]}])}) for text in ("When?", "Where?"))
    assert first == read({"input": [{"role": "user", "content": "When?"}]})
    assert question_hash(first) != question_hash(second)


@pytest.mark.parametrize(
    "data",
    [
        [{"text": "A caption."}],
        {"role": "mechanic", "parts": ["wheel"]},
        [{"type": "text", "content": "A block."}],
        {"type": "ai", "content": "An essay.", "confidence": 0.9},
        {"candidates": [{"name": "Ann", "content": "A CV."}]},
    ],
)
def test_a_users_own_json_is_no_message(data):
    assert read({"output": data}).contents == {}


def test_a_tools_own_data_is_not_taken_for_parts():
    shown = read({"output": [{"role": "tool", "content": [{"text": "Hit", "rank": 1}]}]}).text("output")
    assert shown == 'tool: [{"text": "Hit", "rank": 1}]'


def _places(value, path=()):
    yield path
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, each in inner:
        yield from _places(each, (*path, key))


@pytest.mark.slow
@given(st.data(), st.sampled_from([None, "", "x", 0, True, [], {}, [None], ["x"], [[]], [{}], {"text": {}}]))
def test_a_damaged_part_is_shown_or_refused(data, value):
    traces = [[{"role": "assistant", "parts": [part]}] for part, _ in SHOWN_PARTS] + [each() for each in DIALECTS]
    trace = copy.deepcopy(data.draw(st.sampled_from(traces)))
    *path, last = data.draw(st.sampled_from(list(_places(trace))[1:]))
    holder = trace
    for key in path:
        holder = holder[key]
    holder[last] = value
    with suppress(InputError):
        assert isinstance(read({"input": trace, "output": trace}).text("output"), str)


LONG_ID = "toolu_01A09q90qw90lq917835lq9"


def block(call_id, order=1):
    return {"type": "tool_use", "id": call_id, "name": "refund", "input": {"order": order}}


def asks(*ids, content=None, order=1):
    function = {"name": "refund", "arguments": f'{{"order":{order}}}'}
    return {"role": "assistant", "content": content, "tool_calls": [{"id": each, "function": function} for each in ids]}


def done(call_id):
    return {"role": "tool", "tool_call_id": call_id, "content": "refunded"}


@pytest.mark.parametrize(
    "trace",
    [
        [asks("toolu_1", content=[block("toolu_1")]), done("toolu_1")],
        [asks("c1", content=[block("c1", order=9)]), done("c1")],
        [asks("c1", content=[{"functionCall": {"name": "refund", "args": {"order": 1}}}]), done("c1")],
        [asks("c1") | {"function_call": {"name": "refund", "arguments": '{"order": 1}'}}, done("c1")],
        [
            asks("c1"),
            {"type": "function_call", "call_id": "c1", "name": "refund", "arguments": {"order": 1}},
            done("c1"),
        ],
        [asks("c1"), asks("c1"), done("c1"), done("c1")],
        [asks(LONG_ID), done(LONG_ID), {"role": "assistant", "content": [block(LONG_ID)]}, done(LONG_ID)],
    ],
)
def test_a_call_that_is_logged_twice_is_one_call(trace):
    shown = 'assistant calls refund (call 1): {"order": 1}\n\nresult from refund (call 1): refunded'
    assert read({"output": trace}).text("output") == shown


@pytest.mark.parametrize(
    "trace",
    [
        [asks("c1", "c2", content=[block("c1"), block("c2")]), done("c1"), done("c2")],
        [asks("c2", content=[block("c1")]), done("c1"), done("c2")],
        [asks(None, None), done(None), done(None)],
        [asks("call_0"), done("call_0"), asks("call_0"), done("call_0")],
        [asks("refund"), done("refund"), asks("refund"), done("refund")],
        [asks(LONG_ID), asks(LONG_ID, order=2), done(LONG_ID), done(LONG_ID)],
    ],
)
def test_two_calls_that_were_made_stay_two(trace):
    shown = read({"output": trace}).text("output")
    assert (shown.count(" calls refund"), shown.count("refunded"), shown.count("(call 2)")) == (2, 2, 2)


@pytest.mark.parametrize(("call_id", "number"), [(LONG_ID, 1), ("call_0", 2)])
def test_a_call_that_the_output_repeats_from_the_input_keeps_its_number(call_id, number):
    turns = [asks(call_id), done(call_id)]
    assert read({"input": turns, "output": turns}).text("output").count(f"(call {number})") == 2
