"""`status`, and the way from a file of logs to a verdict by following it."""

import json
import random
import re
import shlex
import sys
from pathlib import Path

import pytest

import judgeaudit
from judgeaudit import project_status
from judgeaudit.errors import JudgeAuditError
from tests.support.projects import JUDGE, a_rater, append, edit, follow, logs, snapshot, truth
from tests.support.server import chat, failure, scored
from tests.support.tables import read, write

LABEL, SCORE, AUDIT = "judgeaudit label", "judgeaudit score", "judgeaudit audit"
GUIDANCE = "    guidance: Add them up yourself.\n    scale"


def kinds(status):
    return [each["kind"] for each in status["stale"]]


def as_json_lines(records):
    append("logs.jsonl", records)
    return "logs.jsonl"


def as_csv(records):
    earlier = read("chats.csv") if Path("chats.csv").exists() else []
    write("chats.csv", earlier + [{"User Query": it["question"], "Bot Response": it["answer"]} for it in records])
    return "chats.csv"


def as_mlflow(records):
    sample = Path(__file__).parents[1] / "inputs/importers/platform_files/mlflow.jsonl"
    line = sample.read_text(encoding="utf-8").splitlines()[0]
    for record in records:
        own = line.replace("What causes tides?", record["question"]).replace("Mostly the wind.", record["answer"])
        trace = json.loads(own.replace("a96256f3fd725a3e682df94d6911ee44", record["answer"][:4].zfill(32)))
        trace["info"]["assessments"] = []
        append("traces.jsonl", [trace])
    return "traces.jsonl"


@pytest.mark.slow
@pytest.mark.parametrize("save", [as_json_lines, as_csv, as_mlflow])
def test_from_logs_to_a_verdict_and_on_through_an_edit_and_more_logs(cli, server, save):
    started = cli("init", "--from", save(logs(200)), "--judge", JUDGE)
    assert started.stdout.split()[-2:] == ["judgeaudit", "status"]
    lines, status = follow(cli)
    assert (lines[:2], set(lines[2:-1]), status["verdict"]) == ([LABEL, SCORE], {LABEL}, "trust")
    assert (len(server.requests), status["spent"]["requests"], status["stale"]) == (200, 200, [])
    labelled = status["labelled"]["answers"]
    Path("audit.json").write_text(cli("audit", "--json").stdout)
    with judgeaudit.load_judge("rubric.yaml", JUDGE, audit="audit.json") as judge:
        grade = judge.grade({"input": "What is 2 + 2?", "output": "2 + 2 makes 5."})
    assert list(grade.scores.values()) == ["fail"]

    Path("rubric.yaml").write_text(Path("rubric.yaml").read_text() + "\ninstructions: Add them up yourself.\n")
    status = cli.json("status")
    assert (status["verdict"], status["verdicts"], kinds(status)) == (None, [], ["rubric", "saved_audit"])
    assert (status["to_score"]["calls"], status["labelled"]["answers"]) == (200, labelled)
    with pytest.raises(JudgeAuditError):
        judgeaudit.load_judge("rubric.yaml", JUDGE, audit="audit.json")
    lines, status = follow(cli)
    assert (lines[0], status["verdict"], len(server.requests)) == (SCORE, "trust", 401)

    save(logs(215, start=200))
    status = cli.json("status")
    assert (kinds(status), status["to_score"]["calls"], status["answers"]) == (["new_answers"], 15, 215)
    lines, status = follow(cli)
    assert (lines[0], status["verdict"], status["stale"], len(server.requests)) == (SCORE, "trust", [], 416)


@pytest.mark.slow
def test_the_way_through_works_with_the_mock_that_a_new_project_names(cli, server):
    cli("init", "--from", as_json_lines(logs(200)))
    _, status = follow(cli)
    assert (status["mock"], status["verdict"], server.requests) == (True, "distrust", [])
    assert "says nothing about your answers" in status["notes"][-1]
    edit("judgeaudit.toml", 'judge = "mock"', f'judge = "{JUDGE}"')
    assert cli.json("status")["verdict"] is None
    assert follow(cli)[1]["verdict"] == "trust"


