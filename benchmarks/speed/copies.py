"""Makes a large run file from copies of a small one, which takes a minute where scoring would take twenty."""

import json
import sqlite3
from contextlib import closing

from judgeaudit.core.item import Item
from judgeaudit.store.records import Setup, digest, text_hash


def copy_of(item, number):
    """The item under another id, as an answer to another question, and a moment later."""
    is_timed = "time" in item.get("fields", ())
    renamed = {name: f"{item[name]}-{number}" for name in ("id", "input", "group") if name in item}
    renamed |= {"fields": item["fields"] | {"time": f"{item['fields']['time']}.{number:03}"}} if is_timed else {}
    return item | renamed if number else item


def multiply_run(path, times):
    """Add copies of each item, with its judgments and replies. The file has one judge and plain criteria."""
    with closing(sqlite3.connect(path)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000")
        setup = Setup.model_validate_json(db.execute("SELECT setup FROM runs").fetchone()[0])
        items = [json.loads(stored) for (stored,) in db.execute("SELECT item FROM items")]
        db.create_function("digest", 2, digest)
        for table in ("judgments", "attempts"):
            db.execute(f"CREATE TEMP TABLE first_{table} AS SELECT * FROM {table}")
        for number in range(1, times):
            copies = [Item.model_validate(copy_of(item, number)) for item in items]
            stored = [(item.id, item.model_dump_json(exclude_defaults=True)) for item in copies]
            db.executemany("INSERT INTO items (id, item) VALUES (?, ?)", stored)
            db.create_function("text_hash", 1, {item.id: text_hash(item, setup) for item in copies}.get)
            key, item = f"digest(key, {number})", f"item || '-{number}'"
            _copy_rows(db, "judgments", key=key, item=item, text_hash=f"text_hash({item})")
            _copy_rows(db, "attempts", key=key, id="NULL")
        db.commit()


def _copy_rows(db, table, **changed):
    columns = [changed.get(name, name) for _, name, *_ in db.execute(f"PRAGMA table_info({table})")]
    db.execute(f"INSERT INTO {table} SELECT {', '.join(columns)} FROM first_{table}")
