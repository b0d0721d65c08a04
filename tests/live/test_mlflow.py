"""Logs to a real MLflow server, exports by the lines in docs/importing.md, and audits. Run by scripts/test-live."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.platforms import VOUCHED, assert_reads_the_review, decision

pytestmark = pytest.mark.live

MAKER = Path(__file__).parents[1] / "inputs/importers/makers/make_mlflow.py"


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mlflow")
    subprocess.run([os.environ["JUDGEAUDIT_LIVE_MLFLOW_PYTHON"], MAKER, "100"], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("file", ["mlflow.jsonl", "mlflow-frame.json", "mlflow-frame.csv", "mlflow-rest.json"])
def test_a_review_comes_back_whole_and_its_corrections_earn_no_trust(cli, exports, file):
    assert_reads_the_review(exports / file, has_tool_calls="rest" not in file)
    for flags in ((), VOUCHED):
        verdict, codes, _ = decision(cli, exports / file, *flags)
        assert verdict == "inconclusive"
        assert {"labels_not_blind", "labels_handpicked"} <= codes


def test_blind_random_labels_earn_trust_once_they_are_vouched_for(cli, exports):
    verdict, _, step = decision(cli, exports / "blind.jsonl")
    assert verdict == "inconclusive"
    assert step.endswith(" ".join(VOUCHED))
    assert decision(cli, exports / "blind.jsonl", *VOUCHED)[0] == "trust"
