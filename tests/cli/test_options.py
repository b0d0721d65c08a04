"""The command line is made from the options that the Python functions take."""

import subprocess
import sys

import typer

from judgeaudit.cli import app


def flags(words):
    command = typer.main.get_command(app)
    for word in words.split():
        command = command.commands[word]
    return {each.name: each for each in command.params}


def test_showing_a_commands_help_loads_no_numeric_library():
    code = (
        "import sys; from judgeaudit.cli import app; app(['audit', '--help'], standalone_mode=False);"
        "sys.exit(bool({'numpy', 'scipy', 'httpx'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
