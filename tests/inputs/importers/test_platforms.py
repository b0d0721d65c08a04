"""The tracing platforms' exports, on files that their own SDKs wrote (see makers/)."""

import csv
import json
import random
import shutil
from pathlib import Path

import pytest

from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources, build_evidence
from judgeaudit.evidence.eligibility import Purpose
from tests.inputs.importers.test_exports import ODD, slots
from tests.support.platforms import assert_reads_the_review, by_question, decision, read
from tests.support.tables import rubric, write

FILES = Path(__file__).parent / "platform_files"


def records(file):
    text = (FILES / file).read_text()
    found = list(map(json.loads, text.splitlines())) if file.endswith(".jsonl") else json.loads(text)
    return (
        [row for page in found for row in page["data"]]
        if file in ("langfuse.jsonl", "langfuse-experiment.jsonl")
        else found
    )


def saved(tmp_path, content, name="export.json"):
    (tmp_path / name).write_text(json.dumps(content))
    return tmp_path / name


@pytest.mark.parametrize(
    ("file", "lacks"),
    [
        ("mlflow.jsonl", ()),
        ("mlflow-frame.json", ()),
        ("mlflow-frame.csv", ()),
        ("mlflow-rest.json", ("has_tool_calls",)),
        ("phoenix.json", ()),
        ("phoenix-experiment.json", ("has_tool_calls", "has_sessions")),
        ("langfuse.jsonl", ("records_failures",)),
        ("langfuse-older.jsonl", ("has_tool_calls", "records_failures")),
        ("langsmith.jsonl", ()),
        ("langsmith-query.jsonl", ()),
    ],
)
def test_one_export_gives_scores_labels_texts_and_times(cli, file, lacks):
    assert_reads_the_review(FILES / file, **dict.fromkeys(lacks, False))
    verdict, codes, _ = decision(cli, FILES / file, "--label", "source:api=skip")
    assert verdict == "inconclusive"
    assert {"labels_not_blind", "labels_handpicked"} <= codes


PACKINGS = {
    "a list": json.dumps,
    "lines": lambda rows: "\n".join(map(json.dumps, rows)),
    "lines from Windows": lambda rows: "\ufeff" + "".join(f"{json.dumps(row)}\r\n\r\n" for row in rows),
    "pretty, end to end": lambda rows: "\n".join(json.dumps(row, indent=2) for row in rows),
    "pages with nothing between": lambda rows: "".join(json.dumps({"data": [row], "meta": {}}) for row in rows),
    "a list of pages that overlap": lambda rows: json.dumps([{"data": rows[:-1]}, {"data": rows[1:]}]),
    "backwards": lambda rows: json.dumps(rows[::-1]),
}


@pytest.mark.parametrize("name", ["export.json", "export.jsonl", "download"])
@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("file", ["mlflow.jsonl", "phoenix.json", "langfuse.jsonl", "langsmith.jsonl"])
def test_any_packing_by_any_name_reads_alike(tmp_path, file, packing, name):
    (tmp_path / name).write_bytes(PACKINGS[packing](records(file)).encode())
    assert_reads_the_review(tmp_path / name, records_failures=file != "langfuse.jsonl")
    assert set(read(tmp_path / name).scores.ratings.repeat) == {1}


def test_an_expectation_is_a_reference_and_a_tag_a_field():
    scores, labels = read(FILES / "mlflow.jsonl")
    references = {item.reference for item in scores.items.values()}
    assert references == {"Eight", '["vinegar"]', None}
    assert set(labels.ratings.source) == {"rater-1"}
    assert {item.fields["topic"] for item in scores.items.values()} == {"home"}


def test_scores_without_texts_audit_and_say_what_they_lack(cli, tmp_path):
    scores, labels = read(FILES / "phoenix-annotations.csv")
    assert len(labels) == 2
    assert scores.items["legs"].fields["time"] == "2026-03-02T10:00:00+00:00"
    assert any("no text for 4 of its 4" in note for note in scores.notes)
    assert decision(cli, FILES / "phoenix-annotations.csv")[0] == "inconclusive"
    spans = saved(tmp_path, {"data": [row for row in records("phoenix.json") if "context" in row]})
    assert read(FILES / "phoenix-annotations.csv", items=spans).scores.items["boil"].output == "It boils at 70 C."


def test_a_step_with_its_own_score_is_an_item_of_its_traces_group(tmp_path):
    rows = [row | {"span_id": "look_up"} if row.get("span_id") == "kettle" else row for row in records("phoenix.json")]
    step = read(saved(tmp_path, rows)).scores.items["look_up"]
    assert (step.input, step.output, step.group) == ("spider", "8 legs", "chat-1")


