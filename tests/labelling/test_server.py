"""`label`, through the requests that its page makes."""

import re
import signal
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from judgeaudit import InputError, ReadOptions, audit_judge, score_items
from judgeaudit.core.split import half_of
from tests.support.labelling import PageClient, labelling
from tests.support.tables import FIVE, codes, read, rubric, write
from tests.support.tunable import RUBRIC, answers, spec

ITEMS, _ = answers(400, error=0.02)
TRUTH = {item["id"]: item["truth"] for item in ITEMS}


@pytest.fixture(scope="module")
def run():
    return score_items(ITEMS, RUBRIC, spec("reshuffler"), name="the-judge")


class Rater(PageClient):
    def label(self, count, skipping=()):
        ids = self.ids(count)
        for row in (row for row in range(len(ids)) if row not in skipping):
            self.give(row, TRUTH[ids[row]]).raise_for_status()
        return ids


@pytest.mark.slow
def test_it_stays_blind_until_the_verdict_is_settled_and_a_later_audit_agrees(run, out):
    results = []
    with labelling(run, out, results) as address:
        rater = Rater(address)
        rater.label(12)
        said = [rater.client.get(path) for path in ("", "state", "rows?start=0&count=50", "report")]
        assert [each.status_code for each in said] == [200, 200, 200, 409]
        assert not any(re.search("the-judge|Looked at|kappa|leans", each.text) for each in said)
        rater.label(120)
        assert "settled" in rater.wait_for(lambda state: state["status"] == "settled")["message"]
        assert "Judge the-judge: TRUST" in re.sub("<[^>]*>", "", rater.client.get("report").text)
        refused = rater.give(0, "fail" if TRUTH[rater.ids(1)[0]] == "pass" else "pass")
        assert (refused.status_code, "not be blind" in refused.text) == (409, True)
    later = audit_judge(run, out)
    assert (later.method.sequential, later.judges, later.notes) == (True, results[0].audit.judges, [])
    assert (results[0].status, results[0].labelled) == ("settled", 120)


def test_stopped_early_it_shows_no_figure_and_resumes_where_it_was(run, out):
    results = []
    with labelling(run, out, results) as address:
        rater = Rater(address)
        ids = rater.label(8, skipping={2})
        rater.client.post("note", json={"row": 1, "note": '=1+1, "so"\nno'}).raise_for_status()
        before, coming = rater.state()["labels"], rater.ids(20)
    assert results[0].audit is None and "kappa" not in results[0].to_markdown()
    with labelling(run, out) as address:
        assert (Rater(address).state()["labels"], Rater(address).ids(20)) == (before, coming)
    assert before["2"]["scores"] == {} and before["1"]["note"] == '=1+1, "so"\nno'
    assert [(row["id"], row["score"]) for row in read(out)] == [
        (each, TRUTH[each] * (n != 2)) for n, each in enumerate(ids)
    ]


@pytest.mark.slow
def test_the_order_owes_nothing_to_the_scores_and_keeps_to_its_half(run, out):
    orders = []
    for scores, split in ((run, None), (score_items(ITEMS[::-1], RUBRIC, "mock"), None), (run, "test")):
        with labelling(scores, out, split=split) as address:
            orders.append(Rater(address).ids(400))
    assert orders[0] == orders[1] != sorted(orders[0])
    assert sorted(orders[0]) != orders[2] != sorted(orders[2])
    assert sorted(orders[2]) == sorted(each for each in orders[0] if half_of(each, None) == "test")
    assert not out.exists()


@pytest.mark.slow
def test_skipping_the_hard_ones_settles_nothing(run, out):
    with labelling(run, out) as address:
        rater = Rater(address)
        rater.label(150, skipping=range(0, 150, 5))
        assert "30 answers are not fully labelled" in rater.state()["message"]
    assert codes(audit_judge(run, out).judges[0].criteria[0])[0] == "labels_passed_over"