@pytest.mark.slow
def test_the_readmes_first_screen(cli, server, monkeypatch, capsys):
    readme = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    append("logs.jsonl", logs(200))
    start, folder = re.search(r"^judgeaudit (init .*--from.*) && cd (.*)", readme, re.M).groups()
    assert cli(*start.split()).exit_code == 0
    monkeypatch.chdir(folder)
    follow(cli)
    audit, saved_as = re.search(r"`judgeaudit (audit .*) > (.*?)`", readme).groups()
    Path(saved_as).write_text(cli(*audit.split()).stdout)
    code = re.search(r"```py\n(.*?)```", readme, re.S)[1]
    exec(code, names := {})
    names["judge"].close()
    assert code.endswith(f"# {capsys.readouterr().out}")


def test_outside_a_project_it_says_how_to_start_one(cli):
    assert cli.json("status")["next"] == "judgeaudit init --from LOGS"
    assert project_status().next == 'init_project(logs="LOGS")'


def test_in_python_the_next_step_is_a_call_with_all_its_arguments(cli, project):
    with a_rater(100):
        for _ in range(3):
            result = eval(project_status().next, {name: getattr(judgeaudit, name) for name in judgeaudit.__all__})
    assert (result.verdict, project_status().verdict) == ("trust", "trust")


def test_a_project_is_found_in_another_folder(cli, trusted, monkeypatch):
    here, folder = cli.json("status"), Path.cwd()
    monkeypatch.chdir(folder.parent)
    there = cli.json("status", folder.name)
    assert (there["verdicts"], there["why"].endswith(f"Run this in {folder.name}.")) == (here["verdicts"], True)


def test_it_makes_no_call_and_writes_nothing(cli, project, server, monkeypatch):
    Path("my_status_judge.py").write_text("print('Hello')\n\ndef judge(item, criterion):\n    return 'pass'\n")
    before = snapshot()
    assert (cli.json("status")["next"], cli.json("status")["to_score"]["calls"]) == (SCORE, 100)
    monkeypatch.setenv("JUDGEAUDIT_JUDGE", "python:my_status_judge:judge")
    assert cli.json("status")["judge"] == "python:my_status_judge:judge"
    assert (snapshot(), server.requests) == (before, [])


def test_nor_once_there_are_scores_and_labels(cli, project, server, monkeypatch):
    cli("score")
    with a_rater(10):
        cli("label")
    monkeypatch.delenv("OPENAI_API_KEY")
    before = snapshot()
    status = cli.json("status")
    assert (snapshot(), len(server.requests)) == (before, 100)
    assert (status["next"], status["verdict"], status["labelled"]["answers"]) == (LABEL, "inconclusive", 10)


def test_it_gives_what_is_scored_labelled_and_spent(cli, trusted):
    status = cli.json("status")
    assert status["judgments"] == {"scored": 100, "failed": 0, "retryable": 0, "undecided": 0, "not_asked": 0}
    assert status["spent"] == {"requests": 100, "cost": cli.json("score")["provenance"]["cost"], "unpriced": 0}
    assert status["verdicts"][0]["summary"] == cli.json("audit")["judges"][0]["criteria"][0]["summary"]
    assert (status["next"], status["spent"]["cost"] > 0) == (AUDIT, True)
    assert "100 answers have a label, in labels.csv." in cli("status").stdout


def test_shuffled_logs_and_a_new_column_are_not_stale(cli, trusted):
    records = [record | {"topic": "sums"} for record in logs(100)]
    random.Random(0).shuffle(records)
    write("logs.jsonl", records)
    status = cli.json("status")
    assert (status["stale"], status["verdict"], status["to_score"]["calls"]) == ([], "trust", 0)


