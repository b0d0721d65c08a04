import asyncio
import json
import socket
import tempfile
import threading
import time
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

from judgeaudit import InputError, RunStopped, audit_judge, export_scores, load_judge, monitor_judge, score_items
from tests.support.logprobs import in_json, weighing
from tests.support.scoring import FIVE, items, query, rubric
from tests.support.server import Response, chat, failure, scored
from tests.support.tables import write

ITEM = {"input": "Why?", "output": "Because."}
BINARY = {"type": "binary"}
WITH_A_TOTAL = {
    "name": "r",
    "total": {"weights": {"clear": 3, "listed": 1}, "must_pass": ["safe"]},
    "criteria": [
        {"name": "clear", "question": "Is it clear?", "scale": FIVE, "pass_at": 3},
        {"name": "safe", "question": "Is it safe?", "scale": BINARY},
        {"name": "listed", "question": "Is it met?", "scale": {"type": "checklist"}},
    ],
}
CHECKLIST = [{"text": "It cites.", "points": 3}, "It is short.", {"text": "It rambles.", "points": -1}]


def scripted(**scores):
    """A judge that gives each criterion, or each check by its first word after "It", the next of these scores."""
    left = {name: list(own) if isinstance(own, list) else [own] for name, own in scores.items()}

    def judge(item, criterion):
        score = left[criterion["check"].split()[1].strip(".") if "check" in criterion else criterion.name].pop(0)
        if isinstance(score, Exception):
            raise score
        return score

    return judge


def test_a_grade(load):
    grade = load(rubric(pass_at=4)).grade(ITEM)
    assert (grade.scores, grade.statuses, grade.explanations) == ({"good": 4}, {"good": "ok"}, {"good": "Because."})
    assert (grade.total, grade.passed, grade.mock, type(grade.scores["good"])) == (None, True, False, int)
    with pytest.raises(TypeError, match="neither true nor false"):
        bool(grade)


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("faults", ["noise=0.3", "noise=0.3,fail_rate=0.15"])
def test_scores_checks_and_totals_are_those_of_an_export(together, faults):
    answers = [each | {"checklist": CHECKLIST, "mock_quality": n / 39} for n, each in enumerate(items(40))]
    export_scores(score_items(answers, WITH_A_TOTAL, f"mock:{faults}", "run.db", together=together), "scores.jsonl")
    rows = list(map(json.loads, Path("scores.jsonl").read_text().splitlines()))
    judge = load_judge(WITH_A_TOTAL, f"mock:{faults}", together=together)
    grades = {each.id: each for each in judge.grade_all(answers)}
    assert len(rows) == 40 * 6
    for row in rows:
        grade, name = grades[row["id"]], row["criterion"]
        if name == "total":
            assert grade.total == row["score"]
        elif row["check"]:
            assert dict(grade.checks[name][row["check"]]).items() <= row.items()
        else:
            assert (grade.scores[name], grade.statuses[name]) == (row["score"], row["status"])


@pytest.mark.parametrize(
    ("changes", "listed", "total", "passed"),
    [
        ({}, 1, 1, True),
        ({"rambles": True, "is": False}, 0.5, 0.875, False),
        ({"clear": 2}, 1, 0.4375, False),
        ({"safe": False}, 1, 0, False),
        ({"safe": OSError()}, 1, None, None),
        ({"cites": OSError()}, None, None, None),
        ({"safe": False, "clear": OSError()}, 1, 0, False),
    ],
)
def test_what_is_worked_out_from_parts(changes, listed, total, passed):
    judge = scripted(**{"clear": 5, "safe": True, "cites": True, "is": True, "rambles": False} | changes)
    grade = load_judge(WITH_A_TOTAL, judge).grade(ITEM | {"checklist": CHECKLIST})
    assert (grade.scores["listed"], grade.total, grade.passed) == (listed, total, passed)
    assert (grade.statuses["listed"] == "ok") == (listed is not None)


@pytest.mark.parametrize(
    ("scale", "repeats", "given", "score", "status"),
    [
        (FIVE, 3, [2, 4, 3], 3, "ok"),
        (BINARY, 3, [True, False, True], "pass", "ok"),
        (BINARY, 2, [True, False], None, "abstained"),
        (BINARY, 2, [OSError(), False], "fail", "ok"),
        (BINARY, 1, ["not_applicable"], None, "not_applicable"),
        (BINARY, 1, ["abstained"], None, "abstained"),
        (BINARY, 2, ["not_applicable", OSError()], None, "error"),
        (FIVE, 1, [9], None, "off_scale"),
        ({"type": "pairwise"}, 1, ["A", "B"], "A", "ok"),
        ({"type": "pairwise"}, 1, ["A", "A"], "tie", "ok"),
        ({"type": "pairwise"}, 1, ["A", OSError()], None, "error"),
    ],
)
def test_repeats_orders_and_undecided_answers(scale, repeats, given, score, status):
    asked = rubric(scale, allow_not_applicable="not_applicable" in given)
    grade = load_judge(asked, scripted(good=given), repeats=repeats, concurrency=1).grade(
        ITEM | {"output_a": "Yes.", "output_b": "No."}
    )
    assert (grade.scores, grade.statuses) == ({"good": score}, {"good": status})
    assert score is not None or grade.passed is None


