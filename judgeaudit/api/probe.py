"""Experiments on a judge: change what should not matter, and ask again."""

import os
from typing import Unpack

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
    criteria: list[CriterionProbes]
    """What all of this judge's probes in the run file have found."""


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
    """Run the named probes, a table of your own pairs or, given neither, every built-in probe.

    The options are those of `score_items`; `sample` is 300 unless given.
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
