"""Advice as data: the options, commands and next steps that a message points its reader to.

The same advice reaches people who typed a command and people who called a function. So a sentence never spells out a
flag or an argument. It holds an `Option` or a `Command`, which is worded for whoever asked: with Python's arguments by
default, and with flags while the command line is running.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

FUNCTIONS = {
    "audit": "audit_judge",
    "batch read": "read_batch",
    "batch release": "release_batch",
    "batch write": "write_batch",
    "best-of": "best_of_n",
    "calibrate": "calibrate_judge",
    "compare": "compare_systems",
    "demo": "run_demo",
    "drift": "check_drift",
    "export": "export_scores",
    "init": "init_project",
    "interval": "rate_interval",
    "label": "label_answers",
    "leakage": "find_leakage",
    "measure": "measure_systems",
    "merge": "merge_decisions",
    "monitor": "monitor_judge",
    "perplexity": "measure_perplexity",
    "plan": "plan_sample",
    "probe": "probe_judge",
    "reread": "reread_replies",
    "review": "review_labels",
    "rubrics": "load_rubric",
    "sample": "sample_for_labelling",
    "score": "score_items",
    "status": "project_status",
    "tune": "tune_rubric",
}
"""The Python function that does the work of each command."""

_READ_OPTIONS = (
    "as_text",
    "columns",
    "encoding",
    "labels",
    "lower_is_better",
    "missing",
    "same_answers",
    "same_question",
)
_ON_THE_RESULT = {
    "gate": "gate_exit_code",
    "html": "to_html()",
    "json": "model_dump_json()",
    "markdown": "to_markdown()",
}
"""What Python asks of the result, where the command line has an option."""


@dataclass(frozen=True)
class Option:
    """An option under its Python name, with the value to give it, if the advice is that exact.

    A switch has the value True, and an option that is given several times has a list or a dict.
    """

    name: str
    value: Any = None

    def __str__(self) -> str:
        return _wording.option(self)


@dataclass(frozen=True, init=False)
class Command:
    """A command to run, such as `Command("sample", "run.db", n=100)`. Its options go by their Python names."""

    name: str
    arguments: tuple[str, ...]
    options: dict[str, Any]

    def __init__(self, name: str, /, *arguments: object, **options: Any) -> None:
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "arguments", tuple(map(str, arguments)))
        object.__setattr__(self, "options", {key: value for key, value in options.items() if value is not None})

    def with_options(self, **options: Any) -> "Command":
        return Command(self.name, *self.arguments, **self.options | options)

    @property
    def line(self) -> str:
        """The command as it is typed. Within a sentence, `str` puts it between backticks."""
        return _wording.command(self)

    def __str__(self) -> str:
        return f"`{self.line}`"


@dataclass(frozen=True, init=False)
class NextStep:
    """What to do next: a sentence in pieces, so that its commands stay data until it is shown.

    `NextStep("Draw a sheet with ", Command("sample"), ", and have it labelled.")` is one. A rule that knows more can
    add a step after it, or an option to its command, and need not edit its words.
    """

    pieces: tuple[str | Option | Command, ...]

    def __init__(self, *pieces: str | Option | Command) -> None:
        object.__setattr__(self, "pieces", tuple(piece for piece in pieces if piece != ""))

    @property
    def commands(self) -> list[Command]:
        return [piece for piece in self.pieces if isinstance(piece, Command)]

    @property
    def command(self) -> Command | None:
        """The command to run first, if the step names one."""
        return next(iter(self.commands), None)

    def runs(self, name: str) -> bool:
        return any(command.name == name for command in self.commands)

    def then(self, *pieces: "str | Option | Command | NextStep") -> "NextStep":
        """This step, followed by another sentence."""
        added = NextStep(*(own for each in pieces for own in (each.pieces if isinstance(each, NextStep) else [each])))
        return NextStep(*self.pieces, " " if self and added else "", *added.pieces)

    def with_options(self, name: str, /, **options: Any) -> "NextStep":
        """The same step, with these options added wherever it runs the command of this name."""
        return NextStep(
            *(
                piece.with_options(**options) if isinstance(piece, Command) and piece.name == name else piece
                for piece in self.pieces
            )
        )

    def __bool__(self) -> bool:
        return bool(self.pieces)

    def __str__(self) -> str:
        return "".join(map(str, self.pieces))


class Wording(Protocol):
    """How one interface writes options and commands."""

    def option(self, option: Option) -> str: ...

    def command(self, command: Command) -> str: ...


class PythonWording:
    """Writes an option as a keyword argument, and a command as a call to its function."""

    def option(self, option: Option) -> str:
        if option.name in _ON_THE_RESULT:
            return f"`{_ON_THE_RESULT[option.name]}`"
        if option.name in _READ_OPTIONS:
            return f"`ReadOptions({option.name}={'...' if option.value is None else _literal(option.value)})`"
        return f"`{option.name}`" if option.value is None else f"`{option.name}={_literal(option.value)}`"

    def command(self, command: Command) -> str:
        keywords = {name: f"{name}={_literal(value)}" for name, value in command.options.items()}
        on_the_result = "".join(f".{_ON_THE_RESULT[name]}" for name in keywords if name in _ON_THE_RESULT)
        reading = [keyword for name, keyword in keywords.items() if name in _READ_OPTIONS]
        arguments = [
            *map(_literal, command.arguments),
            *(keyword for name, keyword in keywords.items() if name not in (*_ON_THE_RESULT, *_READ_OPTIONS)),
            *([f"reading=ReadOptions({', '.join(reading)})"] if reading else []),
        ]
        return f"{FUNCTIONS[command.name]}({', '.join(arguments)}){on_the_result}"


def _literal(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_literal(key)}: {_literal(own)}" for key, own in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    return str(value) if isinstance(value, bool | int | float) else json.dumps(str(value), ensure_ascii=False)


# One setting serves the whole process, and not each thread, since a command's servers and workers advise the same user.
_wording: Wording = PythonWording()


@contextmanager
def worded_by(wording: Wording) -> Iterator[None]:
    """Word all advice in this way until the block ends. The command line runs each command inside one."""
    global _wording
    before, _wording = _wording, wording
    try:
        yield
    finally:
        _wording = before
