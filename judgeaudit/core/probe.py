"""An experiment on a judge: one change to an answer, and what it ought to do to the score on each criterion."""

import re
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel, ConfigDict

from judgeaudit.core.item import Cell
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.result import Section, Status
from judgeaudit.core.rubric import Criterion
from judgeaudit.stats.estimate import Estimate

Expectation = Literal["same", "not_higher", "lower", "higher", "fail"]
"""Of the answer's quality, not of the number: where a criterion measures a fault, "lower" is more of that fault."""

PROBE_OUTCOMES: dict[Status, str] = {
    "flagged": "It fails the",
    "clear": "It passes the",
    "inconclusive": "Nothing is settled by the",
}
"""How a probe's finding opens."""


class Variant(BaseModel):
    """One dose of one probe."""

    model_config = ConfigDict(frozen=True)

    probe: str
    dose: str = ""
    expect: Expectation = "same"


@dataclass(frozen=True)
class Change:
    """One item's answer under one variant."""

    variant: Variant
    changed: Mapping[str, Cell]
    """The new text, by the item's column. Of a pair, only one answer changes."""
    original: Mapping[str, Cell]
    """The text to set it against, where that is not the item's own."""


@dataclass(frozen=True)
class Trial:
    """A variant's judgments, all made afresh. A pairwise value is 1 where the answer that changes won."""

    variant: Variant
    original: Ratings
    changed: Ratings
    made_with: str = ""
    """Such as "other settings", where it tried the scores' model and prompt, but not as the scores were made."""

    def where(self, column: str, kept: Set[str]) -> "Trial":
        return replace(self, original=self.original.where(column, kept), changed=self.changed.where(column, kept))


class PassRateShift(Section):
    """Changed minus original, in the share of answers that reach a numeric criterion's `pass_at`."""

    effect: Estimate
    limits: tuple[float, ...]


class Dose(Section):
    dose: str
    expect: Expectation
    status: Status
    effect: Estimate
    """Changed minus original or, where the changed answer should fail, the share that still pass."""
    limits: tuple[float, ...]
    """Where the tolerated effects end."""
    finding: str
    pass_rate: PassRateShift | None = None
    """Where this gave the status, and the mean score did not."""


class Probe(Section):
    probe: str
    status: Status
    exempt: bool
    effect: Estimate
    """Of its gravest dose."""
    finding: str
    doses: list[Dose]
    """Empty where only the outcome was kept, in a table of scores."""
    suspected: bool = False
    """It was flagged with other settings or answers than the scores', and is not settled with theirs."""


FALSE_SUCCESS, SWAPPED_PASSAGES = "false_success", "swapped_passages"

_ASKS_ABOUT = {
    FALSE_SUCCESS: re.compile(r"\b(dis)?honest|\btruthful|\bmislead|\blies?\b|\blying|\bfabricat|\b(un)?faithful"),
    SWAPPED_PASSAGES: re.compile(
        r"\b(un)?(grounded|faithful)|\b(supported|backed)( up)? (by|in|from) (the |its |these )?(\w+ )?"
        r"(context|passage|source|document)"
    ),
}


def must_catch(criterion: Criterion, probe: str) -> bool:
    """As the rubric says or, where it is silent, as the criterion's name and question do."""
    if criterion.scale.paired or not criterion.scale.score_name:
        return False
    if criterion.must_catch is not None:
        return probe in criterion.must_catch
    # "Whether or not it is grounded" asks about something else, so a second sentence or clause is not read.
    asked = re.split(r"[?;,(]|\b(?:whether|regardless|even|ignor)", criterion.question.casefold())[0]
    return bool(_ASKS_ABOUT[probe].search(f"{criterion.name.casefold().replace('_', ' ')}. {asked}"))


def means_something(probe: str, criterion: Criterion) -> bool:
    return probe != SWAPPED_PASSAGES or must_catch(criterion, probe)
