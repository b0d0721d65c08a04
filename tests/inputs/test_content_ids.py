"""Items that have no id get one from their content."""

import gzip
import json
import random

import pandas as pd
import polars as pl
import pytest

from judgeaudit import (
    InputError,
    ReadOptions,
    audit_judge,
    compare_systems,
    export_scores,
    find_leakage,
    measure_perplexity,
    measure_systems,
    score_items,
)
from judgeaudit.core.groups import Ties, group_answers
from judgeaudit.core.split import half_of
from judgeaudit.evidence.periods import outlines
from judgeaudit.inputs.items import read_items
from judgeaudit.inputs.table_source import read_table
from tests.support.tables import read, write

PLAIN = ReadOptions()
MAPPED = ReadOptions(columns={"items.input": "question", "items.output": "answer"})
RUBRIC = {"name": "r", "criteria": [{"name": "good", "question": "Is it good?", "scale": {"type": "binary"}}]}
MIXED = [
    {"input": "Où est le café ?", "output": "Là-bas,\nà gauche.", "context": ["one", "two"]},
    {"input": "2 + 2?", "output": "4", "context": None},
    {"input": "Cite it.", "output": "See a.", "context": None},
]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def logs(n=30, **more):
    return [{"question": f"Question {i}?", "answer": f"Answer {i}.", "uid": f"u{i}", **more} for i in range(n)]


def ids_by(column, source, options=PLAIN):
    return {item.field(column): item.id for item in read_items(source, options).values()}


def labels_used(audit):
    return audit.judges[0].criteria[0].counts.labelled


def test_the_way_ids_are_made_never_changes():
    assert list(read_items([{"input": "2 + 2?", "output": "4"}], PLAIN)) == ["ans-8b65622963b05fbc"]


def test_ids_survive_new_rows_another_order_and_new_columns():
    before, grown = ids_by("uid", logs(), MAPPED), logs(50, reference="r", topic="t")
    random.Random(0).shuffle(grown)
    assert before.items() <= ids_by("uid", grown, MAPPED).items()


@pytest.mark.parametrize("column", ["input", "output", "context", "system", "case"])
def test_another_text_is_another_answer(column):
    row = dict.fromkeys(["input", "output", "context", "system", "case"], "x")
    assert [len(each) for each in read_items([row, row | {column: "y"}], PLAIN)] == [20, 20]


@pytest.mark.parametrize("form", ["csv", "crlf", "xlsx", "parquet", "json", "gzip", "pandas", "polars"])
def test_ids_survive_another_format(form, tmp_path):
    frame = pd.DataFrame(MIXED)
    frame.to_csv("a.csv")
    (tmp_path / "crlf.csv").write_bytes((tmp_path / "a.csv").read_bytes().replace(b"\n", b"\r\n"))
    frame.replace({"4": 4}).to_excel("a.xlsx", index=False)
    pl.DataFrame(MIXED).write_parquet("a.parquet")
    (tmp_path / "a.json").write_text(json.dumps(MIXED))
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(write("a.jsonl", MIXED).read_bytes()))
    sources = {"crlf": "crlf.csv", "gzip": "a.jsonl.gz", "pandas": frame, "polars": pl.DataFrame(MIXED)}
    assert list(read_items(sources.get(form, f"a.{form}"), PLAIN)) == list(read_items("a.jsonl", PLAIN))


@pytest.mark.parametrize("times", [["9/1/2026", "10/1/2026", "25/1/2026"], [1770000009, 1770000010, 1770000011]])
def test_copies_are_numbered_by_time_whatever_the_files_order(times):
    rows = [
        {"input": "Hi", "output": "Hello", "timestamp": time, "a_tag": tag}
        for time, tag in zip(times, "zyx", strict=True)
    ]
    rows.append({"input": "Bye", "output": "Bye", "timestamp": times[2], "a_tag": "w"})
    before, after = ids_by("a_tag", [rows[1], rows[0], rows[3]]), ids_by("a_tag", rows[::-1])
    assert before.items() <= after.items()
    assert (after["y"], after["x"]) == (after["z"] + "-2", after["z"] + "-3")


def test_identical_rows_are_both_scored_and_counted():
    result = score_items([*logs(3), *logs(2)], RUBRIC, "mock", "run.db", reading=MAPPED)
    assert result.scored == 5
    assert any("2 repeated answers" in note for note in result.notes)


