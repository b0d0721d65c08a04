"""Files as pandas and people's own scripts write them."""

import re
from datetime import datetime, timedelta, timezone
from enum import Enum

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import create_model

from judgeaudit import (
    InputError,
    ReadOptions,
    audit_judge,
    check_drift,
    compare_systems,
    load_rubric,
    monitor_judge,
    score_items,
)
from judgeaudit.core.scale import Continuous, Ordinal
from judgeaudit.evidence.build import Sources
from judgeaudit.inputs.corpus import read_corpus
from judgeaudit.inputs.importers import read_any_table
from judgeaudit.inputs.items import items_of, items_to_show, read_items, read_pairs
from judgeaudit.inputs.printed import from_printed
from judgeaudit.inputs.ratings import read_ratings
from judgeaudit.inputs.table_source import read_table
from tests.support.tables import as_read, rows, rubric, write

PLAIN = ReadOptions()
VERDICTS = ["pass", "fail"] * 15
RUBRIC = "name: r\ncriteria: [{name: good, question: 'Good?', scale: {type: binary}}]"
CALL = {"id": "c1", "type": "function", "function": {"name": "forecast", "arguments": '{"city": "Troms\\u00f8"}'}}
TRACED = {
    "id": "a",
    "input": [{"role": "user", "content": 'Isn\'t it "raining" in Tromsø?'}],
    "output": [
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "content": "dry", "tool_call_id": "c1"},
        {"role": "assistant", "content": "No.\nIt is dry."},
    ],
    "context": ["Adults pay 12", "50 lockers are free to use, " * 5, "It's late..."],
    "token_logprobs": [-0.5, -2.0, -1e-3],
}


def with_ids(ids):
    return [{"id": each, "score": verdict} for each, verdict in zip(ids, VERDICTS, strict=False)]


def labelled_ids(scores, labels):
    return list(as_read(Sources(with_ids(scores), human=with_ids(labels))).labels.ratings.id)


@pytest.mark.parametrize(("of_scores", "of_labels"), [("{}", "{}.0"), ("{}.0", "{}"), ("{}.0", "{}.0")])
def test_ids_that_became_decimals_join_under_the_scores_spelling(of_scores, of_labels):
    scores, labels = ([form.format(number) for number in range(30)] for form in (of_scores, of_labels))
    assert labelled_ids(scores, labels) == scores
    assert audit_judge(with_ids(scores), with_ids(labels)).verdict == "trust"


def test_labels_that_are_only_partly_decimals_all_join():
    assert labelled_ids(["1", "2", "3"], ["1", "2.0", "3.0"]) == ["1", "2", "3"]


def test_items_and_changed_answers_with_decimal_ids_join():
    items = [{"id": f"{number}.0", "output": "Yes."} for number in (1, 2)]
    assert as_read(Sources(with_ids(["1", "2"]), items=items)).scores.items["2"].output == "Yes."
    changes = read_pairs([{"id": 2, "changed": "No."}], read_items(items, PLAIN), {"output"}, PLAIN)
    assert list(changes) == ["2.0"]


def test_ids_in_which_the_point_was_meant_stay_apart():
    ids = ["1", "1.0", "1.1", "1.10"]
    assert labelled_ids(ids, ids) == ids
    with pytest.raises(InputError, match="no id in common"):
        labelled_ids(["1", "2", "1.1"], ["1.0", "2.0", "1.10"])


@pytest.mark.parametrize(
    ("scores", "labels"),
    [
        ([2**53, 2**53 + 1], [float(2**53 + 1)]),
        ([2**53, 2**53 + 1], [str(float(2**53 + 1))]),
        ([5, 10**18 + 1], ["5.0", "1e+18"]),
        (["5.0", "1.234567890123457e+18"], [5, 1234567890123456789]),
    ],
)
def test_an_id_that_lost_digits_is_never_joined(scores, labels):
    with pytest.raises(InputError, match="became a decimal, and has lost its last digits"):
        labelled_ids(scores, labels)


def test_long_whole_ids_still_join():
    assert labelled_ids([2**60, 2**60 + 1], [str(2**60 + 1)]) == [str(2**60 + 1)]


def test_a_group_in_two_spellings_is_one_group():
    records = [{"id": n, "group": group, "case": f"{n}.0"} for n, group in enumerate(["1", "1.0", "2.0"])]
    items = read_items(records, PLAIN).values()
    assert [(item.group, item.case) for item in items] == [("1", "0.0"), ("1", "1.0"), ("2", "2.0")]