def test_a_fault_that_is_absent_passes():
    grade = load_judge(rubric(BINARY, higher_is_better=False), lambda item, criterion: False).grade(ITEM)
    exported = score_items([ITEM], rubric(BINARY, higher_is_better=False), lambda item, criterion: False).to_rows()
    assert (grade.scores["good"], grade.passed) == (exported[0]["score"], True)


def test_probabilities(server, load):
    server.respond = lambda request: weighing(*in_json({"4": 0.75, "5": 0.25}, "}"))
    grade = load(probabilities=True).grade(ITEM)
    assert grade.confidence == {"good": pytest.approx(0.75)}
    assert grade.probabilities["good"] == pytest.approx({"1": 0, "2": 0, "3": 0, "4": 0.75, "5": 0.25})


@pytest.mark.parametrize(
    ("response", "status"),
    [
        (failure(500, "Oops"), "error"),
        (None, "error"),
        (chat("Hard to say."), "unparsed"),
        (chat('{"score": 4', "length"), "truncated"),
        (chat(None, refusal="No."), "refused"),
    ],
)
def test_a_failed_call_is_a_status_however_often_it_comes(server, load, response, status):
    server.respond, judge = lambda request: response, load(rubric(pass_at=2) | {"total": True})
    for grade in judge.grade_all(items(25)):
        assert (grade.scores, grade.statuses) == ({"good": None}, {"good": status})
        assert grade.total is grade.passed is None and grade.explanations["good"]
    server.respond = lambda request: scored(5)
    assert judge.grade(items(1)[0]).total == 1


def test_a_timeout_and_a_server_that_is_down_are_statuses(server, load):
    server.respond = lambda request: time.sleep(0.2)
    assert "timeout" in load(timeout=0.02).grade(ITEM).explanations["good"]
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        grades = load(base_url=f"http://127.0.0.1:{unheard.getsockname()[1]}").grade_all(items(30))
    assert all(each.statuses == {"good": "error"} and "reached" in each.explanations["good"] for each in grades)


def test_a_throttled_call_is_made_again(server, load):
    server.respond = lambda request: failure(429, "Slow", {"retry-after": 0}) if request.number < 3 else scored(4)
    assert load().grade(ITEM).scores == {"good": 4}


def test_a_bad_key_raises_and_loses_no_reply(server, load):
    server.respond = lambda request: scored(4) if request.number <= 3 else failure(401, "Incorrect API key")
    judge = load(concurrency=1)
    with pytest.raises(RunStopped, match="401") as stopped:
        judge.grade_all(items(10))
    assert [each.scores["good"] for each in stopped.value.grades] == [4] * 3 + [None] * 7
    assert len(server.requests) == 4
    server.respond = lambda request: scored(2)
    assert judge.grade(ITEM).scores == {"good": 2}


def test_a_budget_holds_over_all_the_calls_of_one_judge(server, load):
    judge = load(price=(1000, 1000), max_tokens=10, max_cost=2)
    with pytest.raises(RunStopped, match="max_cost"):
        for item in items(50):
            judge.grade(item)
    assert 0 < len(server.requests) * 0.129 <= 2


@pytest.mark.parametrize("form", [list, iter, tuple, pd.DataFrame, pl.DataFrame, lambda rows: write("logs.csv", rows)])
def test_many_grades_come_in_the_items_order(server, load, form):
    def respond(request):
        time.sleep(0.01 * (number := int(request.prompt.split("Answer ")[1][0])) % 0.03)
        return scored(number)

    server.respond, numbers = respond, [3, 1, 5, 1, 2, 4, 3, 3]
    grades = load(concurrency=3).grade_all(form([{"input": "Why?", "output": f"Answer {n}"} for n in numbers]))
    assert [each.scores["good"] for each in grades] == numbers
    assert (len(server.requests), server.most_in_flight <= 3) == (5, True)


def test_a_row_with_no_answer_keeps_its_place(load):
    judge = load()
    grades = asyncio.run(judge.grade_all_async([ITEM, {"input": "How?", "output": None}, {"output": ""}]))
    assert [each.statuses["good"] for each in grades] == ["ok", "missing", "ok"]
    assert judge.grade_all([]) == []


