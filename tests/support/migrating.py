"""Steps to two made-up formats. As a program, it migrates a run file and waits for a line of input half-way."""

import sys
from pathlib import Path

from judgeaudit.store import schema as migrations
from judgeaudit.store.write import open_run


def add_notes(db):
    db.execute("CREATE TABLE notes (text BLOB)")
    db.execute("ALTER TABLE runs ADD COLUMN note TEXT")


def mark_explanations(db):
    """Shows in what is read, and shows twice if it is applied twice."""
    db.execute("UPDATE attempts SET explanation = explanation || '!'")


def spill_and_wait(db):
    add_notes(db)
    # More than the cache holds, so that uncommitted pages are on the disk.
    db.execute("PRAGMA cache_size = 5")
    db.execute("INSERT INTO notes VALUES (zeroblob(1000000))")
    print("half-way", flush=True)
    sys.stdin.readline()


if __name__ == "__main__":
    migrations.STEPS = (*migrations.STEPS, mark_explanations, spill_and_wait)
    migrations.VERSION += 2
    with open_run(Path(sys.argv[1])):
        pass
