"""Reads scores from a run file, a table or another tool's export, and works out which way they run."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple, TypeGuard

from judgeaudit.advice import Command, Option
from judgeaudit.core.answer_record import are_few_and_short
from judgeaudit.core.checklist import CHECKLIST_COLUMN
from judgeaudit.core.digest import digest
from judgeaudit.core.direction import notes_on_direction, with_lower_is_better
from judgeaudit.core.formatting import quoted
from judgeaudit.core.history_cells import HISTORY_COLUMNS, JudgeCell
from judgeaudit.core.item import ITEM_COLUMNS
from judgeaudit.core.judge import RecordedHistory
from judgeaudit.core.question import Question
from judgeaudit.core.rubric import TOTAL, Criterion, Rubric
from judgeaudit.core.scale import Binary, has_ambiguous_direction, parse_number
from judgeaudit.core.scores import Scores, of_versions
from judgeaudit.core.sheet import KEY_COLUMN
from judgeaudit.errors import InputError
from judgeaudit.evidence.label_files import LabelFile
from judgeaudit.inputs.check_columns import CHECK_COLUMNS
from judgeaudit.inputs.history import TableHistory
from judgeaudit.inputs.implied_rubric import infer_rubric, with_recorded_total
from judgeaudit.inputs.importers import open_source
from judgeaudit.inputs.importers.scores import scores_of
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.ratings import CONFIDENCE_COLUMN, LAYOUT_COLUMNS, PROBABILITIES_COLUMN, read_ratings
from judgeaudit.inputs.rubrics import RubricSource, load_rubric
from judgeaudit.inputs.table import Table, TableSource
from judgeaudit.store.read import is_run_file, read_served_models, read_split_usage
from judgeaudit.store.records import own_wording_hash, own_wordings_of
from judgeaudit.store.scratch import is_scratch

_SPENT_COLUMNS = frozenset({*HISTORY_COLUMNS, "repeat", "order", "status", "explanation"})


class ScoresRead(NamedTuple):
    """Scores as they were read, before they are joined with items and labels."""

    scores: Scores
    labels: list[Table]
    """The tables of labels, which include any that another tool's export holds."""
    columns: dict[str, str]
    """Each criterion's column, if the scores are from a table."""
    table: Table | None = None
    """The table, whose other columns may describe the answers."""


def is_run(source: TableSource | None) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike) and is_run_file(source)


def read_scores(
    source: TableSource,
    labels: list[Table],
    *,
    rubric: RubricSource | None,
    scale: str | None,
    options: ReadOptions,
    judges: Sequence[str] = (),
    recorded: Mapping[str, JudgeCell] | None = None,
    texts_in_memory: bool = True,
) -> ScoresRead:
    """Read one source of scores. In a run file or its export, `judges` may name versions that are not current."""
    given = None if rubric is None else load_rubric(rubric)
    if is_run(source):
        return ScoresRead(_read_run(source, given, options, judges, texts_in_memory), labels, {})
    table = open_source(source, "scores", options)
    if not isinstance(table, Table):
        scores, labels = scores_of(table, labels, given, scale)
        return ScoresRead(replace(scores, whole_table=scores.ratings), labels, {})
    if "labels" in table.columns and not table.columns.keys().isdisjoint({KEY_COLUMN, "judge_score"}):
        raise InputError(
            f'{table.name}: this is a sheet from {Command("review")}, whose "score" is the raters\' own. Give the '
            "scores that it was made from."
        )
    history = TableHistory(table, recorded or {})
    table = history.without_totals(given)
    as_stated, notes = given, list[str]()
    if as_stated is None:
        as_stated, notes = with_recorded_total(infer_rubric(table, scale, options, history), history.totals, table.name)
    used = with_lower_is_better(as_stated, options.faults)
    read = read_ratings(table, used, options)
    scores = history.attached_to(
        Scores(read.ratings, used, notes=(*read.notes, *notes), words=read.words, unread_columns=read.unread_columns)
    )
    if given is not None and not options.same_question:
        _require_same_questions(scores, table.name)
    if scores.judges:
        scores = _with_lower_is_better_declared(replace(scores, rubric=as_stated), options.faults, table.name)
    elif given is None:
        scores = replace(scores, assumptions=tuple(notes_on_direction(used.criteria, read.words)))
    if history.rubric and given is None and scale is None and scores.rubric == as_stated:
        name, hashed = history.rubric
        scores = replace(scores, rubric=as_stated.model_copy(update={"name": name}), exported_rubric_hash=hashed)
    # These hold most of a large table's memory, and the scores now have all that they say.
    unspent = {name: cells for name, cells in table.columns.items() if name not in _SPENT_COLUMNS}
    return ScoresRead(
        _with_named_versions(replace(scores, whole_table=scores.ratings), judges),
        labels,
        read.columns,
        replace(table, columns=unspent, as_logged={}),
    )


