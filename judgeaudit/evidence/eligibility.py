"""Decides whether a label may grade a judge. Every command gets its labels through the table in this file.

A new reason to distrust a label is a member of `Exclusion`, its row in `_TABLE`, its sentence in `why_left_out`, and a
line that finds the labels: in `_excluded_by_judge`, or in `LabelOrigin.exclusion` if it holds for any judge. Every
command then leaves those labels out and says so. MISS is built only for IN_PROMPT, and HALVE only for TUNE_HALF.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from judgeaudit.advice import Command, Option
from judgeaudit.core.formatting import count, quoted
from judgeaudit.errors import InputError
from judgeaudit.stats.estimate import Bools

if TYPE_CHECKING:
    from judgeaudit.evidence.history import History
    from judgeaudit.evidence.labels import Labels


class Exclusion(StrEnum):
    """Why a label can't grade a judge."""

    NOT_BLIND = "not_blind"
    """The rater had seen the judge's score."""
    OTHER_QUESTION = "other_question"
    """The rater and the judge were asked different questions."""
    OTHER_ANSWER = "other_answer"
    """The rater saw another text than the one that was scored."""
    IN_PROMPT = "in_prompt"
    """The judge's prompt gives the answer's right score away, as a worked example does."""
    FITTED_ON = "fitted_on"
    """The judge's score for the answer was made from this very label."""
    TUNE_HALF = "tune_half"
    """The answer is in the half that the judge's wording was made from, and is not known to be newer than it."""
    REGROUPED = "regrouped"
    """The answer is in the test half now, but an earlier id or group put it in the tune half."""
    ROUTED = "routed"
    """The answer was sent to people as a hard case, and not drawn at random, although this judge scored it."""
    LEFT_TO_PEOPLE = "left_to_people"
    """The answer was sent to people because this judge gave it no score."""
    LOWEST = "lowest"
    """The answer was sent to people as one that a judge likes least."""
    OUTGROWN = "outgrown"
    """Many answers came after this one was drawn, and do not yet have their share of the labels."""


class Purpose(Enum):
    """What a command wants labels for."""

    AUDIT = auto()
    """To give a verdict on the judge, as `audit` does."""
    CORRECT = auto()
    """To correct the judge's scores for its errors, as `compare`, `best-of` and `drift` do."""
    FIT = auto()
    """To fit one judge to the scores of several, as `calibrate` does."""
    TUNE = auto()
    """To learn a better wording, as `tune` does."""
    MONITOR = auto()
    """To watch the judge's errors over time, as `monitor` does."""
    REVIEW = auto()
    """To show people the disagreements, as `review` does."""
    DECIDE = auto()
    """To take them as people's word on their own answers, as `merge` and `sample` do. They grade no judge."""
    CONTINUE = auto()
    """To add more until the verdict is settled, as `label` does."""
    NOTES = auto()
    """To read the raters' notes, and write a rubric from them. They grade no judge."""


class Treatment(Enum):
    """What is done with a label that an exclusion applies to."""

    USE = auto()
    DROP = auto()
    """It is left out, and a note or a finding says so."""
    MISS = auto()
    """It is kept, and the judge must pass even if it got that answer wrong. Dropping it would flatter the judge."""
    DOUBT = auto()
    """It is left out, and the verdict says so. If none is left, they all give figures that decide nothing."""
    HALVE = auto()
    """The command works on the test half alone, and leaves out the other half's scores too."""
    REFUSE = auto()
    """The command stops with an error."""


USE, DROP, MISS, DOUBT, HALVE, REFUSE = Treatment

