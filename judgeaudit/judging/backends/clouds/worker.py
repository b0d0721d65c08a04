"""The program in which LiteLLM writes requests. It reads one order a line, and answers each with a line of JSON.

LiteLLM's callbacks, caches and many of its settings hold for a whole process, so it is given one of its own. This file
is run by its path, and imports nothing from judgeaudit.
"""

import json
import os
import re
import signal
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import cache
from importlib import import_module
from typing import Any, NoReturn
from unittest.mock import patch

_OFFLINE = {
    "LITELLM_MODE": "PRODUCTION",  # in any other, it loads a .env file
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "true",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "true",
}
_NOT_INHERITED = ("LITELLM_", "OPENAI_", "ANTHROPIC_", "AZURE_OPENAI_", "AZURE_API_", "AZURE_AD_")
"""These would change LiteLLM's settings, or could send one provider's key to another."""
_NOT_FOR_THE_MODEL = re.compile(r"(aws|vertex|azure|api)_.*|.*drop_params|base_url|extra_headers|(model|deployment)_id")
_PLACEHOLDER = "placeholder"
_AZURE_SCOPE = "https://cognitiveservices.azure.com/.default"


class _Written(BaseException):
    """Carries a request out of LiteLLM, past the handlers that would retry or log an Exception."""


def _hand_over(client: object, request: object, **options: object) -> NoReturn:
    raise _Written(request)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when a run ends
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    # Neither LiteLLM's banners nor a program that fetches credentials may touch the two pipes.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    for name in [name for name in os.environ if name.startswith(_NOT_INHERITED)]:
        del os.environ[name]
    os.environ.update(_OFFLINE)
    # Some routes ignore a client that is passed to them. The clouds' libraries fetch credentials without httpx.
    for name in ("httpx", "httpx2"):
        with suppress(ImportError):
            import_module(name).Client.send = _hand_over
    for line in orders:
        try:
            answer = _answer(**json.loads(line))
        except Exception as error:
            answer = {"error": str(error).partition("Traceback (most")[0], "kind": type(error).__name__}
        print(json.dumps(answer), file=answers, flush=True)


def _answer(arguments: dict[str, Any], signs_in: bool, to_check: list[str]) -> dict[str, Any]:
    """Write a request. If it would be the same without an argument in `to_check`, name that argument instead."""
    from litellm.types.utils import all_litellm_params

    if own := [name for name in to_check if name in all_litellm_params or _NOT_FOR_THE_MODEL.fullmatch(name)]:
        return {"unsent": own[0]}
    request = _write(arguments, signs_in)
    for name in to_check:
        with suppress(Exception):  # then the request needs this argument
            other = _write({each: value for each, value in arguments.items() if each != name}, signs_in)
            if other["body"] == request["body"] and other["headers"].keys() == request["headers"].keys():
                return {"unsent": name}
    return request


def _write(arguments: dict[str, Any], signs_in: bool) -> dict[str, Any]:
    import litellm

    arguments = json.loads(json.dumps(arguments))  # LiteLLM changes what it is given
    if not signs_in:
        arguments["api_key"] = _PLACEHOLDER
    elif arguments["model"].startswith("azure/"):
        arguments["azure_ad_token"] = _entra_tokens()()
    # For Vertex AI, LiteLLM has no way to be told that the caller has a token.
    without_google = patch(
        "litellm.llms.vertex_ai.vertex_llm_base.VertexBase.get_access_token",
        return_value=(_PLACEHOLDER, arguments.get("vertex_project")),
    )
    try:
        with nullcontext() if signs_in else without_google:
            litellm.completion(**arguments, num_retries=0, max_retries=0)
    except _Written as written:
        (request,) = written.args
        return {"url": str(request.url), "headers": dict(request.headers), "body": request.read().decode()}
    raise RuntimeError("It answered without writing a request.")


@cache
def _entra_tokens() -> Callable[[], str]:
    from azure.identity import DefaultAzureCredential, get_bearer_token_provider

    scope = os.environ.get("AZURE_SCOPE") or _AZURE_SCOPE
    provider: Callable[[], str] = get_bearer_token_provider(DefaultAzureCredential(), scope)
    return provider


if __name__ == "__main__":
    main()
