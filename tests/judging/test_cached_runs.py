"""Separate calls about a long item: their layout, and their order."""

import threading
import time

import pytest

from judgeaudit import InputError, RunStopped, audit_judge, probe_judge
from judgeaudit.inputs.saved_audit import saved_findings
from judgeaudit.judging.backends.http import HttpBackend
from judgeaudit.store.read import read_run
from tests.support.checklist_runs import CHECKS, graded, judging, listed, rubric_of
from tests.support.scoring import items
from tests.support.server import failure

LONG = "The tool returned one more row. " * 250
THREE = rubric_of("ok", "apt", "good")


@pytest.fixture(autouse=True)
def _judging(server):
    server.respond = judging


def layouts(server):
    """Return whether each request since the last look had its item first."""
    found = {"Criterion:" in request.prompt for request in server.requests}
    server.requests.clear()
    return found


def test_only_a_long_item_goes_first(score, server):
    score(items(1, context=LONG), THREE)
    assert layouts(server) == {True}
    score([*items(1, context=LONG), *items(2)[1:]], THREE)
    assert layouts(server) == {False}


def test_a_run_that_was_begun_in_the_other_layout_stays_in_it(score, server, run, monkeypatch):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("judgeaudit.judging.plan.Plan.layout_for", lambda *_: frozenset())
        score(items(1, context=LONG), THREE)
    assert score(items(1, context=LONG), THREE, dry_run=True).dry_run.calls == 0
    assert score(items(2, context=LONG), rubric_of("ok", "apt", "good", "clear")).requests == 5
    probe_judge(items(1, context=LONG), THREE, "openai:m", run, base_url=server.url, probe="empty")
    assert layouts(server) == {False}
    score(items(1, context=LONG), THREE, "openai:another")
    assert layouts(server) == {True}


@pytest.mark.parametrize("first", [rubric_of("ok"), rubric_of("ok", "apt")])
def test_adding_or_removing_a_criterion_asks_no_other_again(score, run, first):
    answers = items(2, context=LONG)
    paid = [score(answers, rubric).requests for rubric in (first, THREE, rubric_of("ok"), THREE)]
    assert (sum(paid), paid[2:], len(read_run(run).ratings)) == (6, [0, 0], 6)


def test_a_long_criterion_keeps_its_layout_when_the_other_is_removed(score):
    wordy, answers = graded("ok") | {"guidance": "Mind each row. " * 300}, items(1, context=LONG * 3)
    assert [score(answers, each).requests for each in (rubric_of(wordy, "apt"), rubric_of(wordy))] == [2, 0]


@pytest.mark.parametrize("rubric", [THREE, rubric_of(CHECKS)])
def test_an_answers_first_call_ends_before_its_others_start_while_other_answers_go_on(score, server, rubric):
    all_first, ended, early = threading.Barrier(4, timeout=10), set(), []

    def respond(request):
        answer = request.prompt.partition("Answer ")[2][0]
        if request.number <= 4:
            all_first.wait()
            time.sleep(0.05)  # for a call that does not wait to show itself
            ended.add(answer)
        elif answer not in ended:
            early.append(request.number)
        return judging(request)

    server.respond = respond
    assert score(listed(4, context=LONG), rubric, concurrency=8).scored == 12
    assert (len(ended), early) == (4, [])


def test_a_first_call_that_fails_holds_nothing_up(score, server):
    server.respond = lambda request: failure(400, "Odd.") if "Criterion: ok" in request.prompt else judging(request)
    assert score(items(2, context=LONG), THREE).scored == 4
    server.respond = lambda request: failure(401, "Bad key.")
    with pytest.raises(RunStopped):
        score(items(4, context=LONG), THREE)


def test_a_call_with_no_sibling_to_come_pays_for_no_cache(score, monkeypatch):
    marked, ask = [], HttpBackend.ask
    monkeypatch.setattr(HttpBackend, "ask", lambda self, call: marked.append(bool(call.cached_text)) or ask(self, call))
    for checks in (["One", "Two"], ["One", "Two", "Three"]):
        score(listed(1, checks, context=LONG), rubric_of(CHECKS))
    assert marked == [True, True, False]


def test_an_audit_of_the_other_layout_does_not_vouch_for_this_one(score, server, run, tmp_path):
    def audited(name):
        (tmp_path / name).write_text(audit_judge(run).model_dump_json())
        return tmp_path / name

    score(items(1), THREE)
    of_short_items = audited("short.json")
    score(items(2)[:1] + items(2, context=LONG)[1:], THREE)
    assert saved_findings(of_short_items, read_run(run)), "the run file keeps the layout that was audited"
    run.unlink()
    score(items(2, context=LONG), THREE)
    with pytest.raises(InputError, match="a long item before the question"):
        saved_findings(of_short_items, read_run(run))
    assert saved_findings(audited("long.json"), read_run(run))
