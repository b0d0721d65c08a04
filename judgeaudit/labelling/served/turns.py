"""The order in which one rater gets the answers. It is random, and owes nothing to any score."""

from collections import Counter
from collections.abc import Collection

from judgeaudit.labelling.draw import shuffled
from judgeaudit.labelling.served.labels_file import LabelsFile

_OVERLAP_EVERY, _ENOUGH_OVERLAP = 3, 50
"""Every third answer is one that another rater has labelled, until so many have two labels."""


class Turns:
    """Each rater has an order of their own, so that two who work at once meet only by design."""

    def __init__(self, ids: Collection[str], rater: str, file: LabelsFile, seed: int) -> None:
        self._rater, self._file = rater.casefold(), file
        self.given = list(dict.fromkeys(slot.id for slot in file.rows if slot.rater == self._rater and slot.id in ids))
        """So far, starting with those of earlier sittings."""
        self._waiting = dict.fromkeys(shuffled(set(ids).difference(self.given), seed, f"label {self._rater}"))
        self._place = {each: place for place, each in enumerate(self._waiting)}
        self.total = len(ids)

    def up_to(self, count: int) -> list[str]:
        if len(self.given) < min(count, self.total):
            raters = Counter(item_id for _, item_id in {(slot.rater, slot.id) for slot in self._file.labelled()})
            while len(self.given) < min(count, self.total):
                self.given.append(chosen := self._next(raters))
                del self._waiting[chosen]
        return self.given[:count]

    def _next(self, raters: Counter[str]) -> str:
        """`raters` says how many have labelled each answer."""
        is_overlaps_turn = len(self.given) % _OVERLAP_EVERY == 0
        if is_overlaps_turn and sum(count > 1 for count in raters.values()) < _ENOUGH_OVERLAP:
            by_one_other = [each for each, count in raters.items() if count == 1 and each in self._waiting]
            if by_one_other:
                return min(by_one_other, key=self._place.__getitem__)
        return next((each for each in self._waiting if each not in raters), next(iter(self._waiting)))