# fmt: off
_TABLE = {
    #                          AUDIT  CORRECT FIT   TUNE  MONITOR REVIEW DECIDE CONTINUE NOTES
    Exclusion.NOT_BLIND:      (DOUBT, DROP,   DROP, DROP, DROP,   DOUBT, DROP,  REFUSE,  DROP),
    Exclusion.OTHER_QUESTION: (DOUBT, DROP,   DROP, DROP, DROP,   DROP,  DROP,  REFUSE,  USE),
    Exclusion.OTHER_ANSWER:   (DOUBT, DROP,   DROP, DROP, DROP,   DROP,  DROP,  REFUSE,  DROP),
    Exclusion.IN_PROMPT:      (MISS,  DROP,   MISS, DROP, DROP,   USE,   USE,   USE,     USE),
    Exclusion.FITTED_ON:      (DROP,  DROP,   DROP, DROP, DROP,   DROP,  USE,   USE,     USE),
    Exclusion.TUNE_HALF:      (HALVE, DROP,   DROP, USE,  DROP,   USE,   USE,   HALVE,   USE),
    Exclusion.REGROUPED:      (DROP,  DROP,   DROP, DROP, DROP,   USE,   USE,   USE,     USE),
    Exclusion.ROUTED:         (DROP,  DROP,   DROP, DROP, DROP,   DROP,  USE,   USE,     USE),
    Exclusion.LEFT_TO_PEOPLE: (USE,   USE,    DROP, DROP, USE,    USE,   USE,   USE,     USE),
    Exclusion.LOWEST:         (DROP,  DROP,   DROP, DROP, DROP,   USE,   USE,   DROP,    USE),
    Exclusion.OUTGROWN:       (DROP,  DROP,   DROP, USE,  USE,    USE,   USE,   USE,     USE),
}
# fmt: on


def treatment(exclusion: Exclusion, purpose: Purpose) -> Treatment:
    return _TABLE[exclusion][list(Purpose).index(purpose)]


class GradedJudge(NamedTuple):
    """A judge on one criterion, as far as the table needs to know it."""

    history: History
    left_to_people: Callable[[], Set[tuple[str, str]]]
    """Gives the id of each answer that it left undecided, with that of the check on a checklist."""


@dataclass(frozen=True)
class Eligible:
    """The labels on one criterion, once the table has been applied to them."""

    given: Labels
    """All of them, eligible or not, but for any of the least liked answers that are left out."""
    used: Labels
    """The eligible ones, in which a final label stands in place of those that it overrules."""
    first: Labels | None
    """The raters' first labels, where final ones have overruled any."""
    left_out: Mapping[Exclusion, Set[str]]
    """For each reason, the ids of the answers that lost a label to it."""


def eligible(labels: Labels, judges: Sequence[GradedJudge], purpose: Purpose) -> Eligible:
    """Apply the table to one criterion's labels. A label that is excluded for one of these judges is for them all."""
    left_out: dict[Exclusion, Set[str]] = {}
    if labels.lowest.any() and treatment(Exclusion.LOWEST, purpose) is DROP:
        # These go first, so that none overrules a drawn label or bears on what becomes of the others.
        left_out[Exclusion.LOWEST], labels = labels[labels.lowest].ids, labels[~labels.lowest]
    kept = np.ones(len(labels), bool)
    for exclusion, ids in labels.excluded_by_origin().items():
        how = treatment(exclusion, purpose)
        if (
            how is REFUSE
            and exclusion is Exclusion.OTHER_QUESTION
            and not any(o.other_question for o in labels.origins)
        ):
            how = DROP  # only some checks were reworded, and those can be asked again
        if how is REFUSE:
            note = notes_on({exclusion: set(ids)}, labels.remedy)[0]
            raise InputError(f"These labels could never settle a verdict, so start a new file without them. {note}")
        if how is DROP or (how is DOUBT and not labels.has_unfit_origin.all()):
            left_out[exclusion] = set(ids)
            kept &= ~labels.with_origin(exclusion)
    remaining = labels if kept.all() else labels[kept]

    settled = remaining.settled
    kept = np.ones(len(settled), bool)
    for exclusion in (each for each in Exclusion if treatment(each, purpose) is DROP and len(settled)):
        excluded = np.zeros(len(settled), bool)
        for judge in judges:
            excluded |= _excluded_by_judge(exclusion, settled, judge, purpose)
        if (excluded & kept).any():
            left_out[exclusion] = set(settled.ratings.id[excluded & kept])
            kept &= ~excluded
    first = remaining.first if remaining.final.any() else None
    return Eligible(labels, settled if kept.all() else settled[kept], first, left_out)


