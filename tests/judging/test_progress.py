"""What a run shows of its progress where standard error is a log. The clock is the tests' own."""

from itertools import count

import pytest

from judgeaudit.judging import progress
from judgeaudit.judging.progress import progress_bar


def run_calls(monkeypatch, calls, seconds_each, **options):
    now = 0
    monkeypatch.setattr(progress, "monotonic", lambda: now)
    with progress_bar(calls, **options) as advance:
        for _ in range(calls):
            now += seconds_each
            advance()


def test_a_slow_run_writes_a_line_a_minute(monkeypatch, capsys):
    run_calls(monkeypatch, 9, 20, shown=True, title="Round 1")
    assert capsys.readouterr() == (
        "",
        "Round 1: 3 of 9 calls done, with about 2 minutes to go.\n"
        "Round 1: 6 of 9 calls done, with about 1 minute to go.\n",
    )


@pytest.mark.parametrize(("seconds_each", "shown"), [(1, True), (20, False)])
def test_a_quick_run_writes_nothing_and_nor_does_one_that_was_not_asked_to(monkeypatch, capsys, seconds_each, shown):
    run_calls(monkeypatch, 9, seconds_each, shown=shown)
    assert capsys.readouterr() == ("", "")


def test_scoring_writes_those_lines(monkeypatch, capsys, score):
    monkeypatch.setattr(progress, "monotonic", count(step=60).__next__)
    score(3, progress=True, concurrency=1)
    assert "Scoring: 2 of 3 calls done" in capsys.readouterr().err
