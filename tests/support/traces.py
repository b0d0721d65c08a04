"""One refund, as each SDK's own types write it, and a small image."""

import base64
import json

from anthropic import types as claude
from openai.types import chat, responses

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


DIALECTS = (openai_chat, openai_responses, anthropic_blocks)


def image_part(place=PNG_URL):
    return chat.ChatCompletionContentPartImageParam(type="image_url", image_url={"url": place})


def with_image(place=PNG_URL):
    content = [{"type": "text", "text": "Look:"}, image_part(place), {"type": "text", "text": "What colour?"}]
    return {"id": "a", "input": [{"role": "user", "content": content}], "output": "Red."}
