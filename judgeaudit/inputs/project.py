"""Reads judgeaudit.toml, the file of defaults in a project's folder.

The folder may be a stranger's clone. So the file can name no address, header or code, and no file to write elsewhere.
"""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from judgeaudit.advice import Option
from judgeaudit.errors import InputError
from judgeaudit.inputs.limits import MAX_RUBRIC_BYTES
from judgeaudit.inputs.text import UTF8, open_text, too_deep
from judgeaudit.options.groups import JudgingOptions
from judgeaudit.options.spec import declarations

PROJECT_FILE = "judgeaudit.toml"
JUDGE_VARIABLE = "JUDGEAUDIT_JUDGE"

_TEXTS = ("items", "rubric", "judge", "run", "sheet")
_READING = {
    "column": "columns",
    "label": "labels",
    "missing": "missing",
    "encoding": "encoding",
    "lower_is_better": "lower_is_better",
    "as_text": "as_text",
}
"""These keys take what their flags take. Each is given with its option's name."""
_SWITCHES = ("same_question", "same_answers")
_ASKING = ("repeats", "temperature", "max_tokens", "probabilities", "sample", "concurrency", "rpm", "max_cost")
KEYS = (*_TEXTS, "human", *_READING, *_SWITCHES, *_ASKING)

_OTHER_WORDS = {"labels": "human", "logs": "items", "model": "judge", "scores": "run", "run_file": "run"}
_REACHES_OUT = re.compile(r"url|address|endpoint|api_base|proxy|header|token(?!s)|key|secret|^params?$|^writer")

_PROVIDERS = "mock openai anthropic azure gemini openrouter ollama vllm llamacpp llama.cpp litellm".split()  # noqa: SIM905
_MODEL = re.compile(r"(?!.*(?://|\.\.))[\w.,:/@=+ -]*", re.ASCII)


@dataclass(frozen=True, kw_only=True)
class Project:
    """What a judgeaudit.toml says. Its paths lead from the current folder, and the files need not exist yet."""

    file: Path
    items: Path | None = None
    rubric: str | None = None
    judge: str | None = None
    run: Path | None = None
    human: tuple[Path, ...] = ()
    """The files of labels. The labelling page writes to the first."""
    sheet: Path | None = None
    reading: Mapping[str, list[str] | bool] = field(default_factory=dict)
    """The options for reading tables, by their Python names, with their values as they are typed after a flag."""
    asking: Mapping[str, Any] = field(default_factory=dict)
    """The options for asking the judge, by their Python names."""


def judge_in_environment() -> str | None:
    return os.environ.get(JUDGE_VARIABLE, "").strip() or None


def read_project(folder: Path = Path()) -> Project | None:
    """Return the project in this folder, or None if it has no judgeaudit.toml."""
    file = folder / PROJECT_FILE
    if not os.path.lexists(file):
        return None
    values = {key.replace("-", "_"): value for key, value in _parsed(file).items()}
    try:
        return _project(file, values)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _parsed(file: Path) -> dict[str, Any]:
    if not file.is_file():
        raise InputError(f"{file}: this is not an ordinary file. Remove it.")
    with open_text(file, UTF8, MAX_RUBRIC_BYTES) as opened:
        text = opened.read()
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise too_deep(str(file)) from None
    except ValueError as error:
        raise InputError(
            f'{file}: this is not valid TOML. {error}. Write each line as key = "value", with / in paths.'
        ) from None


def _project(file: Path, values: dict[str, Any]) -> Project:
    for key in values:
        _check_key(key)
    texts = {key: _text(key, values[key]) for key in _TEXTS if key in values}
    if "judge" in texts:
        check_judge(texts["judge"])
    folder, labels = file.parent, _texts("human", values.get("human", []))
    return Project(
        file=file,
        items=_to_read(folder, "items", texts["items"]) if "items" in texts else None,
        rubric=_rubric(folder, texts["rubric"]) if "rubric" in texts else None,
        judge=texts.get("judge"),
        run=_to_write(folder, "run", texts["run"]) if "run" in texts else None,
        human=tuple((_to_read if place else _to_write)(folder, "human", each) for place, each in enumerate(labels)),
        sheet=_to_write(folder, "sheet", texts["sheet"]) if "sheet" in texts else None,
        reading={name: _texts(key, values[key]) for key, name in _READING.items() if key in values}
        | {key: True for key in _SWITCHES if key in values and _switch(key, values[key])},
        asking={key: _asking(key, values[key]) for key in _ASKING if key in values},
    )