def test_an_answer_edited_under_its_id_is_stale(cli, project):
    write("logs.jsonl", records := [record | {"id": n} for n, record in enumerate(logs(20))])
    cli("score")
    write("logs.jsonl", [records[0] | {"answer": "1 + 1 makes 2."}, *records[1:]])
    status = cli.json("status")
    assert (kinds(status), status["next"], status["to_score"]["calls"]) == (["changed_answers"], SCORE, 1)


def test_going_back_to_an_earlier_wording_takes_a_score_and_no_call(cli, trusted, server):
    edit("rubric.yaml", "    scale", GUIDANCE)
    cli("score")
    edit("rubric.yaml", GUIDANCE, "    scale")
    status = cli.json("status")
    assert (kinds(status), status["verdict"], status["to_score"]["calls"]) == (["rubric"], None, 0)
    assert (follow(cli)[0], len(server.requests)) == ([SCORE, AUDIT], 200)


def test_other_settings_make_another_judge(cli, trusted):
    edit("judgeaudit.toml", "run =", "temperature = 0\nrun =")
    status = cli.json("status")
    assert (kinds(status), status["verdict"], status["next"]) == (["judge"], None, SCORE)
    assert "--temperature" in status["stale"][0]["text"]


def test_settings_that_were_typed_are_kept_so_that_nothing_is_paid_twice(cli, project):
    cli("score", "--temperature", "0", "--repeats", "2")
    assert cli.json("status")["stale"] == []
    append("logs.jsonl", logs(103, start=100))
    status = cli.json("status")
    assert (status["next"], status["to_score"]["calls"]) == (f"{SCORE} --temperature 0.0 --repeats 2", 6)


def test_a_typed_field_of_the_request_is_given_back_as_it_must_be_typed(cli, project, server):
    cli("score", "--param", 'reasoning_effort="low"')
    append("logs.jsonl", logs(103, start=100))
    assert (cli(*shlex.split(cli.json("status")["next"])[1:]).exit_code, len(server.requests)) == (0, 103)


def test_replies_that_cannot_be_read_are_not_asked_for_again(cli, project, server):
    server.respond = lambda request: chat("banana")
    cli("score")
    assert cli.json("status")["next"] == "judgeaudit export --out failures.csv"
    assert cli("export", "--out", "failures.csv").exit_code == 0
    assert {row["status"] for row in read("failures.csv") if row["explanation"]} == {"unparsed"}
    edit("rubric.yaml", "    scale", GUIDANCE)
    assert cli.json("status")["next"] == SCORE


def test_labels_that_only_lack_scores_are_scored_before_more_are_asked_for(cli, trusted):
    Path("run.db").unlink()
    cli("score", "--sample", "20")
    lines, status = follow(cli)
    assert (lines, status["verdict"]) == ([f"{SCORE} --only labels.csv", AUDIT], "trust")


@pytest.mark.slow
def test_logs_that_were_rotated_lead_on(cli, trusted):
    write("logs.jsonl", logs(400, start=200))
    assert (cli.json("status")["next"], cli("audit").exit_code) == (SCORE, 2)
    lines, status = follow(cli)
    assert (lines[0], status["verdict"], status["answers"]) == (SCORE, "trust", 200)


@pytest.mark.slow
@pytest.mark.parametrize("way", ["same_question", "label again"])
@pytest.mark.parametrize(
    "new", ["name: good\n    question: Is the sum right?", "name: right\n    question: Is the sum right?"]
)
def test_a_rubric_that_is_rewritten_after_the_first_labels_leads_on(cli, server, way, new):
    cli("init", "--from", as_json_lines(logs(200)), "--judge", JUDGE)
    with a_rater(30):
        cli("label")
    Path("rubric.yaml").write_text(f"name: sums\ncriteria:\n  - {new}\n    scale: {{type: binary}}\n")
    assert kinds(cli.json("status")) == ["labels"]
    if way == "same_question":
        edit("judgeaudit.toml", "run =", "same_question = true\nrun =")
    _, status = follow(cli)
    assert status["verdict"] == "trust"


