import asyncio
import inspect
import json
from pathlib import Path

import pytest

from judgeaudit.api.score import score_items, score_items_async
from judgeaudit.errors import InputError
from judgeaudit.store.read import read_run
from tests.support.scoring import items, rubric


def test_both_twins_work_inside_an_event_loop(tmp_path):
    async def notebook():
        plain = score_items(items(3), rubric(), "mock", tmp_path / "run.db")
        return plain, await score_items_async(items(4), rubric(), "mock", tmp_path / "run.db")

    assert [(result.scored, result.requests) for result in asyncio.run(notebook())] == [(3, 3), (4, 1)]
    assert inspect.signature(score_items) == inspect.signature(score_items_async)


def test_a_sample_is_seeded_nested_and_blind_to_row_order(tmp_path):
    def drawn(name, table, **options):
        score_items(table, rubric(), "mock", tmp_path / name, **options)
        return set(read_run(tmp_path / name).ratings.id)

    small = drawn("a", items(50), sample=5)
    assert len(small) == 5 and small == drawn("b", items(50)[::-1], sample=5)
    assert small < drawn("c", items(50), sample=20)
    assert small != drawn("d", items(50), sample=5, seed=1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"items": [{"id": "a"}]}, 'no "output" column'),
        ({"items": [*items(1), {"id": "a"}]}, 'row 2: id "a" has no output'),
        ({"rubric": rubric({"type": "pairwise"})}, 'no "output_a" column'),
        ({"items": items(1, reference=" "), "rubric": rubric(needs=["reference"])}, "row 1: .* no reference"),
        ({"items": items(1, mock_quality=7)}, "row 1: mock_quality"),
        ({"only": [{"id": "1", "score": 3}]}, '"1".*"q0"'),
        ({"judge": "gpt"}, "not a provider"),
        ({"judge": "ollama"}, "name a model"),
        ({"judge": "mock:nois=1"}, "nois"),
        ({"judge": "mock:fail_rate=2"}, "fail_rate"),
        ({"judge": "openai:m", "base_url": "localhost:80"}, "not a URL"),
        ({"repeats": 0}, "`repeats` cannot be"),
        ({"concurrency": 0}, "`concurrency` cannot be"),
        ({"sample": -1}, "`sample` cannot be"),
        ({"temperature": float("nan")}, "`temperature` cannot be"),
    ],
)
def test_bad_input_is_refused_before_a_run_file_is_made(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        score_items(**{"items": items(2), "rubric": rubric(), "judge": "mock", "run": tmp_path / "r"} | change)
    assert not list(tmp_path.iterdir())


def test_the_command_prints_counts_and_exits_1_only_if_nothing_is_scored(cli):
    Path("items.json").write_text(json.dumps(items(20)))
    Path("rubric.yaml").write_text(json.dumps(rubric()))
    command = ("score", "items.json", "--rubric", "rubric.yaml", "--run", "run.db", "--judge")
    result = cli.json(*command, "mock:fail_rate=0.5")
    assert (result["schema_version"], result["judgments"], result["requests"]) == (1, 20, 20)
    assert 0 < result["failed"] == 20 - result["scored"] == result["failures"][0]["count"]
    nothing = cli(*command, "mock:fail_rate=1")
    assert nothing.exit_code == 1 and "0 of 20" in nothing.stdout and "mock" in nothing.stdout
    assert cli.json("export", "run.db", "--out", "scores.csv")["rows"] == 40