def _check_key(key: str) -> None:
    if key in KEYS:
        return
    word = key.lower()
    if _REACHES_OUT.search(word) and not difflib.get_close_matches(word, KEYS, cutoff=0.8):
        raise InputError(
            f'"{key[:40]}" cannot be set here, since a folder that you cloned could then send your key elsewhere. '
            "Remove it. Give an address, a header or a request's field with a flag, and a key in the environment."
        )
    (nearest,) = difflib.get_close_matches(word, [*KEYS, *_OTHER_WORDS], n=1, cutoff=0)
    raise InputError(
        f'"{key[:40]}" is not a known key. The nearest one is "{_OTHER_WORDS.get(nearest, nearest)}". '
        f"The keys are {', '.join(KEYS)}."
    )


def may_be_named(judge: str) -> bool:
    """Tell whether this judge is a mock or a provider's model, and so neither code to run nor an address."""
    provider, _, model = judge.strip().partition(":")
    return provider in _PROVIDERS and bool(_MODEL.fullmatch(model))


def check_judge(judge: str) -> None:
    """Raise InputError unless judgeaudit.toml may name this judge."""
    if not may_be_named(judge):
        raise InputError(
            'The "judge" of a project must be mock or a provider\'s model, such as openai:MODEL or ollama:MODEL. '
            "A python: judge, a plugin or an address could make a folder that you cloned run its code or take your "
            f"key. Name such a judge in the environment variable {JUDGE_VARIABLE}, or with {Option('judge')}."
        )


def _text(key: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise InputError(f'"{key}" takes one text in quotes, as in {key} = "...".')
    return value.strip()


def _texts(key: str, value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    if not all(type(each) in (str, int, float) and "\0" not in str(each) for each in values):
        example = '["items.output=answer"]' if key == "column" else '["...", "..."]'
        raise InputError(f'"{key}" takes a text in quotes or a list of them, as in {key} = {example}.')
    return list(map(str, values))


def _switch(key: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InputError(f'"{key}" takes true or false, without quotes.')
    return value


def _asking(key: str, value: object) -> Any:
    return next(each for each in declarations(JudgingOptions) if each.name == key).checked(value)


def _rubric(folder: Path, name: str) -> str:
    """Return the rubric file's path or, if the name is that of no file, the name of a shipped rubric."""
    path = _to_read(folder, "rubric", name)
    return str(path) if path.suffix or os.path.lexists(path) else name


def _to_read(folder: Path, key: str, name: str) -> Path:
    path = folder / os.path.expanduser(name)  # noqa: PTH111 (never raises)
    check_not_private(path, folder, key)
    return path


def check_not_private(path: Path, folder: Path, key: str) -> None:
    """Refuse a file in the places where keys are kept, since what a project reads may be sent to its judge."""
    target, home = Path(os.path.realpath(path)), Path(os.path.realpath(folder))
    shared = next((each for each in (home, *home.parents) if target.is_relative_to(each)), None)
    parts = target.relative_to(shared).parts if shared else target.parts
    is_of_the_system = target.parts[1:2] in [("proc",), ("etc",), ("run",), ("dev",)] and shared != home
    if is_of_the_system or any(part.startswith(".") for part in parts):
        raise InputError(
            f'"{key}" leads to a hidden file or folder, or to one of the system\'s, where keys are often kept. '
            "Copy the file into the project's folder, or name it on the command line."
        )


def _to_write(folder: Path, key: str, name: str) -> Path:
    path = folder / os.path.expanduser(name)  # noqa: PTH111 (never raises)
    # Commands also write files beside it: further sheets and labels, their history, locks and SQLite's logs.
    beside = re.compile(rf"\.?{re.escape(path.stem)}(-more|-\d+)?(-rater2)?(\.csv|{re.escape(path.suffix)})([.-]\w+)?")
    others = [each for each in path.parent.iterdir() if beside.fullmatch(each.name)] if path.parent.is_dir() else []
    for each in (path, *others):
        if not Path(os.path.realpath(each)).is_relative_to(os.path.realpath(folder)):
            raise InputError(
                f'Commands write to {each.name} because of "{key}", so it must lie inside the project\'s folder, and '
                "not be a link out of it. Move it there, or name your file on the command line."
            )
    return path
