"""Turns an export's judgments into scores that can be compared with the human labels."""

from collections import defaultdict
from dataclasses import replace

from judgeaudit.advice import Option
from judgeaudit.core.digest import digest
from judgeaudit.core.direction import notes_on_direction, with_lower_is_better
from judgeaudit.core.formatting import quoted
from judgeaudit.core.item import replace_lone_surrogates
from judgeaudit.core.judge import Judge, JudgeHashes
from judgeaudit.core.rubric import Criterion, Rubric, name_key
from judgeaudit.core.scale import Binary, parse_number
from judgeaudit.core.scores import Scores
from judgeaudit.core.status import UNDECIDED
from judgeaudit.errors import InputError
from judgeaudit.inputs.implied_rubric import infer_rubric
from judgeaudit.inputs.importers.export import (
    OVERALL,
    PASS_FAIL,
    ZERO_TO_ONE,
    Declared,
    Export,
    ToolScore,
    by_criterion,
)
from judgeaudit.inputs.items import items_of
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.ratings import read_ratings
from judgeaudit.inputs.rows import Row
from judgeaudit.inputs.table import Table


def scores_of(
    export: Export, given: list[Table], rubric: Rubric | None, scale: str | None
) -> tuple[Scores, list[Table]]:
    """Return the scores, and the tables of labels to compare them with: those given, or else the export's own."""
    export.require_answers()
    if not export.judgments:
        raise InputError(
            f"{export.origin.name}: this {export.tool} export holds no judge's scores. Give one that does."
        )
    own = [export.table(export.labels, "human")] if export.labels and not given else []
    short_names = {name_key(full): short for full, short in export.full_names.items() if full != short}
    labels = [_in_tools_words(_with_short_names(table, short_names), export) for table in given] or own
    if labels:
        export = _with_graders_apart(export)
    if rubric is not None:
        criteria = (
            each.model_copy(update={"name": short_names.get(name_key(each.name), each.name)})
            for each in rubric.criteria
        )
        rubric = rubric.model_copy(update={"criteria": tuple(criteria)})
    judged = _judged(export, labels, rubric)
    if judged.get(OVERALL) is export.overall and not (rubric and len(rubric.criteria) > 1):
        labels = [_as_overall(table) for table in labels]
    is_inferred = rubric is None
    rubric = with_lower_is_better(rubric or _rubric(export, judged, labels, scale), export.origin.options.faults)
    rubric = with_lower_is_better(rubric, _recorded_faults(export, rubric, is_inferred))
    _note_directions(export, rubric)
    rows: list[Row] = []
    for name, judgments in judged.items():
        criterion = rubric.find(replace_lone_surrogates(name))
        rows += _rows(export, judgments, verdicts=criterion is not None and isinstance(criterion.scale, Binary))
    table = export.table(rows, "scores")
    read = read_ratings(table, rubric, export.origin.options)
    if own and not any(_labels_on(export, own, each.name, len(rubric.criteria) == 1) for each in rubric.criteria):
        export.note("its own human labels are on other criteria, and were left out.")
        labels = []
    elif own and export.draw is None:
        export.note(
            "its own human labels are used. Unless they were chosen at random, "
            f"give {Option('label_design', 'handpicked')}."
        )
    items = items_of(export.table(export.items, "items"))
    scores = Scores(read.ratings, rubric, items, notes=(*export.notes, *read.notes), words=read.words)
    undirected = (each for each in rubric.criteria if export.lower_is_better.get(name_key(each.name), False) is None)
    assumptions = tuple(notes_on_direction(undirected, read.words)) if is_inferred else ()
    return replace(scores, judges=_judges(export, scores), assumptions=assumptions), labels


def _with_graders_apart(export: Export) -> Export:
    """Make each grader a judge if a criterion's grader differs between answers, as labels vouch only for their own.

    Graders that all score the same answers stay one judge.
    """
    names = {key: " + ".join(sorted(own)) for key, own in export.graded_by.items()}
    graders: defaultdict[str, set[str]] = defaultdict(set)
    for each in export.judgments:
        key = each.record, name_key(each.criterion)
        # A failed call may not name its grader.
        if key in names and (names[key] or each.status == "ok"):
            graders[key[1]].add(names[key] or export.tool)
    mixed = [name for name in by_criterion(export.judgments) if len(graders[name_key(name)]) > 1]
    if not mixed:
        return export
    export.note(f"the grader of {quoted(mixed, 8)} differs between answers, so each grader is a judge.")

    def judge_of(score: ToolScore) -> str:
        key = name_key(score.criterion)
        usual = min(graders[key]) if len(graders[key]) == 1 else export.tool
        return names.get((score.record, key)) or usual

    judgments = [each._replace(judge=judge_of(each)) for each in export.judgments]
    deciding: defaultdict[int, set[str]] = defaultdict(set)
    for each in judgments:
        if len(graders[name_key(each.criterion)]) > 1:
            deciding[each.record].add(each.judge)
    overall = [each._replace(judge=" + ".join(sorted(deciding[each.record])) or export.tool) for each in export.overall]
    return replace(export, judgments=judgments, overall=overall)


