"""Fills the values that the lower layers take from a command's options.

An option reaches `Sources` or `Settings` by having the name of one of its fields.
"""

import os
from pathlib import Path
from typing import Any

from judgeaudit.advice import Option
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources
from judgeaudit.evidence.label_files import LabelSources, label_tables
from judgeaudit.evidence.selecting import as_names, parse_where
from judgeaudit.evidence.settings import Settings
from judgeaudit.labelling.served.labels_file import refuse_an_older_copy
from judgeaudit.options import groups
from judgeaudit.options.spec import values_for
from judgeaudit.stats.estimate import Confidence


def sources_of(options: groups.EvidenceOptions, **instead: Any) -> Sources:
    """Return what to read. A command with several files of scores gives each one's own fields in `instead`."""
    values = values_for(Sources, options)
    if isinstance(options, groups.JudgesOption | groups.OneJudgeOption):
        values["judges"] = options.judge
    if isinstance(options, groups.WhereOption):
        values["where"] = parse_where(options.where)
    if isinstance(options, groups.ScoresOrAnswers) and options.scores is None:
        if values["items"] is None:
            raise InputError(
                "Give a run file or a table of scores. Before any judge has run, give the answers as "
                f"{Option('items')}, with a {Option('rubric')}."
            )
        values |= {"scores": values["items"], "items": None, "is_unjudged": True}
    sources = Sources(**values | instead)
    check_labels(sources.human)
    return sources


def check_labels(human: LabelSources | None) -> None:
    """Refuse a file of `label` that a spreadsheet has since put back to an earlier state."""
    for table in label_tables(human):
        if isinstance(table, str | os.PathLike):
            refuse_an_older_copy(Path(table))


def settings_of(options: groups.EvidenceOptions, **instead: Any) -> Settings:
    """Return how to measure, with the fields in `instead` in place of the options of those names."""
    values = values_for(Settings, options)
    if isinstance(options, groups.ByOption):
        values["by"] = tuple(as_names(options.by))
    if isinstance(options, groups.WhereOption):
        values["where"] = parse_where(options.where)
    if isinstance(options, groups.IntervalOptions):
        values["confidence"] = Confidence(options.level, options.seed)
    return Settings(**values | instead)


def input_files(options: groups.EvidenceOptions) -> list[object]:
    """Return all that the command reads, which none of its outputs may replace."""
    sources = sources_of(options)
    return [sources.scores, sources.items, sources.rubric, *label_tables(sources.human)]
