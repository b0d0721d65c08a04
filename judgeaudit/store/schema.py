"""The run file as it is first made: format 1, which docs/run-file.md describes. Changes go in migrations.py.

Format 2 adds two JSON columns to `attempts`: `probabilities`, by label, and `logprobs`, a list of [place in the reply,
token, {token weighed: log-probability}]. An attempt whose `output_mode` is `reread` is no request, but a new reading of
the reply before it. A judgment's `variant` is empty unless a probe made it, and its three hashes say whether it is
current. `latency` is in seconds, and an unknown `cost` is null.
"""

from datetime import UTC, datetime

APPLICATION_ID = int.from_bytes(b"JdgA")

CREATE_FORMAT_1 = f"""
BEGIN IMMEDIATE;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = 1;
CREATE TABLE migrations (version INTEGER PRIMARY KEY, applied_at TEXT NOT NULL);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    started_at TEXT NOT NULL,
    judge TEXT NOT NULL,
    setup_hash TEXT NOT NULL,
    setup TEXT NOT NULL,
    rubric TEXT NOT NULL
);
CREATE TABLE items (version INTEGER PRIMARY KEY, id TEXT NOT NULL, item TEXT NOT NULL);
CREATE INDEX items_by_id ON items (id);
CREATE TABLE variants (
    version INTEGER PRIMARY KEY,
    item TEXT NOT NULL,
    probe TEXT NOT NULL,
    dose TEXT NOT NULL,
    expect TEXT NOT NULL,
    original TEXT NOT NULL,
    changed TEXT NOT NULL,
    texts TEXT NOT NULL
);
CREATE INDEX variants_by_item ON variants (item, probe, dose);
CREATE TABLE judgments (
    judge TEXT NOT NULL,
    setup_hash TEXT NOT NULL,
    criterion TEXT NOT NULL,
    wording_hash TEXT NOT NULL,
    item TEXT NOT NULL,
    text_hash TEXT NOT NULL,
    repeat INTEGER NOT NULL,
    shown_order TEXT NOT NULL,
    variant TEXT NOT NULL,
    key TEXT NOT NULL,
    PRIMARY KEY (judge, variant, criterion, item, repeat, shown_order, setup_hash, wording_hash, text_hash)
) WITHOUT ROWID;
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL,
    run INTEGER NOT NULL REFERENCES runs,
    finished_at TEXT NOT NULL,
    status TEXT NOT NULL,
    retryable INTEGER NOT NULL,
    score TEXT,
    explanation TEXT NOT NULL,
    reply TEXT,
    finish_reason TEXT,
    served_model TEXT,
    output_mode TEXT NOT NULL,
    input_tokens INTEGER,
    cached_tokens INTEGER,
    cache_write_tokens INTEGER,
    output_tokens INTEGER,
    latency REAL,
    cost REAL
);
CREATE INDEX attempts_by_key ON attempts (key, retryable, id DESC);
COMMIT;
"""

JOIN_OUTCOME = """
LEFT JOIN attempts ON attempts.id =
    (SELECT id FROM attempts WHERE key = asked.key ORDER BY retryable, id DESC LIMIT 1)
"""
"""Joins a table called `asked` to the attempt that counts: the latest final one, else the latest."""


def timestamp() -> str:
    """Now, as a run file stores times."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")
