"""Tells a refusal of one item from a refusal of every call, by how the other items fare."""

from judgeaudit.errors import RunStopped
from judgeaudit.judging.backends.base import MayRefuseAll

ITEMS_BEFORE_ANY_REPLY = 5
ITEMS_AFTER_A_REPLY = 20


class Suspicion:
    """Counts the items refused since the last reply."""

    def __init__(self, answered_before: bool) -> None:
        self._answered = answered_before
        self._refused: set[str] = set()

    def clear(self) -> None:
        self._answered = True
        self._refused.clear()

    def is_sure_of(self, refusal: MayRefuseAll) -> bool:
        """Whatever the server says, a setting with which it has answered is not refused for every item."""
        return refusal.is_explicit and not self._answered

    def add(self, item: str, refusal: MayRefuseAll) -> None:
        """Only for a call's first try: a resume asks the earlier failures in a row, and they must not stop it."""
        self._refused.add(item)
        if len(self._refused) >= (ITEMS_AFTER_A_REPLY if self._answered else ITEMS_BEFORE_ANY_REPLY):
            raise RunStopped(f"{len(self._refused)} items in a row were turned away. {refusal}")
