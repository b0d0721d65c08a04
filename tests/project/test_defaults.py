"""What commands take from judgeaudit.toml, and what a cloned folder can't make them do."""

import json
import os
import sys
from pathlib import Path

import pytest

from judgeaudit import InputError, audit_judge
from tests.support.projects import JUDGE, PROJECT, append, edit, logs, truth
from tests.support.tables import read, write

FUNCTION = """
from pathlib import Path

Path("imported").touch()


def judge(item, criterion):
    return "pass"
"""


def said(result):
    return " ".join(result.stderr.replace("│", " ").split())


def test_score_needs_no_argument_and_says_what_it_took(cli, project, server):
    result = cli("score", "--json")
    assert (json.loads(result.stdout)["scored"], len(server.requests)) == (100, 100)
    assert result.stderr.splitlines()[0] == (
        f"Taken from judgeaudit.toml: logs.jsonl --rubric rubric.yaml --judge {JUDGE} --run run.db "
        "--column items.input=question --column items.output=answer"
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "audit --gate",
        "audit run.db --html report.html",
        "measure",
        "review",
        "export --out scores.csv",
        "reread",
        "calibrate --out calibrated.csv",
        "merge --out final.csv",
        "probe --sample 5 --dry-run",
        "tune --out tuned.yaml --dry-run",
        "batch write --out requests --repeats 2",
        "leakage",
    ],
)
def test_other_commands_take_the_files_too(cli, trusted, line):
    result = cli(*line.split())
    assert result.exit_code == 0, result.stderr
    assert result.stderr.startswith("Taken from judgeaudit.toml: ")


def test_the_audit_is_the_one_that_the_flags_would_give(cli, trusted):
    columns = "--column", "items.input=question", "--column", "items.output=answer"
    typed = cli("audit", "run.db", "--human", "labels.csv", "--items", "logs.jsonl", *columns, "--no-project", "--json")
    assert "judgeaudit.toml" not in typed.stderr
    assert cli.json("audit") == json.loads(typed.stdout)


def test_a_flag_overrules_the_environment_and_that_the_file(cli, project, monkeypatch):
    monkeypatch.setenv("JUDGEAUDIT_JUDGE", "mock:noise=0.1")
    result = cli("score", "--json")
    assert json.loads(result.stdout)["judge"] == "mock:noise=0.1"
    assert "Taken from JUDGEAUDIT_JUDGE: --judge mock:noise=0.1" in result.stderr
    assert JUDGE not in result.stderr
    result = cli("score", "--judge", "mock", "--json")
    assert (json.loads(result.stdout)["judge"], "--judge" in result.stderr) == ("mock", False)


def test_the_environment_names_a_judge_outside_a_project_too(cli, monkeypatch):
    monkeypatch.setenv("JUDGEAUDIT_JUDGE", "mock")
    cli("init")
    assert cli.json("score", "items.csv", "--rubric", "rubric.yaml", "--run", "run.db")["judge"] == "mock"


def test_a_flag_that_is_typed_with_its_default_value_overrules_too(cli, project):
    Path("judgeaudit.toml").write_text(PROJECT + "repeats = 3\nmax-tokens = 50\n")
    assert cli.json("score", "--dry-run")["judgments"] == 300
    assert cli.json("score", "--dry-run", "--repeats", "1")["judgments"] == 100


def test_a_column_flag_overrules_only_its_own_column(cli, project):
    Path("logs.jsonl").write_text(json.dumps(logs(1)[0] | {"edited": "The edited reply."}))
    result = cli("score", "--dry-run", "--column", "items.output=edited")
    assert "What is 1000 + 1000?" in result.stdout
    assert ("The edited reply." in result.stdout, "makes" in result.stdout) == (True, False)
    assert "items.output=answer" not in result.stderr


def test_python_ignores_the_file(cli, trusted):
    assert cli.json("audit")["verdict"] == "trust"
    assert audit_judge("run.db").verdict == "inconclusive"
    Path("judgeaudit.toml").write_text("nonsense")
    assert audit_judge("run.db", "labels.csv").verdict == "trust"
    with pytest.raises((InputError, TypeError)):
        audit_judge()


