"""The flat tables of labels that Argilla, Prodigy and Label Studio export."""

import json

import pandas as pd
import pytest

from judgeaudit import InputError, ReadOptions, audit_judge, load_rubric
from judgeaudit.inputs.importers import read_any_table
from judgeaudit.inputs.ratings import read_ratings
from tests.support.tables import rows, rubric, write

VERDICTS = ["pass", "fail"] * 15


def labels(source, **columns):
    options = ReadOptions(columns={f"human.{ours}": theirs for ours, theirs in columns.items()})
    read = read_ratings(read_any_table(source, "human", options), load_rubric(rubric()), options)
    return [(each.id, each.source, each.value) for each in read.ratings.rows()]


def argilla(item, *responses):
    values, users, statuses = map(list, zip(*responses, strict=True)) if responses else (None, None, None)
    lists = {"quality.responses": values, "quality.responses.users": users, "quality.responses.status": statuses}
    return {"id": item, "status": "completed", **lists}


def test_a_list_of_one_label_is_that_label():
    assert [value for *_, value in labels(rows([["pass"], "['fail']", [], "[1]", "fail"]))] == [1, 0, 1, 0]
    with pytest.raises(InputError, match=r"row 1: .*a list of several"):
        labels(rows([["pass", "fail"]]))


@pytest.mark.parametrize("mapping", [{}, {"quality": "quality.responses"}])
@pytest.mark.parametrize("form", ["jsonl", "csv", "parquet"])
def test_argillas_submitted_responses_are_each_raters_labels(tmp_path, form, mapping):
    records = [
        argilla("a", ("pass", "u1", "submitted"), ("fail", "u2", "submitted")),
        argilla("b", ("pass", "u2", "draft"), ("fail", "u1", "submitted")),
        argilla("c", ("pass", "u1", "discarded")),
        argilla("d"),
    ]
    path = write(tmp_path / f"t.{form}", records)
    if form == "parquet":
        pd.DataFrame(records).to_parquet(path)
    assert labels(path, **mapping) == [("a", "u1", 1), ("a", "u2", 0), ("b", "u1", 0)]


def test_argillas_lists_must_run_side_by_side():
    with pytest.raises(InputError, match=r"row 1: .* lacks a user and a status"):
        labels([argilla("a", ("pass", "u1", "submitted")) | {"quality.responses": ["pass", "fail"]}])


@pytest.mark.parametrize("is_suggested", [False, True])
def test_a_response_to_a_suggestion_earns_no_trust(is_suggested):
    records = [
        argilla(each["id"], (each["score"], "u1", "submitted"))
        | {"quality.suggestion": each["score"] if is_suggested else None}
        for each in rows(VERDICTS)
    ]
    assert (audit_judge(rows(VERDICTS), records, rubric=rubric()).verdict == "trust") != is_suggested


def test_prodigys_accepted_choices_are_each_raters_labels():
    tasks = [("a", "pass", "accept", "ann"), ("a", "fail", "accept", "bob"), ("b", "pass", "ignore", "ann")]
    records = [
        {"id": item, "_task_hash": 9, "accept": [choice], "answer": answer, "_annotator_id": rater}
        for item, choice, answer, rater in tasks
    ]
    assert labels(records, quality="accept") == [("a", "ann", 1), ("a", "bob", 0)]


def label_studio(path, ids):
    records = [
        {"annotation_id": 500 + n, "annotator": 1, "lead_time": 4.5, "id": each, "key": n, "quality": "pass"}
        for n, each in enumerate(ids)
    ]
    if path.suffix != ".json":
        return write(path, records)
    path.write_text(json.dumps(records))
    return path


@pytest.mark.parametrize("name", ["min.json", "export.csv"])
def test_label_studios_task_numbers_are_not_taken_for_ids(tmp_path, name):
    path = label_studio(tmp_path / name, [1, 2])
    with pytest.raises(InputError, match=r"Label Studio.*Give its JSON export"):
        labels(path)
    with pytest.raises(InputError, match="Label Studio"):
        read_any_table(path, "human", ReadOptions(columns={"id": "only_in_the_scores"}))
    assert "task number" in read_any_table(path, "items", ReadOptions()).notes[0]
    assert [item for item, *_ in labels(path, id="key")] == ["0", "1"]
    assert [item for item, *_ in labels(path, id="id")] == ["1", "2"]


def test_label_studios_csv_with_the_users_own_ids_is_read(tmp_path):
    assert [item for item, *_ in labels(label_studio(tmp_path / "export.csv", ["q1", "q2"]))] == ["q1", "q2"]
