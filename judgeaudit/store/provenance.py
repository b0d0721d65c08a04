"""Sums up the attempts behind a set of judgments."""

import json
import math
import sqlite3
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, MutableSequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from judgeaudit.core.judge import Judge, Provenance
from judgeaudit.core.rubric import Rubric
from judgeaudit.stats.estimate import Floats, Ints
from judgeaudit.store.records import IS_REQUEST, ITEM_FIRST_KEY, Setup, digest, wording_hash
from judgeaudit.store.schema import JOIN_OUTCOME

_IDS_A_QUERY = 1000
"""SQLite sorts what it groups, which is quickest a little at a time."""
_REQUESTS = f"FROM attempts WHERE id IN (SELECT value FROM json_each(?)) AND {IS_REQUEST}"
# A request that was turned away is no reply: it has no usage, and must not leave the totals unknown.
_IS_REPLY = "coalesce(reply, finish_reason, input_tokens) IS NOT NULL"
_LATENCIES = f"SELECT latency {_REQUESTS} AND {_IS_REPLY} AND latency IS NOT NULL"
_SUMMARY = f"""
SELECT
    {_IS_REPLY} AS is_reply,
    served_model,
    output_mode,
    count(*) AS requests,
    max(finished_at) AS latest,
    CASE WHEN count(input_tokens) = count(*) THEN total(input_tokens) END,
    CASE WHEN count(output_tokens) = count(*) THEN total(output_tokens) END,
    CASE WHEN count(cost) = count(*) THEN total(cost) END
{_REQUESTS} GROUP BY is_reply, served_model, output_mode
"""
_ITEM_FIRST = f"SELECT value FROM runs, json_each(setup, '$.{ITEM_FIRST_KEY}') WHERE setup_hash = ?"
# Most calls have one attempt, and the index alone shows which have more.
_AT_REPEATED_CALLS = f"""
SELECT
    asked.id,
    attempts.id AS outcome,
    asked.{IS_REQUEST} AND EXISTS (SELECT 1 FROM attempts WHERE key = asked.key AND id < asked.id)
        AS is_retry
FROM attempts AS asked {JOIN_OUTCOME} WHERE asked.key IN (SELECT key FROM attempts GROUP BY key HAVING count(*) > 1)
"""


@dataclass
class JudgmentSet:
    """What a provenance needs to know of a set of judgments."""

    outcomes: MutableSequence[int] = field(default_factory=partial(array, "q"))
    """The id of the attempt that counts, for each judgment that was made."""
    repeats: int = 0
    """The highest repeat number among the judgments, made or not."""


def hashes_of(setup: Setup, rubric: Rubric) -> tuple[str, str]:
    """Return the hashes of a judge's setup and of its prompt, by which audits and recipes know it."""
    wordings = [wording_hash(rubric, criterion) for criterion in rubric.criteria]
    return setup.hash()[:12], digest(setup.prompt_version, wordings)[:12]


def provenance_of_plan(db: sqlite3.Connection, setup: Setup, rubric: Rubric) -> Provenance:
    outcomes = db.execute(f"SELECT attempts.id FROM plan AS asked {JOIN_OUTCOME} WHERE attempts.id IS NOT NULL")
    (repeats,) = db.execute("SELECT coalesce(max(repeat), 0) FROM plan").fetchone()
    return provenance_of(db, JudgmentSet(array("q", (outcome for (outcome,) in outcomes)), repeats), setup, rubric)


class _Group(NamedTuple):
    """A row of the summary. An amount is None unless every attempt in the group reported it."""

    is_reply: bool
    model: str | None
    mode: str
    requests: int
    latest: str
    input_tokens: float | None
    output_tokens: float | None
    cost: float | None


