"""Writes a rubric as YAML that a person can read and edit."""

from pathlib import Path
from typing import Any

import yaml

from judgeaudit.core.digest import digest
from judgeaudit.core.rubric import OwnPrompt, Rubric
from judgeaudit.outputs.writer import Destination, OutputKind

_HEADER = "# Written by `judgeaudit tune`, which replaces it only while it is unedited ({})\n"


def write_rubric(to: Destination, rubric: Rubric) -> None:
    plain = rubric.model_dump(mode="json", exclude_defaults=True)
    for written, criterion in zip(plain["criteria"], rubric.criteria, strict=True):
        written["scale"] = criterion.scale.model_dump(mode="json")
    plain["criteria"] = [_long_parts_last(each) for each in plain["criteria"]]
    body = yaml.dump(_long_parts_last(plain), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
    to.write_text(_HEADER.format(digest(body)) + body)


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


TUNED_RUBRIC = OutputKind("a tuned rubric", _is_unedited)
