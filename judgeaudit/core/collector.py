"""Keeps Python's garbage collector from walking, over and over, objects that are all still in use."""

import gc
from collections.abc import Iterator

from judgeaudit.options.process_state import shared

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


@shared
def fewer_collections() -> Iterator[None]:
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], _OBJECTS_BETWEEN_COLLECTIONS), *usual[1:])
    yield
    gc.set_threshold(*usual)