@pytest.mark.parametrize(
    "more", [lambda i, copy: {}, lambda i, copy: {"input": "Go."}, lambda i, copy: {"group": f"{i}/{copy}"}]
)
def test_copies_are_no_more_evidence_than_one(more):
    def width(copies):
        rows = [{"output": f"a{i}", "score": i % 2, **more(i, copy)} for i in range(20) for copy in range(copies)]
        found = measure_systems(rows, items=rows).model_dump()
        (estimate,) = {(each["low"], each["high"]) for each in estimates(found)}
        return estimate[1] - estimate[0]

    def estimates(value):
        if isinstance(value, dict) and value.get("low") is not None and value.get("value") == 0.5:
            yield value
        for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            yield from estimates(each)

    assert width(25) > 0.85 * width(1) > 0.3


def test_a_greeting_does_not_make_one_group_of_all_sessions():
    rows = [{"input": text, "output": "Sure.", "group": f"s{i}"} for i in range(20) for text in ("Hi", f"Task {i}")]
    assert len(set(group_answers([Ties.of(item) for item in read_items(rows, PLAIN).values()]).names)) == 20


def test_copies_fall_in_the_same_half():
    items = read_items([{"output": "Yes."}] * 20, PLAIN).values()
    assert len({half_of(item.id, Ties.of(item).by("id")) for item in items}) == 1


@pytest.mark.parametrize("raters", [["label"], ["ann", "bob"]])
def test_labels_in_a_copy_of_the_logs_join(raters):
    rows = [*logs(), *logs(2)]
    score_items(rows, RUBRIC, "mock", "run.db", reading=MAPPED)
    write("copy.csv", [row | dict.fromkeys(raters, i % 2) for i, row in enumerate(rows[::-1])])
    reading = ReadOptions(columns={**MAPPED.columns, "human.score": raters})
    assert labels_used(audit_judge("run.db", "copy.csv", reading=reading)) == 32


def test_an_answers_rows_on_several_criteria_share_its_id():
    rows = [{"input": "Hi", "output": "Hello", "criterion": name, "score": 1} for name in ("kind", "brief")]
    assert read_table(rows, "scores", PLAIN).ids() == [*read_items(rows[:1], PLAIN)] * 2


def test_labels_by_an_id_under_another_name_get_the_option_that_joins_them():
    score_items(logs(), RUBRIC, "mock", "run.db", reading=MAPPED)
    labels = [{"id": f"u{i}", "score": i % 2} for i in range(20)]
    with pytest.raises(InputError, match=r'"items\.id": "uid"'):
        audit_judge("run.db", labels)
    with pytest.raises(InputError, match=r'"items\.id": "uid"'):
        audit_judge("run.db", labels, items=logs(), reading=MAPPED)
    named = ReadOptions(columns={**MAPPED.columns, "items.id": "uid"})
    assert labels_used(audit_judge("run.db", labels, items=logs(), reading=named)) == 20

    by_uid = [{"uid": row["id"], "score": row["score"]} for row in labels]
    with pytest.raises(InputError, match=r'"human\.id": "uid"'):
        audit_judge("run.db", by_uid)
    assert labels_used(audit_judge("run.db", by_uid, reading=ReadOptions(columns={"human.id": "uid"}))) == 20


def test_items_or_scores_with_an_id_under_another_name_get_the_option():
    rated = [{"id": f"u{i}", "score": i % 2} for i in range(30)]
    with pytest.raises(InputError, match=r'"items\.id": "uid"'):
        audit_judge(rated, items=logs(), reading=MAPPED)
    with pytest.raises(InputError, match=r'"scores\.id": "uid"'):
        audit_judge(logs(score="pass"), rated, reading=MAPPED)


def test_a_copy_that_lacks_an_identifying_column_is_told_so():
    score_items(logs(system="v1"), RUBRIC, "mock", "run.db", reading=MAPPED)
    with pytest.raises(InputError, match="Neither has ids of its own"):
        audit_judge("run.db", logs(score="pass"), reading=MAPPED)


@pytest.mark.parametrize("text", ["Why?,Because.\nHow?,Like so.\n", "input|output\nWhy?|Because.\n"])
def test_a_misread_file_is_still_refused(text, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match='no "output" column'):
        score_items("a.csv", RUBRIC, "mock", "run.db")


def test_the_header_is_found_under_a_title_and_above_a_cell_that_says_id(tmp_path):
    (tmp_path / "a.csv").write_text("Output\n\ninput,output,language\nApa?,Ini.,id\nWhat?,This.,en\n")
    assert list(ids_by("language", "a.csv")) == ["id", "en"]