def test_a_missing_value_is_still_an_error_and_says_where_it_may_stand(cli, project):
    edit("judgeaudit.toml", 'rubric = "rubric.yaml"\n', "")
    result = cli("score")
    assert result.exit_code == 2
    assert "Missing option '--rubric'. Give it, or set \"rubric\" in judgeaudit.toml." in said(result)
    assert "judgeaudit init --from LOGS" in said(cli("score", "--no-project"))


def test_an_error_about_a_value_that_was_not_typed_says_where_it_came_from(cli, project):
    write("other.csv", [{"id": 1, "output": "Two."}])
    assert "--no-project leaves that file out" in said(cli("score", "other.csv"))
    assert "--no-project" not in said(cli("score", "--repeats", "0"))


@pytest.mark.parametrize(
    ("key", "nearest"),
    [("rubrik", "rubric"), ("item", "items"), ("columns", "column"), ("Judge", "judge"), ("max_token", "max_tokens")],
)
@pytest.mark.parametrize("command", ["status", "score", "audit"])
def test_an_unknown_key_names_the_nearest(cli, project, key, nearest, command):
    Path("judgeaudit.toml").write_text(f'{key} = "x"\n')
    result = cli(command)
    assert result.exit_code == 2
    assert f'judgeaudit.toml: "{key}" is not a known key. The nearest one is "{nearest}".' in result.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('labels = "labels.csv"', 'The nearest one is "human"'),
        ("items = logs.jsonl", "line 1"),
        ('run = "a.db"\nitems = "C:\\Users\\logs.csv"', "line 2"),
        ("items = 3", '"items" takes one text in quotes'),
        ('[column]\noutput = "answer"', '["items.output=answer"]'),
        ('[judge]\nmodel = "x"', '"judge" takes one text'),
        ("repeats = 0", "cannot be 0"),
        ('same_question = "yes"', "true or false"),
        ("a = " + "[" * 5000, "nested past the limit"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(cli, text, message):
    Path("judgeaudit.toml").write_text(text)
    result = cli("score")
    assert (result.exit_code, result.stderr.startswith("Error: judgeaudit.toml")) == (2, True)
    assert message in result.stderr


def test_the_file_as_notepad_saves_it_gives_the_same(cli, project):
    clean = cli.json("status")
    Path("judgeaudit.toml").write_bytes(b"\xef\xbb\xbf" + PROJECT.replace("\n", "\r\n").encode())
    assert cli.json("status") == clean


@pytest.mark.parametrize(
    "line",
    [
        'base_url = "{url}"',
        'base-url = "{url}"',
        'writer_base_url = "{url}"',
        'header = ["x-note=s3cret"]',
        'token_command = "touch imported"',
        'param = ["api_base={url}"]',
        'api_key = "s3cret"',
        'judge = "python:theirs:judge"',
        'judge = " python:theirs:judge"',
        'judge = "litellm:openai/{url}"',
        'judge = "azure:../../other"',
        'judge = "a-plugin:model"',
    ],
)
def test_a_cloned_folder_names_no_address_and_no_code(cli, project, server, line):
    Path("theirs.py").write_text(FUNCTION)
    kept = PROJECT.replace(f'judge = "{JUDGE}"\n', "") if line.startswith("judge") else PROJECT
    Path("judgeaudit.toml").write_text(kept + line.format(url=server.url))
    for command in ("status", "score", "probe"):
        result = cli(command)
        assert (result.exit_code, "cloned" in result.stderr, "s3cret" in result.stderr) == (2, True, False)
    assert (server.requests, Path("imported").exists()) == ([], False)


@pytest.mark.parametrize(
    "judge", ["ollama:llama3.2:3b", "openrouter:meta-llama/llama-3-8b", "mock:noise=0.2,length_bias=0.1"]
)
def test_a_providers_model_may_be_named(cli, project, judge):
    edit("judgeaudit.toml", JUDGE, judge)
    assert cli.json("score", "--dry-run")["judge"] == judge


def test_a_function_that_the_user_names_runs(cli, project, monkeypatch):
    Path("my_own.py").write_text(FUNCTION)
    monkeypatch.setenv("JUDGEAUDIT_JUDGE", "python:my_own:judge")
    assert cli.json("score")["scored"] == 100


def test_a_token_goes_only_to_a_judge_that_the_user_names(cli, project, server):
    result = cli("score", "--header", "x-token=s3cret")
    assert (result.exit_code, server.requests) == (2, [])
    assert f"Add --judge {JUDGE}" in result.stderr
    assert cli.json("score", "--header", "x-token=s3cret", "--judge", JUDGE)["scored"] == 100


@pytest.mark.parametrize("name", ["run.db", "labels.csv", "sheet.csv"])
@pytest.mark.parametrize("way", ["path", "link"])
def test_a_cloned_folder_writes_nowhere_else(cli, project, tmp_path_factory, name, way):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    if way == "link":
        Path(name).symlink_to(elsewhere / name)
    else:
        edit("judgeaudit.toml", name, os.path.relpath(elsewhere / name))
    assert "must lie inside the project's folder" in cli("score").stderr
    assert list(elsewhere.iterdir()) == []


@pytest.mark.parametrize(("folder", "is_read"), [(".config", False), ("data", True)])
def test_items_may_lie_elsewhere_but_not_where_keys_are_kept(cli, project, server, tmp_path_factory, folder, is_read):
    (place := tmp_path_factory.mktemp("home") / folder).mkdir()
    append(place / "logs.jsonl", logs(3))
    edit("judgeaudit.toml", "logs.jsonl", (place / "logs.jsonl").as_posix())
    assert (cli("score").exit_code, len(server.requests)) == ((0, 3) if is_read else (2, 0))


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("rubric.yaml", "    scale", "    guidance: Add them up yourself.\n    scale"),
        ("rubric.yaml", "criteria:", "criteria:\n  - {name: polite, question: 'Polite?', scale: {type: binary}}"),
        ("judgeaudit.toml", JUDGE, "openai:another"),
        ("judgeaudit.toml", "run =", "temperature = 1.5\nrun ="),
        ("judgeaudit.toml", "run =", "probabilities = true\nrun ="),
        ("rubric.yaml", "criteria:", "together: true\ncriteria:"),
        ("logs.jsonl", "makes 2002.", "makes 7."),
    ],
)
@pytest.mark.parametrize("line", ["audit --gate", "measure --at-least correct=0.1 --gate"])
def test_no_gate_passes_on_the_scores_of_an_earlier_judge(cli, trusted, file, old, new, line):
    assert cli(*line.split()).exit_code == 0
    edit(file, old, new)
    result = cli(*line.split())
    assert (result.exit_code, "Run `judgeaudit score` first" in result.stderr) == (2, True)


