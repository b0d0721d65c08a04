"""A reply with no text of its own, whose words all came in the field for a model's thoughts.

LM Studio and some versions of vLLM put a schema's JSON there. Anything else there may be a draft, so it is never kept
as the reply, where a parser could find a score in it.
"""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

EMPTY = "The reply is empty"
"""How the cause of every such failure starts, in run files of any release."""
_FIELDS = ("reasoning_content", "reasoning", "thinking")
_SHOWN_CHARACTERS = 300


class OwnWords(NamedTuple):
    reply: object
    failure: tuple[str, str] | None = None
    """A status and its cause."""


def answer_in(message: Mapping[str, Any], content: object, finish: object) -> OwnWords:
    """`content` is the message's own text, which is the answer wherever there is any."""
    thoughts = {name: text.strip() for name in _FIELDS if isinstance(text := message.get(name), str) and text.strip()}
    if finish != "stop" or not thoughts or (isinstance(content, str) and content.strip()):
        return OwnWords(content)
    field, text = next(iter(thoughts.items()))
    if len(set(thoughts.values())) == 1 and _is_the_whole_answer(text):
        return OwnWords(text)
    ending = " ".join(text[-_SHOWN_CHARACTERS:].split())
    cause = (
        f"{EMPTY}: the model ended its turn with all its text in `{field}`, and thoughts are never scored. "
        f"Turn thinking off, or mend the server's reasoning parser. The thoughts end: {ending}"
    )
    return OwnWords("", ("unparsed", cause))


def _is_the_whole_answer(text: str) -> bool:
    """The one object that the default prompt asks for, with not a word around it."""
    try:
        parsed = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return False
    return isinstance(parsed, dict) and parsed.keys() == {"explanation", "score"}