def _read_run(
    path: str | os.PathLike[str],
    rubric: Rubric | None,
    options: ReadOptions,
    judges: Sequence[str],
    texts_in_memory: bool,
) -> Scores:
    from judgeaudit.judging.rereading import read_run_and_misreadings  # the parser of replies is slow to import

    scores, misreadings = read_run_and_misreadings(path, texts_in_memory)
    scores = _with_named_versions(linked_to_run(scores, path), judges)
    scores = replace(scores, notes=(*misreadings, *scores.notes))
    if rubric is not None:
        # The run may have been scored with `lower_is_better`, which this rubric then needs too.
        faults = [each.name for each in scores.rubric.criteria if not each.higher_is_better and rubric.find(each.name)]
        scores = _under_rubric(scores, with_lower_is_better(rubric, faults), os.fspath(path))
    return _with_lower_is_better_declared(scores, options.faults, os.fspath(path))


def _under_rubric(scores: Scores, rubric: Rubric, name: str) -> Scores:
    """Return a run's scores under another rubric, which may change gates and pass marks but not what they mean."""
    stored = {criterion.name: criterion for criterion in scores.rubric.criteria}
    shared = [criterion for criterion in rubric.criteria if criterion.name in stored]
    if not shared:
        raise InputError(
            f"{name}: it was scored on {quoted(list(stored), 8)}, which {Option('rubric')} lacks. "
            f"Leave {Option('rubric')} out."
        )
    asked_with = [scores.rubric, *(judge.rubric for judge in scores.judges.values() if judge.rubric)]
    wordings = {wording for each in asked_with for wording in own_wordings_of(each).values()}
    for criterion in shared:
        if own_wording_hash(rubric, criterion) not in wordings:
            raise InputError(
                f'{name}: "{criterion.name}" was scored under another wording or scale than {Option("rubric")} gives. '
                f"Leave {Option('rubric')} out, or score again with it."
            )
    return replace(scores, rubric=rubric)


def _with_named_versions(scores: Scores, judges: Sequence[str]) -> Scores:
    """Where a version that is no longer current is asked for by name, take the named versions for the judges."""
    if any(name in scores.versions and not scores.versions[name].judge(name).is_current for name in judges):
        return of_versions(scores, judges)
    return scores


def _require_same_questions(scores: Scores, name: str) -> None:
    for criterion in scores.rubric.criteria:
        stated = Question.of(criterion)
        for asked in sorted(
            each for judge in scores.judges.values() for each in judge.recorded(criterion.name).questions
        ):
            if stated and stated.hash != asked.hash:
                raise InputError(
                    f'{name}: on "{criterion.name}" the judge was asked "{asked.start}", which is not the question in '
                    f"{Option('rubric')}. Leave {Option('rubric')} out or, if it is only reworded, give "
                    f"{Option('same_question', True)}"
                )


def _with_lower_is_better_declared(scores: Scores, names: Sequence[str], source: str) -> Scores:
    """Declare that lower is better on these criteria, for scores that were stored without that being known.

    Refuses if the judge may have said true, yes or 1, since those are already stored as pass.
    """
    rubric = with_lower_is_better(scores.rubric, names)
    for before, after in zip(scores.rubric.criteria, rubric.criteria, strict=True):
        if before.scale != after.scale and _may_have_said_yes(scores, before):
            raise InputError(
                f'{source}: the judge\'s true, yes and 1 on "{before.name}" were stored as pass, so '
                f"{Option('lower_is_better')} comes too late. Give it to {Command('score')}, or put "
                "`higher_is_better: false` in the rubric, and score again."
            )
    return replace(scores, rubric=rubric)


def _may_have_said_yes(scores: Scores, criterion: Criterion) -> bool:
    """Return whether a judge may have replied in other words than the default prompt's pass and fail."""
    made = [scores.judge(name).provenance for name in scores.judge_names]
    is_function = any(each and each.provider == "python" for each in made)
    return is_function or scores.rubric.prompt_for(criterion).template is not None


def linked_to_run(scores: Scores, path: str | os.PathLike[str]) -> Scores:
    """Give a run's scores the parts of their history that take another reading of the file."""

    def with_served_models(own: Scores) -> Scores:
        changed = (each for each in own.judges.values() if each.provenance and len(each.provenance.served_models) > 1)
        served = {judge.name: replace(judge, served=read_served_models(path, judge)) for judge in changed}
        return replace(own, judges={**own.judges, **served})

    return replace(
        with_served_models(scores),
        versions={name: with_served_models(own) for name, own in scores.versions.items()},
        split_usage=cache(lambda: replace(read_split_usage(path), is_temporary=is_scratch(path))),
    )


