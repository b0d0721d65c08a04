"""Keeps keys and passwords out of whatever is stored or shown."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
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

_MIXED = re.compile(r"(?=.*\d)(?=.*[a-z]).{5}", re.I)
_PIECE = re.compile(r"[\w.~+/-]{8,}")
_LONGER_THAN_A_WORD = 16
_WORDS = re.compile(r"[A-Za-z][a-z]{0,14}")
_CREDENTIAL_HEADER = re.compile(r"key|token|secret|pass|pwd|credential|auth|bearer|cookie|session|sig", re.I)
_WORD_START = r"(?:(?<![^\W_])|(?<=\\[nrt]))"


class Redactor:
    """Hides each secret in a text, whether it is written as it is, JSON-escaped (even twice) or URL-encoded."""

    def __init__(self, secrets: Iterable[str], *, for_errors: bool = False) -> None:
        shortest = _SHORTEST_KEY_IN_AN_ERROR if for_errors else _SHORTEST_KEY
        self._pattern = _pattern_for(frozenset(each for each in secrets if len(each) >= shortest))

    def __call__(self, text: str) -> str:
        return self._pattern.sub(_HIDDEN, text) if self._pattern else text


class HeaderRedactor:
    """Hides the values of headers, which may be secrets, or words as common as "pass" that a reply must keep.

    Any value is hidden where it follows its header's name. Elsewhere an error keeps only the shortest values, and a
    reply keeps short words and numbers, and whatever the model could have taken from the request's own text. It keeps
    a longer word, such as "production", unless the header's name suggests a credential.
    """

    def __init__(self) -> None:
        self._in_errors: list[re.Pattern[str]] = []
        self._in_replies: list[tuple[str, re.Pattern[str]]] = []
        """Each pattern has the text that excuses a match, if the request holds it."""

    def __bool__(self) -> bool:
        return bool(self._in_errors)

    def add(self, headers: Mapping[str, str]) -> None:
        for name, value in headers.items():
            for secret in _secrets_in(value):
                is_long, spelled = len(secret) >= _SHORTEST_KEY, "".join(map(_spellings, secret))
                alone = re.compile(spelled if is_long else rf"{_WORD_START}{spelled}(?![^\W_])")
                if len(secret) >= _SHORTEST_KEY_IN_AN_ERROR:
                    self._in_errors.append(alone)
                is_ordinary = _WORDS.fullmatch(secret) and not _CREDENTIAL_HEADER.search(name)
                if (is_long and not is_ordinary) or _MIXED.match(secret):
                    self._in_replies.append((secret, alone))
                else:
                    named = re.compile(rf"{_WORD_START}(?i:{re.escape(name)})[\\\"':= ]{{1,8}}{spelled}(?![^\W_])")
                    self._in_errors.append(named)
                    self._in_replies.append((name, named))
        # The longest go first, since one value may be a part of another.
        self._in_errors.sort(key=lambda pattern: -len(pattern.pattern))
        self._in_replies.sort(key=lambda each: -len(each[1].pattern))

    def in_error(self, text: str) -> str:
        for pattern in self._in_errors:
            text = pattern.sub(_HIDDEN, text)
        return text

    def in_reply(self, text: str, sent: Callable[[], str]) -> str:
        for excuse, pattern in self._in_replies:
            if pattern.search(text) and excuse.lower() not in sent().lower():
                text = pattern.sub(_HIDDEN, text)
        return text


def _secrets_in(value: str) -> set[str]:
    """Return a header's value, and the parts that a server may repeat alone, such as a key in a cookie or in JSON."""
    pieces = [each for each in _PIECE.findall(value) if len(each) >= _LONGER_THAN_A_WORD or _MIXED.match(each)]
    return {value, re.sub(r"(?i)^(bearer|basic|token|api-?key) +", "", value), *pieces} - {""}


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


def describe_error(
    error: BaseException,
    secrets: Collection[str] = (),
    *,
    with_type: bool = True,
    headers: HeaderRedactor | None = None,
) -> str:
    """Describe an exception from a user's or a plugin's code in one short line that holds no secret."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    try:
        text = str(error)
    except Exception:
        text = ""
    # The environment is read now, since that code may have loaded its keys after it was imported.
    text = Redactor([*secrets, *environment_secrets()])(text)
    text = headers.in_error(text) if headers else text
    text = _LOOKS_LIKE_A_SECRET.sub(_HIDDEN, Redactor(secrets, for_errors=True)(text))
    return excerpt(f"{type(error).__name__}: {text}".removesuffix(": ") if with_type or not text else text)
