"""Sums up the attempts behind a set of judgments."""

import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from judgeaudit.core.judge import Judge
from judgeaudit.core.provenance import Provenance
from judgeaudit.core.rubric import Rubric
from judgeaudit.store.records import Setup, digest, wording_hash
from judgeaudit.store.schema import JOIN_OUTCOME

# Grouped by the millisecond, so that memory doesn't grow with the calls. A request that was turned away is no
# reply: it has no usage, and must not leave the totals unknown.
_SUMMARY = """
SELECT
    coalesce(reply, finish_reason, input_tokens) IS NOT NULL AS is_reply,
    served_model,
    output_mode,
    round(latency, 3) AS rounded_latency,
    count(*) AS requests,
    max(finished_at) AS latest,
    sum(EXISTS (SELECT 1 FROM attempts WHERE key = made.key AND id < made.id)) AS retries,
    CASE WHEN count(input_tokens) = count(*) THEN total(input_tokens) END,
    CASE WHEN count(output_tokens) = count(*) THEN total(output_tokens) END,
    CASE WHEN count(cost) = count(*) THEN total(cost) END
FROM attempts AS made WHERE key IN (SELECT key FROM {asked}) AND output_mode != 'reread'
GROUP BY is_reply, served_model, output_mode, rounded_latency
"""


class _Group(NamedTuple):
    """A row of the summary. An amount is None unless every attempt in the group reported it."""

    is_reply: bool
    model: str | None
    mode: str
    latency: float | None
    requests: int
    latest: str
    retries: int
    input_tokens: float | None
    output_tokens: float | None
    cost: float | None


def provenance_of(
    db: sqlite3.Connection, asked: str, values: Sequence[str], setup: Setup, rubric: Rubric
) -> Provenance:
    """`asked` is a table or subquery of judgments, and `values` its parameters."""
    groups = list(map(_Group._make, db.execute(_SUMMARY.format(asked=asked), values)))
    replies = [group for group in groups if group.is_reply]
    input_tokens = _total([group.input_tokens for group in replies])
    output_tokens = _total([group.output_tokens for group in replies])
    cost = _total([group.cost for group in replies])
    served: Counter[str] = Counter()
    for group in replies:
        if group.model:
            served[group.model] += group.requests
    timed = [] if setup.provider == "mock" else [group for group in replies if group.latency is not None]
    (repeats,) = db.execute(f"SELECT coalesce(max(repeat), 0) FROM {asked}", values).fetchone()
    wordings = [wording_hash(rubric, criterion) for criterion in rubric.criteria]
    return Provenance(
        judge_hash=setup.hash()[:12],
        prompt_hash=digest(setup.prompt_version, wordings)[:12],
        provider=setup.provider,
        model=setup.model,
        served_models=dict(sorted(served.items())),
        temperature=setup.settings.get("temperature"),
        max_tokens=setup.settings.get("max_tokens"),
        params=setup.params,
        output_modes=sorted({group.mode for group in replies}),
        repeats=repeats,
        requests=sum(group.requests for group in groups),
        retries=sum(group.retries for group in groups),
        input_tokens=None if input_tokens is None else int(input_tokens),
        output_tokens=None if output_tokens is None else int(output_tokens),
        cost=None if cost is None else round(cost, 9),
        latency_median=_latency_percentile(timed, 50),
        latency_p95=_latency_percentile(timed, 95),
        date=max((group.latest[:10] for group in groups), default=None),
    )


def answers_by_served_model(db: sqlite3.Connection, judge: Judge) -> dict[str, set[str]]:
    """The ids that each model scored, for one version of a judge that was read from this run file."""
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


def _total(amounts: list[float | None]) -> float | None:
    """Unknown if any part is, since the sum of the rest would pass for the whole."""
    known = [amount for amount in amounts if amount is not None]
    return math.fsum(known) if known and len(known) == len(amounts) else None


def _latency_percentile(timed: list[_Group], percent: int) -> float | None:
    """By nearest rank over the requests, so it is a latency that was seen."""
    if not timed:
        return None
    latencies = np.array([group.latency for group in timed], dtype=float)
    requests = np.array([group.requests for group in timed], dtype=float)
    return float(np.percentile(latencies, percent, weights=requests, method="inverted_cdf"))
