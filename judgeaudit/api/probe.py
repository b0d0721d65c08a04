"""Experiments on a judge: change what should not matter, and ask again."""

import os
from typing import Unpack

from judgeaudit.api.score import score_items
from judgeaudit.api.shared_help import other_args_as_in
from judgeaudit.audit.checks.probes import CriterionProbes, probe_scores
from judgeaudit.errors import InputError
from judgeaudit.inputs.pairs import read_pairs
from judgeaudit.inputs.rubrics import RubricSource
from judgeaudit.inputs.table import TableSource
from judgeaudit.judging.blocking import run_blocking
from judgeaudit.judging.choices import Choices, JudgingOptions
from judgeaudit.judging.job import Job
from judgeaudit.judging.probes import PROBES, BuiltInChanges
from judgeaudit.judging.probes.plan import ProbePlan
from judgeaudit.judging.result import ScoreResult
from judgeaudit.loading.selecting import Names, as_names, only_judges
from judgeaudit.stats.estimate import Confidence
from judgeaudit.store.read import read_run
from judgeaudit.study.settings import Settings

DEFAULT_SAMPLE = 300


class ProbeResult(ScoreResult):
    """What `probe_judge` returns: the counts of a `ScoreResult`, and what the probes found.

    Attributes:
        criteria: For each criterion, all of this judge's `probes` in the run file, each with its `status`, `effect`,
            `finding` and `doses`. Empty after a dry run.
    """

    criteria: list[CriterionProbes]


@other_args_as_in(score_items)
def probe_judge(
    items: TableSource,
    rubric: RubricSource,
    judge: str,
    run: str | os.PathLike[str],
    *,
    probe: Names = None,
    pairs: TableSource | None = None,
    level: float = 0.95,
    **options: Unpack[JudgingOptions],
) -> ProbeResult:
    """Change one thing in each answer, judge it and the original afresh, and measure how far the score moves.

    It needs no labels. Its judgments are kept in the run file apart from the scores, and `audit_judge` folds what they
    show into its verdict. The same call resumes. All six probes take nine calls for each item and criterion.

    Args:
        probe: One name or a list, from "padding", "formatting", "confidence", "injection", "mismatch" and "empty".
            Default: all six or, with `pairs`, none.
        pairs: Your own probe, as a path, dicts or a frame with `id` and `changed` (the new answer). It may have
            `expect` (same, lower, higher, not_higher or fail), `probe` (a name), `original` and, for a pair of
            answers, `side` (A or B). All of its rows are used.
        level: The confidence level of the effects, from 0.5 to 0.999. Default 0.95.
        sample: How many items to draw for the built-in probes. Default 300.
        seed: Of that draw, the changes and the intervals. Default 0.

    Returns:
        A `ProbeResult`. Each of its `criteria` has `probes`, each with a `status` (flagged, clear or inconclusive), an
        `effect` and a `finding` in words.

    Raises:
        InputError: An input or option cannot be used, or the probes change no answer. No call has been made.
        RunStopped: The run cannot go on. What was judged is kept.

    Example:
        >>> result = probe_judge("items.csv", "rubric.yaml", "mock", "run.db", probe="padding")
        >>> [each.probe for each in result.criteria[0].probes]
        ['padding']
    """
    job = Job(items, rubric, judge, run, Choices(**options))
    settings = Settings(confidence=Confidence(level, job.choices.seed))
    outcome = run_blocking(job.carry_out(_plan(job, as_names(probe), pairs)))
    found = [] if outcome.dry_run else probe_scores(only_judges(read_run(run), job.name), settings)
    return ProbeResult(**dict(outcome), criteria=found)


def _plan(job: Job, probes: list[str], pairs: TableSource | None) -> ProbePlan:
    answers = {column for criterion in job.rubric.criteria for column in criterion.answer_columns}
    own = {} if pairs is None else read_pairs(pairs, job.items, answers, job.reading)
    if taken := {change.variant.probe for changes in own.values() for change in changes} & set(PROBES):
        raise InputError(f'--pairs: "{min(taken)}" is the name of a built-in probe. Give yours another.')
    built_in = BuiltInChanges(probes or ([] if own else PROBES), job.items, answers, job.choices.seed)
    sampled = job.chosen(DEFAULT_SAMPLE)
    changes = {
        item.id: [*(built_in(item) if item.id in sampled else ()), *own.get(item.id, ())] for item in job.items.values()
    }
    if not any(changes.values()):
        raise InputError("These probes change none of the answers. mismatch needs items with different questions.")
    return ProbePlan(job.items, job.rubric, job.backend.setup, job.choices.repeats, changes)
