"""Reads what a member said of one answer, as a Python caller gives it."""

from collections.abc import Mapping, Sequence

import numpy as np

from judgeaudit.core.probabilities import level_shares
from judgeaudit.core.ratings import Rating
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.status import ABSTAINED
from judgeaudit.errors import InputError
from judgeaudit.mend.criterion_recipe import MemberRecord

GivenScore = str | float | bool | None
Said = GivenScore | Mapping[str, object] | Sequence[GivenScore | Mapping[str, object]]


def ratings_given(said: Said, judge: str, criterion: Criterion, member: MemberRecord) -> list[Rating]:
    given = said if isinstance(said, list | tuple) else [said]
    if len(given) < member.judgments:
        raise InputError(f'The recipe was fitted on {member.judgments} judgments an answer by "{judge}". Give as many.')
    return [_rating(each if isinstance(each, Mapping) else {"score": each}, judge, criterion, member) for each in given]


def _rating(given: Mapping[str, object], judge: str, criterion: Criterion, member: MemberRecord) -> Rating:
    scale, score = criterion.scale, given.get("score")
    if score is None or score == ABSTAINED or score != score:  # only NaN differs from itself
        return Rating("", "", judge, np.nan, status=ABSTAINED if score == ABSTAINED else "error")
    if (value := scale.find(score)) is None:
        raise InputError(f'The score "{str(score)[:60]}" by "{judge}" is outside the scale ({scale.describe()}).')
    if lacking := [signal for signal in member.signals if signal != "scores" and signal not in given]:
        raise InputError(f'The recipe reads the {lacking[0]} of "{judge}" too. Give a dict with `score` and that.')
    confidence, by_label = given.get("confidence"), given.get("probabilities")
    if confidence is not None and not (isinstance(confidence, int | float) and 0 <= confidence <= 1):
        raise InputError(f'The confidence of "{judge}" is not a number from 0 to 1.')
    probabilities = None if by_label is None else level_shares(by_label, scale)
    if by_label is not None and probabilities is None:
        raise InputError(f'The probabilities of "{judge}" are not a dict from levels to shares of 1.')
    return Rating(
        "", "", judge, value, confidence=np.nan if confidence is None else confidence, probabilities=probabilities
    )
