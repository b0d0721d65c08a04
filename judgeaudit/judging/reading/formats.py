"""Reads the formats that need no pattern: JSON, a `Score: X` line and a lone label."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from judgeaudit.core.item import replace_lone_surrogates
from judgeaudit.core.scale import parse_number
from judgeaudit.judging.reading.mentions import (
    has_rival,
    is_list_number,
    is_mention,
    is_plain_heading,
    is_plain_lead,
    sentence_before,
)
from judgeaudit.judging.reading.stated import (
    INVISIBLE,
    LONGEST_LABEL,
    MENTIONED,
    QUOTED,
    SEVERAL,
    ReplyContext,
    StatedScore,
    UnreadableReply,
    bare,
    limit_statements,
    require_agreement,
)

_OBJECT_START = re.compile(r'\{\s*"')
_RIVAL_KEY = re.compile(r"(?:(?:final|overall|revised)[ _-]?)?(?:score|rating|grade|verdict)|overall|final", re.I)
_RESCAN_LIMIT = 10_000_000
"""Failed tries at JSON may cover this many characters in all. Each try rescans, which is quadratic if unchecked."""
# Pairs and not a dict, so that a key given twice is seen; numbers as text, so that none is altered.
_DECODER = json.JSONDecoder(object_pairs_hook=list, parse_int=str, parse_float=str, strict=False)

_SCORE_LINE = re.compile(r"(?<![\w-])score\*{0,2} ?:([\s*]*+)([^\n]{1,200}?)(?:\.(?=\s)|$)", re.I | re.M)
_SCORE_KEY = re.compile(r"""["']score\\?["']\s*:""", re.I)
_WRAPPING = re.compile(r"<\|start\|>assistant|<\|\w{1,30}\|>|</?(?:answer|response)>|\[END FINAL RESPONSE\]")
"""Some models put these marks around the answer that follows their thoughts."""


class JsonObject(NamedTuple):
    pairs: list[tuple[str, Any]]
    start: int
    end: int

    def scores(self) -> list[StatedScore]:
        why = next((value for key, value in self.pairs if key == "explanation" and isinstance(value, str)), "")
        return [
            StatedScore(
                replace_lone_surrogates(INVISIBLE.sub("", str(value))),
                self.start,
                self.end,
                replace_lone_surrogates(why),
            )
            for key, value in self.pairs
            if key.lower() == "score" and isinstance(value, str | bool)
        ]

    def judges_tried_on_test_half(self) -> Iterator[str]:
        """Return the values of keys such as "final_score", beside which "score" may be a draft or a part."""
        return (value for key, value in self.pairs if isinstance(value, str) and _RIVAL_KEY.fullmatch(key))


def read_by_format(text: str, asked: ReplyContext) -> StatedScore:
    """Return the score that a text gives as JSON, on a `Score: X` line or as a lone label, or raise Declined."""
    objects = objects_in(text)
    prose = prose_of(text, objects)
    in_objects = [score for each in objects for score in each.scores()]
    has_prose = bool(prose.strip())
    stated = _among_prose(text, prose, in_objects, asked) if has_prose else _only_score(in_objects, asked)
    rivals = {asked.meaning(label) for each in objects for label in each.judges_tried_on_test_half()}
    if rivals - {None, asked.meaning(stated.label)}:
        raise UnreadableReply(SEVERAL)
    return stated


def _among_prose(text: str, prose: str, in_objects: list[StatedScore], asked: ReplyContext) -> StatedScore:
    if _is_lone_label(label := bare(_WRAPPING.sub("", text)), asked):
        return StatedScore(label, explanation=text)
    if _SCORE_KEY.search(prose):
        raise UnreadableReply("The reply is not valid JSON.")
    # Spaces keep every position as it is in the text.
    prose = _WRAPPING.sub(lambda match: " " * (len(match[0]) - 1) + "\n", prose)
    visible = INVISIBLE.sub("", prose)
    lines = _score_lines(visible, asked)
    stated = _only_score(in_objects + lines, asked)
    if _all_stand_in_item(in_objects + lines, asked):
        raise UnreadableReply(QUOTED)
    if not (
        any(_is_verdict_object(prose, each, asked) for each in limit_statements(in_objects))
        or any(_is_verdict_line(visible, each, asked) for each in lines)
    ):
        raise UnreadableReply(MENTIONED)
    if asked.meaning(stated.label) is not None and has_rival(visible, stated.label, asked):
        raise UnreadableReply(SEVERAL)
    # Where no object gave an explanation, the prose is one.
    return stated._replace(explanation=stated.explanation or text)


def _only_score(stated: list[StatedScore], asked: ReplyContext) -> StatedScore:
    if not stated:
        raise UnreadableReply("The reply holds no score.")
    require_agreement(stated, asked)
    return next((each for each in stated if each.explanation), stated[0])


def _is_lone_label(text: str, asked: ReplyContext) -> bool:
    """Return whether the text is just a label. A number off the scale counts too, so that it is reported as that."""
    return asked.meaning(text) is not None or (len(text) <= LONGEST_LABEL and parse_number(text) is not None)


def _score_lines(prose: str, asked: ReplyContext) -> list[StatedScore]:
    found = []
    for match in limit_statements(_SCORE_LINE.finditer(prose)):
        label = bare(match[2]).rstrip("} ")
        # Below a heading that ends in "score:", only a label with a line to itself is a score.
        rest_of_line = prose[match.end() : match.end() + LONGEST_LABEL].partition("\n")[0]
        is_heading = "\n" in match[1] and (bare(rest_of_line) or not _is_lone_label(label, asked))
        if not (is_heading or is_list_number(prose, match.start(2), asked)):
            first_word = match[2].partition(" ")[0]
            found.append(StatedScore(label, match.start(), match.start(2) + len(first_word)))
    return found


def _is_verdict_line(prose: str, line: StatedScore, asked: ReplyContext) -> bool:
    return is_plain_lead(prose, line.start, asked) and not is_mention(prose, line.start, line.end, asked)


def _is_verdict_object(prose: str, score: StatedScore, asked: ReplyContext) -> bool:
    """Return whether a JSON object among prose gives the verdict.

    An object is the format asked for, so any words may lead up to it but a name, as in `"clarity": {...}`.
    """
    lead = sentence_before(prose, score.start).rstrip()
    is_named = lead.endswith(":") and not is_plain_heading(re.split(r"[,{]", lead)[-1], asked)
    return not (is_named or is_mention(prose, score.start, score.end, asked))


def _all_stand_in_item(stated: list[StatedScore], asked: ReplyContext) -> bool:
    """Return whether the item states each of these scores itself, with the same explanation if the reply gives one."""
    in_lines = _SCORE_LINE.findall(INVISIBLE.sub("", asked.shown.replace('"', " ")))
    quotable = [StatedScore(bare(label).rstrip("} ")) for _, label in in_lines]
    quotable += [score for each in objects_in(asked.shown) for score in each.scores()]
    quotable += [StatedScore(each.label) for each in quotable]
    return _canonical(stated, asked) <= _canonical(quotable, asked)


def _canonical(stated: list[StatedScore], asked: ReplyContext) -> set[tuple[float | str, str]]:
    return {
        (each.label if (value := asked.meaning(each.label)) is None else value, each.explanation) for each in stated
    }


def is_default_format(text: str, asked: ReplyContext) -> bool:
    """Return whether a reply is in the default prompt's format, which mock and Python judges use with any template."""
    with suppress(ValueError, RecursionError):
        if text.startswith("{") and (pairs := dict(_DECODER.decode(text))).keys() <= {"explanation", "score"}:
            return isinstance(pairs.get("score"), str) and asked.meaning(pairs["score"]) is not None
    return False


def objects_in(text: str) -> list[JsonObject]:
    """Return the outermost JSON objects in a text."""
    found, end, rescanned = [], 0, 0
    for match in _OBJECT_START.finditer(text):
        if match.start() < end:
            continue
        try:
            pairs, end = _DECODER.raw_decode(text, match.start())
        except (json.JSONDecodeError, RecursionError) as error:
            rescanned += getattr(error, "pos", _RESCAN_LIMIT)
            if rescanned >= _RESCAN_LIMIT:
                raise UnreadableReply("The reply or the item holds too much broken JSON to find the score.") from None
        else:
            found.append(JsonObject(pairs, match.start(), end))
    return found


def prose_of(text: str, objects: list[JsonObject]) -> str:
    """Return the text with line breaks in place of its objects, so that all else keeps its position."""
    parts, end = [], 0
    for each in objects:
        parts += [text[end : each.start], "\n" * (each.end - each.start)]
        end = each.end
    return "".join([*parts, text[end:]])
