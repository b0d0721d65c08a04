"""Reads a score from a reply: JSON, `Score: X`, a lone label or a user's pattern. Anything doubtful is declined."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from judgeaudit.core.item import mend_surrogates
from judgeaudit.core.rubric import Criterion, OwnPrompt
from judgeaudit.core.scale import Scale, parse_number
from judgeaudit.core.status import NOT_APPLICABLE
from judgeaudit.judging.pattern import Meaning, is_cut, may_be_quoted
from judgeaudit.judging.prompt import Call
from judgeaudit.store.records import Attempt

_INVISIBLE = re.compile("[\u200b-\u200d\u2060\ufeff]")
_OBJECT_START = re.compile(r'\{\s*"')
_SCORE_LINE = re.compile(r"(?<![\w-])score\*{0,2} ?:[\s*]*+([^\n]{1,200}?)(?:\.(?=\s)|$)", re.I | re.M)
_SCORE_KEY = re.compile(r"""["']score\\?["']\s*:""", re.I)
_THOUGHT_END = "</think>"
_QUOTED = "The reply's only score also stands in the item, so it may be a quotation."
_LONGEST_LABEL = 200
_RESCAN_LIMIT = 10_000_000
"""Characters that failed tries at JSON may cover in all. Each try rescans, which is quadratic if unchecked."""


class _Declined(Exception):
    """Says why no score can be read."""


class Reading(NamedTuple):
    status: str
    value: float | None
    explanation: str


class _Stated(NamedTuple):
    label: str
    explanation: str = ""


def with_score(attempt: Attempt, call: Call) -> Attempt:
    """Read the score of an attempt that brought a whole reply."""
    if attempt.status != "ok":
        return attempt
    criterion = call.question.criterion
    scale, undecided = criterion.scale, partial(_undecided_status, criterion)
    shown = "\n".join(text for _, text in call.sections)
    # A function returns a score, not words for the pattern to find.
    own = OwnPrompt() if attempt.output_mode == "function" else call.question.own
    status, value, explanation = read_reply(
        attempt.reply or "", scale, shown, own.score_pattern, own.score_labels, undecided=undecided
    )
    score = None if value is None else scale.label(1 - value if call.order == "BA" else value)
    return attempt._replace(status=status, score=score, explanation=explanation)


def _undecided_status(criterion: Criterion, word: str) -> str | None:
    """A judge may always abstain, but only the rubric can say that a criterion need not apply."""
    status = criterion.undecided_status(word)
    return None if status == NOT_APPLICABLE and not criterion.allow_not_applicable else status


def read_reply(
    reply: str,
    scale: Scale,
    shown: str = "",
    pattern: str | None = None,
    labels: Mapping[str, str] | None = None,
    *,
    undecided: Callable[[str], str | None] = lambda word: None,
) -> Reading:
    """`shown` is the item as the judge saw it. A score that may be a quotation from it is declined.

    `undecided` gives the status of a word that may stand in place of a score. Such a word is doubted as a score is.
    """
    renamed = {word.strip().casefold(): label for word, label in (labels or {}).items()}

    def meaning(word: str) -> float | str | None:
        label = renamed.get(word.strip().casefold(), word)
        if len(label) > _LONGEST_LABEL:
            return None
        score = scale.find(label)
        return undecided(label) if score is None else score

    try:
        text = reply.strip()
        if pattern is None or _is_standard(text, meaning):
            stated = _by_format(text, shown, meaning)
        else:
            stated = _by_pattern(_after_thoughts(text, text, shown), shown, meaning, re.compile(pattern), scale)
        label = stated[0].label
        value = meaning(label)
        others = {each.label for each in stated} - {label}
        if any(value is None or meaning(other) != value for other in others):
            raise _Declined("The reply holds more than one score.")
    except _Declined as cause:
        return Reading("unparsed", None, str(cause))
    if value is None:
        return Reading("off_scale", None, f'"{label[:60]}" is outside the scale ({scale.describe()}).')
    explanation = next((each.explanation for each in stated if each.explanation), "")
    return Reading(value, None, explanation) if isinstance(value, str) else Reading("ok", value, explanation)


def _is_standard(text: str, meaning: Meaning) -> bool:
    """The default prompt's format, in which mock and Python judges answer whatever the template."""
    with suppress(ValueError, RecursionError):
        if text.startswith("{") and (pairs := dict(_DECODER.decode(text))).keys() <= {"explanation", "score"}:
            return isinstance(pairs.get("score"), str) and meaning(pairs["score"]) is not None
    return False


def _after_thoughts(text: str, prose: str, shown: str) -> str:
    # Where the item has the tag too, a quotation of it could pass for the end of the thoughts.
    if _THOUGHT_END not in shown and _THOUGHT_END in prose:
        text = text.rpartition(_THOUGHT_END)[2].strip()
    if text.startswith("<think>") and _THOUGHT_END not in text:
        raise _Declined("The reply ends in the middle of the judge's thoughts.")
    return text


def _by_format(reply: str, shown: str, meaning: Meaning) -> list[_Stated]:
    """Every score that the reply states as JSON, as a `Score: X` line or as a lone label."""
    stated, prose = _objects(reply)
    if (text := _after_thoughts(reply, prose, shown)) != reply:
        stated, prose = _objects(text)
    if prose.strip():
        if _is_lone_label(label := _bare(text), meaning):
            stated = [_Stated(label)]
        elif _SCORE_KEY.search(prose):
            raise _Declined("The reply is not valid JSON.")
        else:
            stated += _lines(prose)
            if stated and _all_stand_in(shown, stated, meaning):
                raise _Declined(_QUOTED)
    if not stated:
        raise _Declined("The reply holds no score.")
    # Where no object gave an explanation, the prose is one.
    return [*stated, _Stated(stated[0].label, text if prose else "")]


def _is_lone_label(text: str, meaning: Meaning) -> bool:
    """A number off the scale counts too, so that it is reported as that."""
    return meaning(text) is not None or (len(text) <= _LONGEST_LABEL and parse_number(text) is not None)


def _all_stand_in(shown: str, stated: list[_Stated], meaning: Meaning) -> bool:
    """Whether the item states each of these scores itself, with the same explanation if the reply gives one."""
    in_objects, _ = _objects(shown)
    quotable = {*in_objects, *_lines(shown.replace('"', " "))}
    quotable |= {_Stated(each.label) for each in quotable}
    return _canonical(set(stated), meaning) <= _canonical(quotable, meaning)


def _by_pattern(text: str, shown: str, meaning: Meaning, pattern: re.Pattern[str], scale: Scale) -> list[_Stated]:
    """Every match counts: to take the first or the last would read a mention as a verdict."""
    visible, shown = _INVISIBLE.sub("", text), _INVISIBLE.sub("", shown)
    matches = [match for match in pattern.finditer(visible) if match[1]]
    if not matches:
        raise _Declined("The reply does not match score_pattern.")
    if any(is_cut(match, scale) for match in matches):
        raise _Declined("score_pattern matches only a part of a word, number or range.")
    if _bare(matches[0][0]) != _bare(visible) and may_be_quoted(matches[0], shown, meaning, scale):
        raise _Declined(_QUOTED)
    return [_Stated(match[1], text) for match in matches]


def _canonical(stated: set[_Stated], meaning: Meaning) -> set[tuple[float | str, str]]:
    return {(label if (value := meaning(label)) is None else value, why) for label, why in stated}


def _bare(text: str) -> str:
    return _INVISIBLE.sub("", text).strip().lstrip("*`\"' ").rstrip("*`\"'. ")


def _lines(prose: str) -> list[_Stated]:
    return [_Stated(_bare(label).rstrip("} ")) for label in _SCORE_LINE.findall(_INVISIBLE.sub("", prose))]


# Pairs and not a dict, so that a key given twice is seen; numbers as text, so that none is altered.
_DECODER = json.JSONDecoder(object_pairs_hook=list, parse_int=str, parse_float=str, strict=False)


def _objects(text: str) -> tuple[list[_Stated], str]:
    """The scores in the text's outermost JSON objects, and the text that lies outside them."""
    stated, outside, end, rescanned = [], [], 0, 0
    for match in _OBJECT_START.finditer(text):
        if match.start() < end:
            continue
        try:
            pairs: list[tuple[str, Any]]
            pairs, stop = _DECODER.raw_decode(text, match.start())
        except (json.JSONDecodeError, RecursionError) as error:
            rescanned += getattr(error, "pos", _RESCAN_LIMIT)
            if rescanned >= _RESCAN_LIMIT:
                raise _Declined("The reply or the item holds too much broken JSON to find the score.") from None
            continue
        outside.append(text[end : match.start()])
        end = stop
        why = next((value for key, value in pairs if key == "explanation" and isinstance(value, str)), "")
        stated += [
            _Stated(mend_surrogates(_INVISIBLE.sub("", str(value))), mend_surrogates(why))
            for key, value in pairs
            if key.lower() == "score" and isinstance(value, str | bool)
        ]
    return stated, "\n".join(filter(None, (*outside, text[end:])))
