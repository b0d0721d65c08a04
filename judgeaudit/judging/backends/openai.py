"""OpenAI's chat completions, and any server that is compatible with them."""

from typing import Any

from judgeaudit.errors import InputError
from judgeaudit.judging.backends.base import Options
from judgeaudit.judging.backends.endpoint import Endpoint, Service
from judgeaudit.judging.backends.http import TRUNCATED, HttpBackend, Usage, completion, text_of_blocks, token_count
from judgeaudit.judging.backends.thoughts import answer_in
from judgeaudit.judging.prompt import Call
from judgeaudit.store.records import Attempt

ROUTE = "/chat/completions"
_OPENAI = Service("https://api.openai.com/v1", "OPENAI_API_KEY", "OPENAI_BASE_URL", hosted=True)
_FILTERED = ("content_filter", "safety", "prohibited_content", "recitation", "sensitive", "refusal", "guardrail")


class Compatible(HttpBackend):
    cap_name = "max_tokens"

    def write_body(self, messages: list[dict[str, Any]], schema: dict[str, Any] | None) -> dict[str, Any]:
        body = {"model": self.setup.model, "messages": messages, **self.setup.settings}
        if "max_tokens" in body:
            body[self.cap_name] = body.pop("max_tokens")
        if schema is not None:
            named = {"name": "judgment", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        return body

    def message_with_images(self, call: Call) -> dict[str, Any]:
        content = [
            {"type": "text", "text": part}
            if isinstance(part, str)
            else {"type": "image_url", "image_url": {"url": part.url}}
            for part in call.user_parts
        ]
        return {"role": "user", "content": content}

    def check_params(self) -> None:
        # Behind a proxy, OpenAI's newer models need the newer name, which only --param can then send.
        is_capped = self.cap_name == "max_completion_tokens" or "max_tokens" in self.setup.settings
        if is_capped and "max_completion_tokens" in self.setup.params:
            raise InputError('--param: "max_completion_tokens" has a flag of its own. Use --max-tokens alone.')
        super().check_params()

    def read_body(self, body: Any) -> Attempt:
        choice = body["choices"][0]
        message, finish = choice.get("message") or {}, choice.get("finish_reason")
        content = message.get("content")
        answer = answer_in(message, text_of_blocks(content) if isinstance(content, list) else content, finish)
        failure = _failure(str(finish).lower(), message.get("refusal")) or answer.failure
        return completion(answer.reply, finish, body.get("model"), _usage(body.get("usage") or {}), failure)

    def logprobs_in(self, body: Any) -> Any:
        match body["choices"][0]:
            case {"logprobs": {"content": entries}}:
                return entries
        return None


class OpenAI(Compatible):
    def __init__(self, model: str, options: Options) -> None:
        endpoint = Endpoint(_OPENAI.address(options), ROUTE, _OPENAI.key(options))
        super().__init__("openai", model, options, endpoint)
        self._at_openai = _OPENAI.is_home(options)
        self.may_be_ollama = not self._at_openai
        if self._at_openai:
            # OpenAI's newer models refuse the old name, and Ollama ignores the new one.
            self.cap_name = "max_completion_tokens"

    def write_body(self, messages: list[dict[str, Any]], schema: dict[str, Any] | None) -> dict[str, Any]:
        body = super().write_body(messages, schema)
        if self._at_openai:
            body["store"] = False  # keeps the items out of the project's logs
        return body


def _failure(finish: str, refusal: object) -> tuple[str, str] | None:
    if refusal or finish.startswith(_FILTERED):
        return "refused", str(refusal or "The provider's content filter withheld the reply.")
    if finish in ("error", "abort", "insufficient_system_resource", "network_error"):
        return "error", "The server broke off the reply."
    return TRUNCATED if finish in ("length", "model_length", "max_tokens", "model_context_window_exceeded") else None


def _usage(usage: dict[str, Any]) -> Usage:
    sent, written = token_count(usage.get("prompt_tokens")), token_count(usage.get("completion_tokens"))
    if sent is not None and (total := token_count(usage.get("total_tokens"))):
        written = max(written or 0, total - sent)  # Gemini bills thoughts that only the total counts
    details = usage.get("prompt_tokens_details") or {}
    return Usage(sent, written, details.get("cached_tokens"), details.get("cache_write_tokens"))
