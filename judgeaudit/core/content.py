"""Holds what is more than plain text in a column (an agent's steps, passages and images), and lays it out to be shown.

A prompt puts each step between tags, a page in a box, and plain text indents it. In each, a step's own text can't
pose as another step.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict

ASSISTANT = "assistant"
TOOL_ROLES = ("tool", "function")
_IMAGE_IN_JSON = re.compile(r'"image": ?"data:image/|"media_type": ?"image/|"type": ?"(image_url|input_image)"')
_COUNTED_ID = re.compile(r"\D*\d{0,2}")
"""Some servers number their calls anew in each turn, or name them after the tool, so such an id may come again."""

_INDENT = "    "


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Image(_Frozen):
    media_type: str
    data: str
    """The data is in base64."""

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(self.data.encode()).hexdigest()

    @property
    def marker(self) -> str:
        """Return the text that stands where the image belongs."""
        return f"[image {self.hash[:8]}]"

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.data}"


class Step(_Frozen):
    """A step is a message, a thought, a tool's call or result, or a passage."""

    kind: Literal["message", "thought", "call", "result", "passage"] = "message"
    role: str = ""
    """The role says who wrote a message. It is empty where nothing says, as in a bare list of text and images."""
    name: str = ""
    """This is the name of a tool or a speaker, or the id of a passage."""
    text: str = ""
    """The text of a call is its arguments."""
    images: tuple[Image, ...] = ()
    call_id: str = ""
    failed: bool = False

    @property
    def is_reply(self) -> bool:
        return self.kind == "message" and self.role in (ASSISTANT, "")

    @property
    def has_unique_id(self) -> bool:
        return not _COUNTED_ID.fullmatch(self.call_id)


class Content(_Frozen):
    """Holds the steps of one column."""

    steps: tuple[Step, ...]
    beyond_column: bool = False
    """This is True if the steps have a tool call or an image that the column's own value does not show."""
    unshowable: tuple[str, ...] = ()
    """Each of these gives the place of a part that cannot be shown, and the reason."""

    @property
    def images(self) -> list[Image]:
        return [image for step in self.steps for image in step.images]

    @property
    def outline(self) -> list[dict[str, object]]:
        """Return all that is shown, for a hash. Ids are left out, as they change whenever a trace is logged again."""
        shown = {"kind", "role", "name", "text", "failed"}
        return [step.model_dump(include=shown) | {"images": [each.hash for each in step.images]} for step in self.steps]

    @property
    def has_calls(self) -> bool:
        return any(step.kind == "call" for step in self.steps)

    @property
    def length(self) -> int:
        """Return how many characters the agent wrote. What tools and users wrote is not counted."""
        written = (step for step in self.steps if step.is_reply or step.kind in ("thought", "call"))
        return sum(
            len(step.text) + len(step.name if step.kind == "call" else "") - sum(len(i.marker) for i in step.images)
            for step in written
        )

    @property
    def final_message(self) -> str | None:
        return self.steps[-1].text if self.steps and self.steps[-1].is_reply else None

    def with_steps(self, *steps: Step) -> Self:
        return self.model_copy(update={"steps": steps})

    def with_final_message(self, text: str) -> Self:
        """Return a copy whose last step has this text."""
        return self.with_steps(*self.steps[:-1], self.steps[-1].model_copy(update={"text": text}))


class Shown(NamedTuple):
    """Holds one step as it is shown to a judge or a person."""

    kind: str
    heading: str
    """The heading is one line, and is empty for a text that stands alone."""
    text: str
    images: tuple[Image, ...] = ()

    @property
    def headed(self) -> str:
        return f"{self.heading} {self.text}" if self.heading else self.text


def show(steps: Sequence[Step], earlier: Sequence[Step] = ()) -> list[Shown]:
    """Give each step its heading, unless it is a lone reply.

    `earlier` is the conversation so far. Calls are numbered through both, since their ids would give away the SDK.
    """
    if len(steps) == 1 and steps[0].is_reply and not steps[0].name:
        return [Shown("message", "", steps[0].text, steps[0].images)]
    return _with_headings([*earlier, *steps], len(earlier))[len(earlier) :]


def show_conversation(steps: Sequence[Step]) -> list[Shown]:
    """Give each step its heading, even if it is the only one."""
    return _with_headings(steps)


def _with_headings(steps: Iterable[Step], earlier: int = 0) -> list[Shown]:
    """Give each step its heading. A call that is also among the first `earlier` steps keeps its number."""
    shown, calls = [], 0
    numbers: dict[Step, int] = {}
    waiting: defaultdict[str, list[str]] = defaultdict(list)
    for place, step in enumerate(steps):
        name, role = _one_line(step.name), _one_line(step.role)
        if step.kind == "call":
            number = numbers.pop(step, 0) if place >= earlier else 0
            is_waiting = f"{name} (call {number})" in waiting[step.call_id]
            if not (number and (is_waiting or step.has_unique_id)):
                number, is_waiting = (calls := calls + 1), False
            if place < earlier and step.call_id:
                numbers[step] = number
            if not is_waiting:
                waiting[step.call_id].append(f"{name} (call {number})")
            heading = f"{role or ASSISTANT} calls {name} (call {number}):"
        elif step.kind == "result":
            call = _pop_answered_call(waiting[step.call_id], name) or name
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


def _pop_answered_call(calls: list[str], tool: str) -> str | None:
    """Remove and return the call that a result answers, among the calls with its id.

    Without ids, results come in the calls' order.
    """
    call = next((each for each in calls if each.startswith(f"{tool} (")), calls[0] if calls else None)
    if call:
        calls.remove(call)
    return call


def _one_line(text: str) -> str:
    return " ".join(text.split())


def as_plain_text(shown: Sequence[Shown]) -> str:
    """Join the steps into one text.

    Only a heading starts at the margin, so nothing within a step can pose as another step.
    """
    if len(shown) == 1 and not shown[0].heading:
        return shown[0].text
    return "\n\n".join(indent_after_first(each.headed) for each in shown)


def indent_after_first(text: str) -> str:
    return f"\n{_INDENT}".join(text.splitlines())


def split_steps(plain_text: str) -> list[str]:
    """Split the result of `as_plain_text` into its steps.

    Within a step even an empty line is indented, so a bare one separates two steps.
    """
    return plain_text.split("\n\n")


def is_json_text(value: object) -> bool:
    """Tell whether a value is text that starts as a JSON list or object does."""
    return isinstance(value, str) and value.lstrip().startswith(("[", "{"))


def has_image_in_json(value: object) -> bool:
    """Tell whether a value is JSON text with an image in it, which a judge given that text would not see."""
    return is_json_text(value) and bool(_IMAGE_IN_JSON.search(str(value)))
