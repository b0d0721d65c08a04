"""Labels for answers that a command is about to score."""

import math
from dataclasses import replace

from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Loaded, Sources, join
from judgeaudit.evidence.eligibility import notes_on_doubts
from judgeaudit.evidence.label_files import label_tables
from judgeaudit.evidence.score_files import ScoresRead
from judgeaudit.evidence.split import require_same_key, without_regrouped
from judgeaudit.inputs.importers import read_any_table
from judgeaudit.judging.job import Job
from judgeaudit.judging.plan import draw
from judgeaudit.store.read import read_run_if_any, read_split_usage

_UNSCORED = "(unscored)"


def labels_to_learn_from(job: Job, sources: Sources) -> Loaded:
    """The sound labels of a fair sample, with a placeholder for a score of each item on each criterion."""
    stored = read_run_if_any(job.run)
    names = [criterion.name for criterion in job.rubric.criteria]
    blank = (Rating(each, name, _UNSCORED, math.nan, status="error") for name in names for each in job.items)
    frame = Scores(Ratings.from_rows(blank), job.rubric, job.items)
    if stored:
        # A stratified sheet is weighted by the scores that it was drawn from.
        versions = stored.versions or {name: stored.where("source", {name}) for name in stored.judge_names}
        frame = replace(frame, versions=versions, replaced=stored.replaced)
    tables = [read_any_table(each, "human", job.reading) for each in label_tables(sources.human)]
    frame, labels = join(ScoresRead(frame, tables, {}), sources)

    trail = read_split_usage(job.run) if stored else None
    recorded = trail.split_keys if trail else frozenset()
    if trail:
        frame, labels = without_regrouped(frame, labels, trail)
    require_same_key(recorded | {job.rubric.split} if job.rubric.split else recorded, frame)
    notes = notes_on_doubts(labels)
    labels = labels.sound.settled
    labels = labels[~labels.routed]
    if not len(labels):
        why = notes or ("They were routed to people, not drawn at random. Draw a sheet with `judgeaudit sample`.",)
        raise InputError(" ".join(("None of the labels can be learnt from.", *why)))
    ids = labels.ids
    labelled = {each: item for each, item in job.items.items() if each in ids}
    if job.choices.sample:
        labelled = draw(labelled, job.choices.sample, job.choices.seed)
    return Loaded(replace(frame, notes=frame.notes + notes), labels.where("id", labelled.keys()))