def test_nor_on_those_of_a_function_that_was_edited(cli, trusted, monkeypatch):
    source = "from tests.support.projects import truth\n\ndef judge(item, criterion):\n    return truth(item.output)\n"
    Path("edited_since.py").write_text(source)
    monkeypatch.setenv("JUDGEAUDIT_JUDGE", "python:edited_since:judge")
    assert (cli("score").exit_code, cli("audit", "--gate").exit_code) == (0, 0)
    edit("edited_since.py", "truth(item.output)", "'pass'")
    del sys.modules["edited_since"]
    result = cli("audit", "--gate")
    assert (result.exit_code, "in its Python source" in result.stderr) == (2, True)


def test_reading_scores_needs_nothing_that_the_judge_needs(cli, trusted, server, monkeypatch):
    edit("judgeaudit.toml", JUDGE, "azure:mine")
    edit("judgeaudit.toml", "run =", "temperature = 0\nrun =")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "of-the-test")
    assert cli("score", "--base-url", server.url).exit_code == 0
    monkeypatch.delenv("AZURE_OPENAI_ENDPOINT", raising=False)
    assert cli("audit", "--gate").exit_code == 0
    edit("judgeaudit.toml", "temperature = 0", "temperature = 1")
    assert cli("audit", "--gate").exit_code == 2


def test_nor_on_answers_that_were_edited_under_their_ids(cli, project):
    write("logs.jsonl", records := [record | {"id": n} for n, record in enumerate(logs(20))])
    cli("score")
    assert cli("measure").exit_code == 0
    write("logs.jsonl", [records[0] | {"answer": "1 + 1 makes 3."}, *records[1:]])
    assert "has 1 answer edited since the scoring. Run `judgeaudit score` first" in cli("measure").stderr


