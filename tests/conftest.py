import json
import os
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

pytest_plugins = ["tests.support.browser", "tests.support.labelling"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"browser", "firefox", "tab", "shared_data"} & set(item.fixturenames):
            item.add_marker("slow")


@pytest.fixture(scope="session")
def shared_data():
    folder = os.environ.get("JUDGEAUDIT_DATA")
    if not folder:
        pytest.skip("JUDGEAUDIT_DATA does not name the folder of public data sets")
    if not Path(folder).is_dir():
        pytest.fail(f"JUDGEAUDIT_DATA is {folder}, which is not a folder")
    return Path(folder).resolve()


class Cli:
    """Runs the command line in this process. An exception that escapes it fails the test."""

    def __call__(self, *arguments):
        from judgeaudit.cli import app

        return CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False)

    def json(self, *arguments):
        result = self(*arguments, "--json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Cli()
