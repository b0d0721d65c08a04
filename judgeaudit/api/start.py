"""A first run: the demo, files to edit, and the shipped rubrics."""

from pathlib import Path

from judgeaudit.core.rubric import Rubric
from judgeaudit.errors import InputError
from judgeaudit.inputs.rubrics import load_rubric, shipped_folder, shipped_rubrics
from judgeaudit.outputs.writer import all_or_none


def init_project(folder: str | Path = ".") -> list[Path]:
    """Write an example rubric.yaml, items.csv and labels.csv, which run as they are and are meant to be edited.

    Args:
        folder: Where to write them. It is made if need be. Default: the current folder.

    Returns:
        The paths of the three files.

    Raises:
        InputError: One of the files is there already, in which case nothing is written, or the folder cannot be
            written to.
    """
    copies = {Path(folder) / path.name: path for path in sorted((shipped_folder("fixtures") / "starter").iterdir())}
    if taken := next((target for target in copies if target.exists()), None):
        raise InputError(f"{taken} is there already, so nothing was written. Name a new folder: judgeaudit init DIR")
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Name a folder that you can write to.") from None
    with all_or_none() as new_file:
        for target, source in copies.items():
            with new_file(target) as file:
                file.write(source.read_bytes())
    return list(copies)


def list_rubrics() -> list[Rubric]:
    return [load_rubric(path) for path in shipped_rubrics().values()]


def rubric_text(name: str) -> str:
    shipped = shipped_rubrics()
    if name not in shipped:
        raise InputError(f'No shipped rubric is named "{name}". They are {", ".join(shipped)}.')
    return shipped[name].read_text(encoding="utf-8")
