"""What to tell a user about a score that is not on the scale. A flag is written out only where it must be right."""

import re
import shlex
from collections.abc import Collection

from judgeaudit.core.question import Question
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scale import Binary, parse_number
from judgeaudit.core.status import ABSTAINED, NOT_APPLICABLE

_GOOD = frozenset(
    {"good", "correct", "right", "accept", "accepted", "acceptable", "approve", "approved", "passed", "ok", "okay"}
    | {"supported", "faithful", "grounded", "relevant", "safe", "valid", "helpful", "accurate", "complete"}
    | {"consistent", "factual", "success", "👍", "✓", "✔", "✅"}
)
_BAD = frozenset(["bad", "wrong", "poor", "reject", "rejected", "failed", "failure", "👎", "✗", "✘", "❌"])
_NEGATION = re.compile(r"(not|non)[ _-]?|un|in|ir")
_INITIALS = {"y": "yes", "n": "no", "t": "true", "p": "pass"}
_DOES_NOT_APPLY = frozenset({"n/a", "na", "not applicable"})
_LEFT_TO_A_PERSON = frozenset({"?", "skip", "skipped", "unsure", "abstain"})
_NO_SCORE = frozenset({"#n/a", "nan", "null", "none", "-", "-1", "-99", "-999", "999", "9999"})
_FORMULA_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_BY_HAND = 'If it stands for a label, say which (--label takes your word, "=", and that label).'
_USUAL_RANGES = ((1, 3), (1, 4), (1, 5), (0, 5), (1, 7), (1, 10), (0, 10), (0, 100))
_MOST_FLAGS = 12


def off_scale_hint(word: str, unknown: Collection[str], criterion: Criterion, by_judge: bool) -> str:
    """`unknown` is all the words on this criterion that can't be read, this one included."""
    scale, number = criterion.scale, parse_number(word)
    if undecided := undecided_hint(word, by_judge):
        return f"{undecided}\n{_missing(word)}"
    if word.casefold() in _NO_SCORE | _LEFT_TO_A_PERSON:
        return _missing(word)
    if _FORMULA_ERROR.fullmatch(word):
        return "It is a formula's error."
    if word.endswith("%"):
        return "A percentage is read only on a scale that ends at 100, or runs from 0 to 1."
    if scale.numeric and not by_judge and Binary().has(word) and number is None:
        if criterion.pass_at is None:
            return "To label with pass and fail, give a rubric whose pass_at says which scores pass."
        return "To label with pass and fail, use them throughout."
    if number is not None:
        return _between_levels(number, criterion)
    if isinstance(scale, Binary) and criterion.higher_is_better and (flags := label_flags(unknown)):
        return f"If they mean what they say, give {flags}"
    return _BY_HAND


def undecided_hint(word: str, by_judge: bool) -> str | None:
    """For a word that may mean neither a score nor a failure."""
    if word.casefold() in _DOES_NOT_APPLY:
        return f"If the criterion does not apply there, give --label {shlex.quote(f'{word}={NOT_APPLICABLE}')}"
    if by_judge and word.casefold() in _LEFT_TO_A_PERSON:
        return f"If the judge leaves those to a person, give --label {shlex.quote(f'{word}={ABSTAINED}')}"
    return None


def unknown_scale_hint(words: Collection[str]) -> str:
    """For a table with no rubric, whose scores don't explain themselves."""
    if not words:
        return "Fill some in, or give --rubric."
    if all(word.endswith("%") for word in words):
        return "Give --rubric, or their range: --scale 0-100"
    numbers = [number for word in words if (number := parse_number(word)) is not None]
    if not numbers:
        unknown = [word for word in words if not Binary().has(word)]
        flags = label_flags(unknown)
        return f"Give --rubric, or their meaning: {flags}" if flags else f"Give --rubric. {_BY_HAND}"
    if min(numbers) >= 0 and max(numbers) <= 1:
        return "Give --rubric, or their range: --scale 0.0-1.0"
    if (ends := (min(numbers), max(numbers))) in _USUAL_RANGES:
        return "Give --rubric, or their range: --scale {:g}-{:g}".format(*ends)
    return 'Give --rubric, or their range (--scale takes the lowest possible score, "-", and the highest).'


def label_flags(words: Collection[str]) -> str | None:
    """For all of these words, on a scale of pass and fail, or None: a part of them would leave the rest to guess."""
    spellings = {word.casefold(): word for word in sorted(words)}
    meanings = {word: _plain_meaning(key) for key, word in spellings.items()}
    if not 0 < len(meanings) <= _MOST_FLAGS or None in meanings.values():
        return None
    return " ".join(f"--label {shlex.quote(f'{word}={meaning}')}" for word, meaning in meanings.items())


def _plain_meaning(word: str) -> str | None:
    if word in _GOOD or word in _BAD:
        return "pass" if word in _GOOD else "fail"
    if (negation := _NEGATION.match(word)) and word[negation.end() :] in _GOOD:
        return "fail"
    # F is a fail whether it stands for that or for false.
    return "fail" if word == "f" else _INITIALS.get(word)


def _missing(word: str) -> str:
    return f"If it marks no label, give --missing {shlex.quote(word)}"


def _between_levels(number: float, criterion: Criterion) -> str:
    least, most = criterion.scale.bounds
    if not (criterion.scale.ordered and least < number < most):
        return ""
    if not criterion.scale.numeric:
        return "If it is the mean of several raters, give each rater's own label."
    if Question.of(criterion) is None:
        return f"It is not a whole number. If scores may lie between the levels, give --scale {least:.1f}-{most:.1f}"
    return "It is not a whole number, as the rubric's ordinal scale needs."
