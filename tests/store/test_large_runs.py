"""What keeps a large run quick and small must not change what is read or written."""

import csv
import io
import json
import math

import numpy as np
import pytest

from judgeaudit.api.run_file import export_scores
from judgeaudit.api.score import score_items
from judgeaudit.core import progress
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources, build_evidence, read_against
from judgeaudit.outputs.table_file import write_table
from judgeaudit.outputs.writer import Destination
from judgeaudit.store import items_on_disk, judge_rows
from judgeaudit.store.read import read_run
from tests.support.scoring import items, query, rubric


@pytest.fixture
def run(tmp_path):
    score_items(items(5, topic="café"), rubric(), "mock", tmp_path / "run.db", repeats=3)
    return tmp_path / "run.db"


def test_the_size_of_a_batch_changes_nothing(run, monkeypatch):
    score_items(items(2, output="Edited."), rubric(), "mock", run)
    query(run, "DELETE FROM attempts WHERE key IN (SELECT key FROM judgments WHERE item = 'q3')")
    whole = read_run(run)
    monkeypatch.setattr(judge_rows, "_ROWS_A_BATCH", 2)
    in_pairs = read_run(run)
    assert [row.id for row in whole.ratings.rows()] == ["q0", "q1", *["q2"] * 3, *["q4"] * 3]
    assert [note.split(" by ")[0] for note in whole.notes] == ["Left out 6 judgments", "Left out 3 judgments"]
    assert list(in_pairs.ratings.rows()) == list(whole.ratings.rows())
    assert (in_pairs.notes, in_pairs.judges) == (whole.notes, whole.judges)


def test_items_on_disk_are_those_in_memory(run, monkeypatch):
    monkeypatch.setattr(items_on_disk, "_BYTES_IN_MEMORY", 100)
    whole, lean = read_run(run), read_against(Sources(run), [], texts_in_memory=False).scores
    assert dict(lean.items) == whole.items
    assert list(lean.ratings.rows()) == [row._replace(explanation="") for row in whole.ratings.rows()]


@pytest.mark.parametrize("texts_in_memory", [True, False])
@pytest.mark.parametrize(
    "sql", ["UPDATE items SET item = '{' WHERE id = 'q2'", "DELETE FROM items", "UPDATE attempts SET status = x'00'"]
)
def test_a_damaged_row_names_the_file_wherever_items_are_kept(run, sql, texts_in_memory):
    query(run, sql)
    with pytest.raises(InputError, match=r"run\.db: this run file cannot be read"):
        read_against(Sources(run), [], texts_in_memory)


def test_columns_of_one_value_behave_as_any_other():
    rows = [Rating(f"q{n}", "good", source, n, probabilities=(0.5, 0.5)) for source in "ab" for n in range(3)]
    first, second = (Ratings.from_rows(half).compacted() for half in (rows[:3], rows[3:]))
    both = Ratings.joined([first, second])
    assert (both.status.strides, list(both.rows())) == ((0,), rows)
    assert list(both[both.value > 0].rows()) == [row for row in rows if row.value > 0]
    assert list(first[np.array([2, 2, 0, 1, 1])].rows()) == [rows[n] for n in (2, 2, 0, 1, 1)]


@pytest.mark.parametrize(("name", "delimiter"), [("t.csv", ","), ("t.tsv", "\t")])
def test_a_table_is_written_as_the_csv_module_would(tmp_path, name, delimiter):
    rows = [['say "é"', "a,b\tc", "two\r\nlines", ""], [1, 1.0, 1e-07, None], [np.float64(0.1), -0.0, math.inf, "1"]]
    write_table(Destination(tmp_path / name, None), "abcd", rows)
    expected = io.StringIO(newline="")
    csv.writer(expected, delimiter=delimiter).writerow("abcd")
    csv.writer(expected, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    assert (tmp_path / name).read_bytes() == expected.getvalue().encode()


def exported_rows(run):
    export_scores(run, out := run.with_suffix(".jsonl"))
    return [json.loads(line) for line in out.read_text().splitlines()]


def test_a_changed_score_is_found_among_an_answers_repeats(run):
    rows = exported_rows(run)
    assert not build_evidence(Sources(rows)).scores.notes
    rows[4]["score"] = rows[4]["score"] % 5 + 1
    assert "1 score changed since the export, from row 5" in build_evidence(Sources(rows)).scores.notes[0]


@pytest.mark.parametrize("ending", ["1e}", "[]}", "4.0"])
def test_a_damaged_score_in_a_history_names_its_row(run, ending):
    rows = exported_rows(run)
    rows[4]["answer_history"] = rows[4]["answer_history"].rpartition(":")[0] + ":" + ending
    with pytest.raises(InputError, match="row 5: the answer_history is damaged"):
        build_evidence(Sources(rows))


@pytest.mark.parametrize(("is_terminal", "quiet", "is_shown"), [(True, 0, True), (False, 0, False), (True, 99, False)])
def test_only_long_work_on_a_terminal_shows_its_progress(run, monkeypatch, is_terminal, quiet, is_shown):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_QUIET_SECONDS", quiet)
    export_scores(run, run.with_suffix(".csv"))
    for line in ("Reading the run file: 15 rows", "Writing the table: 15 of 15 rows"):
        assert (line in screen.getvalue()) == is_shown
