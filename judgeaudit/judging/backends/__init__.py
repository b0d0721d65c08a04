"""The judges that a SPEC can name. A provider is one file and one line in this table."""

from collections.abc import Callable

from judgeaudit.errors import InputError
from judgeaudit.judging.backends.anthropic import Anthropic
from judgeaudit.judging.backends.base import Backend, Options
from judgeaudit.judging.backends.function import Function
from judgeaudit.judging.backends.mock import Mock
from judgeaudit.judging.backends.ollama import Ollama
from judgeaudit.judging.backends.openai import Azure, Gemini, LlamaCpp, OpenAI, OpenRouter, Vllm

PROVIDERS: dict[str, Callable[[str, Options], Backend]] = {
    "anthropic": Anthropic,
    "azure": Azure,
    "gemini": Gemini,
    "llama.cpp": LlamaCpp,
    "llamacpp": LlamaCpp,
    "mock": Mock,
    "ollama": Ollama,
    "openai": OpenAI,
    "openrouter": OpenRouter,
    "python": Function,
    "vllm": Vllm,
}


def backend_for(spec: str, options: Options) -> Backend:
    provider, _, rest = spec.partition(":")
    if provider not in PROVIDERS:
        raise InputError(
            f'--judge: "{provider[:20]}" is not a provider. Start with one of {", ".join(PROVIDERS)}, '
            "as in openai:MODEL."
        )
    backend = PROVIDERS[provider](rest.strip(), options)
    backend.check_params()
    return backend