def _judges(export: Export, scores: Scores) -> dict[str, Judge]:
    versions = {name or _unnamed_judge(export): own for name, own in export.versions.items()}
    return {
        name: Judge(name, hashes=JudgeHashes(prompt=digest(sorted(versions[name]))))
        for name in scores.judge_names
        if name in versions
    }


def _unnamed_judge(export: Export) -> str:
    return " + ".join(sorted(export.graders)) or export.tool


def _recorded_faults(export: Export, rubric: Rubric, is_inferred: bool) -> list[str]:
    """Return the criteria on which the platform says that lower is better, unless the user's rubric says otherwise."""
    faults = []
    for each in rubric.criteria:
        if not (export.lower_is_better.get(name_key(each.name)) and each.higher_is_better and each.scale.ordered):
            continue
        says = f'{export.tool} says that lower is better on "{each.name}"'
        if not is_inferred and "higher_is_better" in each.model_fields_set:
            export.note(f"{says}, but the rubric says that higher is. The rubric is followed.")
        elif each.levels or each.examples or each.pass_at is not None:
            # These were written for one direction, and only the user knows which.
            raise InputError(
                f"{export.origin.name}: {says}, and the rubric does not say. Put `higher_is_better: false` on that "
                f"criterion, or `true` if {export.tool} is wrong."
            )
        else:
            export.note(f"{says}." if each.scale.numeric else f"{says}, so true, yes or 1 is a fail.")
            faults.append(each.name)
    return faults


def _note_directions(export: Export, rubric: Rubric) -> None:
    """Note each criterion on which lower is better. Only the user can say that a label of true marks the fault."""
    for name in export.numbers:
        criterion = rubric.find(replace_lone_surrogates(name))
        if criterion is None or not criterion.higher_is_better:
            continue
        option = Option("lower_is_better", [criterion.name])
        if criterion.scale.numeric:
            export.note(
                f'lower is better on "{name}", but the rubric says that higher is. To correct that, give {option}'
            )
        else:
            export.note(
                f'lower is better on "{name}", so its verdicts are used, and a label of true, yes or 1 is read as a '
                f"pass. If those mark the fault, give {option}"
            )


def _with_short_names(table: Table, short_names: dict[str, str]) -> Table:
    """Shorten the names of criteria in a table of labels, which may give them in full as the tool does."""
    columns = {name_key(short_names.get(name, name)): cells for name, cells in table.columns.items()}
    if short_names and "criterion" in columns:
        columns["criterion"] = [short_names.get(name_key(name), name) for name in table.texts("criterion")]
    return replace(table, columns=columns)


def _in_tools_words(table: Table, export: Export) -> Table:
    """Translate labels that use the tool's words for scores. The user's own words and markers apply first."""
    columns, options = dict(table.columns), export.origin.options
    for criterion, words in export.label_words.items():
        key = name_key(criterion)
        column = key if key in columns and "criterion" not in columns else "score"
        if column in columns:
            cells = zip(columns[column], table.texts("criterion"), table.scores(column, options), strict=True)
            columns[column] = [
                words.get(label.upper(), cell) if name_key(name) in (key, "") else cell for cell, name, label in cells
            ]
    return replace(table, columns=columns)


def _as_overall(table: Table) -> Table:
    if OVERALL in table.columns or "criterion" in table.columns:
        return table
    return replace(
        table, columns={OVERALL if name == "score" else name: cells for name, cells in table.columns.items()}
    )


