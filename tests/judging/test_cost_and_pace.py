import subprocess
import sys
import threading
import time

import pytest

from judgeaudit import InputError, RunStopped, audit_judge
from judgeaudit.report.documents.audit import audit_document
from judgeaudit.report.renderers.terminal import print_document
from judgeaudit.store.read import read_run
from judgeaudit.store.write import open_run
from tests.support import scoring
from tests.support.server import chat, failure, scored
from tests.support.tables import write

# The test server bills 120 input tokens, 64 of them cached, and 9 output tokens a call.
PRICE, CALL = "10,100", (120 * 10 + 9 * 100) / 1e6


def test_a_dry_run_needs_no_key_and_writes_nothing(score, server, run):
    dry = score(5, judge="openai:gpt-4o-mini", base_url=None, repeats=2, dry_run=True).dry_run
    assert (dry.calls, server.requests, list(run.parent.iterdir())) == (10, [], [])
    assert dry.cost == pytest.approx((dry.input_tokens * 0.15 + dry.output_tokens * 0.6) / 1e6, rel=0.02)
    assert "Answer 0." in dry.prompt[-1]["content"]


def test_a_dry_run_counts_only_what_is_left(score, server):
    score(3)
    dry = score(5, dry_run=True).dry_run
    assert (dry.calls, dry.cost, dry.prompt) == (2, None, server.requests[0].body["messages"][:1] + dry.prompt[1:])


def test_an_unknown_price_is_not_zero_and_a_budget_asks_for_it(score, server):
    with pytest.raises(InputError, match="`price="):
        score(max_cost=1)
    assert not server.requests
    assert score().provenance.cost is None


def test_a_listed_price_counts_cached_tokens(score):
    cost = score(judge="openai:gpt-4o-mini").provenance.cost
    assert cost == pytest.approx((56 * 0.15 + 64 * 0.075 + 9 * 0.6) / 1e6)


@pytest.mark.parametrize("max_tokens", [None, 20])
def test_a_budget_is_never_passed_even_when_the_command_is_run_again(score, server, max_tokens):
    options = {"price": PRICE, "max_tokens": max_tokens, "concurrency": 32}
    for _ in range(2):
        with pytest.raises(RunStopped, match="`max_cost="):
            score(200, max_cost=0.2, **options)
        assert 0.13 < len(server.requests) * CALL <= 0.2
    result = score(200, max_cost=1, **options)
    assert (result.scored, len(server.requests), result.provenance.cost) == (200, 200, pytest.approx(200 * CALL))


def test_rpm_spaces_the_requests(score):
    started = time.monotonic()
    assert score(9, rpm=1200).scored == 9
    assert time.monotonic() - started >= 8 * 0.05


def wait_until_stored(run, errors):
    """The deadline only keeps a broken run from hanging."""
    deadline = time.monotonic() + 60
    while scoring.query(run, "SELECT count(*) FROM attempts WHERE status = 'error'")[0][0] < errors:
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_429_pauses_every_worker(score, server, run):
    together = threading.Barrier(4, timeout=60)

    def respond(request):
        if request.number <= 4:
            together.wait()
        if request.number == 1:
            return failure(429, "Slow down", {"retry-after": "0.5"})
        wait_until_stored(run, errors=1)
        return scored(4)

    server.respond = respond
    assert score(8, concurrency=4).scored == 8
    assert min(request.at for request in server.requests[4:]) - server.requests[0].at >= 0.5


def test_a_429_does_not_hand_its_place_to_a_waiting_worker(score, server, run):
    """The first four refusals halve the calls in flight, so two workers are waiting when the fifth comes."""
    four, two = threading.Barrier(4, timeout=60), threading.Barrier(2, timeout=60)

    def respond(request):
        if request.number <= 4:
            four.wait()
            return failure(429, "Too many at once")
        if request.number <= 6:
            two.wait()
        if request.number == 5:
            return failure(429, "Slow down", {"retry-after": "0.5"})
        wait_until_stored(run, errors=5)
        return scored(4)

    server.respond = respond
    assert score(4, concurrency=4).scored == 4
    assert min(request.at for request in server.requests[6:]) - server.requests[4].at >= 0.5


