"""Reads OLLAMA_HOST as Ollama does (its envconfig/config.go). Any of the scheme, host and port may be left out."""

import ipaddress
import re

from judgeaudit.errors import InputError
from judgeaudit.judging.backends.endpoint import parse_url

_THIS_MACHINE, _USUAL_PORT, _HOSTED = "127.0.0.1", "11434", "ollama.com"
_PARTS = re.compile(r"(?:(?P<scheme>\w+)://)?(?P<login>[^/]*@)?(?P<place>[^/]*)(?P<path>.*)", re.S)


def ollama_address(variable: str) -> str:
    parts = _PARTS.fullmatch(variable.strip().strip("\"'").strip())
    assert parts  # every part is optional
    scheme, (host, port) = parts["scheme"], _host_and_port(parts["place"])
    if not scheme and host.lower().rstrip(".") == _HOSTED:
        scheme = "https"  # Ollama does this for the bare name only; a key must not go in the clear with any other
    elif not scheme:
        scheme, port = "http", port or _USUAL_PORT
    address = f"{scheme}://{parts['login'] or ''}{host or _THIS_MACHINE}{':' if port else ''}{port}{parts['path']}"
    try:
        parse_url(address)
    except InputError:
        raise InputError("OLLAMA_HOST is not an address. Set it to one such as localhost:11434.") from None
    return address


def _host_and_port(place: str) -> tuple[str, str]:
    try:
        ipaddress.IPv6Address(bare := place.strip("[]"))
    except ValueError:
        host, colon, port = place.rpartition(":")
        return (host, port) if colon else (place, "")
    return f"[{bare}]", ""
