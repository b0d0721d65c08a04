"""Says where the project in a folder stands, and finds its files of labels."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

from judgeaudit.advice import Command
from judgeaudit.api.arguments import check_labels
from judgeaudit.audit.auditing import audit_evidence
from judgeaudit.audit.result import Audit
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources
from judgeaudit.evidence.eligibility import Exclusion
from judgeaudit.evidence.settings import Settings
from judgeaudit.evidence.unjudged import evidence_to_label
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.project import JUDGE_VARIABLE, Project, judge_in_environment, read_project
from judgeaudit.inputs.renamed_criteria import NoLabelFits
from judgeaudit.inputs.table_source import read_table
from judgeaudit.labelling.served.label_rows import COLUMNS, has_no_rows, label_of, rows_in
from judgeaudit.labelling.sheet_file import is_unfilled_sheet
from judgeaudit.options.assignments import READING_PARSERS
from judgeaudit.options.commands import StatusOptions
from judgeaudit.options.spec import takes
from judgeaudit.outputs.users_work import start_of_file
from judgeaudit.project.scoring import Progress
from judgeaudit.project.status import Labelled, Spent, Status, no_project, status_of
from judgeaudit.stats.threads import on_one_thread
from judgeaudit.store.holdings import read_judges, read_spending


class LabelFiles(NamedTuple):
    filled: list[Path]
    """The project's files that hold labels."""
    served: Path | None
    """The file that the labelling page writes to."""
    next_sheet: Path | None
    """The sheet that `sample` writes, which is the first that has no labels."""


def label_files(project: Project) -> LabelFiles:
    """Return the project's labels. If its first file is the user's own table, the page gets another beside it."""
    served = next(iter(project.human), None)
    if absent := next((each for each in project.human[1:] if not each.exists()), None):
        raise InputError(f'{project.file}: "human" names {absent}, and there is no such file. Correct or remove it.')
    if served and not _suits_the_page(served):
        served = served.with_name(f"{served.stem}-more.csv")
    sheets, next_sheet = _sheets(project.sheet) if project.sheet else ([], None)
    own = filter(_holds_labels, filter(None, (*project.human, served)))
    return LabelFiles(list(dict.fromkeys([*own, *sheets])), served, next_sheet)


def _sheets(first: Path) -> tuple[list[Path], Path]:
    """Return the filled sheets, of sheet.xlsx, sheet-2.xlsx and so on, and the one to write next.

    A sheet is left out if a later one extends it.
    """
    numbered = (first.with_stem(f"{first.stem}-{number}") for number in count(2))
    filled: list[Path] = []
    for sheet in chain([first], numbered):
        pair = list(filter(_holds_labels, [sheet, sheet.with_stem(f"{sheet.stem}-rater2")]))
        if not pair:
            break
        filled = [each for each in filled if not _is_extended_by(each, pair[0])] + pair
    return filled, sheet


def _is_extended_by(earlier: Path, later: Path) -> bool:
    with suppress(InputError):
        before, after = (read_table(each, "human", ReadOptions()) for each in (earlier, later))
        rows = [set(zip(each.texts("id"), each.texts("rater"), strict=True)) for each in (before, after)]
        return rows[0] < rows[1]
    return False


def _suits_the_page(path: Path) -> bool:
    """Tell whether the page could write to this file. It says itself what is wrong with a damaged one of its own."""
    if path.suffix.lower() not in (".csv", ".tsv"):
        return False
    # A spreadsheet may have saved it as UTF-16.
    header = start_of_file(path).replace("\0", "").partition("\n")[0] if path.is_file() else ""
    return not header or all(name in header for name in COLUMNS)


def _holds_labels(path: Path) -> bool:
    if not path.is_file():
        return False
    if not _suits_the_page(path):
        return not is_unfilled_sheet(path)
    content = path.read_bytes()
    with suppress(InputError):  # whoever reads the labels says what is wrong with them
        return (
            bool(content.strip()) and not has_no_rows(content) and any(map(label_of, rows_in(content, path).values()))
        )
    return True


