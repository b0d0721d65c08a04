"""The base of every part of a result."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Its fields are JSON keys, and so promises. One added later needs a default, so that saved results still open."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
