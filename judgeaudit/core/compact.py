"""Makes frozen pydantic models smaller, where there is one for each of many answers."""

from functools import lru_cache
from typing import TypeVar

from pydantic import BaseModel

_Model = TypeVar("_Model", bound=BaseModel)


def compact(model: _Model) -> _Model:
    """Return the frozen model, now sharing the set of its given fields, which is a third of an item's memory."""
    object.__setattr__(model, "__pydantic_fields_set__", _shared(frozenset(model.model_fields_set)))
    return model


@lru_cache(maxsize=256)
def _shared(names: frozenset[str]) -> set[str]:
    return set(names)
