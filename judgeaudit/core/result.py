"""What the parts of every result are made of."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from judgeaudit.stats.estimate import Estimate


class Section(BaseModel):
    """Its fields are JSON keys, and so promises. One added later needs a default, so that saved results still open."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


Verdict = Literal["trust", "distrust", "inconclusive"]
Status = Literal["flagged", "clear", "inconclusive"]
GRAVEST_STATUS_FIRST: tuple[Status, ...] = ("flagged", "inconclusive", "clear")


class Reason(Section):
    code: str
    text: str


def bias_status(effect: Estimate, material: float, tolerated: float | None = None) -> Status:
    """Flagged when the effect is surely beyond ±material, and clear when it is surely within ±tolerated."""
    tolerated = material if tolerated is None else tolerated
    if effect.above(material) or effect.below(-material):
        return "flagged"
    return "clear" if effect.above(-tolerated) and effect.below(tolerated) else "inconclusive"
