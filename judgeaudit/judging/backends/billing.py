"""What a stored attempt says about its bill beyond its tokens: its service tier, and whether it was cut off."""

import re
from collections.abc import Mapping

from judgeaudit.store.records import Attempt

TIMED_OUT, CONNECTION_FAILED, NOT_A_REPLY, TOO_LARGE, INTERRUPTED = _CUT_OFF = (
    "No whole reply came",
    "The connection failed",
    "The response is not a chat reply",
    "The reply is past the limit",
    "The run was interrupted",
)
"""Stored causes of failure start with these words. Never reword them."""
_GATEWAY_TIMEOUTS = tuple(f"The server answered {status}:" for status in (408, 504, 524))

_TIER_FIELDS = ("service_tier", "speed", "inference_geo")
_STANDARD = ("auto", "default", "standard", "standard_only", "batch", "global", "not_available")
"""A batch's discount is taken off where its results are read."""
_TIER_NAME = re.compile(r"[a-z_-]{1,20}")
_STORED_TIER = re.compile(r" \(((?:service_tier|speed|inference_geo)=.+)\)$")


def may_be_billed(attempt: Attempt) -> bool:
    """Return whether a call failed after it was sent, in a way that leaves the model at work on it."""
    return attempt.status == "error" and attempt.explanation.startswith(_CUT_OFF + _GATEWAY_TIMEOUTS)


def tier_in(*sources: object) -> str:
    """Return the tier that these request or reply fields name, such as "speed=fast", or "" for the standard one.

    A later source overrules an earlier, since a call may be served on another tier than was asked for.
    """
    fields = [each for each in sources if isinstance(each, Mapping)]
    named = {name: str(each[name]).lower() for name in _TIER_FIELDS for each in fields if each.get(name)}
    return " ".join(
        f"{name}={value if _TIER_NAME.fullmatch(value) else 'other'}"
        for name, value in named.items()
        if value not in _STANDARD
    )


def with_tier(attempt: Attempt, tier: str) -> Attempt:
    """Record a tier after the finish reason, so that a later command does not take the reply for a standard one."""
    return attempt._replace(finish_reason=f"{attempt.finish_reason or ''} ({tier})") if tier else attempt


def tier_of(attempt: Attempt) -> str:
    stored = _STORED_TIER.search(attempt.finish_reason or "")
    return stored[1] if stored else ""