@takes(StatusOptions)
def project_status(options: StatusOptions) -> Status:
    """Say where the project in a folder stands, and which command comes next. It makes no call, and writes nothing.

    This is the one function that reads judgeaudit.toml, and the variable JUDGEAUDIT_JUDGE.

    Returns:
        A `Status`, with the `next` command and `why`; the `judgments`, what is `labelled` and `spent`, and what is
        left `to_score`; the `verdicts` that stand; and what has gone `stale`.

    Raises:
        InputError: One of the project's files cannot be read, or they do not fit together.
    """
    status = status_in(Path(options.folder))
    if (project := read_project(Path(options.folder))) is None:
        return status
    command = _with_arguments(status.next_command, project, has_scores=bool(status.judgments.scored))
    return status.model_copy(update={"next": command.line, "next_command": command})


def _with_arguments(command: Command, project: Project, has_scores: bool) -> Command:
    """Add what the command line would take from the project, since Python's functions ignore its file."""
    if command.name == "batch read":
        return command
    if command.name == "export":
        return Command("export", project.run, **command.options)
    files, values = label_files(project), {"rubric": project.rubric, **parsed_reading(project.reading)}
    if command.name == "score":
        values |= {"judge": judge_in_environment() or project.judge, "run": project.run, **project.asking}
        return Command("score", project.items, **values | command.options)
    out = files.served if command.name == "label" else None
    values |= {"items": project.items, "out": out, "human": [each for each in files.filled if each != out] or None}
    return Command(command.name, *([project.run] if has_scores else []), **values | command.options)


def status_in(folder: Path) -> Status:
    """Return a project's status, whose next command has only what judgeaudit.toml does not give."""
    if (project := read_project(folder)) is None:
        return no_project()
    for key in ("items", "rubric", "run"):
        if getattr(project, key) is None:
            raise InputError(f'{project.file} does not set "{key}", which the status needs. Add it.')
    assert project.run
    reading, named = ReadOptions(**parsed_reading(project.reading)), judge_in_environment()
    scored = Progress(project, reading, named or project.judge, read_judges(project.run))
    if named:
        scored.notes.append(f"The judge is taken from {JUDGE_VARIABLE}.")
    labelled, audit = _labels_and_audit(project, reading, scored)
    return status_of(project, scored, labelled, Spent(**read_spending(project.run)._asdict()), audit)


def parsed_reading(typed: Mapping[str, Any]) -> dict[str, Any]:
    return {name: READING_PARSERS[name](value) if name in READING_PARSERS else value for name, value in typed.items()}


def _labels_and_audit(project: Project, reading: ReadOptions, scored: Progress) -> tuple[Labelled, Audit | None]:
    if not (files := tuple(label_files(project).filled)):
        return Labelled(), None
    check_labels(files)
    has_scores = bool(scored.judgments.scored)
    assert project.items and project.run
    sources = Sources(project.items, human=files, rubric=project.rubric, reading=reading, is_unjudged=True)
    if has_scores:
        items = project.items if scored.shares_answers else None
        sources = replace(sources, scores=project.run, items=items, judges=scored.judge, is_unjudged=False)
    try:
        evidence = evidence_to_label(sources, Settings())
    except NoLabelFits as error:
        return Labelled(unusable=str(error), files=list(map(str, files))), None
    unscored = (evidence.labelled_ids & scored.items.keys()) - set(evidence.scores.ratings.id)
    unfit = evidence.unfit_labels
    labelled = Labelled(
        answers=len(evidence.labelled_ids),
        unscored=len(unscored),
        other_question=len(unfit.get(Exclusion.OTHER_QUESTION, ())),
        other_answer=len(unfit.get(Exclusion.OTHER_ANSWER, ())),
        files=list(map(str, files)),
    )
    if not has_scores:
        return labelled, None
    with on_one_thread():
        return labelled, audit_evidence(evidence)