def test_a_run_with_decimal_ids_keeps_them(cli, tmp_path):
    (tmp_path / "r.yaml").write_text(RUBRIC)
    write("items.csv", [{"id": f"{n}.0", "input": f"Q{n}", "output": "So."} for n in range(3)])
    assert cli("score", "items.csv", "--rubric", "r.yaml", "--judge", "mock", "--run", "run.db").exit_code == 0
    read = as_read(Sources("run.db", human=with_ids(range(3))))
    assert list(read.labels.ratings.id) == sorted(read.scores.ids) == ["0.0", "1.0", "2.0"]


@pytest.mark.parametrize(("old", "new"), [("{}", "{}.0"), ("{}.0", "{}")])
def test_comparing_files_pairs_ids_that_became_decimals(old, new):
    def compared(*forms):
        files = [with_ids([form.format(n + shift) for n in range(30)]) for shift, form in enumerate(forms)]
        return compare_systems(*files).comparisons[0]

    found, clean = compared(old, new), compared("{}", "{}")
    assert (found.pairs, found.wins, found.losses, found.difference) == (29, clean.wins, clean.losses, clean.difference)


@pytest.mark.parametrize(("of_scores", "of_items"), [("{}", "{}.0"), ("{}.0", "{}")])
def test_the_monitor_joins_items_whose_ids_became_decimals(of_scores, of_items):
    def watched(scored, listed):
        items = [{"id": listed.format(n), "output": "So.", "week": f"w{n // 10}"} for n in range(30)]
        return monitor_judge(with_ids(map(scored.format, range(30))), items=items, period="week").model_dump()

    assert watched(of_scores, of_items) == watched("{}", "{}")


@pytest.mark.parametrize(("old", "new"), [("{}", "{}.0"), ("{}.0", "{}")])
def test_drift_knows_the_same_answers_under_ids_that_became_decimals(old, new):
    def drift(*forms):
        files = [with_ids([form.format(n + shift) for n in range(30)]) for shift, form in enumerate(forms)]
        items = [{"id": n, "output": f"Answer {n}."} for n in range(31)]
        return check_drift(*files, items=items)

    found, clean = drift(old, new), drift("{}", "{}")
    assert (found.same_answers, found.status, found.criteria) == (29, clean.status, clean.criteria)


def test_scoring_only_the_labelled_items_joins_decimal_ids(tmp_path):
    items = [{"id": n, "input": f"Q{n}", "output": "So."} for n in range(5)]
    (tmp_path / "r.yaml").write_text(RUBRIC)
    result = score_items(items, tmp_path / "r.yaml", "mock", tmp_path / "run.db", only=with_ids(["1", "2.0", "3.0"]))
    assert result.scored == 3


@pytest.mark.parametrize("name", ["run.parquet", "run.CSV", "run.db.gz"])
def test_a_new_run_file_cannot_be_named_as_another_format(tmp_path, name):
    items = [{"id": "a", "input": "Q", "output": "So.", "reference": "So."}]
    with pytest.raises(InputError, match="a run file is a SQLite database"):
        score_items(items, "short-answer", "mock", tmp_path / name)
    assert not (tmp_path / name).exists()
    score_items(items, "short-answer", "mock", tmp_path / "run.db")
    resumed = score_items(items, "short-answer", "mock", (tmp_path / "run.db").rename(tmp_path / name))
    assert (resumed.scored, resumed.requests) == (1, 0)


def test_missing_values_and_bytes_in_rows_from_a_frame_are_not_shown_as_python_prints_them():
    row = {"id": "a", "output": "Tromsø".encode(), "reference": pd.NA, "context": pd.NaT}
    assert read_items([row], PLAIN) == read_items([{"id": "a", "output": "Tromsø"}], PLAIN)


def test_a_hugging_face_image_in_a_frame_is_read_as_in_its_file(tmp_path):
    frame = pd.DataFrame([{"id": "a", "input": {"bytes": b"\x89PNG\r\n\x1a\n" + bytes(24), "path": "a.png"}}])
    frame.to_parquet(path := tmp_path / "items.parquet")
    shown = read_items(frame, PLAIN)["a"].shown("input")
    assert [len(step.images) for step in shown] == [1]
    assert shown == read_items(path, PLAIN)["a"].shown("input")


@pytest.mark.parametrize(
    "reply",
    [
        {"candidates": [{"content": {"role": "model", "parts": [{"text": "Dry."}]}}], "model_version": "m"},
        {"model": "m", "message": {"role": "assistant", "content": "Dry."}},
    ],
)
def test_a_response_object_is_read_as_its_json_is(reply):
    response = create_model("Response", **dict.fromkeys(reply, (object, None)))(**reply)
    assert read_items([{"id": "a", "output": response}], PLAIN) == read_items([{"id": "a", "output": reply}], PLAIN)


