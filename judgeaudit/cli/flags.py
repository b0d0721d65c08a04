"""Groups of flags that several commands take, each declared once as the parameters of a function."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Option

from judgeaudit.cli import options
from judgeaudit.errors import InputError

if TYPE_CHECKING:
    from judgeaudit.inputs.options import ReadOptions
    from judgeaudit.judging.choices import JudgingOptions

Command = Callable[..., None]


def with_flags(**groups: Callable[..., object]) -> Callable[[Command], Command]:
    """Shows typer a group's parameters in place of the command's parameter of that name, which gets its result."""

    def decorate(command: Command) -> Command:
        flags = {name: inspect.signature(group).parameters for name, group in groups.items()}

        @functools.wraps(command)
        def run(**given: Any) -> None:
            gathered = {name: groups[name](**{flag: given.pop(flag) for flag in own}) for name, own in flags.items()}
            command(**given, **gathered)

        parameters = [
            each.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for name, parameter in inspect.signature(command).parameters.items()
            for each in (flags[name].values() if name in flags else [parameter])
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def judging_flags(
    name: Annotated[str | None, Option(help="What reports call this judge.")] = None,
    repeats: Annotated[int, Option(help="Ask this many times, to measure noise.")] = 1,
    base_url: Annotated[str | None, Option(help="The address of your own server.")] = None,
    concurrency: Annotated[int, Option(help="The most calls in flight at once.")] = 8,
    only: Annotated[Path | None, Option(help="Judge just the items that have labels in this table.")] = None,
    sample: Annotated[int | None, Option(help="Judge a seeded draw of this many items.")] = None,
    seed: options.Seed = 0,
    temperature: Annotated[float | None, Option(help="Sent only when given.")] = None,
    max_tokens: Annotated[int | None, Option(help="The longest reply. Sent only when given.")] = None,
    rpm: Annotated[float | None, Option(help="The most requests a minute.")] = None,
    max_cost: Annotated[float | None, Option(help="Stop before these calls cost more dollars than this.")] = None,
    price: Annotated[str | None, Option(help="Dollars a million input and output tokens, as 2.5,10.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show a prompt and the price, and make no call.")] = False,
) -> "JudgingOptions":
    return cast("JudgingOptions", {**locals(), "progress": True})


_READING = "Reading files"


def reading_flags(
    column: Annotated[
        list[str] | None, Option(help="Another column name, as items.output=answer.", rich_help_panel=_READING)
    ] = None,
    label: Annotated[
        list[str] | None, Option(help="Another label word, as good=pass.", rich_help_panel=_READING)
    ] = None,
    missing: Annotated[list[str] | None, Option(help="A marker for no label, as -1.", rich_help_panel=_READING)] = None,
    encoding: Annotated[
        list[str] | None, Option(help="If not UTF-8: cp1252, or human=cp1252 for one table.", rich_help_panel=_READING)
    ] = None,
) -> "ReadOptions":
    from judgeaudit.inputs.options import ReadOptions

    return ReadOptions(
        encoding=dict(each.rpartition("=")[::2] for each in encoding or ()),
        columns=_assignments("--column", column, "items.output=answer"),
        labels=_assignments("--label", label, "good=pass"),
        missing=missing or (),
    )


def _assignments(flag: str, given: list[str] | None, example: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for each in given or ():
        name, _, value = map(str.strip, each.partition("="))
        if not (name and value) or pairs.setdefault(name, value) != value:
            raise InputError(f'{flag} "{each}" cannot be used. Give each name once, as in {flag} {example}')
    return pairs
