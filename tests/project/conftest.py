from pathlib import Path

import pytest

from judgeaudit import export_scores
from tests.support.projects import PROJECT, RUBRIC, a_right_judge, append, logs
from tests.support.tables import read, write


@pytest.fixture
def server(monkeypatch):
    with a_right_judge(monkeypatch) as server:
        yield server


@pytest.fixture
def project(cli, server):
    Path("judgeaudit.toml").write_text(PROJECT)
    Path("rubric.yaml").write_text(RUBRIC)
    append("logs.jsonl", logs(100))


@pytest.fixture
def trusted(cli, project, tmp_path_factory):
    """The project, scored by a judge that is always right, with a label for every answer."""
    assert cli("score").exit_code == 0
    export_scores("run.db", table := tmp_path_factory.mktemp("export") / "scores.csv")
    write("labels.csv", [{"id": row["id"], "score": row["score"]} for row in read(table)])
