import sys

import pytest

from judgeaudit.errors import InputError
from judgeaudit.store.read import read_run
from tests.support.scoring import items, query, rubric


@pytest.fixture
def judge(score, tmp_path, monkeypatch):
    """Scores with a module in the current folder, imported afresh as a new command would."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def judge(source, *arguments, **options):
        (tmp_path / "my_judge.py").write_text(source)
        try:
            return score(*arguments, judge="python:my_judge:judge", base_url=None, **options)
        finally:
            sys.modules.pop("my_judge", None)

    return judge


def returning(expression):
    return f"def judge(item, criterion):\n    return {expression}\n"


@pytest.mark.parametrize("kind", ["", "async "])
def test_keys_and_attributes_both_work(judge, run, kind):
    seen = "item.output, item['output'], item.get('topic'), item.reference, criterion.name, criterion['name']"
    result = f"{{'score': criterion.scale.max, 'explanation': ' '.join(map(str, [{seen}]))}}"
    judge(kind + returning(result), items(1, topic="tax"))
    assert query(run, "SELECT score, explanation FROM attempts") == [("5", "Answer 0. Answer 0. tax None good good")]


@pytest.mark.parametrize(
    ("expression", "status"),
    [
        ("4.0", "ok"),
        ("__import__('numpy').int64(4)", "ok"),
        ("9", "off_scale"),
        ("None", "unparsed"),
        ("float('nan')", "unparsed"),
        ("1 / 0", "error"),
        ("next(iter(()))", "error"),
        ("__import__('sys').exit(3)", "error"),
    ],
)
def test_results(judge, run, expression, status):
    judge(returning(expression))
    assert query(run, "SELECT status FROM attempts") == [(status,)]


def test_plain_functions_run_together(judge):
    source = "import threading\nall_in = threading.Barrier(40, timeout=20)\n" + returning("(all_in.wait(), 4)[1]")
    assert judge(source, 40, concurrency=40).scored == 40


def test_an_exception_does_not_show_a_key(judge, monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "acme-0123456789")
    (failed,) = judge("import os\n" + returning("{}[os.environ['ACME_API_KEY']]")).failures
    assert failed.example == "The function raised KeyError: '[hidden]'"


def test_a_pair_arrives_as_shown(judge, run):
    pair = [{"id": "p", "output_a": "right", "output_b": "wrong"}]
    judge(returning("'A' if item.output_a == 'right' else 'B'"), pair, rubric({"type": "pairwise"}))
    assert list(read_run(run).ratings.value) == [1, 1]


def test_a_new_column_value_or_source_is_judged_afresh(judge, run):
    source = returning("item.hint + BONUS")
    for bonus, hint, requests in [(0, 1, 1), (0, 1, 0), (0, 2, 1), (+1.0, 2, 1)]:
        assert judge(f"BONUS = {bonus}\n{source}", items(1, hint=hint)).requests == requests
        assert list(read_run(run).ratings.value) == [hint + bonus]


@pytest.mark.parametrize(
    ("source", "cause"),
    [("", "cannot be imported"), ("def (", "SyntaxError"), ("judge = 3", "takes"), ("def judge(a): ...", "takes")],
)
def test_a_function_that_cannot_be_used_is_refused(judge, source, cause):
    with pytest.raises(InputError, match=cause):
        judge(source)


@pytest.mark.parametrize(
    ("kind", "statement", "cause"),
    [
        ("async ", "raise asyncio.CancelledError", "CancelledError"),
        ("", "raise asyncio.CancelledError", "CancelledError"),
        ("async ", "asyncio.current_task().cancel(); await asyncio.sleep(0)", "CancelledError"),
        ("async ", "asyncio.current_task().cancel()", "cancelled"),
        ("async ", "return {'score': 4, 'explanation': 'x' * 10**7}", "10 MB"),
    ],
)
def test_a_call_that_is_cancelled_or_too_large_fails_alone_with_a_cause(judge, kind, statement, cause):
    source = f"import asyncio\n{kind}def judge(item, criterion):\n    if item.id == 'q0': {statement}\n    return 4\n"
    result = judge(source, 3, concurrency=1)
    (failed,) = result.failures
    assert (result.scored, failed.status, failed.retryable) == (2, "error", 1) and cause in failed.example


@pytest.mark.parametrize(
    ("kind", "wait"), [("async ", "await asyncio.Event().wait()"), ("", "threading.Event().wait()")]
)
def test_the_time_limit_holds_for_a_function(judge, kind, wait):
    (failed,) = judge(f"import asyncio, threading\n{kind}" + returning(wait), timeout=0.05).failures
    assert failed.status == "error" and "raise the timeout" in failed.example
