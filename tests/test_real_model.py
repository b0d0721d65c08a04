"""The benchmark for real models, run on made-up data and a scripted server."""

import re

import pytest

from benchmarks.real_model import BASELINE, CANDIDATE, main
from tests.support.logprobs import in_json, weighing
from tests.support.server import failure, serving
from tests.support.tables import write

pytestmark = pytest.mark.slow


@pytest.fixture
def benchmark(tmp_path, monkeypatch, capsys):
    """People pass half of the baseline's answers, and three quarters of the candidate's."""
    items, labels = [], []
    for system, one_wrong_in in (BASELINE, 2), (CANDIDATE, 4), ("another", 3):
        for n in range(60):
            is_right, name = int(n % one_wrong_in > 0), f"{system}-{n}"
            texts = {"input": f"{n} + 1?", "output": f"{n + is_right}, says {system}.", "reference": f"{n + 1}"}
            items.append({"id": name, "system": system, "group": f"q{n}", **texts})
            labels += [{"id": name, "score": score} for score in (1 - is_right, is_right, is_right)]
    (tmp_path / "nq301").mkdir()
    write(tmp_path / "nq301/items.jsonl", items)
    write(tmp_path / "nq301/human.csv", labels)
    monkeypatch.setenv("JUDGEAUDIT_DATA", str(tmp_path))

    def run(server, *options):
        judge = ["--judge", "vllm:lenient", "--base-url", server.url, "--concurrency", "8"]
        main([*judge, "--folder", str(tmp_path / "out"), "--draws", "2", *options])
        return dict(re.findall(r"^\|`\w+`\|(.*)\|(.*)\|$", capsys.readouterr().out, re.M))

    return run


def lenient(request):
    """It passes every answer, but is less sure of the wrong ones."""
    reference, answer = re.findall(r"^(\d+)(?:,.*)?$", request.prompt, re.M)
    sure = 0.99 if reference == answer else 0.7
    return weighing(*in_json(' "', {"pass": sure, "fail": 1 - sure}, '"}'))


def test_every_step_reports_and_a_second_run_makes_no_call(benchmark):
    with serving(lenient) as server:
        table, calls = benchmark(server, "--tune-questions", "40"), len(server.requests)
        assert (benchmark(server, "--tune-questions", "40"), len(server.requests)) == (table, calls)
        with pytest.raises(SystemExit, match="has scores of more questions"):
            benchmark(server, "--questions", "50")
    assert (table["Answers scored"], table["Scores with probabilities"]) == ("120 of 120", "120")
    assert table["Verdict on the judge"] == "`distrust`"
    assert table["Kappa, from the scores alone"].endswith("no gain shown")
    assert re.fullmatch(r"0.00 to 1.00, .* helped", table["Kappa, with probabilities"])
    assert table["Pass rate by all of people's labels"].startswith("50.0% to 75.0%")
    assert table["Pass rate by the judge alone"].startswith("100.0% to 100.0%")
    assert table["Draws of those labels whose interval holds people's change"] == "2 of 2"
    assert table["Kappa on the test half"].startswith("No better wording")


def test_a_step_that_stops_is_named(benchmark):
    missing = serving(lambda request: failure(404, "No such model."))
    with missing as server, pytest.raises(SystemExit, match="The step `score` stopped"):
        benchmark(server)
