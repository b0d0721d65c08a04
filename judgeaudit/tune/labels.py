"""Reads the labels that tuning learns from, before their answers have any score."""

import math
from dataclasses import replace

from judgeaudit.core.judge import Judge, RecordedHistory
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources, evidence_from
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.label_files import label_tables
from judgeaudit.evidence.prompt_leakage import without_prompt
from judgeaudit.evidence.score_files import ScoresRead, linked_to_run
from judgeaudit.inputs.importers import read_any_table
from judgeaudit.judging.job import Job
from judgeaudit.judging.plan import draw
from judgeaudit.store.read import read_run_if_any

_UNSCORED = "(unscored)"


def evidence_to_learn_from(job: Job, sources: Sources) -> Evidence:
    """Return the labels as evidence about a placeholder judge, which has an empty row for each item and criterion."""
    names = [criterion.name for criterion in job.rubric.criteria]
    blank = (Rating(each, name, _UNSCORED, math.nan, status="error") for name in names for each in job.items)
    tuned = RecordedHistory(tuned_by=frozenset([job.rubric.split] if job.rubric.split else []))
    # The placeholder has no prompt, since each wording that is tried gives away answers of its own.
    judge = Judge(_UNSCORED, rubric=without_prompt(job.rubric), records=dict.fromkeys(names, tuned))
    placeholders = Scores(Ratings.from_rows(blank), job.rubric, job.items, judges={judge.name: judge})
    if stored := read_run_if_any(job.run):
        # A stratified sheet is weighted by the scores that it was drawn from.
        versions = stored.versions or {name: stored.where("source", {name}) for name in stored.judge_names}
        placeholders = linked_to_run(replace(placeholders, versions=versions, replaced=stored.replaced), job.run)
    tables = [read_any_table(each, "human", job.reading) for each in label_tables(sources.human)]
    evidence = evidence_from(ScoresRead(placeholders, tables, {}), sources)
    evidence.ids_in("tune")  # refuses, before any call, halves other than those of an earlier tuning

    notes, ids = evidence.notes(Purpose.TUNE), evidence.labels(Purpose.TUNE).ids
    if not ids:
        why = evidence.notes_on(evidence.left_out(Purpose.TUNE))
        raise InputError(" ".join(("None of the labels can be learnt from.", *why)))
    labelled = {each: item for each, item in job.items.items() if each in ids}
    if job.options.sample:
        labelled = draw(labelled, job.options.sample, job.options.seed)
    return evidence.with_scores(replace(evidence.scores, notes=tuple(notes))).with_labels_on(labelled.keys())
