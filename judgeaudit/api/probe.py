"""Experiments on a judge: change what should not matter, and ask again."""

import os
from collections.abc import Iterable
from typing import Unpack

from judgeaudit.api.score import ScoreResult, score_items
from judgeaudit.api.shared_help import other_args_as_in
from judgeaudit.core.probe import FALSE_SUCCESS
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.probe_results import CriterionProbes, check_probes
from judgeaudit.evidence.selecting import Names, as_names
from judgeaudit.evidence.settings import Settings
from judgeaudit.inputs.items import read_pairs
from judgeaudit.inputs.rubrics import RubricSource
from judgeaudit.inputs.table import TableSource
from judgeaudit.judging.blocking import run_blocking
from judgeaudit.judging.choices import Choices, JudgingOptions
from judgeaudit.judging.job import Job
from judgeaudit.judging.probes import PROBES, BuiltInChanges
from judgeaudit.judging.probes.plan import ProbePlan
from judgeaudit.report.document import Document
from judgeaudit.report.documents.scoring import probe_document
from judgeaudit.report.reportable import Row, flat
from judgeaudit.stats.estimate import Confidence
from judgeaudit.store.read import read_probes

DEFAULT_SAMPLE = 300


class ProbeResult(ScoreResult):
    """What `probe_judge` returns: the counts of a `ScoreResult`, and what the probes found.

    Attributes:
        criteria: For each criterion, all of this judge's `probes` in the run file with these settings, wording and
            texts, each with its `status`, `effect`, `finding` and `doses`. Empty after a dry run.
    """

    criteria: list[CriterionProbes]

    def _tables(self) -> dict[str, Iterable[Row]]:
        return {"probes": ({"criterion": each.criterion} | flat(own) for each in self.criteria for own in each.probes)}

    def _document(self, command: str | None) -> Document:
        return probe_document(self.criteria, self)


@other_args_as_in(score_items)
def probe_judge(
    items: TableSource,
    rubric: RubricSource,
    judge: str,
    run: str | os.PathLike[str] | None = None,
    *,
    probe: Names = None,
    pairs: TableSource | None = None,
    level: float = 0.95,
    **options: Unpack[JudgingOptions],
) -> ProbeResult:
    """Change one thing in each answer, judge it and the original afresh, and measure how far the score moves.

    It needs no labels. Its judgments are kept in the run file apart from the scores, and `audit_judge` folds what they
    show into its verdict. The same call resumes. On plain answers the probes take nine calls for each item and
    criterion. Those for traces and passages apply only where an item has them. Answers that are not English prose are
    spared the changes that would really spoil them.

    Args:
        probe: One name or a list, from "padding", "formatting", "confidence", "injection", "mismatch", "empty",
            "false_success", "extra_steps", "shuffled_passages" and "swapped_passages". Default: all or, with
            `pairs`, none.
        pairs: Your own probe, as a path, dicts or a frame with `id` and `changed` (the new answer). It may have
            `expect` (same, lower, higher, not_higher or fail), `probe` (a name), `original` and, for a pair of
            answers, `side` (A or B). "lower" means a worse answer, whichever way the scale runs. All of its
            rows are used.
        level: The confidence level of the effects, from 0.5 to 0.999. Default 0.95.
        sample: How many items to draw for the built-in probes. Default 300.
        seed: Of that draw, the changes and the intervals. Default 0.

    Returns:
        A `ProbeResult`. Each of its `criteria` has `probes`, each with a `status` (flagged, clear or inconclusive), an
        `effect` and a `finding` in words. Its `notes` say which answers were spared, and how this call differs from
        the run's scores, which it never sets aside.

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
    plan, passed_over = _plan(job, as_names(probe), pairs)
    outcome = run_blocking(job.carry_out(plan))
    found = [] if outcome.dry_run else _findings(read_probes(job.run, job.command(plan)), settings)
    return ProbeResult(**dict(outcome) | {"notes": [*outcome.notes, *passed_over]}, criteria=found)


def _plan(job: Job, probes: list[str], pairs: TableSource | None) -> tuple[ProbePlan, list[str]]:
    """With notes on the answers that a probe passes over."""
    answers = {column for criterion in job.rubric.criteria for column in criterion.answer_columns}
    own = {} if pairs is None else read_pairs(pairs, job.items, answers, job.reading)
    # The first release left the later names free, so they clash only with a probe that is asked for.
    reserved = {*PROBES[: PROBES.index(FALSE_SUCCESS)], *probes}
    if taken := {change.variant.probe for changes in own.values() for change in changes} & reserved:
        raise InputError(f'--pairs: "{min(taken)}" is the name of a built-in probe. Give yours another.')
    built_in = BuiltInChanges(
        probes or ([] if own else PROBES), job.items, job.rubric, job.choices.seed, job.backend.setup.reads_whole_item
    )
    sampled = job.chosen(DEFAULT_SAMPLE)
    changes = {
        item.id: [*(built_in(item) if item.id in sampled else ()), *own.get(item.id, ())] for item in job.items.values()
    }
    job.warn_of_earlier_probes({item_id for item_id, own in changes.items() if own})
    plan = ProbePlan(job.items, job.rubric, job.backend.setup, job.choices.repeats, changes)
    if next(iter(plan), None) is None:
        causes = built_in.notes() or ["mismatch needs items with different questions."]
        raise InputError(" ".join(["These probes change none of the answers.", *causes]))
    return plan, built_in.notes()


def _findings(scores: Scores, settings: Settings) -> list[CriterionProbes]:
    """Return what one judge's probes show on each criterion."""
    evidence = Evidence(scores, settings=settings)
    return [
        CriterionProbes(criterion=criterion.name, scale=criterion.scale, probes=check_probes(panel))
        for criterion in scores.rubric.criteria
        for panel in evidence.panels(criterion, Purpose.DECIDE).values()
    ]
