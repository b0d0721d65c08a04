"""What every backend provides, and the errors by which it tells the runner what to do next."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from judgeaudit.core.item import Item
from judgeaudit.core.rubric import Rubric
from judgeaudit.errors import RunStopped
from judgeaudit.judging.prompt import Call
from judgeaudit.store.records import Attempt, Setup

MAX_REPLY_BYTES = 10**7
"""Of a whole response, once it is decompressed. A model's longest reply is a small part of this."""
MAX_BYTES_WITH_LOGPROBS = 10 * MAX_REPLY_BYTES
"""They add a few kilobytes to each token, those of a model's thoughts included."""


def too_large(limit: int) -> Attempt:
    return Attempt("error", f"The reply is past the limit of {limit / 1e6:.0f} MB.", retryable=True)


TOO_LARGE = too_large(MAX_REPLY_BYTES)


@dataclass(frozen=True)
class Options:
    base_url: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    offline: bool = False
    """No call will be made, so no key is needed."""
    params: dict[str, Any] = field(default_factory=dict)
    timeout: float | None = None
    """Seconds for one whole call. None is the backend's default."""

    @property
    def settings(self) -> dict[str, float]:
        """Only those that the user gave: some models refuse a setting even at its default."""
        given = {"temperature": self.temperature, "max_tokens": self.max_tokens}
        return {name: value for name, value in given.items() if value is not None}


class TryAgain(Exception):
    """The request failed in a way that a retry can mend."""

    def __init__(self, cause: str, wait: float | None = None, throttled: bool = False) -> None:
        super().__init__(cause)
        self.wait = wait
        self.throttled = throttled
        """The server says that the run as a whole is too fast."""


class TimedOut(TryAgain):
    """The provider may bill such a call, so it is not retried as often as others."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"No whole reply came within {seconds:g} s. If the judge is just slow, raise --timeout.")


class MayRefuseAll(RunStopped):
    """The server turned one call away, in words that may hold for every call. Other items show whether they do."""

    def __init__(self, mend: str, said: str, is_explicit: bool) -> None:
        super().__init__(f"{mend} {said}")
        self.attempt = Attempt("error", said, retryable=True)
        """What is stored, if the run goes on."""
        self.is_explicit = is_explicit
        """The words leave no doubt that it is the request, and not the item."""


class Unreachable(Exception):
    """No connection could be made."""


class Backend(ABC):
    setup: Setup
    why_no_probabilities = ""
    """Set where it is known, before any call, that this judge gives none."""

    @abstractmethod
    async def ask(self, call: Call) -> Attempt:
        """Make one request. A whole reply has status "ok" and is not yet read.

        Raises TryAgain, Unreachable, MayRefuseAll or, where no other call could succeed either, RunStopped.
        """

    def check_params(self) -> None:
        """Raises InputError if the user's request fields cannot be sent as they are."""
        return None

    def ask_for_probabilities(self) -> None:
        """From now on, a reply comes with its `logprobs` where they can be had."""
        self.setup = self.setup.model_copy(update={"probabilities": True})
        self.check_params()

    @property
    def withholds_probabilities(self) -> bool:
        """Whether the calls so far show that the server refuses or ignores the request for them."""
        return False

    @property
    def refusal_of_probabilities(self) -> str:
        """What the server said, if it refuses."""
        return ""

    def objection(self, item: Item, rubric: Rubric) -> str | None:
        """Why this judge cannot be given the item, with the mend."""
        return None

    async def check_takes_images(self) -> None:
        """Raises InputError if the model is known to take none. It makes no call to the model."""
        return None

    async def close(self) -> None:
        return None
