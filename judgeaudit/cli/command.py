"""Makes a command from declared options, and gives it what all commands do: show a result, and exit with a code."""

import inspect
import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_origin

import typer

from judgeaudit.advice import worded_by
from judgeaudit.cli import reports
from judgeaudit.cli.flags import FlagWording, flag_of
from judgeaudit.cli.parsing import READING, python_arguments
from judgeaudit.cli.project import Defaults, NoProjectFlag, defaults_for, may_give, takes_defaults
from judgeaudit.errors import ExitCode, InputError, JudgeAuditError, RunStopped
from judgeaudit.inputs.project import PROJECT_FILE
from judgeaudit.options.groups import ForceOption
from judgeaudit.options.spec import REQUIRED, Declaration, Options, Spec, declarations, group
from judgeaudit.outputs.text import printable

if TYPE_CHECKING:
    from pydantic import BaseModel

    from judgeaudit.report.document import Document

_NAMED_OPTION = re.compile(r"`(\w+)`")


@group
class JsonFlag(Options):
    json: Annotated[bool, Spec("Print the result as JSON.")] = False


@group
class HtmlFlags(ForceOption):
    html: Annotated[Path | None, Spec("Write a report that opens offline.")] = None


@group
class ReportFlags(HtmlFlags):
    markdown: Annotated[Path | None, Spec("Write a report for a pull request comment.")] = None


@group
class GateFlag(Options):
    gate: Annotated[bool, Spec("Exit 3 on a bad verdict, and 4 on not enough evidence.")] = False


@group
class NoExamplesFlag(Options):
    no_examples: Annotated[bool, Spec("Leave the answers' texts out of every report.")] = False


@dataclass(frozen=True)
class Call:
    """One run of a command."""

    name: str
    declared: Sequence[Declaration]
    flags: dict[str, Any]
    """The value of every argument and flag, as it was typed, under its Python name."""
    options: dict[str, Any]
    """The keyword arguments for the command's Python function."""
    is_in_project: bool = False
    """Whether it writes to a file that judgeaudit.toml names, so that `status` knows what comes next."""

    def show(self, result: "BaseModel", document: "Document") -> None:
        """Print the result as JSON, or its document for people."""
        if self.flags["json"]:
            typer.echo(json.dumps(result.model_dump(mode="json"), indent=2, allow_nan=False, check_circular=False))
        else:
            from judgeaudit.report.renderers.terminal import print_document

            print_document(document)

    def with_reports(self, work: Callable[[], reports.R], *, pays: bool = False) -> reports.R:
        """Return the result of the command's work, with the reports that were asked for checked and written."""
        return reports.with_reports(work, self.name, self.flags, self._words(), pays)

    def exit(self, code: ExitCode) -> None:
        raise typer.Exit(code.value)

    def exit_if_gated(self, code: ExitCode) -> None:
        if self.flags["gate"]:
            self.exit(code)

    @contextmanager
    def judging(self) -> Iterator[None]:
        """Surround the calls to a judge, so that an interruption says how to resume."""
        try:
            # What a python: judge prints must not land in the JSON.
            with redirect_stdout(sys.stderr):
                yield
        except KeyboardInterrupt:
            run = self.flags["run"]
            raise RunStopped(f"Interrupted. What was scored is kept in {run}; the same command resumes.") from None

    def _words(self) -> list[str]:
        changed = [each for each in self.declared if self.flags[each.name] != _default(each)]
        return reports.words_to_repeat(self.name, changed, self.flags)


