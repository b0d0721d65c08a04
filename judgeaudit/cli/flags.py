"""Words advice for the command line. This is the only place where an option becomes a flag."""

import json
import shlex
from collections.abc import Iterator, Mapping

from judgeaudit.advice import Command, Option

_SINGULAR = {
    "columns": "column",
    "headers": "header",
    "labels": "label",
    "params": "param",
    "writer_headers": "writer_header",
}
"""Python takes these all at once, and the command line one at a time."""


_KEYWORDS = {"logs": "from"}
"""Python can't give an argument these flags' names."""


def flag_of(name: str) -> str:
    return f"--{(_SINGULAR | _KEYWORDS).get(name, name).replace('_', '-')}"


class FlagWording:
    def option(self, option: Option) -> str:
        return " ".join(_flags(option.name, option.value))

    def command(self, command: Command) -> str:
        flags = (flag for name, value in command.options.items() for flag in _flags(name, value))
        return " ".join(["judgeaudit", command.name, *map(shlex.quote, command.arguments), *flags])


def _flags(name: str, value: object) -> Iterator[str]:
    if value is None or value is True:
        yield flag_of(name)
    elif value is False:
        yield flag_of(f"no_{name}")
    elif name == "params" and isinstance(value, Mapping):
        yield from _flags(name, [f"{key}={json.dumps(own)}" for key, own in value.items()])
    elif isinstance(value, Mapping):
        for key, own in value.items():
            yield from _flags(name, f"{key}={','.join(map(str, own)) if isinstance(own, list | tuple) else own}")
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _flags(name, each)
    else:
        yield f"{flag_of(name)} {shlex.quote(str(value))}"