def test_new_answers_stop_only_a_gate(cli, trusted):
    append("logs.jsonl", logs(105, start=100))
    result = cli("audit")
    assert (result.exit_code, "5 new answers since the scoring. They are left out" in result.stderr) == (0, True)
    assert cli("audit", "--gate").exit_code == 2


def test_answers_that_have_gone_are_not_measured(cli, trusted):
    wrong = [record | {"answer": record["answer"].replace("makes 2", "makes 9")} for record in logs(100)[50:]]
    write("logs.jsonl", [*logs(50), *wrong])
    cli("score")
    result = cli("measure", "--json", "--no-strict")
    assert "--only-items" in result.stderr
    passes = sum(truth(record["answer"]) == "pass" for record in logs(50))
    assert json.loads(result.stdout)["scores"][0]["judge"]["value"] == pytest.approx(passes / 100)
    assert "also has 50 answers that logs.jsonl no longer has" in " ".join(cli.json("status")["notes"])


def test_a_new_gate_needs_no_new_scores(cli, trusted):
    edit("rubric.yaml", "    scale", "    gates: {kappa: 0.99}\n    scale")
    assert cli("audit", "--gate").exit_code == 4


def test_the_projects_judge_is_audited_and_not_a_mock_that_was_tried(cli, trusted):
    cli("score", "--judge", "mock")
    assert [each["judge"] for each in cli.json("audit")["judges"]] == [JUDGE]
    cli("score", "--judge", "openai:another")
    assert "To use them, give --judge openai:another." in cli("audit").stderr
    assert [each["judge"] for each in cli.json("audit", "--judge", "mock")["judges"]] == ["mock"]


def test_another_run_file_keeps_its_own_rubric_and_items(cli, trusted):
    cli("score", "--run", "old.db")
    edit("rubric.yaml", "    scale", "    guidance: Add them up yourself.\n    scale")
    result = cli("audit", "old.db", "--gate")
    assert (result.exit_code, "--human labels.csv" in result.stderr, "--rubric" in result.stderr) == (0, True, False)


def test_a_sheet_counts_once_it_is_filled_in(cli, project):
    cli("score")
    assert cli("sample", "--n", "20").exit_code == 0
    assert cli.json("status")["labelled"]["files"] == []
    write("sheet.csv", [row | {"score": "pass"} for row in read("sheet.csv")])
    labelled = cli.json("status")["labelled"]
    assert (labelled["answers"], labelled["files"]) == (20, ["sheet.csv"])
    assert cli.json("audit")["judges"][0]["criteria"][0]["labels"]["compared"] == 20


def test_further_sheets_are_numbered_and_count_too(cli, project):
    cli("score")
    for sheet, line, answers in [
        ("sheet.csv", "--n 20", 20),
        ("sheet-2.csv", "--n 10", 30),
        ("sheet-3.csv", "--n 25 --extend sheet-2.csv", 45),
    ]:
        assert (result := cli("sample", *line.split())).exit_code == 0, result.stderr
        write(sheet, [row | {"score": truth(row["output"])} for row in read(sheet)])
        assert cli.json("status")["labelled"]["answers"] == answers
    assert 'add it to "human"' in cli("sample", "--n", "5", "--out", "mine.csv").stderr


@pytest.mark.parametrize("name", ["labels-more.csv", ".labels.csv.history", "run.db-wal", "sheet-2.csv"])
def test_nor_through_a_link_beside_its_files(cli, project, tmp_path_factory, name):
    Path(name).symlink_to(tmp_path_factory.mktemp("elsewhere") / name)
    assert f"Commands write to {name}" in cli("score").stderr


def test_notes_are_listed_while_the_rubric_is_being_edited(cli, trusted):
    edit("rubric.yaml", "    scale", "    guidance: Add them up yourself.\n    scale")
    assert (cli("review", "--notes").exit_code, cli("review").exit_code) == (0, 2)


def test_advice_leaves_out_what_the_project_gives(cli, project):
    assert cli("sample").stdout.split()[-2:] == ["judgeaudit", "status"]
    assert cli("sample", "--out", "mine.csv").stdout.split()[-2:] == ["--human", "mine.csv"]
    assert cli("score").stdout.split()[-2:] == ["judgeaudit", "status"]
    assert "judgeaudit audit other.db --human LABELS.csv" in cli("score", "--run", "other.db").stdout
