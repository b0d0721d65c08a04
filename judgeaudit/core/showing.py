"""The one way in which steps are worded, for the judge and for people.

A prompt puts each step between tags, a page in a box, and plain text indents it. None can be forged from within.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from judgeaudit.core.content import ASSISTANT, Image, Step

_INDENT = "    "


class Shown(NamedTuple):
    kind: str
    heading: str
    """One line. Empty for a text that stands alone."""
    text: str
    images: tuple[Image, ...] = ()

    @property
    def headed(self) -> str:
        return f"{self.heading} {self.text}" if self.heading else self.text


def show(steps: Sequence[Step], earlier: Sequence[Step] = ()) -> list[Shown]:
    """`earlier` is the conversation so far. Calls are numbered through both, since their ids would name the SDK."""
    if len(steps) == 1 and steps[0].is_reply and not steps[0].name:
        return [Shown("message", "", steps[0].text, steps[0].images)]
    return _with_headings([*earlier, *steps])[len(earlier) :]


def show_conversation(steps: Sequence[Step]) -> list[Shown]:
    """Even a lone turn keeps its role."""
    return _with_headings(steps)


def _with_headings(steps: Iterable[Step]) -> list[Shown]:
    shown, number = [], 0
    waiting: defaultdict[str, list[str]] = defaultdict(list)
    for step in steps:
        name, role = _one_line(step.name), _one_line(step.role)
        if step.kind == "call":
            number += 1
            waiting[step.call_id].append(f"{name} (call {number})")
            heading = f"{role or ASSISTANT} calls {name} (call {number}):"
        elif step.kind == "result":
            call = _answered(waiting[step.call_id], name) or name
            outcome = "error" if step.failed else "result"
            unnamed = f"{role or 'tool'} error" if step.failed else role or "tool"
            heading = f"{outcome} from {call}:" if call else f"{unnamed}:"
        elif step.kind == "thought":
            heading = f"{ASSISTANT} thinks:"
        elif step.kind == "passage":
            heading = f"[{name}]"
        else:
            heading = f"{role} ({name}):" if role and name else role and f"{role}:"
        shown.append(Shown(step.kind, heading, step.text, step.images))
    return shown


def _answered(calls: list[str], tool: str) -> str | None:
    """Takes the call that a result is of out of those with its id. Without ids, results come in the calls' order."""
    call = next((each for each in calls if each.startswith(f"{tool} (")), calls[0] if calls else None)
    if call:
        calls.remove(call)
    return call


def _one_line(text: str) -> str:
    return " ".join(text.split())


def as_plain_text(shown: Sequence[Shown]) -> str:
    """Only a heading starts at the margin, so nothing within a step can pose as another."""
    if len(shown) == 1 and not shown[0].heading:
        return shown[0].text
    return "\n\n".join(indent_after_first(each.headed) for each in shown)


def indent_after_first(text: str) -> str:
    return f"\n{_INDENT}".join(text.splitlines())


def steps_in(plain_text: str) -> list[str]:
    """Within a step even an empty line is indented, so a bare one parts two steps."""
    return plain_text.split("\n\n")