def command(options: type[Options], *flags: type[Options]) -> Callable[[Callable[[Call], None]], Callable[..., None]]:
    """Turn a function of a `Call` into one that typer can run. Its name and docstring are the command's.

    Args:
        options: All that the command's Python function takes.
        *flags: The groups that the command line adds, for reading files and for showing the result.
    """
    by_name: dict[str, Declaration] = {}
    flags += (NoProjectFlag,) if takes_defaults(options) else ()
    for each in (each for owner in (options, *flags) for each in declarations(owner)):
        if not each.spec.python_only:
            by_name.setdefault(each.name, each)
    declared = list(by_name.values())

    def decorate(body: Callable[[Call], None]) -> Callable[..., None]:
        def run(context: typer.Context, **given: Any) -> None:
            defaults = Defaults()
            try:
                with worded_by(FlagWording()):
                    defaults = defaults_for(options, declared, _typed(context, given))
                given = defaults.filled(given)
                _require(context, declared, given, defaults)
                for notice in defaults.notices():
                    typer.echo(printable(notice), err=True)
                with worded_by(defaults), _naming_a_full_disk():
                    arguments = python_arguments(options, given)
                    body(Call(body.__name__, declared, given, arguments, defaults.is_output_of_project(given)))
            except JudgeAuditError as error:
                typer.echo(f"Error: {printable(f'{error}{defaults.after(str(error))}')}", err=True)
                raise typer.Exit(error.exit_code.value) from None

        parameters = [inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)]
        parameters += [_parameter(each, may_give(options, each.name)) for each in declared]
        run.__name__, run.__doc__ = body.__name__, body.__doc__
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate


def _typed(context: typer.Context, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values that the user typed, even where one is the same as its default."""
    sources = {name: context.get_parameter_source(name) for name in given}
    return {name: given[name] for name, source in sources.items() if source and source.name == "COMMANDLINE"}


def _require(
    context: typer.Context, declared: Sequence[Declaration], given: Mapping[str, Any], defaults: Defaults
) -> None:
    """Stop if a required value was neither typed nor given by a project."""
    for option in declared:
        if _default(option) is REQUIRED and given[option.name] in (None, [], ()):
            what = f"argument '{option.name.upper()}'" if option.spec.argument else f"option '{flag_of(option.name)}'"
            context.fail(f"Missing {what}. {defaults.how_to_give(option.name)}")


@contextmanager
def _naming_a_full_disk() -> Iterator[None]:
    """Explain a full disk that no writer of a file has met, as when standard output goes to one."""
    try:
        yield
    except OSError as error:
        from judgeaudit.store.disk import FREE_SOME_SPACE, is_full_disk

        if not is_full_disk(error):
            raise
        try:
            sys.stdout.flush()
        except OSError:
            # Python would try once more as it exits, and change the exit code.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise InputError(
            f"{error.filename or 'The output'} cannot be written ({error.strerror}), as the disk is full. "
            f"Any run file is intact. {FREE_SOME_SPACE}"
        ) from None


def _parameter(option: Declaration, project_may_give: bool) -> inspect.Parameter:
    spec, default = option.spec, _default(option)
    typed_as, typer_default = spec.cli or option.type, ... if default is REQUIRED else default
    help_text = _NAMED_OPTION.sub(lambda match: flag_of(match[1]), spec.help)
    if default is REQUIRED and project_may_give:
        typer_default, help_text = None, f"{help_text} Required, unless {PROJECT_FILE} gives it."
    if spec.argument:
        info = typer.Argument(typer_default, help=help_text)
    else:
        panel = "Reading files" if option.name in READING else None
        help_text += " May be repeated." if _is_list(option) and not panel else ""
        has_opposite = default is True or option.annotation == bool | None
        flag = flag_of(option.name) + (f"/{flag_of(f'no_{option.name}')}" if has_opposite else "")
        info = typer.Option(typer_default, flag, help=help_text, metavar=spec.metavar, rich_help_panel=panel)
    return inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=info, annotation=typed_as)


def _default(option: Declaration) -> Any:
    """Return the flag's default. Where it is None, a flag that is left out leaves Python's default in force."""
    if option.default is REQUIRED or option.spec.required_flag:
        return REQUIRED
    return None if option.spec.unset_flag or _is_list(option) else option.default


def _is_list(option: Declaration) -> bool:
    return get_origin(option.spec.cli) is list