def _excluded_by_judge(exclusion: Exclusion, labels: Labels, judge: GradedJudge, purpose: Purpose) -> Bools:
    """Mark the labels that this exclusion applies to, where that depends on which judge they would grade."""
    history, ids = judge.history, set[str]()
    match exclusion:
        case Exclusion.IN_PROMPT:
            ids |= history.in_prompt
        case Exclusion.FITTED_ON:
            ids |= history.fitted_on
        case Exclusion.TUNE_HALF:
            ids |= history.taught(labels.ids)
        case Exclusion.REGROUPED if history.is_split or purpose is Purpose.TUNE:
            ids |= history.regrouped
        case Exclusion.OUTGROWN:
            ids |= labels.outgrown.in_each_system if purpose is Purpose.CORRECT else labels.outgrown.in_all
        case Exclusion.ROUTED if labels.routed.any():
            return labels.routed & ~_left_to_people(labels, judge)
        case Exclusion.LEFT_TO_PEOPLE if labels.routed.any():
            return labels.routed & _left_to_people(labels, judge)
    return labels.ratings.has("id", ids) if ids else np.zeros(len(labels), bool)


def _left_to_people(labels: Labels, judge: GradedJudge) -> Bools:
    own, left = zip(labels.ratings.id, labels.ratings.check, strict=True), judge.left_to_people()
    return np.fromiter(map(left.__contains__, own), bool, len(labels))


def notes_on(left_out: Mapping[Exclusion, Set[str]], remedy: str) -> list[str]:
    """Say which labels were left out and why, with a note for each reason. `remedy` is that of the labels."""
    return [
        f"Left out the labels of {count(len(ids), 'answer')} ({quoted(sorted(ids))}): {why_left_out(exclusion, remedy)}"
        for exclusion in Exclusion
        if (ids := left_out.get(exclusion))
    ]


def why_left_out(exclusion: Exclusion, remedy: str) -> str:
    """Give the reason, and the way to mend it, as words that follow a colon."""
    sample = Command("sample")
    match exclusion:
        case Exclusion.NOT_BLIND if remedy:
            return f"their raters may have seen the scores. Draw a blind sheet with {sample}. {remedy}"
        case Exclusion.NOT_BLIND:
            return f"they began as the judge's scores. Draw a blind sheet with {sample}."
        case Exclusion.OTHER_QUESTION:
            return (
                f"they were given for another question. If it was only reworded, give {Option('same_question', True)}."
            )
        case Exclusion.OTHER_ANSWER:
            return (
                "their text has changed. If the labels are of the text that was scored, give "
                f"{Option('same_answers', True)}."
            )
        case Exclusion.IN_PROMPT:
            return "the judge's prompt gives their right scores away, as worked examples or quotations."
        case Exclusion.FITTED_ON:
            return "the judge's scores for them were made from those labels."
        case Exclusion.TUNE_HALF:
            return (
                "they are in the tune half, which the wording was made from. If all these answers are newer than the "
                "wording, score them into a new run file with no `split` in the rubric."
            )
        case Exclusion.REGROUPED:
            return "an earlier id or group put them in the tune half."
        case Exclusion.OUTGROWN:
            return (
                "many newer answers have come since their draw. They count again as those get their share of labels, "
                f"so go on with {Command('label')}, or give your sheet as {Option('extend')} to {sample}."
            )
        case Exclusion.LOWEST:
            return f"they are the answers that a judge likes least, and no random draw. Draw one with {sample}."
        case Exclusion.ROUTED | Exclusion.LEFT_TO_PEOPLE:
            return f"they were routed to people, not drawn at random. Draw a random sheet with {sample}."
