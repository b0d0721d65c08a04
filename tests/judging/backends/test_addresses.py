"""Addresses and model names are only parsed here: no backend is asked anything."""

import pytest

from judgeaudit import InputError
from judgeaudit.judging.backends import backend_for
from judgeaudit.judging.backends.base import Options
from judgeaudit.judging.cost import Tokens, price_for


@pytest.mark.parametrize(
    ("variable", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        (":1234", "http://127.0.0.1:1234"),
        ("box", "http://box:11434"),
        (' "box:1234" ', "http://box:1234"),
        ("box:11434/path", "http://box:11434/path"),
        ("box/a:1", "http://box:11434/a:1"),
        ("::1", "http://[::1]:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("[::1]:1234/", "http://[::1]:1234"),
        ("http://box", "http://box"),
        ("https://user:word@box/v1", "https://box"),
        ("ollama.com", "https://ollama.com"),
        ("Ollama.com:443/", "https://ollama.com"),
    ],
)
def test_ollama_host(monkeypatch, variable, address):
    monkeypatch.setenv("OLLAMA_HOST", variable)
    assert backend_for("ollama:m", Options()).setup.address == f"{address}/api/chat"


@pytest.mark.parametrize("variable", ["box:port", "box:99999", "ftp://box"])
def test_an_ollama_host_that_is_no_address_is_named(monkeypatch, variable):
    monkeypatch.setenv("OLLAMA_HOST", variable)
    with pytest.raises(InputError, match="OLLAMA_HOST"):
        backend_for("ollama:m", Options())


@pytest.mark.parametrize(
    ("host", "is_openai"),
    [
        *((f"{region}.api.openai.com", True) for region in ("us", "eu", "ae", "au", "in", "jp")),
        ("myapi.openai.com", False),
        ("api.openai.com.example", False),
    ],
)
def test_openais_regions_are_openai(host, is_openai):
    body = backend_for("openai:m", Options(f"https://{host}/v1", max_tokens=9, offline=True)).write_body([], None)
    expected = {"store": False, "max_completion_tokens": 9} if is_openai else {"max_tokens": 9}
    assert body == {"model": "m", "messages": [], **expected}


@pytest.mark.parametrize(
    ("spec", "plain"),
    [
        ("openrouter:openai/gpt-4o@azure", "openrouter:openai/gpt-4o"),
        ("gemini:models/gemini-2.5-flash", "gemini:gemini-2.5-flash"),
    ],
)
def test_other_spellings_of_a_model_have_its_list_price(spec, plain):
    prices = [price_for(backend_for(each, Options(offline=True)).setup, None) for each in (spec, plain)]
    assert prices[0](Tokens(1000, 100)) == prices[1](Tokens(1000, 100)) > 0