@pytest.mark.slow
def test_two_raters_at_once_lose_nothing_and_overlap(run, out):
    with labelling(run, out, rater="ann") as first, labelling(run, out, rater="bob") as second:
        Rater(first).label(20)
        threads = [threading.Thread(target=Rater(address).label, args=(45,)) for address in (first, second)]
        for step in ("start", "join"):
            for thread in threads:
                getattr(thread, step)()
    assert Counter(row["rater"] for row in read(out) if row["score"]) == {"ann": 45, "bob": 45}
    assert 15 <= audit_judge(run, out).judges[0].criteria[0].humans.kappa.n <= 30


def test_earlier_labels_count_and_are_not_asked_again(run, out):
    earlier = [{"id": each, "score": label} for each, label in list(TRUTH.items())[:390]]
    with labelling(run, out, human=earlier) as address:
        assert set(Rater(address).ids(50)) == set(list(TRUTH)[390:])
        Rater(address).wait_for(lambda state: state["status"] == "settled")


def test_with_every_answer_labelled_the_report_is_shown_though_unsettled(out):
    results = []
    with labelling(score_items(ITEMS[:7], RUBRIC, spec("reshuffler")), out, results) as address:
        rater = Rater(address)
        rater.label(7)
        rater.wait_for(lambda state: state["status"] == "finished")
        assert "NOT ENOUGH EVIDENCE" in rater.client.get("report").text
    assert results[0].audit.verdict == "inconclusive"


def test_a_label_is_taken_while_an_audit_is_under_way(run, out, monkeypatch):
    from judgeaudit.api import label

    started, go_on, audit = threading.Event(), threading.Event(), label.audit_evidence
    monkeypatch.setattr(label, "audit_evidence", lambda *given: (started.set(), go_on.wait(), audit(*given))[-1])
    with labelling(run, out) as address:
        try:
            Rater(address).state()
            assert started.wait(60)
            Rater(address).label(25)
        finally:
            go_on.set()
    assert len(read(out)) == 25


def test_it_answers_only_its_own_page(run, out):
    with labelling(run, out) as address:
        rater, root = Rater(address), f"http://{urlsplit(address).netloc}"
        rater.ids(1)
        body = '{"row": 0, "column": "score", "label": "pass"}'
        as_json = {"Content-Type": "application/json"}
        strangers = [
            as_json | {"Origin": "https://elsewhere.example"},
            as_json | {"Origin": "null"},
            as_json | {"Host": "elsewhere.example"},
            as_json | {"Sec-Fetch-Site": "same-site"},
            {"Content-Type": "text/plain"},
        ]
        assert [rater.client.post("label", content=body, headers=each).status_code for each in strangers] == [403] * 5
        paths = ["/", "/state", "/wrong/", "/wrong/state", "/%C3%A9/", f"{urlsplit(address).path}labels.csv"]
        assert {rater.client.get(root + path).status_code for path in paths} == {404}
        assert not any(name.startswith("access-control") for name in rater.client.options("label").headers)
        assert root.startswith("http://127.0.0.1:") and not out.exists()
    with labelling(run, out) as another:
        assert urlsplit(another).path != urlsplit(address).path


@pytest.mark.parametrize(
    "body",
    [
        {"row": 0, "column": "score", "label": "6"},
        {"row": 0, "column": "score", "label": "not_applicable"},
        {"row": 0, "column": "other", "label": "1"},
        {"row": 5, "column": "score", "label": "1"},
        {"row": -1, "column": "score", "label": "1"},
        {"row": 0},
    ],
)
def test_a_label_that_makes_no_sense_is_refused(out, body):
    with labelling(score_items(ITEMS[:9], rubric(FIVE), "mock"), out) as address:
        rater = Rater(address)
        rater.ids(2)
        assert rater.client.post("label", json=body).status_code in (400, 409)
    assert not out.exists()


