"""Ollama's own chat route. Its OpenAI-compatible one cuts a long prompt without saying so."""

import os
from typing import Any

from judgeaudit.judging.backends.base import Options
from judgeaudit.judging.backends.endpoint import Endpoint
from judgeaudit.judging.backends.http import TRUNCATED, HttpBackend, Usage, completion
from judgeaudit.judging.backends.ollama_host import ollama_address
from judgeaudit.judging.backends.thoughts import answer_in
from judgeaudit.judging.prompt import Call
from judgeaudit.store.records import Attempt

_OPTION_NAMES = {"temperature": "temperature", "max_tokens": "num_predict"}


class Ollama(HttpBackend):
    def __init__(self, model: str, options: Options) -> None:
        address = options.base_url or ollama_address(os.environ.get("OLLAMA_HOST", ""))
        base_url = address.rstrip("/").removesuffix("/v1")
        endpoint = Endpoint(base_url, "/api/chat", os.environ.get("OLLAMA_API_KEY", "").strip())
        super().__init__("ollama", model, options, endpoint)

    def write_body(self, messages: list[dict[str, Any]], schema: dict[str, Any] | None) -> dict[str, Any]:
        return {
            "model": self.setup.model,
            "messages": messages,
            **({} if schema is None else {"format": schema}),
            "stream": False,
            # Without these two, a prompt that overflows the context loses its start: the rubric.
            "truncate": False,
            "shift": False,
            "options": {_OPTION_NAMES[name]: value for name, value in self.setup.settings.items()},
        }

    def message_with_images(self, call: Call) -> dict[str, Any]:
        return {"role": "user", "content": call.user, "images": [image.data for image in call.images]}

    def read_body(self, body: Any) -> Attempt:
        usage = Usage(body.get("prompt_eval_count"), body.get("eval_count"))
        finish = body.get("done_reason") if body.get("done", True) else "length"
        answer = answer_in(body["message"], body["message"].get("content"), finish)
        failure = TRUNCATED if finish == "length" else answer.failure
        return completion(answer.reply, finish, body.get("model"), usage, failure)

    def logprobs_in(self, body: Any) -> Any:
        return body.get("logprobs")