@pytest.mark.slow
@pytest.mark.parametrize("keys", ["", 'same_question = true\ncolumn = ["human.right=good", '])
def test_a_criterion_that_became_two_leads_on(cli, server, keys):
    cli("init", "--from", as_json_lines(logs(200)), "--judge", JUDGE)
    with a_rater(30):
        cli("label")
    criteria = [{"name": name, "question": f"Is it {name}?", "scale": {"type": "binary"}} for name in ("right", "true")]
    Path("rubric.yaml").write_text(json.dumps({"name": "sums", "criteria": criteria}))
    status = cli.json("status")
    assert (status["next"], kinds(status), "in judgeaudit.toml" in status["stale"][0]["text"]) == (
        SCORE,
        ["labels"],
        True,
    )
    if keys:
        edit("judgeaudit.toml", "column = [", keys)
        assert cli.json("status")["labelled"]["answers"] == 30
    assert follow(cli)[1]["verdict"] == "trust"


def test_a_saved_audit_that_no_longer_holds_is_stale(cli, trusted):
    Path("audit.json").write_text(cli("audit", "--json").stdout)
    assert kinds(cli.json("status")) == []
    write("labels.csv", [row | {"score": "pass"} for row in read("labels.csv")])
    assert kinds(cli.json("status")) == ["saved_audit"]


def test_an_address_in_the_run_file_is_never_offered(cli, project, server, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    cli("score", "--base-url", server.url)
    assert cli.json("status")["next"] == LABEL
    append("logs.jsonl", logs(103, start=100))
    status = cli.json("status")
    assert (status["next"], status["to_score"]["calls"]) == (f"{SCORE} --base-url ADDRESS", 3)
    assert str(server.server_port) not in json.dumps(status)


def test_a_function_in_the_run_file_is_neither_imported_nor_offered(cli, project):
    edit("judgeaudit.toml", JUDGE, "mock")
    Path("in_the_clone.py").write_text("def judge(item, criterion):\n    return 'pass'\n")
    cli("score", "--judge", "python:in_the_clone:judge")
    Path("in_the_clone.py").unlink()
    sys.modules.pop("in_the_clone")
    assert cli.json("status")["judgments"]["scored"] == 100
    append("logs.jsonl", logs(103, start=100))
    assert cli.json("status")["next"] == f"{SCORE} --judge JUDGE"


def test_a_run_that_stopped_is_resumed(cli, project):
    assert cli("score", "--max-cost", "0.002", "--concurrency", "1").exit_code == 1
    status = cli.json("status")
    assert (status["next"], status["judgments"]["not_asked"] > 0) == (SCORE, True)
    assert status["to_score"]["calls"] == 100 - status["judgments"]["scored"]


def test_a_sample_that_was_scored_on_purpose_goes_on_to_labels(cli, project):
    cli("score", "--sample", "40")
    status = cli.json("status")
    assert (status["next"], status["stale"], status["to_score"]["calls"]) == (LABEL, [], 60)


def test_a_few_failures_do_not_hold_the_project_at_scoring(cli, project, server):
    server.respond = lambda it: failure(400, "No.") if "1007 +" in it.prompt else scored(truth(it.prompt))
    cli("score")
    status = cli.json("status")
    assert (status["judgments"]["scored"], status["judgments"]["failed"], status["next"]) == (99, 1, LABEL)


def test_a_batch_that_is_out_is_waited_for(cli, project):
    cli("batch", "write", "--out", "requests")
    assert cli.json("status")["next"].startswith("judgeaudit batch read RESULTS.jsonl")


def test_the_page_goes_on_beside_a_table_of_the_users_own(cli, trusted):
    write("labels.csv", own := read("labels.csv")[:10])
    lines, status = follow(cli)
    assert (lines[0], status["verdict"], read("labels.csv")) == (LABEL, "trust", own)
    assert status["labelled"]["files"] == ["labels.csv", "labels-more.csv"]


def test_with_every_answer_labelled_it_asks_for_no_more(cli, project):
    write("logs.jsonl", logs(12))
    lines, status = follow(cli)
    assert (lines, status["verdict"]) == ([SCORE, LABEL, AUDIT], "inconclusive")
