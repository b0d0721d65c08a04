"""Asks a local server whether its model takes images. Ollama drops them without a word where it does not."""

import json
from typing import Any

from judgeaudit.judging.backends.base import TryAgain, Unreachable
from judgeaudit.judging.backends.endpoint import Endpoint, TooLarge

_SECONDS = 10.0


async def says_it_has_no_vision(endpoint: Endpoint, model: str) -> bool:
    """False too where the server is of another kind, or does not say."""
    match await _json_at(endpoint, "/api/version"):
        case {"version": str()}:
            match await _json_at(endpoint, "/api/show", {"model": model}):
                case {"capabilities": list(capabilities)}:
                    return "vision" not in capabilities
    match await _json_at(endpoint, "/props"):  # llama.cpp
        case {"modalities": {"vision": False}}:
            return True
    return False


async def _json_at(endpoint: Endpoint, route: str, body: dict[str, Any] | None = None) -> Any:
    try:
        return json.loads((await endpoint.ask_server(route, body, _SECONDS)).text)
    except (TryAgain, Unreachable, TooLarge, ValueError, RecursionError):
        return None  # a server that is down is reported by the first call