def test_times_and_enum_members_do_not_keep_a_printed_conversation_from_being_read():
    role = Enum("Role", {"USER": "user"}).USER
    at = datetime(2024, 1, 2, tzinfo=timezone(timedelta(hours=1)))
    assert from_printed(str([{"role": role, "at": at, "on": at.date(), "content": "Hi"}])) == [
        {"role": "user", "at": repr(at), "on": repr(at.date()), "content": "Hi"}
    ]
    for text in ("[<b>]", "[datetime.date(2024, 1]"):
        assert from_printed(text) == text


@pytest.mark.parametrize(
    "cell",
    [
        [{"role": "user", "parts": [{"text": "Is it dry?"}]}],
        [{"role": "user", "parts": [{"type": "text", "content": "Is it dry?"}]}],
        {"messages": [{"role": "user", "content": "Is it dry?"}]},
        "Is it dry?",
    ],
)
def test_a_corpus_is_searched_within_its_messages(tmp_path, cell):
    pd.DataFrame([{"text": cell}]).to_json(path := tmp_path / "corpus.jsonl", orient="records", lines=True)
    ((_, texts),) = read_corpus(path, ["text"], PLAIN.encoding_of("items"))
    assert "Is it dry?" in texts


def test_cells_that_python_printed_are_read_as_json_is(tmp_path):
    pd.DataFrame([TRACED]).to_csv(path := tmp_path / "items.csv")
    assert read_items(path, PLAIN) == read_items([TRACED], PLAIN)


def test_cells_that_numpy_printed_are_read_as_json_is(tmp_path):
    pd.DataFrame([TRACED]).to_parquet(tmp_path / "items.parquet")
    pd.read_parquet(tmp_path / "items.parquet").to_csv(path := tmp_path / "items.csv")
    assert "array([" in path.read_text()
    item, expected = read_items(path, PLAIN)["a"], read_items([TRACED], PLAIN)["a"]
    assert all(item.shown(column) == expected.shown(column) for column in ("input", "output", "context"))
    assert item.token_logprobs == expected.token_logprobs


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@pytest.mark.slow
@given(st.lists(json_values, max_size=4), st.lists(st.text(), max_size=30))
def test_whatever_python_or_numpy_prints_is_read_back(values, texts):
    assert from_printed(str(values)) == values
    array = np.array(texts, dtype=object)
    assert from_printed(str(array)) == from_printed(repr(array)) == from_printed(str({"k": array}))["k"] == texts


@pytest.mark.parametrize(
    ("column", "text"),
    [
        ("output", "['a', 'b']"),
        ("output", "[{'name': 'Ann', 'role': 'admin'}]"),
        ("output", "[0 1 2 ... 7 8 9]"),
        ("input", "[{'name': 'Ann', 'role': 'admin'}]"),
        ("reference", "{'a': 1}"),
        ("context", "[1] 'Hamlet' is a play."),
        ("context", "['a', 'b', ...]"),
        ("context", "['a' 'b', 'c']"),
        ("context", "[__import__('os').getcwd()]"),
        ("context", "[" * 5000 + "'a'"),
    ],
    ids=lambda each: each[:20],
)
def test_text_that_only_looks_like_python_stays_text(column, text):
    item = read_items([{"id": "a", column: text}], PLAIN)["a"]
    assert (item.text(column), item.contents) == (text, {})


def test_a_no_break_space_between_passages_is_a_space():
    assert from_printed("['a',\N{NO-BREAK SPACE}'b']") == ["a", "b"]


def test_a_column_that_is_asked_for_as_text_stays_so():
    table = read_table([{"id": "a", "output": str(TRACED["output"])}], "items", PLAIN)
    assert items_to_show(table, ["output"]).items["a"].text("output") == str(TRACED["output"])


def ragas(folder, contexts=("Fact.",), **metrics):
    frame = pd.DataFrame({"user_input": [f"Q{n}?" for n in range(4)], "response": "A.", **metrics})
    frame["retrieved_contexts"] = [np.array(contexts, dtype=object)] * 4
    frame.to_csv(folder / "ragas.csv", index=False)
    return folder / "ragas.csv"


def test_ragas_passages_in_an_array_are_not_glued(tmp_path):
    path = ragas(tmp_path, TRACED["context"], faithfulness=1.0)
    item = next(iter(items_of(read_any_table(path, "items", PLAIN)).values()))
    assert [step.text for step in item.contents["context"].steps] == TRACED["context"]


