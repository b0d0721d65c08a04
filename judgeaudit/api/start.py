"""Writes a new project's files, and lists the shipped rubrics."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from judgeaudit.advice import Command, Option
from judgeaudit.core.formatting import quoted
from judgeaudit.core.item import replace_lone_surrogates
from judgeaudit.core.rubric import Rubric
from judgeaudit.errors import InputError
from judgeaudit.evidence.selecting import as_names
from judgeaudit.inputs.first_look import Logs, LogsFound, Start, read_logs
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.project import PROJECT_FILE, check_judge, check_not_private
from judgeaudit.inputs.rubrics import load_rubric, shipped_folder, shipped_rubrics
from judgeaudit.inputs.starter_rubric import starter_rubric
from judgeaudit.options.commands import InitOptions
from judgeaudit.options.spec import takes
from judgeaudit.outputs.project_file import project_text
from judgeaudit.outputs.writer import all_or_none
from judgeaudit.store.disk import FREE_SOME_SPACE, is_full_disk
from judgeaudit.store.read import is_run_file

TEMPLATES = ("agent", "checklist", "retrieval", "support")
_RUBRIC = "rubric.yaml"
_OWN_FILES = {"run": "run.db", "human": "labels.csv", "sheet": "sheet.xlsx"}


class Written(list[Path]):
    """The paths that `init_project` wrote. Its `result` says what was found in the logs."""

    def __init__(self, result: Start) -> None:
        super().__init__(map(Path, result.written))
        self.result = result


@takes(InitOptions)
def init_project(options: InitOptions) -> Written:
    """Start a project: from your own logs, or from an example rubric, items and labels that run as they are.

    From logs, it finds the columns of the input and the answer, and writes rubric.yaml and judgeaudit.toml.

    Returns:
        A list of the paths that were written. Its `result` has the `logs`' number of `answers`, the `columns` that were
        taken and an `example`, and `notes` on what was left out.

    Raises:
        InputError: There is no such template; the logs cannot be read, or their columns leave doubt; one of the files
            is there already; or the folder cannot be written to. Nothing has then been written.
    """
    folder = Path(options.folder)
    if options.logs is not None:
        return Written(_start_from_logs(folder, Path(options.logs), options))
    if options.judge is not None or options.reading is not None:
        raise InputError(f"A judge and the options for reading files belong with {Option('logs')}. Name your logs.")
    files = {folder / name: source.read_bytes() for name, source in sorted(_starter_files(options.template).items())}
    if taken := next((target for target in files if os.path.lexists(target)), None):
        raise InputError(
            f"{taken} is there already, so nothing was written. Name a new folder: {Command('init', 'DIR').line}"
        )
    _write(folder, files)
    return Written(Start(folder=str(folder), written=list(map(str, files))))


def _start_from_logs(folder: Path, path: Path, options: InitOptions) -> Start:
    reading, rubric_file = options.reading or ReadOptions(), folder / _RUBRIC
    _check_start(folder, path, options)
    again = Command("init", *([folder] if folder != Path() else []), logs=str(path), judge=options.judge)
    logs = read_logs(path, reading, again.with_options(**_to_repeat(reading)))
    files, notes = {}, list(logs.notes)
    if os.path.lexists(rubric_file):
        notes.append(_note_on_own_rubric(rubric_file, logs))
    else:
        files[rubric_file] = starter_rubric(logs.columns, logs.shows).encode()
    # Logs that are called labels.csv must not be taken for the file that labels are written to.
    own = {key: f"my-{name}" if _is_same(folder / name, path) else name for key, name in _OWN_FILES.items()}
    notes += [
        f"{folder / name} is there already, and the project will use it. Move it away if it belongs to other work."
        for name in own.values()
        if os.path.lexists(folder / name)
    ]
    items = Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
    items = f"./{items}" if items.startswith(("~", " ")) else items
    values = {"items": items, "rubric": _RUBRIC, "judge": options.judge or "mock"} | own
    files[folder / PROJECT_FILE] = project_text(values | _as_typed(logs.reading)).encode()
    _write(folder, files)
    return Start(
        folder=str(folder),
        written=list(map(str, files)),
        logs=LogsFound.of(str(path), logs),
        judge=values["judge"],
        notes=notes,
    )


def _check_start(folder: Path, path: Path, options: InitOptions) -> None:
    if options.template is not None:
        raise InputError(f"{Option('template')} writes example answers, and {Option('logs')} takes yours. Give one.")
    if os.path.lexists(folder / PROJECT_FILE):
        raise InputError(
            f"{folder / PROJECT_FILE} is there already, so nothing was written. Edit it, or name a new folder: "
            f"{Command('init', 'DIR', logs=str(path)).line}"
        )
    if options.judge is not None:
        check_judge(options.judge)
    if os.path.lexists(path) and not path.is_file():
        raise InputError(f"{path}: this is not a file that can be read again. Name one file that holds the logs.")
    if is_run_file(path):
        raise InputError(f"{path}: this is a run file, where logs belong. Name the file of answers that was scored.")
    if str(path.absolute()) != replace_lone_surrogates(str(path.absolute())):
        raise InputError(f"The path of the logs is not UTF-8, so {PROJECT_FILE} can't hold it. Rename the file.")
    try:
        check_not_private(path, folder, "items")
    except InputError:
        raise InputError(
            f"{path}: a project can't read from a hidden file or folder, or one of the system's, where keys are often "
            "kept. Copy the logs into the project's folder, under a name that starts with no dot."
        ) from None


def _is_same(first: Path, second: Path) -> bool:
    return first.exists() and first.samefile(second)


def _note_on_own_rubric(file: Path, logs: Logs) -> str:
    """Check that a rubric which is there already fits the logs, and say that it was kept."""
    try:
        rubric = load_rubric(file)
    except InputError as error:
        raise InputError(f"{error}\nNothing was written. Correct that rubric, or move it away.") from None
    needed = {column for each in rubric.criteria for column in (*each.answer_columns, *each.needs)}
    lacking = sorted(needed - logs.columns.keys())
    but = f" It needs {quoted(lacking)}, which the logs lack, so edit it before you score." if lacking else ""
    return f"{file} was there already, and is kept as the project's rubric.{but}"


def _to_repeat(reading: ReadOptions) -> dict[str, Any]:
    """Return the options that the user gave, for a command that is run again."""
    given = {name: value for name, value in vars(reading).items() if value and value != "utf-8"}
    if isinstance(encoding := given.get("encoding"), Mapping):
        given["encoding"] = reading.encoding_of("items").name if len(encoding) == 1 else encoding
    return given


def _as_typed(reading: ReadOptions) -> dict[str, list[str]]:
    """Return the options under their keys in judgeaudit.toml, each as it is typed after its flag."""
    encodings = {"": reading.encoding} if isinstance(reading.encoding, str) else reading.encoding
    return {
        "column": [f"{ours}={each}" for ours, theirs in reading.columns.items() for each in as_names(theirs)],
        "label": [f"{theirs}={ours}" for theirs, ours in reading.labels.items()],
        "missing": as_names(reading.missing),
        # The files that the project writes are UTF-8, whatever the logs are.
        "encoding": [f"{table or 'items'}={name}" for table, name in encodings.items() if name != "utf-8"],
        "lower_is_better": list(reading.faults),
        "as_text": reading.plain_columns,
    }


def _write(folder: Path, files: Mapping[Path, bytes]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        remedy = (
            f"The disk is full. {FREE_SOME_SPACE}" if is_full_disk(error) else "Name a folder that you can write to."
        )
        raise InputError(f"{folder}: {error.strerror}. {remedy}") from None
    with all_or_none() as new_file:
        for target, content in files.items():
            with new_file(target) as file:
                file.write(content)


def _starter_files(template: str | None) -> dict[str, Path]:
    if template is not None and template not in TEMPLATES:
        raise InputError(f'{Option("template")} "{template[:40]}" is unknown. Give one of {", ".join(TEMPLATES)}.')
    files = {path.name: path for path in (shipped_folder("fixtures") / (template or "starter")).iterdir()}
    return files if template is None else files | {"rubric.yaml": shipped_rubrics()[template]}


def list_rubrics() -> list[Rubric]:
    return [load_rubric(path) for path in shipped_rubrics().values()]


def rubric_text(name: str) -> str:
    shipped = shipped_rubrics()
    if name not in shipped:
        raise InputError(f'No shipped rubric is named "{name}". They are {", ".join(shipped)}.')
    return shipped[name].read_text(encoding="utf-8")
