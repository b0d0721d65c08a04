"""Works out how a judgment ended from the word that a user's own script wrote in the `status` column."""

import re

from judgeaudit.advice import Option
from judgeaudit.core.rubric import name_key
from judgeaudit.core.status import STATUSES
from judgeaudit.inputs.options import ReadOptions

_ENDED_WELL = re.compile(r"okay|success(ful)?|succeeded|completed?|done|finished|scored|graded|judged|200(\.0|_ok)?")
_ENDED_BADLY = re.compile(
    r"(\w+_)?(error|exception)|err|errored|time_?out|timed_out|cancell?ed|expired|rate_limit(ed)?|[45]\d\d(\.0)?"
)
_OF_THE_CALL_OR_THE_ANSWER = frozenset({"fail", "failed", "failure"})


def status_of(word: str, has_a_score: bool, options: ReadOptions) -> str | None:
    """Return the status that a word stands for, or None if the user must say."""
    key = name_key(word)
    for each in (key, name_key(options.label(word))):
        if each in STATUSES:
            return STATUSES[STATUSES.index(each)]  # not `each`, so that equal cells share one string
    key = key.replace("-", "_")
    if _ENDED_WELL.fullmatch(key):
        return "ok"
    if _ENDED_BADLY.fullmatch(key) and not key.startswith(("no_", "without_")):
        return "error"
    # Beside a score, "failed" may be the verdict, or may mark that score as a placeholder.
    return "error" if key in _OF_THE_CALL_OR_THE_ANSWER and not has_a_score else None


def unknown_status(word: str) -> str:
    word = word[:60]
    return (
        f'status "{word}" is unknown. Give one of {", ".join(STATUSES)}.\n'
        f"If such rows have a real score, give {Option('labels', {word: 'ok'})}\n"
        f"If the judge failed on them, give {Option('labels', {word: 'error'})}"
    )