def test_an_array_without_its_middle_is_refused(tmp_path):
    passages = np.array([f"Fact {n}." for n in range(1001)], dtype=object)
    with pytest.raises(InputError, match=r'row 2: .*"\.\.\." in place of its middle'):
        read_any_table(ragas(tmp_path, passages, faithfulness=1.0), "items", PLAIN)
    with pytest.raises(InputError, match=r'row 1: .*"\.\.\." in place of its middle'):
        read_items([{"id": "a", "context": repr(passages)}], PLAIN)


@pytest.mark.parametrize("scale", ["0.0-1.0", None])
def test_rounding_past_either_end_is_put_right(tmp_path, scale):
    path = ragas(tmp_path, similarity=[0.81, 1.0000000000000002, -2.2e-16, 1.0000001192092896])
    assert list(as_read(Sources(path, scale=scale)).scores.ratings.value) == [0.81, 1, 0, 1]


def test_rounding_leaves_a_scale_of_whole_numbers_as_it_is():
    scores = as_read(Sources(rows([5.000000000000001, 2.9999999999999996, 1]), scale="1-5")).scores
    assert (list(scores.ratings.value), scores.rubric.criteria[0].scale) == ([5, 3, 1], Ordinal(min=1, max=5))


@pytest.mark.parametrize("text", ["1.001", "1.00001", "-0.00001", "1e999"])
def test_a_real_miss_is_still_off_the_scale(text):
    assert not Continuous(min=0, max=1).has(text)
    assert not Ordinal(min=0, max=1).has(text)


@pytest.mark.parametrize(
    ("scale", "scores"), [("0.0-1.0", [0.8, 0.9] * 2), (None, [0.8, 0.9] * 2), ("1-5", [2, 5] * 2)]
)
def test_a_metric_that_is_all_nan_is_reported_as_failed(tmp_path, scale, scores):
    ratings = as_read(Sources(ragas(tmp_path, faithfulness=np.nan, relevancy=scores), scale=scale)).scores.ratings
    outcomes = {(each.criterion, each.status) for each in ratings.rows()}
    assert outcomes == {("faithfulness", "error"), ("relevancy", "ok")}


@pytest.mark.parametrize("scores", [[0.8, "timed out", 0.9, 0.1], [1, "#VALUE!", 0, 1], [2, "?!", 5, 3]])
def test_a_word_among_a_metrics_numbers_is_named_with_its_row(tmp_path, scores):
    with pytest.raises(InputError, match=f'row 3 (?=.*"faithfulness").*"{re.escape(scores[1])}"'):
        as_read(Sources(ragas(tmp_path, faithfulness=scores, relevancy=[0.8, 0.9] * 2)))


def test_a_column_of_words_beside_the_metrics_is_still_left_out(tmp_path):
    scores = as_read(Sources(ragas(tmp_path, topic=["tax", "law", "2024", "art"], relevancy=[0.8, 0.9] * 2))).scores
    assert set(scores.ratings.criterion) == {"relevancy"}


def test_a_criterion_with_no_score_in_a_long_table_is_reported_as_failed():
    scores = rows([None] * 30, criterion="a") + rows(VERDICTS, criterion="b")
    audit = audit_judge(scores, rows(VERDICTS, criterion="b"))
    assert [each.verdict == "trust" for each in audit.judges[0].criteria] == [False, True]
    with pytest.raises(InputError, match="Fill some in"):
        audit_judge(rows([None] * 3))


def statuses(words, scores, **options):
    table = read_table(rows(scores, status=words), "scores", PLAIN)
    return list(read_ratings(table, load_rubric(rubric()), ReadOptions(**options)).ratings.status)


def test_other_words_for_a_status_are_read():
    assert statuses(["success", "Completed", 200], [1, 0, 1]) == ["ok"] * 3
    assert statuses(["timeout", "API error", 429, "failed"], [0, 0, 0, ""]) == ["error"] * 4


@pytest.mark.parametrize("word", ["failed", "retried"])
def test_a_status_in_doubt_is_asked_about(word):
    with pytest.raises(InputError, match=f'row 1: status "{word}" is unknown(.|\n)*labels='):
        statuses([word], [0])
    assert statuses([word], [0], labels={word: "ok"}) == ["ok"]
    assert statuses([word], [0], labels={word: "error"}) == ["error"]


def test_a_failure_is_never_mapped_to_a_score():
    assert statuses(["error", "success"], [0, "success"], labels={"error": "ok", "success": "pass"}) == ["error", "ok"]
