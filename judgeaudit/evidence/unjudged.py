"""Reads answers that no judge has scored yet, so that people can label them first."""

from dataclasses import replace

from judgeaudit.advice import Command, Option
from judgeaudit.core.direction import with_lower_is_better
from judgeaudit.core.item import ANSWER_COLUMNS
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.rubric import name_key
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources, build_evidence, evidence_from, read_label_tables
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.score_files import ScoresRead, is_run
from judgeaudit.evidence.settings import Settings
from judgeaudit.inputs.checklists import with_checklists_read
from judgeaudit.inputs.importers import open_source, read_any_table
from judgeaudit.inputs.items import items_to_show
from judgeaudit.inputs.joining import joined_to
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import load_rubric
from judgeaudit.inputs.table import Table
from judgeaudit.options.spec import Options


def evidence_to_label(sources: Sources, settings: Settings) -> Evidence:
    """Do as `build_evidence`, but where there are no scores, return evidence that has no judge.

    That is so if the sources say it, and if the table that was given as the scores turns out to hold only answers.
    """
    if sources.is_unjudged:
        return _without_a_judge(sources, settings)
    try:
        return build_evidence(sources, settings)
    except InputError as error:
        if sources.items is not None or (columns := _columns_if_unscored(sources)) is None:
            raise
        if columns.isdisjoint(ANSWER_COLUMNS):
            raise InputError(f"{error} If no judge has scored these answers, give them as {Option('items')}.") from None
    return _without_a_judge(sources, settings)


def refuse_without_scores(evidence: Evidence, options: Options, *names: str) -> None:
    """Refuse any of these options that was given, if no judge has run."""
    for name in names if evidence.scores.unjudged else ():
        if getattr(options, name):
            raise InputError(
                f"{Option(name)} needs a judge's scores, and there are none yet. Leave it out, or run "
                f"{Command('score')} first and give its run file here."
            )


def _columns_if_unscored(sources: Sources) -> set[str] | None:
    """Return the columns that the source has as items, or None if it may have scores on the rubric's criteria."""
    source, options = sources.scores, sources.reading or ReadOptions()
    if is_run(source) or options.columns_of("scores"):
        return None
    criteria = {name_key(each.name) for each in load_rubric(sources.rubric).criteria} if sources.rubric else set()
    try:
        opened = open_source(source, "items", options)
    except InputError:
        return None
    if not isinstance(opened, Table):
        judged = {name_key(each.criterion) for each in opened.judgments}
        return None if judged & (criteria or judged) else set(ANSWER_COLUMNS)
    return set(opened.columns) if opened.columns.keys().isdisjoint({"score", "criterion", *criteria}) else None


def _without_a_judge(sources: Sources, settings: Settings) -> Evidence:
    tables, options = read_label_tables(sources), sources.reading or ReadOptions()
    table = read_any_table(sources.scores, "items", options)
    if sources.rubric is None:
        raise InputError(
            f"{table.name} has answers and no scores, so give a {Option('rubric')} that says what to ask about them. "
            f"{Command('init')} writes one."
        )
    rubric = with_lower_is_better(load_rubric(sources.rubric), options.faults)
    items, notes = items_to_show(with_checklists_read(table, rubric), options.plain_columns)
    for column in dict.fromkeys(column for each in rubric.criteria for column in each.answer_columns):
        table.require(column)
        for row, item in enumerate(items.values()):
            if getattr(item, column) is None:
                raise table.error(row, f'id "{item.id}" has no {column} to label. Add it, or remove the row.')
    scores = Scores(Ratings.from_rows([]), rubric, items, notes=(*table.notes, *notes), unjudged=frozenset(items))
    read = ScoresRead(
        scores, [joined_to(each, scores.ids, scores.items, sources.reading or ReadOptions()) for each in tables], {}
    )
    return evidence_from(read, replace(sources, judges=None), settings)
