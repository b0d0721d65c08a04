"""A command's flags and its function's arguments come from one declaration."""

import inspect
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import pytest
import typer
from typer.testing import CliRunner

import judgeaudit
from judgeaudit.advice import FUNCTIONS
from judgeaudit.cli import app, reports
from judgeaudit.cli.command import command
from judgeaudit.options.commands import TuneOptions
from judgeaudit.options.groups import IntervalOptions
from judgeaudit.options.spec import Range, Spec, arguments, declarations, takes
from tests.support.tables import rows, write

ONLY_IN_PYTHON = {"candidates", "open_page", "progress", "reading"}
WITH_A_FUNCTION = [name for name in FUNCTIONS if name != "rubrics"]


def flags(words):
    found = typer.main.get_command(app)
    for word in words.split():
        found = found.commands[word]
    return {each.name: each for each in found.params}


@pytest.mark.parametrize("name", WITH_A_FUNCTION)
def test_every_argument_is_a_flag_with_the_same_default(name):
    parameters, own = inspect.signature(getattr(judgeaudit, FUNCTIONS[name])).parameters, flags(name)
    assert parameters.keys() - own.keys() - ONLY_IN_PYTHON == ({"only", "split"} if name == "tune" else set())
    shared = [each for each in parameters if each in own and own[each].default is not None]
    assert [own[each].default for each in shared] == [parameters[each].default for each in shared]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_names_only_flags_that_the_command_has(name):
    spelled = {each.opts[0] for each in flags(name).values()}
    named = {word.strip(".,:") for each in flags(name).values() for word in each.help.split() if word.startswith("--")}
    assert named <= spelled


def test_one_declaration_gives_a_flag_an_argument_their_help_and_their_check():
    @arguments
    class CountOptions(IntervalOptions):
        most_rows: Annotated[int, Spec("Stop here.", "Rows count from 1.", Range(1, 9))] = 3

    @takes(CountOptions)
    def count(options) -> tuple:
        """Count the rows."""
        return options.most_rows, options.level

    own = typer.Typer()
    own.command()(command(CountOptions)(lambda call: print(count(**call.options))))
    assert str(inspect.signature(count)) == "(most_rows: int = 3, *, level: float = 0.95, seed: int = 0) -> tuple"
    assert "most_rows: Stop here. Rows count from 1. From 1 to 9. Default 3." in count.__doc__
    assert CliRunner().invoke(own, ["--most-rows", "5"]).stdout == "(5, 0.95)\n"
    refused = CliRunner().invoke(own, ["--most-rows", "0"])
    assert refused.stderr == "Error: --most-rows cannot be 0. Give a whole number from 1 to 9.\n"


@pytest.mark.parametrize("name", [name for name in WITH_A_FUNCTION if name != "demo"])
def test_only_an_inherited_option_is_reworded(name):
    function = getattr(judgeaudit, FUNCTIONS[name])
    options = function.__wrapped__.__annotations__["options"]
    assert options.REWORDED.keys() <= inspect.signature(function).parameters.keys() - vars(options).keys()


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("score i.csv --rubric r --judge mock --run r.db --repeats 0", "--repeats cannot be 0. Give a whole number"),
        ("score i.csv --rubric r --judge mock --run r.db --timeout 0", "--timeout cannot be 0. Give a number above 0."),
        ("audit s.csv --level 95", "--level cannot be 95. Give a number from 0.5 to 0.999. For 95%, give 0.95."),
        ("drift s.csv --tolerance 0.5", "--tolerance cannot be 0.5. Give a number above 0 and below 0.5."),
    ],
)
def test_a_wrong_value_names_the_flag(cli, typed, message):
    refused = cli(*typed.split())
    assert (refused.exit_code, message in refused.stderr) == (2, True), refused.stderr


def test_a_report_repeats_what_shaped_the_result_in_a_fixed_order(cli):
    write("s.csv", rows(["pass", "fail"]))
    typed = "audit --missing x --seed 0 --level 0.9 --examples 5 --sequential --brief --judge judge s.csv --human h.csv"
    write("h.csv", rows(["pass", "fail"]))
    assert cli(*typed.split(), "--markdown", "a.md").exit_code == 0
    line = "judgeaudit audit s.csv --human h.csv --judge judge --sequential --examples 5 --level 0.9 --missing x"
    assert f"{line}\n" in Path("a.md").read_text().replace("`", "")


def test_a_report_orders_only_flags_that_exist():
    assert [name for each, order in reports._ORDER.items() for name in order.split() if name not in flags(each)] == []


def test_a_report_repeats_no_flag_that_may_hold_a_key():
    given = {"base_url": "hush", "writer_base_url": "hush", "params": ["hush=1"], "rounds": 2}
    changed = [each for each in declarations(TuneOptions) if each.name in given]
    assert reports.words_to_repeat("tune", changed, given) == ["--rounds", "2"]


def test_showing_a_commands_help_loads_no_numeric_library():
    code = (
        "import sys; from judgeaudit.cli import app; app(['audit', '--help'], standalone_mode=False);"
        "sys.exit(bool({'numpy', 'scipy', 'httpx'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
