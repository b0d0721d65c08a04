"""Servers that speak OpenAI's protocol, each with its own address and key."""

import math
from typing import Any

from judgeaudit.judging.backends.base import Options
from judgeaudit.judging.backends.endpoint import Endpoint, Service
from judgeaudit.judging.backends.openai import ROUTE, Compatible
from judgeaudit.store.records import Attempt


class _Preset(Compatible):
    provider: str
    service: Service

    def __init__(self, model: str, options: Options) -> None:
        endpoint = Endpoint(self.service.address(options), ROUTE, self.service.key(options))
        super().__init__(self.provider, model, options, endpoint)


class Gemini(_Preset):
    provider = "gemini"
    why_no_probabilities = "Gemini's compatible route gives none"
    service = Service("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", hosted=True)


class Vllm(_Preset):
    provider = "vllm"
    service = Service("http://127.0.0.1:8000/v1", "VLLM_API_KEY")


class LlamaCpp(_Preset):
    provider = "llamacpp"
    service = Service("http://127.0.0.1:8080/v1", "LLAMA_API_KEY")


class OpenRouter(_Preset):
    """MODEL@UPSTREAM keeps to one upstream."""

    provider = "openrouter"
    service = Service("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", hosted=True)

    def write_body(self, messages: list[dict[str, Any]], schema: dict[str, Any] | None) -> dict[str, Any]:
        body = super().write_body(messages, schema)
        # Left to itself, it drops settings that an upstream lacks, and cuts the middle of a long prompt.
        body["provider"] = {"require_parameters": True, "allow_fallbacks": False}
        body["plugins"] = [{"id": "context-compression", "enabled": False}]
        model, _, upstream = self.setup.model.rpartition("@")
        if model and not upstream.startswith("preset/"):  # "@preset/" is OpenRouter's own syntax
            body["model"], body["provider"]["only"] = model, [upstream]
        return body

    def read_body(self, body: Any) -> Attempt:
        attempt, usage = super().read_body(body), body.get("usage") or {}
        if attempt.served_model and isinstance(upstream := body.get("provider"), str) and upstream.isprintable():
            attempt = attempt._replace(served_model=f"{attempt.served_model} via {upstream}")
        charges = [usage.get("cost")]
        if usage.get("is_byok"):  # the upstream bills the user's own key, and `cost` is only the fee
            charges.append((usage.get("cost_details") or {}).get("upstream_inference_cost"))
        known = [each for each in charges if isinstance(each, int | float) and 0 <= each < math.inf]
        return attempt._replace(cost=sum(known)) if known == charges else attempt
