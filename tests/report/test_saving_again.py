"""A job that runs twice replaces its own report, and never a person's notes."""

from pathlib import Path

import pytest

from tests.support.tables import rows, write


@pytest.mark.parametrize("flag", ["--html", "--markdown"])
@pytest.mark.parametrize("command", ["compare", "measure"])
def test_a_second_run_replaces_the_first_ones_report(cli, command, flag):
    def run(passed):
        files = [write("old.csv", rows([1, 0] * 20)), write("new.csv", rows([1] * passed + [0] * (40 - passed)))]
        return cli(command, *files[command == "measure" :], flag, "report.txt")

    assert run(30).exit_code == 0
    first = Path("report.txt").read_text()
    assert run(35).exit_code == 0 and Path("report.txt").read_text() != first
    Path("report.txt").write_text(notes := "## Should new replace old?\n\nMy own notes.\n")
    assert run(35).exit_code != 0 and Path("report.txt").read_text() == notes
