import sqlite3
from contextlib import closing

import pytest

from judgeaudit.api.score import score_items
from judgeaudit.errors import InputError
from judgeaudit.store.read import is_run_file, read_run
from tests.support.scoring import items, query, rubric


@pytest.fixture
def run(tmp_path):
    return tmp_path / "my run #1?.db"


@pytest.fixture
def score(run):
    def score(table=None, against=None, judge="mock", name="j", **options):
        return score_items(table or items(4), against or rubric(), judge, run, name=name, **options).requests

    return score


def rows(run):
    return list(read_run(run).ratings.rows())


def test_holds_the_rubric_items_and_mocks(score, run):
    score(items(2, group="g", topic={"a": [1]}, input=[{"role": "user", "content": "Hi"}]))
    scores = read_run(run)
    item = scores.items["q1"]
    assert (item.group, item.fields, item.input_text) == ("g", {"topic": {"a": [1]}}, "user: Hi")
    assert (scores.rubric.name, scores.judge("j").mock, scores.notes) == ("r", True, ())


@pytest.mark.parametrize(
    ("change", "note"),
    [
        ({"against": rubric(question="Is it fine?")}, "wording"),
        ({"against": rubric() | {"instructions": "Be strict."}}, "wording"),
        ({"against": rubric({"type": "binary"})}, "scale"),
        ({"against": rubric(name="other")}, "latest rubric"),
        ({"judge": "mock:seed=1"}, "another model"),
        ({"temperature": 0.5}, "settings"),
        ({"table": items(4, output="Edited.")}, "earlier text"),
    ],
)
def test_old_judgments_are_neither_reused_nor_mixed_in_nor_lost(score, run, change, note):
    score()
    before = rows(run)
    assert score(sample=1, **change) == 1
    scores = read_run(run)
    assert len(scores.ratings) == 1
    assert "4 judgments" in scores.notes[0] and note in scores.notes[0]
    assert score() == 0
    assert rows(run) == before


def test_another_judges_scores_of_an_older_text_are_left_out(score, run):
    score(name="first")
    score(items(1, output="Edited."), name="second")
    judged = [(row.source, row.id) for row in rows(run)]
    assert judged == [("first", "q1"), ("first", "q2"), ("first", "q3"), ("second", "q0")]


def test_edits_that_no_judge_sees_make_no_call_and_are_read(score, run):
    score()
    assert score(items(4, group="g"), rubric(pass_at=4, gates={"kappa": 0.8}) | {"claim": "New."}) == 0
    scores = read_run(run)
    assert (scores.rubric.claim, scores.rubric.criteria[0].pass_at, scores.notes) == ("New.", 4, ())
    assert (len(scores.ratings), scores.items["q0"].group) == (4, "g")


def test_partial_runs_add_up(score, run):
    table = items(10)
    assert score(table, only=[{"id": "q1", "score": 3}, {"id": "q2", "score": ""}]) == 1
    assert read_run(run).notes == ()
    assert (score(table), score(table, sample=2, repeats=3), score(table)) == (9, 4, 0)
    assert len(rows(run)) == 14


def test_reading_creates_and_changes_nothing(score, run):
    score()
    before = run.read_bytes()
    run.parent.chmod(0o500)
    try:
        assert len(rows(run)) == 4
    finally:
        run.parent.chmod(0o700)
    assert list(run.parent.iterdir()) == [run] and run.read_bytes() == before


def test_reads_while_another_connection_writes(score, run):
    score()
    with closing(sqlite3.connect(run)) as writer:
        with writer:
            writer.execute("UPDATE attempts SET explanation = 'committed'")
        writer.execute("UPDATE attempts SET explanation = 'not committed'")
        assert {row.explanation for row in rows(run)} == {"committed"}


def test_a_run_file_is_known_by_its_content(score, run, tmp_path):
    score()
    (tmp_path / "text.db").write_text("id,score")
    assert is_run_file(run.rename(tmp_path / "scores.csv"))
    assert not any(map(is_run_file, (tmp_path / "text.db", run, tmp_path)))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda run: query(run, "PRAGMA user_version = 99"), "format 99"),
        (lambda run: query(run, "PRAGMA user_version = 0"), "not a judgeaudit run file"),
        (lambda run: query(run, "PRAGMA application_id = 7"), "not a judgeaudit run file"),
        (lambda run: run.write_bytes(run.read_bytes()[:5000]), "malformed"),
        (lambda run: run.write_text("id,output\nq1,x\n"), "not a run file|not a database"),
    ],
)
def test_other_files_are_refused_and_left_alone(score, run, damage, message):
    score()
    damage(run)
    before = run.read_bytes()
    for use in (score, lambda: read_run(run)):
        with pytest.raises(InputError, match=message):
            use()
    assert run.read_bytes() == before


@pytest.mark.parametrize("sql", ["UPDATE runs SET rubric = '{'", "DELETE FROM items", "UPDATE attempts SET score = 9"])
def test_a_damaged_row_is_an_input_error(score, run, sql):
    score()
    query(run, sql)
    with pytest.raises(InputError, match="cannot be read"):
        read_run(run)