def test_a_conversation_is_split_into_question_and_answer(tmp_path):
    asked = {"type": "human", "content": "Legs?"}
    call = {"type": "ai", "content": "", "tool_calls": [{"name": "count", "args": {"of": "legs"}, "id": "1"}]}
    turns = [asked, call, {"type": "tool", "content": "8", "tool_call_id": "1"}, {"type": "ai", "content": "Eight."}]
    rows = records("langsmith.jsonl")
    rows[0] |= {"inputs": {"messages": [asked]}, "outputs": {"messages": turns}}
    item = read(saved(tmp_path, rows)).scores.items[rows[0]["id"]]
    assert ([(each.role, each.content) for each in item.input], item.output) == ([("user", "Legs?")], "Eight.")
    assert [step.kind for step in item.contents["output"].steps] == ["call", "result", "message"]


def test_a_failed_call_is_no_score_whatever_number_it_has(tmp_path):
    rows = [row | {"score": 0} if (row.get("extra") or {}).get("error") else row for row in records("langsmith.jsonl")]
    scores, _ = read(saved(tmp_path, rows))
    assert by_question(scores, scores.ratings)["moon"] == "error"


@pytest.mark.parametrize(("file", "source"), [("langfuse.jsonl", "API"), ("langsmith.jsonl", "api")])
def test_a_source_that_may_be_either_is_asked_about(cli, file, source):
    refusal = cli("audit", FILES / file)
    assert refusal.exit_code != 0
    assert f"--label source:{source}=judge" in refusal.stderr
    assert read(FILES / file, labels={f"source:{source}:thumb": "judge"}).scores.rubric.find("thumb")
    scores, _ = read(FILES / file, labels={f"source:{source}": "person"})
    assert any('no judge scored "thumb"' in note for note in scores.notes)
    with pytest.raises(InputError, match="Give judge, person or skip"):
        read(FILES / file, labels={f"source:{source}": "robot"})


def test_mlflow_asks_apart_about_scores_and_overrides_with_no_source(tmp_path):
    traces = records("mlflow.jsonl")
    for assessment in (each for trace in traces for each in trace["info"]["assessments"]):
        if assessment.get("overrides") or assessment["source"]["source_type"] == "LLM_JUDGE":
            assessment["source"] = {"source_type": "CODE", "source_id": "default"}
    path = saved(tmp_path, traces)
    with pytest.raises(InputError, match=r'labels={"source:override": "person"}'):
        read(path, labels={"source:default": "judge"})
    scores, labels = read(path, labels={"source:default": "judge", "source:override": "person"})
    assert by_question(scores, labels.ratings) == {"legs": 1, "boil": 0}


def test_ids_may_come_from_a_tag(tmp_path):
    traces = records("mlflow.jsonl")
    for number, trace in enumerate(traces):
        trace["info"]["tags"]["ticket"] = f"T{number}"
    scores, labels = read(saved(tmp_path, traces), columns={"scores.id": "ticket"})
    assert scores.ids == {"T0", "T1", "T2", "T3"}
    assert by_question(scores, labels.ratings) == {"legs": 1, "boil": 0}
    assert "look_up" in scores.items["T3"].text("output")
    with pytest.raises(InputError, match='4 traces have "home"'):
        read(saved(tmp_path, traces), columns={"scores.id": "topic"})


def test_a_langfuse_trace_with_no_texts_takes_those_of_its_root(tmp_path):
    trace = {"id": "moon", "timestamp": "2026-03-05T09:00:00Z", "sessionId": "chat-2"}
    moon = read(saved(tmp_path, [*records("langfuse.jsonl"), trace])).scores.items["moon"]
    assert (moon.output, moon.group) == ("Mostly the wind.", "chat-2")


def test_labels_under_another_name_are_mapped(tmp_path):
    rows = [
        row | {"name": "Reviewed"} if row.get("source") == "ANNOTATION" else row for row in records("langfuse.jsonl")
    ]
    scores, labels = read(saved(tmp_path, rows), columns={"human.correct": "reviewed"})
    assert by_question(scores, labels.ratings) == {"legs": 1, "boil": 0}


def test_langfuse_says_what_it_left_out_and_what_was_not_exported(tmp_path):
    assert any("left out 2 rows of text" in note for note in read(FILES / "langfuse.jsonl").scores.notes)
    first_page = json.loads((FILES / "langfuse.jsonl").read_text().splitlines()[0])
    assert any("may not be all" in note for note in read(saved(tmp_path, first_page)).scores.notes)
    del first_page["data"][1]["subject"]
    with pytest.raises(InputError, match=r"export\.json, row 2: .* fields=details,subject,annotation"):
        read(saved(tmp_path, first_page))


def test_langsmiths_means_are_not_taken_for_a_judges_scores_unasked():
    with pytest.raises(InputError, match="averaged with the judge's"):
        read(FILES / "langsmith-table.csv")
    scores, _ = read(FILES / "langsmith-table.csv", labels={"source:feedback": "judge"})
    assert by_question(scores, scores.ratings) == {"legs": 1, "boil": 0.5, "kettle": 1, "moon": "error"}


def test_a_file_whose_own_columns_are_named_stays_an_ordinary_table():
    columns = {"id": "span_id", "score": "result.score", "judge": "annotator_kind"}
    assert read(FILES / "phoenix-annotations.csv", columns=columns).scores.judge_names == ["HUMAN", "LLM"]


