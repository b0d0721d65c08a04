"""Writes the rubric that a project starts from, and tells whether a rubric is still that one."""

import json
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import yaml

from judgeaudit.core.rubric import Rubric
from judgeaudit.inputs.rubrics import load_rubric

ENOUGH_FOR_A_RUBRIC = 30
"""After reading about this many answers, people have met the commonest ways to fail."""

_HEAD = """\
# What the judge and your raters are asked. Read some answers first, and then put
# what matters to you in place of the question and the levels below.
name: my-rubric
# instructions: The answers come from a shop's support bot.  # shown with every criterion
criteria:
"""
_PASS_FAIL = """\
  - name: good  # its name in scores and labels; settle it before you label
    question: {question}  # ask one thing, so that yes is a pass
    scale: {{type: binary}}
    levels:  # name the faults that you have seen
      pass: {passes}
      fail: {fails}
"""
_OF_PAIRS = """\
  - name: better  # its name in scores and labels; settle it before you label
    question: Which answer would better serve the person who asked?  # ask one thing
    scale: {type: pairwise}
"""
_FOOT = """\
    # guidance: A polite refusal of an off-topic request is fine.  # for the judge alone
  # For another criterion, copy the lines from "- name" on.
"""
_WORDINGS = {
    "reference": _PASS_FAIL.format(
        question="Is the answer correct?",
        passes="It does what was asked, and agrees with the reference where there is one.",
        fails="It contradicts the reference, is wrong, or misses the main point.",
    ),
    "context": _PASS_FAIL.format(
        question="Is the answer right, given the context?",
        passes="It does what was asked, and the context, where there is one, supports what it says.",
        fails="It contradicts the context, makes something up, or misses the main point.",
    ),
    "output": _PASS_FAIL.format(
        question="Is this a good answer to what was asked?",
        passes="It does what was asked, and nothing in it is wrong.",
        fails="It is wrong, makes something up, or misses the main point.",
    ),
}


def starter_rubric(columns: Collection[str], shows: Sequence[str] = ()) -> str:
    """Return a rubric's YAML for items with these columns. `shows` names their own columns that the judge needs."""
    criterion = next(text for name, text in ({"output_a": _OF_PAIRS} | _WORDINGS).items() if name in columns)
    shown = f"    shows: {json.dumps(list(shows))}  # further columns for the judge and the raters\n" if shows else ""
    return _HEAD + criterion + shown + _FOOT


def is_starter(rubric: Rubric) -> bool:
    """Tell whether a rubric still asks what `init` wrote for a file of logs. Other names or comments are no edit."""
    return _asked(rubric) in _starters()


@cache
def _starters() -> list[dict[str, Any]]:
    return [_asked(load_rubric(yaml.safe_load(starter_rubric([name])))) for name in ("output_a", *_WORDINGS)]


def _asked(rubric: Rubric) -> dict[str, Any]:
    return rubric.model_dump(exclude={"name": True, "claim": True, "criteria": {"__all__": {"name", "shows", "gates"}}})
