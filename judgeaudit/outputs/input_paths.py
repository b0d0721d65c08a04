"""Finds the files that a command reads, with those that its arguments only point to."""

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import yaml

from judgeaudit.inputs.limits import MAX_RUBRIC_BYTES
from judgeaudit.store.read import is_run_file

_RUN_FILE_COMPANIONS = ("-wal", "-shm", "-journal")
"""SQLite keeps a part of a database in files whose names end in these."""
_PYTHON_JUDGE = "python:"


def input_paths(arguments: Iterable[object]) -> list[Path]:
    """Return the files and folders that exist behind a command's arguments. Values that name none are passed over."""
    return [path for each in arguments for path in _behind(each) if os.path.exists(path)]  # noqa: PTH110 (never raises)


def _behind(argument: object) -> Iterator[Path]:
    if isinstance(argument, Mapping):
        yield from _templates_of_dict(argument)
    elif isinstance(argument, str) and argument.strip().startswith(_PYTHON_JUDGE):
        yield from _source_of(argument.strip().removeprefix(_PYTHON_JUDGE).rpartition(":")[0])
    elif isinstance(argument, str | os.PathLike) and os.fspath(argument):
        yield (path := Path(argument))
        if is_run_file(path):
            yield from (Path(f"{path.resolve()}{ending}") for ending in _RUN_FILE_COMPANIONS)
        else:
            yield from _templates_of_file(path)


def _source_of(module: str) -> Iterator[Path]:
    """Yield a module's file, or the folder of the outermost package that it is in. None of its code is run."""
    top = module.partition(".")[0]
    specs = [importlib.machinery.PathFinder.find_spec(top, [str(Path.cwd()), *sys.path])]
    with suppress(ImportError, ValueError):
        specs.append(importlib.util.find_spec(top))
    for spec in filter(None, specs):
        yield from map(Path, filter(None, [spec.origin, *(spec.submodule_search_locations or ())]))


def _templates_of_dict(rubric: Mapping[object, object]) -> Iterator[Path]:
    criteria = rubric.get("criteria")
    for owner in (rubric, *(criteria if isinstance(criteria, list | tuple) else ())):
        if isinstance(owner, Mapping) and isinstance(template := owner.get("template"), str) and template:
            yield Path(template)


def _templates_of_file(path: Path) -> list[Path]:
    """Return each file that a rubric names. Any value counts, since a template may be given through an alias."""
    with suppress(OSError, ValueError, yaml.YAMLError):
        text = path.read_bytes() if path.is_file() and path.stat().st_size <= MAX_RUBRIC_BYTES else b""
        if b"template" in text and b"criteria" in text:
            named = (path.parent / token.value for token in yaml.scan(text) if isinstance(token, yaml.ScalarToken))
            return list(filter(os.path.isfile, named))
    return []
