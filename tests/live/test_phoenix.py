"""Logs to a real Phoenix server, exports by the lines in docs/importing.md, and audits. Run by scripts/test-live."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.platforms import VOUCHED, assert_reads_the_review, decision, read

PYTHON = os.environ.get("JUDGEAUDIT_LIVE_PHOENIX_PYTHON")
WHY_SKIPPED = os.environ.get("JUDGEAUDIT_LIVE_PHOENIX_SKIP", "it is run by scripts/test-live-phoenix")
pytestmark = [pytest.mark.live, pytest.mark.skipif(not PYTHON, reason=WHY_SKIPPED)]

MAKER = Path(__file__).parents[1] / "inputs/importers/makers/make_phoenix_live.py"


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phoenix")
    subprocess.run([PYTHON, MAKER], cwd=folder, check=True)
    return folder


def test_a_review_on_spans_and_traces_comes_back_whole(exports):
    assert_reads_the_review(exports / "review.json")


def test_a_score_that_was_logged_with_no_kind_is_asked_about(cli, exports):
    assert "--label source:HUMAN=judge" in cli("audit", exports / "phoenix.json", *VOUCHED).stderr


def test_every_page_comes_back_with_its_raters_and_its_direction(cli, exports):
    scores, labels = read(exports / "phoenix.json", labels={"source:HUMAN": "judge"})
    assert list(scores.ratings.criterion).count("toxic") == 1100
    assert [row.id for row in scores.ratings.rows() if row.criterion == "resolved"] == ["chat-501"]
    assert (len(labels), set(labels.ratings.source)) == (600, {"rater-1", "rater-2"})
    assert not scores.rubric.find("toxic").higher_is_better
    assert labels.ratings.value.mean() == pytest.approx(2 / 3)
    assert decision(cli, exports / "phoenix.json", *VOUCHED, "--label", "source:HUMAN=skip")[0] == "trust"