def test_a_closing_total_and_a_repeated_header_are_no_answers(tmp_path):
    (tmp_path / "a.csv").write_text("input,output,cost\nWhy?,So.,1\ninput,output,cost\nsum,4,2\nTotal,,3\n")
    assert list(ids_by("input", "a.csv")) == ["Why?", "sum"]


def test_an_empty_id_stays_an_error():
    with pytest.raises(InputError, match="row 2: the id is empty"):
        read_items([{"id": "a", "output": "x"}, {"output": "y"}], PLAIN)


def test_an_id_that_repeats_has_a_way_out():
    rows = [{"id": f"s{i // 2}", "input": f"q{i}", "output": "a"} for i in range(24)]
    with pytest.raises(InputError, match=r'"items\.group": "id"'):
        read_items(rows, PLAIN)
    reading = ReadOptions(columns={"items.group": "id"})
    assert score_items(rows, RUBRIC, "mock", "run.db", reading=reading).scored == 24
    copy = [row | {"score": i % 2} for i, row in enumerate(rows)]
    assert labels_used(audit_judge("run.db", copy, reading=reading)) == 24


def test_an_empty_answer_is_left_out_only_beside_an_error():
    rows = [{"input": "a", "output": "", "error": "timeout"}, {"input": "b", "output": "", "error": ""}]
    table = read_table([*rows, {"input": "c", "output": None}], "items", PLAIN)
    assert table.texts("input") == ["b"]
    assert "left out 2 rows with no answer" in table.notes[0]


def test_an_export_with_its_items_joins_to_the_logs_and_audits_alike():
    score_items(logs(status="sent", score=0.1), RUBRIC, "mock", "run.db", reading=MAPPED)
    export_scores("run.db", "with.csv", with_items=True)
    export_scores("run.db", "bare.csv")
    assert {(row["uid"], row["output"], row["item_status"]) for row in read("with.csv")} == {
        (row["uid"], row["answer"], "sent") for row in logs()
    }
    assert "Answer 1." not in str(read("bare.csv"))
    labels = [{"id": row["id"], "score": "pass"} for row in read("bare.csv")]
    first, second = (audit_judge(name, labels).judges[0].criteria[0].counts for name in ("with.csv", "bare.csv"))
    assert first == second


def test_leakage_and_perplexity_need_no_ids():
    assert len(find_leakage([{"text": "What is 2 + 2?"}] * 2, field="text").model_dump_json().split("ans-")) > 2
    assert len(measure_perplexity([{"token_logprobs": [-1.0]}, {"token_logprobs": [-2.0]}]).systems) == 1


def test_a_large_file_that_a_monitor_reads_numbers_its_copies_throughout(monkeypatch):
    monkeypatch.setattr(outlines, "_READ_WHOLE_BYTES", 0)
    monkeypatch.setattr(outlines, "_ROWS_AT_A_TIME", 2)
    ids = set(read_items(write("a.jsonl", logs(3) * 2), MAPPED))
    assert set(outlines.read_outlines("a.jsonl", MAPPED, [], set(), ids).ids) == ids


@pytest.mark.parametrize("in_one_file", [True, False])
def test_systems_are_paired_on_the_question_and_not_on_identical_answers(in_one_file):
    old = [{"input": f"q{i}", "output": f"a{i}", "score": "pass"} for i in range(60)]
    new = [row | {"output": "wrong", "score": "fail"} if i % 2 else row for i, row in enumerate(old)]
    if in_one_file:
        both = [row | {"system": name} for name, rows in (("old", old), ("new", new)) for row in rows]
        result = compare_systems(both, items=both, baseline="old")
    else:
        result = compare_systems(write("old.csv", old), write("new.csv", new))
    assert result.comparisons[0].pairs == 60


@pytest.mark.parametrize("as_saved", [dict, json.dumps])
def test_an_apis_error_is_no_answer_but_a_models_own_is(as_saved):
    failed = {"type": "error", "error": {"message": "Overloaded"}, "choices": None}
    replies = [failed, {"error": "That is not a date."}, {"error": {"message": "Late."}, "date": "1 May"}]
    rows = [{"input": f"q{i}", "output": as_saved(reply)} for i, reply in enumerate(replies)]
    assert list(ids_by("input", rows)) == ["q1", "q2"]