def test_a_server_that_takes_few_calls_at_once_fails_none(score, server):
    slots = threading.Semaphore(2)

    def respond(request):
        if not slots.acquire(blocking=False):
            return failure(429, "Too many at once")
        time.sleep(0.005)
        slots.release()
        return scored(4)

    server.respond = respond
    result = score(100, concurrency=32)
    assert (result.scored, result.failed) == (100, 0)
    assert result.requests < 200


def test_a_second_run_on_the_same_file_is_refused(score, server, run):
    with open_run(run), pytest.raises(InputError, match="another process"):
        score()
    assert not server.requests
    assert score().scored == 1


@pytest.mark.slow
def test_a_full_disk_loses_nothing_that_was_committed(score, server, run, tmp_path):
    resource = pytest.importorskip("resource")
    score(1)
    # The limit is on each file, and a slow run empties its log every second. These replies overfill both files.
    server.respond = lambda request: scored(4, "Because. " * 1000)
    write(tmp_path / "items.jsonl", scoring.items(150))
    (tmp_path / "r.yaml").write_text(read_run(run).rubric.model_dump_json(exclude_none=True))
    command = f"score items.jsonl --rubric r.yaml --judge openai:m --run run.db --base-url {server.url}"
    stopped = subprocess.run(
        [sys.executable, "-m", "judgeaudit", *command.split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000)),
    )
    assert (stopped.returncode, "cannot be written" in stopped.stderr, "Traceback" in stopped.stderr) == (
        1,
        True,
        False,
    )
    assert 1 < (kept := len(read_run(run).ratings)) < 150
    assert score(150).requests == 150 - kept


def test_the_report_says_how_the_scores_were_made(score, server, run, capsys):
    def respond(request):
        response = failure(500, "Oops") if request.number == 1 else scored(4)
        response.body["model"] = "m-2" if request.number > 5 else "m-1"
        return response

    server.respond = respond
    score(3, repeats=2, price=PRICE, concurrency=1)
    audit = audit_judge(run)
    made = audit.judges[0].provenance
    assert (made.served_models, made.repeats, made.retries) == ({"m-1": 4, "m-2": 2}, 2, 1)
    assert (made.input_tokens, made.output_tokens, made.cost) == (720, 54, pytest.approx(6 * CALL))
    assert made.latency_median <= made.latency_p95
    print_document(audit_document(audit))
    text = " ".join(capsys.readouterr().out.split())
    for part in ("model changed", "provider default", made.prompt_hash, audit.rubric_hash):
        assert part in text


def test_overflow_on_the_longest_tenth_is_not_retried_and_is_reported(score, server, run):
    server.respond = lambda request: failure(400, "maximum context length") if "x" * 91 in request.prompt else scored(4)
    assert score([{"id": n, "output": "x" * n} for n in range(1, 101)]).requests == 100
    assert "Failures go with length" in audit_judge(run).judges[0].criteria[0].warnings[0]


def test_replies_in_reverse_order_give_the_same_report(score, server, run):
    reports = []
    for direction in (1, -1):

        def respond(request, direction=direction):
            number = next(n for n in range(5) if f"Answer {n}." in request.prompt)
            time.sleep(0.1 + 0.02 * direction * number)
            return scored(number + 1)

        server.respond = respond
        score(5)
        reports.append(audit_judge(run, [{"id": f"q{n}", "score": n + 1} for n in range(5)]).judges[0].criteria)
        run.unlink()
    assert reports[0] == reports[1]
    assert reports[0][0].agreement.accuracy.value == 1


def test_a_better_score_pattern_rereads_the_stored_replies(score, server, run):
    server.respond = lambda request: chat("Verdict [[4]]")
    own = {"template": "Rate {{ output }}"}
    assert score(3, scoring.rubric(**own)).scored == 0
    better = scoring.rubric(**own, score_pattern=r"\[\[(\d)\]\]")
    assert score(3, better, dry_run=True).dry_run.calls == 0
    result = score(3, better)
    assert (result.scored, result.requests, list(read_run(run).ratings.value)) == (3, 0, [4, 4, 4])


def test_a_worked_example_among_the_labels_is_a_warning(score, run):
    score(3, scoring.rubric(examples=[{"input": "Question 1?", "output": "Answer 1.", "score": 4}]))
    audit = audit_judge(run, [{"id": "q1", "score": 4}, {"id": "q2", "score": 1}]).judges[0].criteria[0]
    assert "worked examples (q1)" in audit.warnings[0]
