"""What a column holds when it is more than plain text: an agent's steps, passages and images, in no SDK's dialect."""

import hashlib
from functools import cached_property
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

ASSISTANT = "assistant"
TOOL_ROLES = ("tool", "function")


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Image(_Frozen):
    media_type: str
    data: str
    """In base64."""

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(self.data.encode()).hexdigest()

    @property
    def marker(self) -> str:
        """Stands in a text where the image belongs."""
        return f"[image {self.hash[:8]}]"

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.data}"


class Step(_Frozen):
    """A message, a thought, a tool's call or result, or a passage."""

    kind: Literal["message", "thought", "call", "result", "passage"] = "message"
    role: str = ""
    """Who wrote a message. Empty where nothing says, as in a bare list of text and images."""
    name: str = ""
    """A tool's, a speaker's, or a passage's id."""
    text: str = ""
    """A call's is its arguments."""
    images: tuple[Image, ...] = ()
    call_id: str = ""
    failed: bool = False

    @property
    def is_reply(self) -> bool:
        return self.kind == "message" and self.role in (ASSISTANT, "")


class Content(_Frozen):
    steps: tuple[Step, ...]
    beyond_column: bool = False
    """It has a tool call or an image that a judge given only the column's own value would not have seen."""
    unshowable: tuple[str, ...] = ()
    """For each part that cannot be shown: its place, and why."""

    @property
    def images(self) -> list[Image]:
        return [image for step in self.steps for image in step.images]

    @property
    def outline(self) -> list[dict[str, object]]:
        """All that is shown, for a hash. Ids are left out, as they change whenever a trace is logged again."""
        shown = {"kind", "role", "name", "text", "failed"}
        return [step.model_dump(include=shown) | {"images": [each.hash for each in step.images]} for step in self.steps]

    @property
    def has_calls(self) -> bool:
        return any(step.kind == "call" for step in self.steps)

    @property
    def length(self) -> int:
        """The characters that the agent wrote. What tools and users wrote is not its doing."""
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
        """In place of the one that it has."""
        return self.with_steps(*self.steps[:-1], self.steps[-1].model_copy(update={"text": text}))