def provenance_of(db: sqlite3.Connection, asked: JudgmentSet, setup: Setup, rubric: Rubric) -> Provenance:
    attempts, retries = _attempts_and_retries(db, np.array(asked.outcomes, dtype=np.int64))
    groups = list(map(_Group._make, _select(db, _SUMMARY, attempts)))
    replies = [group for group in groups if group.is_reply]
    input_tokens = _total([group.input_tokens for group in replies])
    output_tokens = _total([group.output_tokens for group in replies])
    cost = _total([group.cost for group in replies])
    served: Counter[str] = Counter()
    for group in replies:
        if group.model:
            served[group.model] += group.requests
    timed = () if setup.provider == "mock" else _select(db, _LATENCIES, attempts)
    latencies = np.fromiter((latency for (latency,) in timed), float)
    item_first = {name for (name,) in db.execute(_ITEM_FIRST, [setup.hash()])}
    judge_hash, prompt_hash = hashes_of(setup, rubric)
    return Provenance(
        judge_hash=judge_hash,
        prompt_hash=prompt_hash,
        provider=setup.provider,
        model=setup.model,
        served_models=dict(sorted(served.items())),
        temperature=setup.settings.get("temperature"),
        max_tokens=setup.settings.get("max_tokens"),
        params=setup.params,
        item_first=[] if rubric.together else sorted(item_first & {criterion.name for criterion in rubric.criteria}),
        output_modes=sorted({group.mode for group in replies}),
        repeats=asked.repeats,
        requests=sum(group.requests for group in groups),
        retries=retries,
        input_tokens=None if input_tokens is None else int(input_tokens),
        output_tokens=None if output_tokens is None else int(output_tokens),
        cost=None if cost is None else round(cost, 9),
        latency_median=_latency_percentile(latencies, 50),
        latency_p95=_latency_percentile(latencies, 95),
        date=max((group.latest[:10] for group in groups), default=None),
    )


def _attempts_and_retries(db: sqlite3.Connection, outcomes: Ints) -> tuple[Ints, int]:
    """Return the sorted ids of all attempts at the calls with these outcomes, and how many were retries."""
    columns = [("id", np.int64), ("outcome", np.int64), ("is_retry", np.bool_)]
    repeated = np.fromiter(db.execute(_AT_REPEATED_CALLS), columns)
    own = repeated[np.isin(repeated["outcome"], outcomes)]
    ids = np.sort(np.concatenate([outcomes, own["id"]]))
    is_new = np.diff(ids, prepend=ids[:1] - 1) > 0
    return ids[is_new], int(own["is_retry"].sum())


def _select(db: sqlite3.Connection, query: str, ids: Ints) -> Iterator[Any]:
    """Run the query on these attempt ids in order, which is far quicker than reading the table at random by key."""
    for start in range(0, len(ids), _IDS_A_QUERY):
        yield from db.execute(query, [json.dumps(ids[start : start + _IDS_A_QUERY].tolist())])


def _total(amounts: list[float | None]) -> float | None:
    """Return the sum, or None if any part is unknown, since the sum of the rest would pass for the whole."""
    known = [amount for amount in amounts if amount is not None]
    return math.fsum(known) if known and len(known) == len(amounts) else None


def _latency_percentile(latencies: Floats, percent: int) -> float | None:
    """Return the percentile to the millisecond. It goes by nearest rank, so it is a latency that was seen."""
    return round(float(np.percentile(latencies, percent, method="inverted_cdf")), 3) if len(latencies) else None


def answers_by_served_model(db: sqlite3.Connection, judge: Judge) -> dict[str, set[str]]:
    """Return the ids that each served model scored, for one version of a judge that was read from this run file."""
    assert judge.provenance and judge.rubric
    wordings = [wording_hash(judge.rubric, criterion) for criterion in judge.rubric.criteria]
    rows = db.execute(
        f"SELECT served_model, item FROM judgments AS asked {JOIN_OUTCOME} WHERE judge = ? AND variant = '' "
        f"AND setup_hash LIKE ? AND wording_hash IN ({', '.join('?' * len(wordings))}) AND served_model > ''",
        (judge.version_of or judge.name, f"{judge.provenance.judge_hash}%", *wordings),
    )
    answers = defaultdict(set)
    for model, item in rows:
        answers[model].add(item)
    return dict(answers)