def _judged(export: Export, labels: list[Table], rubric: Rubric | None) -> dict[str, list[ToolScore]]:
    judged = by_criterion(export.judgments)
    if not export.overall or OVERALL in map(name_key, judged):
        return judged
    if rubric is not None:
        return judged | ({OVERALL: export.overall} if rubric.find(OVERALL) else {})
    if not _labels_on(export, labels, OVERALL, alone=len(judged) > 1):
        return judged
    export.note(f'"{OVERALL}" is the verdict on a whole {export.record}, from {quoted(list(judged), 8)}.')
    labelled = {name: each for name, each in judged.items() if _labels_on(export, labels, name, alone=False)}
    return labelled | {OVERALL: export.overall}


def _labels_on(export: Export, tables: list[Table], criterion: str, alone: bool) -> list[str]:
    """Return the labels on one criterion. A bare `score` column counts only if the criterion stands `alone`."""
    key, options, found = name_key(criterion), export.origin.options, list[str]()
    for table in tables:
        if "criterion" in table.columns:
            pairs = zip(table.texts("criterion"), table.scores("score", options), strict=True)
            found += [label for name, label in pairs if name_key(name) == key]
        else:
            found += table.scores("score" if alone and key not in table.columns else key, options)
    return [label for label in found if label]


def _rubric(export: Export, judged: dict[str, list[ToolScore]], labels: list[Table], scale: str | None) -> Rubric:
    criteria: list[Criterion] = []
    unknown: list[InputError] = []
    for name, judgments in judged.items():
        theirs = _labels_on(export, labels, name, len(judged) == 1)
        if declared := _declared(export, name, judgments, theirs):
            text = replace_lone_surrogates(name).strip() or "score"
            criteria.append(Criterion(name=text, question=text, **declared._asdict()))
            continue
        table = export.table(_rows(export, judgments, verdicts=False), "scores")
        try:
            criteria += infer_rubric(table, scale, export.origin.options).criteria
        except InputError as error:
            _refuse_word_among_numbers(table, name, export.origin.options)
            # A scorer that nobody asked about should not stand in the way of the others.
            if theirs or scale:
                raise
            unknown.append(error)
            export.note(
                f'the scale of "{name}" is unknown. To include it, give {Option("scale")} or {Option("rubric")}.'
            )
    if not criteria:
        raise unknown[0]
    return Rubric(name=export.tool, criteria=tuple({name_key(each.name): each for each in criteria}.values()))


def _refuse_word_among_numbers(table: Table, name: str, options: ReadOptions) -> None:
    """Name a stray word in a scorer's numbers, which would otherwise keep the whole scorer out of the audit."""
    cells = {row: cell for row, cell in enumerate(table.scores("score", options)) if cell}
    words = [row for row, cell in cells.items() if parse_number(cell) is None and name_key(cell) not in UNDECIDED]
    if 0 < len(words) < len(cells) / 2:
        raise table.error(
            words[0],
            f'"{name}" has {quoted([cells[words[0]]])} where its other scores are numbers. Correct that score, or '
            "empty it if the call failed.",
        ) from None


def _declared(export: Export, name: str, judgments: list[ToolScore], labels: list[str]) -> Declared | None:
    """Return a criterion's scale. Where a tool gives both a number and a verdict, the labels choose between them."""
    declared = PASS_FAIL if judgments is export.overall else export.scales.get(name)
    scored = [each for each in judgments if each.status == "ok"]
    labels = [label for label in labels if name_key(label) not in UNDECIDED]
    if not labels or judgments is export.overall or any(each.passed is None for each in scored):
        return declared
    if all(parse_number(label) in (None, 0, 1) for label in labels):
        if declared != PASS_FAIL:
            mark = f" (a pass is {declared.pass_at:g} or more)" if declared and declared.pass_at else ""
            export.note(f'the labels on "{name}" are pass or fail, so its scores are too{mark}.')
        return PASS_FAIL
    if declared != PASS_FAIL:
        return declared
    if name in export.numbers:
        return export.numbers[name]
    return Declared(ZERO_TO_ONE) if all(ZERO_TO_ONE.has(each.score) for each in scored) else None


def _rows(export: Export, judgments: list[ToolScore], verdicts: bool) -> list[Row]:
    graders = _unnamed_judge(export)

    def row(each: ToolScore) -> Row:
        score = ("pass" if each.passed else "fail") if verdicts and each.passed is not None else each.score
        cells = {"id": each.id, "criterion": each.criterion, "score": score if each.status == "ok" else None}
        details = {"repeat": each.repeat, "status": each.status, "explanation": each.explanation}
        return each.record, cells | details | {"judge": each.judge or graders}

    return [row(each) for each in judgments]
