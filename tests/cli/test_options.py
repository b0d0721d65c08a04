"""The command line repeats the api's defaults and choices, so as not to import it for `--help`."""

import inspect
import subprocess
import sys
from typing import get_args

import pytest
import typer

import judgeaudit
from judgeaudit.cli import app, options
from judgeaudit.evidence.settings import Pooling
from judgeaudit.judging.choices import Choices

CALLS = {
    "audit": "audit_judge",
    "batch read": "read_batch",
    "batch write": "write_batch",
    "best-of": "best_of_n",
    "compare": "compare_systems",
    "drift": "check_drift",
    "interval": "rate_interval",
    "leakage": "find_leakage",
    "perplexity": "measure_perplexity",
    "plan": "plan_sample",
    "probe": "probe_judge",
    "sample": "sample_for_labelling",
    "score": "score_items",
}


def flags(words):
    command = typer.main.get_command(app)
    for word in words.split():
        command = command.commands[word]
    return {each.name: each for each in command.params}


@pytest.mark.parametrize(("command", "function"), CALLS.items())
def test_a_flag_has_the_apis_default(command, function):
    parameters = dict(inspect.signature(getattr(judgeaudit, function)).parameters)
    if "options" in parameters:
        parameters |= inspect.signature(Choices).parameters
    defaults = {name: flag.default for name, flag in flags(command).items() if flag.default is not None}
    defaults["examples"] = options.EXAMPLES
    shared = defaults.keys() & parameters.keys()
    assert {name: defaults[name] for name in shared} == {name: parameters[name].default for name in shared}


def test_a_flag_has_the_apis_choices():
    assert get_args(options.Raters)[0] == get_args(options.Judgments)[0] == Pooling


def test_showing_a_commands_help_loads_no_numeric_library():
    code = (
        "import sys; from judgeaudit.cli import app; app(['audit', '--help'], standalone_mode=False);"
        "sys.exit(bool({'numpy', 'scipy', 'httpx'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