def test_a_label_that_cannot_be_saved_is_not_shown_as_saved(run, out, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    with labelling(run, out) as address:
        rater = Rater(address)
        rater.ids(3), rater.label(2)
        with monkeypatch.context() as patched:
            patched.setattr("os.fsync", full)
            assert rater.give(2, "pass").status_code == 503
        assert len(rater.state()["labels"]) == len(read(out)) == 2


def test_a_file_that_it_did_not_write_or_that_asked_otherwise_is_left_alone(run, out):
    write(out, [{"id": "s0a1", "score": "pass"}])
    with pytest.raises(InputError, match="give it as `human`"), labelling(run, out):
        pass
    out.unlink()
    with labelling(run, out) as address:
        Rater(address).label(2)
    with (
        pytest.raises(InputError, match="another question"),
        labelling(score_items(ITEMS, rubric(question="Kind?"), "mock"), out),
    ):
        pass
    write(out, [row | {"mine": "kept"} for row in read(out)])
    with labelling(run, out) as address:
        Rater(address).label(3)
    assert [row["mine"] for row in read(out)] == ["kept", "kept", ""]


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_the_command_loses_no_saved_label_however_it_ends(run, out, how):
    command = [sys.executable, "-m", "judgeaudit", "label", run.run, "--out", out, "--no-open"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A test runner in the background may have been started with Ctrl-C ignored.
    with subprocess.Popen(command, **pipes, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        try:
            ids = Rater(process.stderr.readline().split()[-1]).label(9)
        finally:
            process.send_signal(how)
        printed = process.stdout.read()
    assert [row["id"] for row in read(out)] == ids
    if how == signal.SIGKILL:  # the rater's lock is left behind, and must not keep them out
        with labelling(run, out) as address:
            assert len(Rater(address).state()["labels"]) == 9
    assert sorted(path.name for path in Path(out).parent.iterdir()) == [f".{out.name}.history", out.name]
    assert how == signal.SIGKILL or (process.returncode, "labels for 9 answers" in " ".join(printed.split())) == (
        0,
        True,
    )


@pytest.mark.slow
def test_a_look_that_lacks_the_latest_labels_unlocks_nothing(run, out, monkeypatch):
    from judgeaudit.api import label

    go_on, audit = threading.Event(), label.audit_evidence
    with labelling(run, out) as address:
        rater = Rater(address)
        rater.label(100)
        rater.wait_for(lambda state: state["status"] == "settled")
        monkeypatch.setattr(label, "audit_evidence", lambda *given: (go_on.wait(), audit(*given))[-1])
        try:
            state = rater.give(5, None).json()
            assert (state["status"], "Pause" in state["message"]) == ("labelling", True)
            assert rater.client.get("report").status_code == 409
        finally:
            go_on.set()
        rater.wait_for(lambda state: state["status"] == "settled")


@pytest.mark.slow
def test_flags_for_other_tables_leave_its_own_labels_alone(out):
    scores = [{"id": each, "score": "fail" if label == "pass" else "pass"} for each, label in TRUTH.items()]
    earlier = [{"qid": row["id"], "grade": row["score"]} for row in scores[:5]]
    reading = ReadOptions(columns={"human.id": "qid", "human.score": "grade"}, labels={"pass": "fail", "fail": "pass"})
    results = []
    with labelling(scores, out, results, items=ITEMS, human=earlier, reading=reading) as address:
        Rater(address).label(60)
    assert results[0].audit.judges[0].criteria[0].agreement.accuracy.value == 1


def test_labels_on_one_criterion_leave_the_other_to_be_asked(out):
    scores = [{"id": each, "one": label, "two": label} for each, label in TRUTH.items()]
    earlier = [{"id": row["id"], "one": row["one"], "two": row["two"] * (n < 9)} for n, row in enumerate(scores)]
    with labelling(scores, out, items=ITEMS, human=earlier) as address:
        assert Rater(address).state()["total"] == len(scores) - 9


def test_requests_for_rows_may_overtake_each_other(run, out):
    with labelling(run, out) as address:
        rater = Rater(address)
        later = rater.client.get("rows", params={"start": 40, "count": 20}).raise_for_status().json()["rows"]
        assert [row["id"] for row in later] == rater.ids(60)[40:]