def test_a_column_that_the_judge_is_not_shown_is_noted(load):
    assert "passages" in load().grade(ITEM | {"passages": ["A text."]}).notes[0]


def test_with_no_run_file_nothing_is_stored(server, load, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    judge = load()
    judge.grade(ITEM), judge.grade(ITEM)
    assert (len(server.requests), list(tmp_path.iterdir())) == (2, [])


@pytest.mark.parametrize("together", [False, True])
def test_a_run_file_is_shared_with_the_commands(server, load, together):
    asked = {"name": "r", "criteria": [{"name": each, "question": f"{each}?", "scale": FIVE} for each in "ab"]}
    server.respond = lambda request: chat('{"a": 4, "b": 4}') if together else scored(4)
    answers, options = items(9, time="2026-03-14"), {"together": together, "price": (1, 1)}
    score_items(answers[:3], asked, "openai:m", "run.db", base_url=server.url, **options)
    judge = load(asked, run="run.db", **options)
    grades = [*judge.grade_all(answers[:6]), *map(judge.grade, answers)]
    assert {json.dumps(each.scores) for each in grades} == {'{"a": 4, "b": 4}'}
    # All of this works while the judge is still open.
    assert score_items(answers, asked, "openai:m", "run.db", base_url=server.url, **options).requests == 0
    assert len(server.requests) == (9 if together else 18)
    assert export_scores("run.db", "scores.csv").rows == 18
    assert audit_judge("run.db").judges[0].provenance.cost == pytest.approx(len(server.requests) * 129e-6)
    assert monitor_judge("run.db", period="time").periods
    judge.close()
    assert sorted(each.name for each in Path().iterdir()) == ["run.db", "scores.csv"]


def test_a_stored_error_is_asked_again_and_a_final_failure_only_on_request(server, load):
    server.respond = lambda request: failure(500, "Oops")
    assert load(run="run.db").grade(ITEM).statuses == {"good": "error"}
    server.respond = lambda request: chat("{", "length")
    assert load(run="run.db").grade(ITEM).statuses == {"good": "truncated"}
    server.respond = lambda request: scored(4)
    assert load(run="run.db").grade(ITEM).statuses == {"good": "truncated"}
    assert load(run="run.db", ask_again="truncated").grade(ITEM).statuses == {"good": "ok"}


def test_a_reply_is_stored_although_its_caller_gave_up(server, load):
    server.respond, judge = lambda request: time.sleep(0.1) or scored(4), load(run="run.db", concurrency=2)

    async def give_up():
        task = asyncio.create_task(judge.grade_all_async(items(20)))
        while len(server.requests) < 2:
            await asyncio.sleep(0.001)
        task.cancel()

    asyncio.run(give_up())
    judge.close()
    assert query("run.db", "SELECT count(*) FROM attempts WHERE status = 'ok'") == [(len(server.requests),)]
    assert len(server.requests) < 20


def test_a_run_file_that_cannot_be_used_is_refused_at_loading(load):
    Path("notes.db").write_text("Not a database, and long enough to tell. " * 9)
    for run in ("notes.db", "scores.csv"):
        with pytest.raises(InputError, match=run):
            load(run=run)


def test_a_run_file_that_is_deleted_meanwhile_is_made_again(load):
    judge = load(run="run.db")
    Path("run.db").unlink()
    judge.grade(ITEM)
    assert export_scores("run.db", "scores.csv").rows == 1


def test_a_wait_too_long_to_keep_holds_up_no_later_call(server, load):
    server.respond, judge = lambda request: failure(429, "Slow", {"retry-after": 3000}), load()
    with pytest.raises(RunStopped, match="50 minutes"):
        judge.grade(ITEM)
    server.respond = lambda request: scored(4)
    assert asyncio.run(asyncio.wait_for(judge.grade_async(ITEM), 30)).scores == {"good": 4}


def test_a_call_whose_caller_gave_up_counts_against_the_budget(server, load):
    arrived, given_up = threading.Event(), threading.Event()

    def respond(request):
        arrived.set()
        given_up.wait(30)
        return Response(scored(4).body | {"usage": {"prompt_tokens": 5000, "completion_tokens": 10}})

    async def give_up():
        task = asyncio.create_task(judge.grade_async(ITEM))
        await asyncio.to_thread(arrived.wait, 30)
        task.cancel()
        await asyncio.sleep(0.05)
        given_up.set()

    server.respond, judge = respond, load(price=(1000, 1000), max_tokens=10, max_cost=2, concurrency=1)
    asyncio.run(give_up())
    with pytest.raises(RunStopped, match="max_cost"):
        judge.grade(ITEM | {"output": "Another."})
    assert len(server.requests) == 1
