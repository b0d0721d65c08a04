"""Scores items with a judge, into a run file."""

import os
from typing import Unpack

from judgeaudit.inputs.rubrics import RubricSource
from judgeaudit.inputs.table import TableSource
from judgeaudit.judging.blocking import run_blocking
from judgeaudit.judging.choices import Choices, JudgingOptions
from judgeaudit.judging.job import Job
from judgeaudit.judging.result import ScoreResult


def score_items(
    items: TableSource, rubric: RubricSource, judge: str, run: str | os.PathLike[str], **options: Unpack[JudgingOptions]
) -> ScoreResult:
    """Ask a judge about each item and criterion, and keep every reply in the run file.

    What the run file already holds is reused, so the same call resumes a run. The options are the flags
    of `judgeaudit score`: name, repeats, base_url, concurrency, only, sample, seed, temperature,
    max_tokens, rpm, max_cost, price and dry_run; and progress and reading.
    Raises InputError before any call is made, and RunStopped if the run cannot go on.
    """
    return run_blocking(score_items_async(items, rubric, judge, run, **options))


async def score_items_async(
    items: TableSource, rubric: RubricSource, judge: str, run: str | os.PathLike[str], **options: Unpack[JudgingOptions]
) -> ScoreResult:
    """`score_items`, for use inside an event loop."""
    job = Job(items, rubric, judge, run, Choices(**options))
    return await job.carry_out(job.plan(job.chosen()))
