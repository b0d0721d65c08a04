"""One refund, as each SDK writes it, and a small image."""

import base64
import json

from anthropic import types as claude
from openai.types import chat, responses

from judgeaudit import ReadOptions
from judgeaudit.inputs.importers import read_any_table
from judgeaudit.inputs.items import items_of

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
PNG_BYTES, PNG_URL = base64.b64decode(PNG), f"data:image/png;base64,{PNG}"
ASKED, ARGUMENTS, FINAL = "Refund my 9 euro order.", {"order": "A-17", "amount": 900}, "I refunded 9 euros."


def openai_chat(result="done"):
    function = {"name": "refund", "arguments": json.dumps(ARGUMENTS, separators=(",", ":"))}
    call = chat.ChatCompletionMessageFunctionToolCall(id="call_1", type="function", function=function)
    return [
        chat.ChatCompletionMessage(role="assistant", content="One moment.", tool_calls=[call]).model_dump(),
        chat.ChatCompletionToolMessageParam(role="tool", tool_call_id="call_1", content=result),
        chat.ChatCompletionMessage(role="assistant", content=FINAL).model_dump(),
    ]


def openai_responses(result="done"):
    def said(text):
        content = [responses.ResponseOutputText(type="output_text", text=text, annotations=[])]
        message = {"id": "msg_1", "type": "message", "role": "assistant", "status": "completed", "content": content}
        return responses.ResponseOutputMessage(**message).model_dump()

    call = {"type": "function_call", "id": "fc_1", "call_id": "c7", "name": "refund"}
    return [
        said("One moment."),
        responses.ResponseFunctionToolCall(**call, arguments=json.dumps(ARGUMENTS)).model_dump(),
        responses.response_input_param.FunctionCallOutput(type="function_call_output", call_id="c7", output=result),
        said(FINAL),
    ]


def anthropic_blocks(result="done"):
    def said(*content):
        head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m"}
        return claude.Message(**head, content=content, usage={"input_tokens": 1, "output_tokens": 1}).model_dump()

    call = claude.ToolUseBlock(type="tool_use", id="toolu_1", name="refund", input=ARGUMENTS)
    answer = claude.ToolResultBlockParam(type="tool_result", tool_use_id="toolu_1", content=result)
    return [
        said(claude.TextBlock(type="text", text="One moment."), call),
        {"role": "user", "content": [answer]},
        said(claude.TextBlock(type="text", text=FINAL)),
    ]


def image_part(place=PNG_URL):
    return chat.ChatCompletionContentPartImageParam(type="image_url", image_url={"url": place})


def with_image(place=PNG_URL):
    content = [{"type": "text", "text": "Look:"}, image_part(place), {"type": "text", "text": "What colour?"}]
    return {"id": "a", "input": [{"role": "user", "content": content}], "output": "Red."}


def otel(result="done"):
    call = {"type": "tool_call", "id": "c1", "name": "refund", "arguments": ARGUMENTS}
    return [
        {
            "role": "assistant",
            "parts": [{"type": "text", "content": "One moment."}, call],
            "finish_reason": "tool_call",
        },
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": result}], "name": None},
        {"role": "assistant", "parts": [{"type": "text", "content": FINAL}], "finish_reason": "stop"},
    ]


def bedrock(result="done"):
    call = {"toolUse": {"toolUseId": "t1", "name": "refund", "input": ARGUMENTS}}
    answer = {"toolResult": {"toolUseId": "t1", "content": [{"text": result}], "status": "success"}}
    return [
        {"role": "assistant", "content": [{"text": "One moment."}, call]},
        {"role": "user", "content": [answer, {"cachePoint": {"type": "default"}}]},
        {"role": "assistant", "content": [{"text": FINAL}]},
    ]


def gemini(result="done", call="functionCall", response="functionResponse", **unset):
    asks = {call: {"name": "refund", "args": ARGUMENTS}, "thoughtSignature": "U0VDUkVU"}
    return [
        {"role": "model", "parts": [unset | {"text": "One moment."}, unset | asks]},
        {"role": "user", "parts": [unset | {response: {"name": "refund", "response": result}}]},
        {"role": "model", "parts": [unset | {"text": FINAL}, {"text": "", "thoughtSignature": "U0VDUkVU"}]},
    ]


def gemini_in_python(result="done"):
    return gemini(result, "function_call", "function_response", text=None, inline_data=None, thought=None)


def ai_sdk(result="done", version=5):
    used = {"toolCallId": "c1", "toolName": "refund"}
    call = {"type": "tool-call", **used, "input" if version > 4 else "args": ARGUMENTS}
    outcome = {"output": {"type": "text", "value": result}} if version > 4 else {"result": result}
    final = {"type": "text", "text": FINAL, "providerOptions": {"openai": {"itemId": "msg_1"}}}
    return [
        {"role": "assistant", "content": [{"type": "text", "text": "One moment."}, call]},
        {"role": "tool", "content": [{"type": "tool-result", **used, **outcome}]},
        {"role": "assistant", "content": [final]},
    ]


def ai_sdk_4(result="done"):
    return ai_sdk(result, 4)


def ai_sdk_ui(result="done"):
    used = {"type": "tool-refund", "toolCallId": "c1", "state": "output-available", "input": ARGUMENTS}
    first, last = ({"type": "text", "text": text, "state": "done"} for text in ("One moment.", FINAL))
    start = {"type": "step-start"}
    return [{"id": "m1", "role": "assistant", "parts": [start, first, used | {"output": result}, start, last]}]


def ai_sdk_4_ui(result="done"):
    used = {"state": "result", "toolCallId": "c1", "toolName": "refund", "args": ARGUMENTS, "result": result}
    first, last = ({"type": "text", "text": text} for text in ("One moment.", FINAL))
    parts = [first, {"type": "tool-invocation", "toolInvocation": used}, last]
    return [{"id": "m1", "role": "assistant", "content": FINAL, "parts": parts, "toolInvocations": [used]}]


def langchain_with_claude(result="done"):
    extra = {"additional_kwargs": {}, "response_metadata": {"model_name": "secret-model-a"}}
    block = {"type": "tool_use", "id": "toolu_1", "name": "refund", "input": {}, "index": 1}
    call = {"type": "tool_call", "id": "toolu_1", "name": "refund", "args": ARGUMENTS}
    content = [{"type": "text", "text": "One moment.", "index": 0}, block]
    return [
        {"type": "ai", "content": content, "tool_calls": [call], **extra},
        {"type": "tool", "content": result, "tool_call_id": "toolu_1", **extra},
        {"type": "ai", "content": FINAL, **extra},
    ]


DIALECTS = (
    *(openai_chat, openai_responses, anthropic_blocks, otel, bedrock, gemini, gemini_in_python),
    *(ai_sdk, ai_sdk_4, ai_sdk_ui, ai_sdk_4_ui, langchain_with_claude),
)
SHOWN = """assistant: One moment.

assistant calls refund (call 1): {"order": "A-17", "amount": 900}

result from refund (call 1): done

assistant: I refunded 9 euros."""


def read(source):
    source = [{"id": "a", **source}] if isinstance(source, dict) else source
    return next(iter(items_of(read_any_table(source, "items", ReadOptions())).values()))
