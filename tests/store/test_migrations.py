"""Made-up later formats, applied to a run file that the first release wrote."""

import json
import os
import runpy
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from judgeaudit import InputError, score_items
from judgeaudit.store import schema as migrations
from judgeaudit.store.read import progress, read_run
from judgeaudit.store.write import open_run
from tests.support.migrating import add_notes, mark_explanations
from tests.support.scoring import query

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests/promises/format-1/loop"
RELEASED, LATEST = migrations.STEPS, migrations.VERSION
SCORE = "score items.csv --rubric rubric.yaml --judge mock:noise=0.1 --name grader --repeats 2 --run run.db"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "project"))
    return Path("run.db").resolve()


@pytest.fixture
def add_steps(monkeypatch):
    def add_steps(*steps):
        monkeypatch.setattr(migrations, "STEPS", (*RELEASED, *steps))
        monkeypatch.setattr(migrations, "VERSION", LATEST + len(steps))

    return add_steps


def open_to_write(run):
    with open_run(run):
        pass


def content(run):
    with closing(sqlite3.connect(run)) as db:
        return db.execute("PRAGMA user_version").fetchone(), list(db.iterdump())


def marks(run):
    """How many times `mark_explanations` has been applied, as a reader sees it."""
    (count,) = {row.explanation.count("!") for row in read_run(run).ratings.rows()}
    return count


def assert_migrated_once(run):
    assert query(run, "PRAGMA user_version") == [(LATEST + 2,)]
    assert query(run, "SELECT version FROM migrations") == [(version,) for version in range(2, LATEST + 3)]
    assert query(run, "PRAGMA integrity_check") == [("ok",)]
    assert marks(run) == 1


@contextmanager
def stopped_half_way(run):
    command = [sys.executable, "-m", "tests.support.migrating", run]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "half-way\n"
            yield child
        finally:
            child.kill()


def test_the_writer_applies_each_step_once(run, add_steps):
    add_steps(mark_explanations, add_notes)
    open_to_write(run)
    open_to_write(run)
    assert_migrated_once(run)


def test_a_file_gets_only_the_steps_that_it_lacks(run, add_steps):
    add_steps(mark_explanations)
    open_to_write(run)
    add_steps(mark_explanations, add_notes)
    open_to_write(run)
    assert_migrated_once(run)
    assert query(run, "SELECT * FROM notes") == []


def test_a_new_file_has_the_schema_of_a_migrated_one(run, add_steps):
    add_steps(mark_explanations, add_notes)
    new = run.with_name("new.db")
    open_to_write(run)
    open_to_write(new)
    schema = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert "notes" in dict(query(new, schema))
    for sql in (schema, "PRAGMA user_version", "PRAGMA application_id", "SELECT version FROM migrations"):
        assert query(new, sql) == query(run, sql)


@pytest.mark.slow
def test_a_migrated_run_resumes_without_a_call(run, add_steps, capsys):
    attempts = query(run, "SELECT id, key, reply FROM attempts")
    add_steps(mark_explanations, add_notes)
    runpy.run_path("program.py")
    assert json.loads(capsys.readouterr().out)["requests"] == [0, 0]
    assert query(run, "SELECT id, key, reply FROM attempts") == attempts
    assert_migrated_once(run)


@pytest.mark.parametrize(
    ("bad_step", "cause"),
    [
        (lambda db: db.execute("DROP TABLE absent"), "no such table"),
        (lambda db: json.loads("{"), "Expecting"),
        (lambda db: db.executescript("CREATE TABLE more (x);"), "not authorized"),
        (lambda db: db.commit(), "not authorized"),
    ],
    ids=["bad SQL", "bad row", "executescript", "commit"],
)
@pytest.mark.parametrize("use", [open_to_write, read_run])
def test_a_failing_step_undoes_those_before_it(run, add_steps, use, bad_step, cause):
    before = content(run)
    add_steps(mark_explanations, add_notes, bad_step)
    with pytest.raises(InputError, match=rf"run.db: .* format {LATEST + 3} \({cause}.* is as it was"):
        use(run)
    assert content(run) == before


def test_ctrl_c_undoes_the_steps(run, add_steps):
    def interrupt(db):
        raise KeyboardInterrupt

    before = content(run)
    add_steps(mark_explanations, interrupt)
    with pytest.raises(KeyboardInterrupt):
        open_to_write(run)
    assert content(run) == before


@pytest.mark.slow
@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_a_kill_half_way_leaves_the_earlier_format_whole(run, add_steps, journal):
    query(run, f"PRAGMA journal_mode = {journal}")
    before = content(run)
    with stopped_half_way(run) as child:
        assert Path(f"{run}-wal").stat().st_size > 500_000
        child.kill()
        assert child.wait() != 0
    assert marks(run) == 0
    add_steps(mark_explanations, add_notes)
    assert marks(run) == 1
    assert content(run) == before
    open_to_write(run)
    assert_migrated_once(run)


@pytest.mark.slow
def test_during_a_migration_a_writer_is_turned_away_and_a_reader_is_not(run, add_steps):
    add_steps(mark_explanations, add_notes)
    with stopped_half_way(run) as child:
        with pytest.raises(InputError, match="another process"):
            open_to_write(run)
        assert marks(run) == 1
        child.communicate("\n")
        assert child.returncode == 0
    open_to_write(run)
    assert_migrated_once(run)


@pytest.mark.slow
def test_without_the_lock_file_the_second_opener_waits_and_repeats_no_step(run, add_steps):
    add_steps(mark_explanations, add_notes)
    with stopped_half_way(run) as child, closing(sqlite3.connect(run, isolation_level=None, timeout=30)) as db:
        # The first is let go only when the second has seen the earlier format and asks for the write lock.
        db.set_trace_callback(lambda sql: sql.startswith("BEGIN") and child.stdin.close())
        migrations.migrate(db, run)
        assert child.wait(30) == 0
    assert_migrated_once(run)


@pytest.mark.parametrize(
    "command",
    [
        "audit run.db --human random.csv",
        "compare run.db --baseline old",
        "best-of run.db --items attempts.csv",
        "drift run.db scores.csv --rubric rubric.yaml",
        "export run.db --out ../scores.csv",
        f"{SCORE} --dry-run",
    ],
    ids=lambda command: command.split()[0],
)
def test_a_command_that_reads_gets_it_all_and_leaves_the_file_alone(cli, run, add_steps, command):
    def folder():
        files = {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in run.parent.iterdir()}
        return files, run.parent.stat().st_mtime_ns

    os.chdir(run.parent)
    expected, applied = cli.json(*command.split()), []
    add_steps(add_notes, applied.append)
    run.chmod(0o400)
    run.parent.chmod(0o500)
    try:
        before = folder()
        assert cli.json(*command.split()) == expected
        assert folder() == before
    finally:
        run.parent.chmod(0o700)
    assert applied


def test_readers_see_the_latest_format(run, add_steps):
    add_steps(mark_explanations)
    assert marks(run) == 1
    assert progress(run, ["grader"]) == (240, 0, 0, 0, 0)
    assert run.read_bytes() == (STORED / "run.db").read_bytes()


def test_an_earlier_release_refuses_a_migrated_file(run, add_steps):
    add_steps(add_notes)
    open_to_write(run)
    add_steps()
    before = run.read_bytes()
    for use in (lambda: read_run(run), lambda: score_items("items.csv", "rubric.yaml", "mock", run)):
        with pytest.raises(InputError, match=f"has format {LATEST + 1}, .* up to {LATEST}. Upgrade"):
            use()
    assert run.read_bytes() == before
