import shutil
import threading
import time

import pytest

from judgeaudit import InputError, RunStopped
from judgeaudit.judging import runner
from judgeaudit.store.read import read_run
from judgeaudit.store.write import open_run
from tests.support.scoring import query
from tests.support.server import scored

ZEROS = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}


@pytest.mark.parametrize("usage", [None, ZEROS, {"prompt_tokens": 100}])
@pytest.mark.parametrize("max_tokens", [None, 50])
def test_a_budget_holds_across_resumes_when_no_usage_is_reported(server, score, usage, max_tokens):
    response = scored(4)
    response.body["usage"] = usage
    server.respond = lambda request: response
    made = []
    for budget in (0.1, 0.1, 0.1, 0.2):
        with pytest.raises(RunStopped, match="`max_cost="):
            score(40, max_cost=budget, price="10,30", max_tokens=max_tokens)
        made.append(len(server.requests))
    assert 0 < made[0] == made[1] == made[2] < made[3] <= 2 * made[0] + 1


def test_a_budget_counts_calls_that_were_made_before_a_price_was_given(server, score):
    score(30)
    with pytest.raises(RunStopped, match=r"Stopped at \$0.063,"):
        score(40, max_cost=0.06, price="10,100", max_tokens=None)
    assert len(server.requests) == 30


def test_a_copy_without_the_log_has_the_replies_even_while_a_call_hangs(server, score, run, monkeypatch):
    monkeypatch.setattr(runner, "CHECKPOINT_SECONDS", 0.01)
    copy, copied = run.with_name("copy.db"), threading.Event()

    def respond(request):
        for _ in range(300 * (request.number == 4)):
            shutil.copy(run, copy)
            try:
                if len(read_run(copy).ratings) == 3:
                    copied.set()
                    break
            except InputError:
                pass
            time.sleep(0.02)
        return scored(4)

    server.respond = respond
    score(4, concurrency=1)
    assert copied.is_set() and query(copy, "SELECT count(*) FROM attempts") == [(3,)]


def test_a_copy_that_has_nothing_names_the_log(run):
    with open_run(run):
        pass
    with pytest.raises(InputError, match=r"run\.db-wal"):
        read_run(run)
