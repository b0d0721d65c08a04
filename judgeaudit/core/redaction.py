"""Keeps keys and passwords out of whatever is stored or shown."""

import os
import re
from collections.abc import Collection, Iterable
from functools import lru_cache

from judgeaudit.core.item import replace_lone_surrogates

_HIDDEN = "[hidden]"
_SHORTEST_KEY = 8
"""Shorter keys are placeholders, such as "none", and to hide those would alter real replies."""
_SHORTEST_KEY_IN_AN_ERROR = 3
_EXCERPT_CHARACTERS = 300
_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL)S?(_|$)", re.I)
# Libraries fetch tokens by themselves, so these may be in no variable and known to no backend.
_LOOKS_LIKE_A_SECRET = re.compile(
    r"\b(sk-[\w-]{16,}|AIza[\w-]{30,}|ya29\.[\w.-]{16,}|A[KS]IA[A-Z\d]{16})"
    r"|(?<=Bearer )[\w.~+/=-]{8,}|(?<=://)[^/\s:@]*:[^/\s@]*(?=@)"
)


class Redactor:
    """Hides each secret in a text, whether it is written as it is, JSON-escaped (even twice) or URL-encoded."""

    def __init__(self, secrets: Iterable[str], *, for_errors: bool = False) -> None:
        shortest = _SHORTEST_KEY_IN_AN_ERROR if for_errors else _SHORTEST_KEY
        self._pattern = _pattern_for(frozenset(each for each in secrets if len(each) >= shortest))

    def __call__(self, text: str) -> str:
        return self._pattern.sub(_HIDDEN, text) if self._pattern else text


@lru_cache(maxsize=16)
def _pattern_for(secrets: frozenset[str]) -> re.Pattern[str] | None:
    patterns = ["".join(map(_spellings, secret)) for secret in sorted(secrets, key=len, reverse=True)]
    return re.compile("|".join(patterns)) if patterns else None


def _spellings(character: str) -> str:
    literal = re.escape(character) if character.isalnum() else rf"\\{{0,3}}{re.escape(character)}"
    percent = "".join(f"%(?:25)?{byte:02x}" for byte in character.encode(errors="replace"))
    return rf"(?:{literal}|(?i:\\{{1,2}}u{ord(character):04x}|{percent}))"


def environment_secrets() -> list[str]:
    """Return the value of each environment variable whose name suggests a secret."""
    return [value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)]


def excerpt(text: str) -> str:
    """Return the start of a text on one line. Hide secrets first, since a cut could leave half of one."""
    return " ".join(replace_lone_surrogates(text).split())[:_EXCERPT_CHARACTERS]


def describe_error(error: BaseException, secrets: Collection[str] = (), *, with_type: bool = True) -> str:
    """Describe an exception from a user's or a plugin's code in one short line that holds no secret."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    try:
        text = str(error)
    except Exception:
        text = ""
    # The environment is read now, since that code may have loaded its keys after it was imported.
    text = Redactor([*secrets, *environment_secrets()])(text)
    text = _LOOKS_LIKE_A_SECRET.sub(_HIDDEN, Redactor(secrets, for_errors=True)(text))
    return excerpt(f"{type(error).__name__}: {text}".removesuffix(": ") if with_type or not text else text)