def with_rubric_on_record(scores: Scores, is_given: bool) -> Scores:
    """Record what the rubric says about its judges, where their source does not.

    A judge with no question on record is taken to have been asked the rubric's. And a rubric that the user gives may
    be the only record that the current wording was tuned.
    """
    judges = {name: scores.judge(name) for name in scores.judge_names}
    for criterion in scores.rubric.criteria:
        for name, judge in judges.items():
            record = judge.recorded(criterion.name)
            if not record.questions:
                record = replace(record, questions=RecordedHistory.asked(criterion).questions)
            if is_given and scores.rubric.split and judge.is_current:
                record = replace(record, tuned_by=record.tuned_by | {scores.rubric.split})
            judges[name] = judge.with_record(criterion.name, record)
    return replace(scores, judges={**scores.judges, **judges})


def reversing_options(scores: Scores, files: list[LabelFile]) -> dict[str, str]:
    """Return, by criterion, the option that would reverse either its labels or its scores, and nothing else.

    Each is already worded for the caller. A criterion is left out if no option would do only that.
    """
    label_words: defaultdict[str, set[str]] = defaultdict(set)
    for file in files:
        for name, words in file.read.words.items():
            label_words[name] |= words
    hints = {}
    for criterion in scores.rubric.criteria:
        own = label_words[criterion.name]
        if not (isinstance(criterion.scale, Binary) and criterion.higher_is_better and own):
            continue
        of_the_judge = set(scores.words.get(criterion.name, ()))
        elsewhere = set().union(*scores.words.values(), *(each for each in label_words.values() if each is not own))
        if all(map(has_ambiguous_direction, own)) and _spellings(own).isdisjoint(_spellings(elsewhere)):
            hints[criterion.name] = str(_reversed_labels(own))
        elif _only_one_runs_either_way(own, of_the_judge):
            hints[criterion.name] = str(Option("lower_is_better", [criterion.name]))
    return hints


def _spellings(words: Iterable[str]) -> set[str | float]:
    """Return the words as the `labels` option tells them apart: it takes 1 and 1.0 for the same word."""
    return {word if (number := parse_number(word)) is None else number for word in words}


def _reversed_labels(words: set[str]) -> Option:
    """Return the option that gives each of these words the opposite meaning."""
    in_order = sorted(words, key=lambda word: (not Binary().find(word), word))
    return Option("labels", {word: "fail" if Binary().find(word) else "pass" for word in in_order})


def _only_one_runs_either_way(first: set[str], second: set[str]) -> bool:
    def wholly(words: set[str]) -> bool:
        return bool(words) and all(map(has_ambiguous_direction, words))

    def not_at_all(words: set[str]) -> bool:
        return bool(words) and not any(map(has_ambiguous_direction, words))

    return (wholly(first) and not_at_all(second)) or (wholly(second) and not_at_all(first))


def described_in_table(read: ScoresRead, with_questions: bool) -> dict[str, dict[str, str]]:
    """Return, by id, what a table of scores says of its answers: their system, case, group and columns of few values.

    `with_questions` makes a case of each input, where the table names none. A column that differs between the rows of
    one answer describes the judgments, and is left out.
    """
    if (table := read.table) is None:
        return {}
    of_judgments = {*LAYOUT_COLUMNS, *read.columns.values(), CONFIDENCE_COLUMN, PROBABILITIES_COLUMN, "decided_by"}
    rubric = read.scores.rubric
    of_judgments |= {*CHECK_COLUMNS, CHECKLIST_COLUMN} if rubric.has_checklist else set()
    of_judgments |= {TOTAL} if rubric.total else set()
    ties = {"system", "case", "group"}
    columns = {name: table.texts(name) for name in table.columns.keys() - of_judgments - (ITEM_COLUMNS - ties)}
    columns = {name: cells for name, cells in columns.items() if name in ties or are_few_and_short(set(cells))}
    if with_questions and "input" in table.columns and columns.keys().isdisjoint({"case", "group"}):
        asked = zip(table.texts("input"), table.texts("context"), strict=True)
        columns["case"] = [text and digest([text.split(), context.split()]) for text, context in asked]
    described = defaultdict[str, dict[str, str]](dict)
    for name in sorted(columns):
        values = {(item_id, cell) for item_id, cell in zip(table.ids(), columns[name], strict=True) if cell}
        if len(values) == len(dict(values)):
            for item_id, cell in values:
                described[item_id][name] = cell
    return described
