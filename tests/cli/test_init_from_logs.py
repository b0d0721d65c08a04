"""Starting a project from a file of logs."""

import json
import shlex
from pathlib import Path

import pytest

from judgeaudit import ReadOptions, init_project, load_rubric, score_items
from judgeaudit.cli.parsing import python_arguments
from judgeaudit.inputs.project import read_project
from judgeaudit.inputs.starter_rubric import is_starter
from judgeaudit.options.groups import ReadingOption
from tests.support.tables import write

EXPORTS = Path(__file__).parents[1] / "inputs" / "importers"
Q, A = "What is in box {i}?", "Box {i} holds a key."
USER, REPLY = {"role": "user", "content": Q}, {"role": "assistant", "content": A}
TEXTS = {"input": "question", "output": "answer"}
QA = {"question": Q, "answer": A}


def logs(row, name="logs.jsonl", *more):
    rows = [json.loads(json.dumps(row).replace("{i}", str(i)).replace("{half}", str(i // 2))) for i in range(6)]
    return write(name, [*rows, *more])


def scored(folder="."):
    project = read_project(Path(folder))
    reading = python_arguments(ReadingOption, project.reading)
    return score_items(project.items, project.rubric, project.judge, project.run, **reading).scored


@pytest.mark.parametrize(
    ("row", "columns"),
    [
        ({"prompt": Q, "completion": A, "prompt_tokens": 5}, {"input": "prompt", "output": "completion"}),
        ({"query": Q, "response": A, "response_time": "1.2s"}, {"input": "query", "output": "response"}),
        ({"User": "u{i}", "User Message": Q, "Bot Reply": A}, {"input": "user_message", "output": "bot_reply"}),
        ({"userMessage": Q, "botResponse": A}, {"input": "usermessage", "output": "botresponse"}),
        ({"data": QA}, {"input": "data.question", "output": "data.answer"}),
        (
            {"inputs": {"question": Q}, "outputs": {"answer": A}},
            {"input": "inputs.question", "output": "outputs.answer"},
        ),
        ({"messages": [USER, REPLY]}, {"input": "messages", "output": "messages"}),
        ({"messages": [USER], "response": A}, {"input": "messages", "output": "response"}),
        ({"messages": [USER, REPLY], "response": A}, {"input": "messages", "output": "messages"}),
        (
            {"conversations": [{"from": "human", "value": Q}, {"from": "gpt", "value": A}]},
            {"input": "conversations", "output": "conversations"},
        ),
        (
            {"instruction": Q, "input": "A list.", "output": A},
            {"input": "instruction", "output": "output", "context": "input"},
        ),
        (
            {"question": Q, "answer": "a key", "prediction": A},
            {"input": "question", "output": "prediction", "reference": "answer"},
        ),
        (
            {"request": {"model": "gpt-4o", "messages": [USER]}, "response": {"choices": [{"message": REPLY}]}},
            {"input": "request", "output": "response", "system": "request.model"},
        ),
        (
            {
                "request": {"max_tokens": 9, "messages": [USER]},
                "response": {"type": "message", "role": "assistant", "content": [{"type": "text", "text": A}]},
            },
            {"input": "request", "output": "response"},
        ),
        (
            QA | {"model": "m", "session_id": "s{half}", "timestamp": "2026-03-01", "request_id": "r{i}"},
            TEXTS | {"system": "model", "group": "session_id", "time": "timestamp", "id": "request_id"},
        ),
        (
            QA | {"expected_answer": "a key", "passages": ["a"]},
            TEXTS | {"reference": "expected_answer", "context": "passages"},
        ),
        (QA | {"id": "user{half}"}, TEXTS | {"group": "id"}),
        (QA | {"uid": "user{half}"}, TEXTS),
        (QA | {"system": "You are the keeper of the boxes."}, TEXTS | {"system_prompt": "system"}),
        (
            {"user_input": Q, "response": A, "session_id": "s{half}"},
            {"input": "user_input", "output": "response", "group": "session_id"},
        ),
    ],
)
def test_logs_as_people_have_them_are_found_and_scored(cli, row, columns):
    found = cli.json("init", "--from", logs(row))["logs"]
    assert (found["columns"], found["answers"]) == (columns, 6)
    assert found["example"]["output"] == A.format(i=0)
    assert Q.format(i=0) in found["example"]["input"]
    assert A.format(i=0) not in found["example"]["input"]
    assert is_starter(load_rubric("rubric.yaml"))
    assert scored() == 6


@pytest.mark.parametrize("pair", [("chosen", "rejected"), ("response_a", "response_b")])
def test_pairs_get_a_pairwise_criterion(cli, pair):
    found = cli.json("init", "--from", logs({"prompt": Q, pair[0]: A, pair[1]: "No idea."}))["logs"]
    assert (found["columns"]["output_a"], found["columns"]["output_b"]) == pair
    assert scored() == 12


@pytest.mark.parametrize(
    ("row", "named"),
    [
        (QA | {"response": "A key, I think."}, ["response: A key, I think.", "answer: Box 0"]),
        (QA | {"gpt4_says": "A key, I think."}, ["gpt4_says: A key", "answer: Box 0"]),
        (QA | {"prompt": "Be brief. " + Q}, ["prompt: Be brief.", "question: What"]),
        ({"instruction": Q, "output": "a key", "prediction": A}, ["prediction: Box 0", "output: a key"]),
        ({"Frage": Q, "Antwort": A}, ["frage: What", "antwort: Box 0"]),
        ({"article": Q, "output": A}, ["article: What"]),
    ],
)
def test_doubt_writes_nothing_and_gives_a_command_that_works(cli, row, named):
    result = cli("init", "my project", "--from", logs(row), "--judge", "mock", "--encoding", "cp1252")
    assert result.exit_code == 2
    assert all(each in result.stderr for each in named)
    assert not Path("my project").exists()
    assert cli(*shlex.split(result.stderr.splitlines()[-1])[1:]).exit_code == 0
    assert read_project(Path("my project")).reading["encoding"] == ["items=cp1252"]
    assert scored("my project") == 6


@pytest.mark.parametrize("name", ["logs.jsonl", "logs.csv"])
@pytest.mark.parametrize("own_id", [{}, {"id": "r{i}"}])
def test_failed_calls_are_left_out_even_if_they_come_later(cli, name, own_id):
    cli.json("init", "--from", logs(QA | own_id, name))
    logs(QA | own_id, name, {"question": "Why?", "answer": None, "error": "timeout"} | dict.fromkeys(own_id, "r9"))
    assert scored() == 6


@pytest.mark.parametrize("name", ["platform_files/mlflow.jsonl", "platform_files/ragas.csv", "files/promptfoo.json"])
def test_an_export_starts_a_project(cli, name):
    found = cli.json("init", "--from", EXPORTS / name)["logs"]
    assert found["tool"]
    assert scored() == found["answers"] == 4


def test_mlflow_traces_need_no_scores_and_one_that_failed_is_left_out(cli):
    traces = [json.loads(line) for line in (EXPORTS / "platform_files/mlflow.jsonl").read_text().splitlines()]
    for trace in traces:
        del trace["info"]["assessments"]
    traces[0]["info"] |= {"state": "ERROR", "response_preview": None}
    traces[0]["info"]["trace_metadata"].pop("mlflow.traceOutputs", None)
    for span in traces[0]["data"]["spans"]:
        span["attributes"].pop("mlflow.spanOutputs", None)
    result = cli.json("init", "--from", write("mlflow.jsonl", traces))
    assert (result["logs"]["tool"], scored()) == ("MLflow", 3)
    assert "left out 1 row with no answer" in result["notes"][0]


def test_it_ends_with_the_next_commands(cli):
    assert cli("init", "my eval", "--from", logs(QA)).stdout.split()[-5:] == [
        "cd",
        "'my",
        "eval'",
        "judgeaudit",
        "status",
    ]
    assert 'items = "../logs.jsonl"' in Path("my eval/judgeaudit.toml").read_text()
    assert "cd " not in cli("init", "--from", "logs.jsonl").stdout


def test_odd_column_names_stay_text(cli):
    odd = 'a"]\\judge="python:x'
    init_project(logs=logs({"question": Q, odd: A}), reading=ReadOptions(columns={"items.output": odd}))
    assert (read_project().judge, scored()) == ("mock", 6)


def test_it_overwrites_nothing(cli):
    assert init_project("first", logs=logs(QA)) == [Path("first/rubric.yaml"), Path("first/judgeaudit.toml")]
    own = Path("first/rubric.yaml").read_text().replace("a good answer", "a polite answer")
    Path("rubric.yaml").write_text(own)
    Path("labels.csv").write_text("id,score\n")
    result = cli.json("init", "--from", "logs.jsonl")
    assert result["written"] == ["judgeaudit.toml"]
    assert [note.split()[0] for note in result["notes"]] == ["rubric.yaml", "labels.csv"]
    assert Path("rubric.yaml").read_text() == own
    assert not is_starter(load_rubric("rubric.yaml"))
    before = Path("judgeaudit.toml").read_text()
    assert "is there already" in cli("init", "--from", "logs.jsonl", "--judge", "openai:x").stderr
    assert Path("judgeaudit.toml").read_text() == before


def test_logs_called_labels_are_not_written_to(cli):
    cli.json("init", "--from", logs(QA, "labels.csv"))
    assert read_project().human == (Path("my-labels.csv"),)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--from", "logs.jsonl", "--judge", "python:mine.py:judge"], "JUDGEAUDIT_JUDGE"),
        (["--from", "logs.jsonl", "--template", "agent"], "Give one"),
        (["--from", "absent.jsonl"], "absent.jsonl"),
        (["--from", "."], "Name one file"),
        (["--from", ".logs.jsonl"], "hidden"),
        (["--from", "gaps.jsonl"], "row 7: the id is empty"),
        (["--from", "bare.csv"], "header"),
        (["--from", "turns.jsonl"], "a row for each message"),
        (["--judge", "mock"], "--from"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(cli, arguments, said):
    logs(QA), logs(QA, ".logs.jsonl"), logs(QA | {"id": "r{i}"}, "gaps.jsonl", QA)
    write("turns.jsonl", [USER, REPLY])
    Path("bare.csv").write_text("What is in the box?,It holds a key.\nAnd in the bag?,It holds a map.\n")
    result = cli("init", "new", *arguments)
    assert (result.exit_code, Path("new").exists()) == (2, False)
    assert said in result.stderr


def test_a_broken_rubric_that_is_there_stops_it(cli):
    Path("rubric.yaml").write_text("criteria: 3\n")
    assert "Nothing was written" in cli("init", "--from", logs(QA)).stderr
    assert not Path("judgeaudit.toml").exists()


def test_the_text_in_an_object_of_the_users_own_is_the_answer(cli):
    logs({"request": {"user_message": "How long is it, {i}?"}, "response": {"text": "It is {i} days.", "ms": 5}})
    columns = cli.json("init", "--from", "logs.jsonl")["logs"]["columns"]
    assert (columns["input"], columns["output"]) == ("request.user_message", "response.text")


@pytest.mark.parametrize("other", [{}, {"Chat": "c{i}"}])
def test_columns_that_were_not_taken_are_named(cli, other):
    logs({"question": "How long is it, {i}?", "answer": "It is {i} days."} | other)
    notes = " ".join(cli.json("init", "--from", "logs.jsonl")["notes"])
    assert ('other columns ("chat")' in notes, "items.group=NAME" in notes) == (bool(other), bool(other))
