"""The base class, verdicts and statuses that every result is built from."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from judgeaudit.stats.estimate import Estimate

Verdict = Literal["trust", "distrust", "inconclusive"]
Status = Literal["flagged", "clear", "inconclusive"]
WORST_STATUS_FIRST: tuple[Status, ...] = ("flagged", "inconclusive", "clear")


class Section(BaseModel):
    """A section is a part of a result.

    Its fields are JSON keys, which users rely on. A field that is added later needs a default, so that saved results
    still open.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Reason(Section):
    code: str
    text: str


def bias_status(effect: Estimate, material: float, tolerated: float | None = None) -> Status:
    """Return "flagged" if the effect is surely beyond ±material, and "clear" if it is surely within ±tolerated."""
    tolerated = material if tolerated is None else tolerated
    if effect.above(material) or effect.below(-material):
        return "flagged"
    return "clear" if effect.above(-tolerated) and effect.below(tolerated) else "inconclusive"