@pytest.mark.parametrize(
    "columns",
    [
        "name source data_type value",
        "trace_id start_time type",
        "trace_id run_type",
        "trace_id assessments",
        "annotator_kind",
        "example_id annotations",
        "user_input response",
    ],
)
def test_a_table_that_shares_some_columns_with_a_platform_is_no_export(tmp_path, columns):
    write(tmp_path / "own.jsonl", [{"id": "q1", "score": "pass"} | dict.fromkeys(columns.split(), "x")])
    assert read(tmp_path / "own.jsonl").scores.judge_names == ["judge"]


def test_a_command_that_leaves_doubtful_labels_out_gives_the_way_to_vouch_for_them():
    evidence = build_evidence(Sources(FILES / "phoenix.json"))
    assert not len(evidence.labels(Purpose.CORRECT))
    assert 'labels={"raters": "blind"' in evidence.notes(Purpose.CORRECT)[-1]


@pytest.mark.parametrize("file", ["ragas.csv", "ragas.json"])
def test_ragas_nan_is_a_failure_and_annotations_meet_their_samples(file):
    scores, labels = read(FILES / file, human=FILES / "ragas-annotations.json")
    assert by_question(scores, scores.ratings) == {"legs": 1, "boil": 1, "kettle": 1, "moon": "error"}
    assert by_question(scores, scores.ratings, "faithfulness") == {"legs": 1, "boil": 0.25, "kettle": 0.5, "moon": 0}
    assert by_question(scores, labels.ratings) == {"legs": 1, "boil": 0, "kettle": 1}
    assert labels.has_unfit_origin.all()
    legs = next(iter(scores.items.values()))
    assert [step.text for step in legs.contents["context"].steps] == ["Eight", "It's so."]


def test_ragas_reads_alike_after_a_spreadsheet(tmp_path):
    header, *rows = csv.reader((FILES / "ragas.csv").read_text().splitlines())
    with (tmp_path / "saved.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerow(name.replace("_", " ").title() for name in header)
        writer.writerows([*row[:-1], row[-1].replace(".", ",")] for row in rows[::-1])
    scores, _ = read(tmp_path / "saved.csv")
    assert scores.ids == read(FILES / "ragas.csv").scores.ids
    assert by_question(scores, scores.ratings, "Faithfulness") == {"legs": 1, "boil": 0.25, "kettle": 0.5, "moon": 0}


def test_ragas_annotations_audit_alone_and_turns_keep_their_calls(cli):
    assert {"labels_not_blind", "labels_handpicked"} <= decision(cli, FILES / "ragas-annotations.json")[1]
    (item,) = read(FILES / "ragas-turns.csv").scores.items.values()
    assert item.output == "A spider has eight legs."
    assert "look_up" in item.text("output")


@pytest.mark.parametrize("file", ["mlflow.jsonl", "phoenix.json", "langfuse.jsonl", "langsmith.jsonl", "ragas.csv"])
def test_an_export_can_be_scored_again_and_is_never_overwritten(cli, file):
    shutil.copy(FILES / file, file)
    Path("r.yaml").write_text(json.dumps(rubric()))
    assert cli.json("score", file, "--rubric", "r.yaml", "--judge", "mock", "--run", "run.db")["scored"] == 4
    assert "is an export of" in cli("sample", "run.db", "--n", 2, "--out", shutil.copy(file, "x.csv"), "--force").stderr


def test_a_sheet_takes_the_place_of_the_exports_own_labels(cli, tmp_path):
    write(tmp_path / "labels.csv", [{"id": "legs", "score": "pass"}, {"id": "boil", "score": "fail"}])
    codes = decision(cli, FILES / "phoenix.json", "--human", "labels.csv")[1]
    assert codes.isdisjoint({"labels_not_blind", "labels_handpicked"})


def test_a_line_that_is_cut_short_is_named(tmp_path):
    (tmp_path / "cut.jsonl").write_text((FILES / "mlflow.jsonl").read_text()[:-200])
    with pytest.raises(InputError, match=r"cut\.jsonl, line 4: this is not valid JSON"):
        read(tmp_path / "cut.jsonl")


# These two hold no scores, so they are refused whatever their shape.
SCORELESS = {"langfuse-download.json", "langfuse-traces.json"}


@pytest.mark.parametrize("file", sorted({path.name for path in FILES.glob("*.json*")} - SCORELESS))
def test_a_misshapen_export_is_read_or_refused(tmp_path, file):
    chance = random.Random(0)

    def outcome():
        document = records(file)
        for _ in range(chance.randint(1, 4)):
            node, key = chance.choice(list(slots(document)) or [({0: 0}, 0)])
            if chance.random() < 0.3:
                del node[key]
            else:
                node[key] = json.loads(json.dumps(chance.choice(ODD)))
        try:
            read(saved(tmp_path, document), labels={"source:api": "judge"} if "experiment" in file else None)
        except InputError as error:
            assert "export.json" in str(error)
            return "refused"
        return "read"

    assert {outcome() for _ in range(100)} == {"read", "refused"}
