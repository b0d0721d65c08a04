"""Writes a rubric as YAML that a person can read and edit."""

import os
from pathlib import Path
from typing import Any

import yaml
from ruamel.yaml.error import YAMLError

from judgeaudit.core.digest import digest
from judgeaudit.core.rubric import OwnPrompt, Rubric
from judgeaudit.errors import InputError
from judgeaudit.inputs.rubrics import RubricSource, load_rubric, shipped_rubrics
from judgeaudit.outputs.rubric_edits import edited_rubric
from judgeaudit.outputs.writer import Destination, OutputKind
from judgeaudit.store.scratch import scratch_folder

_OPENING = "# Written by `judgeaudit tune`, which replaces it only while it is unedited ("
_HEADER = _OPENING + "{})\n"


def write_rubric(to: Destination, rubric: Rubric, made_from: RubricSource | None = None) -> list[str]:
    """Write the rubric, with the comments and layout of the file that it was made from. Returns notes for the user."""
    original = _file_of(made_from)
    kept = original and _as_edited(original, rubric, to.path.parent)
    body = kept or _as_new(rubric)
    to.write_text(_HEADER.format(digest(body)) + body)
    if original and not kept:
        return [f"{to.path} has the whole rubric, but the comments and layout of {original} could not be kept in it."]
    return []


def _file_of(source: RubricSource | None) -> Path | None:
    if not isinstance(source, str | os.PathLike):
        return None
    return Path(source) if os.path.isfile(source) else shipped_rubrics().get(str(source))  # noqa: PTH113 (never raises)


def _as_edited(original: Path, rubric: Rubric, folder: Path) -> str | None:
    """Return the original's text with the changes made, or None unless our reader takes that for just this rubric."""
    try:
        text, before = original.read_text(encoding="utf-8-sig"), load_rubric(original)
        if text.startswith(_OPENING):
            text = text.partition("\n")[2]
        with scratch_folder() as scratch:
            trial = Path(scratch, "rubric.yaml")
            trial.write_bytes(edited_rubric(text, before, rubric, original.parent, trial.parent).encode())
            if load_rubric(trial) != rubric:
                return None
        return edited_rubric(text, before, rubric, original.parent, folder)
    except (InputError, YAMLError, OSError, ValueError):
        return None


def _as_new(rubric: Rubric) -> str:
    plain = rubric.model_dump(mode="json", exclude_defaults=True)
    for written, criterion in zip(plain["criteria"], rubric.criteria, strict=True):
        written["scale"] = criterion.scale.model_dump(mode="json")
    plain["criteria"] = [_long_parts_last(each) for each in plain["criteria"]]
    return yaml.dump(_long_parts_last(plain), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


def _long_parts_last(mapping: dict[str, Any]) -> dict[str, Any]:
    order = [*OwnPrompt.model_fields, "examples", "criteria", "tuned_on"]
    return dict(sorted(mapping.items(), key=lambda entry: order.index(entry[0]) if entry[0] in order else -1))


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        """Write text of several lines as a block, or in double quotes if only those keep its rarer line breaks."""
        has_rare_break = any(mark in text for mark in "\x85\u2028\u2029")
        style = '"' if has_rare_break else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_text)


def _is_unedited(path: Path) -> bool:
    header, _, body = path.read_bytes().decode(errors="replace").partition("\n")
    return f"{header}\n" == _HEADER.format(digest(body))


TUNED_RUBRIC = OutputKind("a tuned rubric", _is_unedited, sealed=False)
"""A tuned rubric needs no seal, since its first line holds a hash of the rest."""
