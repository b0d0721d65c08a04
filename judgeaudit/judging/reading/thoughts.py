"""Separates a model's thoughts, in which a score is only a draft, from its answer."""

import re
from typing import NamedTuple

from judgeaudit.judging.reading.objects import objects_in, prose_of
from judgeaudit.judging.reading.stated import UnreadableReply


def _tags(name: str) -> tuple[str, str]:
    """Return patterns for the opening and closing tags of this name.

    They match forms such as <think>, <seed:think>, <|think|>, [THINK], <|begin_of_thought|> and <|START_THINKING|>.
    """
    name = rf"(?:\w{{1,12}}[:_-])?(?:{name})(?:[_ -](?:process|content|steps))?"
    opening = rf"(?:begin|start)(?:_of)?_{name}|{name}_(?:begin|start)|(?!end_){name}"
    closing = rf"end(?:_of)?_{name}|{name}_end|/ ?{name}"
    return (
        rf"(?i:<[|\uff5c]?(?:{opening})(?: [^<>\n]{{0,80}})?[|\uff5c]?>|◁(?:{opening})▷)"
        rf"|\[(?=[A-Z_]+\])(?i:{opening})\]",
        rf"(?i:[<◁\[][|\uff5c]?(?:{closing}) ?[|\uff5c]?[>▷\]])",
    )


_MARKS = {
    "think": _tags("think(?:ing)?|thoughts?|思考|思维|推理|생각|gedanken|pensamientos?|réflexion|размышления"),
    "reason": _tags("reason(?:ing)?"),
    "analysis": _tags("analysis"),
    "reflection": _tags("reflection"),
    "scratchpad": _tags("scratch_?pad|monologue|draft|deliberation"),
    # gpt-oss, with its special tokens and as it comes from a server that strips them.
    "harmony": (
        r"<\|channel\|>\s?(?:analysis|commentary)|\Aanalysis(?=\s?[^\sa-z:])|assistant(?:analysis|commentary)",
        r"<\|channel\|>\s?final(?:[^\n]{0,40}?<\|message\|>)?|assistant ?final(?: ?json)?",
    ),
    "gemma": (r"<\|channel>|<unused94>", r"<channel\|>|<unused95>"),
    "apertus": (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),
    "details": (r"<details(?: type=.reasoning|[^<>]{0,40}>\s{0,9}<summary>\W{0,4}Th(?:ink|ought))", r"</details>"),
    "words": (
        r"\A(?:Thinking\.\.\.|Here is my thought process:|Here are my reasoning steps:|#+ Thinking\n)",
        r"\.\.\.done thinking\.|\[BEGIN FINAL RESPONSE\]|(?m:^#+ Final Response$)|Here is my response:",
    ),
}
"""Each kind of thoughts has a pattern for its opening mark, and one for its closing mark."""
_ALSO_PLAIN_TEXT = ("</details>", "Here is my response:")
"""These close thoughts only where some were opened."""
_MARK = re.compile(
    r"(?=[<\[◁aTH#.])(?:"  # spares most positions the whole list
    + "|".join(f"(?P<{kind}_close>{close})|(?P<{kind}_open>{open_})" for kind, (open_, close) in _MARKS.items())
    + ")"
)
_FENCED = re.compile(r"^```(?:think(?:ing)?|thoughts?|reasoning)\n.*?(?:^```$|\Z)", re.I | re.M | re.S)


class _Mark(NamedTuple):
    kind: str
    opens: bool
    text: str
    start: int
    end: int


def without_thoughts(reply: str, shown: str) -> list[str]:
    """Return the reply without its thoughts.

    Where a mark may be a quotation from the item, the list has two readings: one that takes it so, and one that does
    not.
    """
    reply = _FENCED.sub("", reply).strip() if "```" in reply else reply
    if not _MARK.search(reply):
        return [reply]
    marks = _marks_in(prose_of(reply, objects_in(reply)))
    quotable = {text for text in {mark.text for mark in marks} if text in shown}
    if not quotable or _is_one_leading_thought(marks):
        return [_outside_thoughts(reply, marks)]
    # A mark that opens the reply is the model's own, and so the last one to close is taken for its own too.
    own = [mark for mark in marks if mark.text not in quotable or mark.start == 0]
    with_ends = [mark for mark in marks if mark.text not in quotable or mark.start == 0 or not mark.opens]
    if own and own[0].opens and own[0].start == 0:
        return [_outside_thoughts(reply, with_ends)]
    return [_outside_thoughts(reply, own), _outside_thoughts(reply, with_ends)]


def _marks_in(prose: str) -> list[_Mark]:
    marks = []
    for match in _MARK.finditer(prose):
        kind, _, role = str(match.lastgroup).partition("_")
        marks.append(_Mark(kind, role == "open", match[0], match.start(), match.end()))
    return marks


def _is_one_leading_thought(marks: list[_Mark]) -> bool:
    return [mark.opens for mark in marks] == [True, False] and marks[0].start == 0


def _outside_thoughts(reply: str, marks: list[_Mark]) -> str:
    kept: list[str] = []
    open_kinds: list[str] = []
    position = 0
    for mark in marks:
        if mark.opens:
            if not open_kinds:
                kept.append(reply[position : mark.start])
            if mark.kind not in open_kinds:
                open_kinds.append(mark.kind)
        elif mark.kind in open_kinds:
            del open_kinds[open_kinds.index(mark.kind) :]
            position = mark.end
        elif mark.text not in _ALSO_PLAIN_TEXT:
            # The prompt's template opened these thoughts, so they began with the reply.
            kept, position = [], mark.end
    if open_kinds:
        raise UnreadableReply("The reply ends in the middle of the judge's thoughts.")
    return "\n".join([*kept, reply[position:]]).strip()
