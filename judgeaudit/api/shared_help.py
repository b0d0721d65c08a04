"""Lets functions that take the same arguments describe them once, and each still list them all in `help()`."""

import inspect
import re
from collections.abc import Callable
from typing import TypeVar

F = TypeVar("F", bound=Callable[..., object])

_ARGS = re.compile(r"^Args:\n((?: .*\n)+)", re.MULTILINE)
_ENTRY = re.compile(r"^    \**(\w+):.*\n(?:     .*\n)*", re.MULTILINE)


def other_args_as_in(source: Callable[..., object]) -> Callable[[F], F]:
    """Adds to a function's `Args:` what `source` says of each argument that it takes and does not describe."""

    def complete(function: F) -> F:
        text = inspect.getdoc(function) or ""
        own, shared = _ARGS.search(text), _ARGS.search(inspect.getdoc(source) or "")
        if own is None or shared is None:  # python -OO drops docstrings
            return function
        entries = _entries(shared[1]) | _entries(own[1])
        parameters = list(inspect.signature(function).parameters)
        if "options" in parameters:
            inherited = list(_entries(shared[1]))
            parameters += inherited[inherited.index("options") + 1 :]
        listed = "".join(entries.get(name, "") for name in parameters)
        function.__doc__ = text[: own.start(1)] + listed + text[own.end(1) :]
        return function

    return complete


def _entries(section: str) -> dict[str, str]:
    return {entry[1]: entry[0] for entry in _ENTRY.finditer(section)}
