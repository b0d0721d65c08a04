import os

import pytest

_PROVIDERS = ("OPENAI_", "ANTHROPIC_", "AZURE_OPENAI_", "GOOGLE_API_KEY", "GEMINI_", "OPENROUTER_", "VLLM_", "LLAMA_")


@pytest.fixture(autouse=True)
def _no_provider_is_set_up(monkeypatch):
    for name in [name for name in os.environ if name.startswith(_PROVIDERS)]:
        monkeypatch.delenv(name)
