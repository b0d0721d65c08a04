"""Holds a run file's items in a temporary file, for a command that can't keep a million texts in memory."""

import sys
import weakref
from array import array
from collections.abc import Iterable, Iterator, Mapping
from tempfile import SpooledTemporaryFile

from judgeaudit.core.item import Item
from judgeaudit.errors import InputError

_BYTES_IN_MEMORY = 2**25


class ItemsOnDisk(Mapping[str, Item]):
    """Items by id. Each is read again whenever it is asked for."""

    def __init__(self, stored: Iterable[tuple[str, str]]) -> None:
        """`stored` gives each id with its item as JSON."""
        # The file has no name, so it is private and goes even with a kill.
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115 (it is open for as long as this is in use)
        weakref.finalize(self, self._file.close)
        self._positions: dict[str, int] = {}
        self._starts = array("q", [0])
        try:
            for position, (item_id, item_json) in enumerate(stored):
                self._positions[sys.intern(item_id)] = position
                self._starts.append(self._starts[-1] + self._file.write(str.encode(item_json)))
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"The run file's answers could not be copied to a temporary file ({error.strerror}). The run file is "
                "intact. Set TMPDIR to a folder with room for them."
            ) from None

    def __getitem__(self, item_id: str) -> Item:
        position = self._positions[item_id]
        self._file.seek(start := self._starts[position])
        return Item.model_validate_json(self._file.read(self._starts[position + 1] - start))

    def __contains__(self, item_id: object) -> bool:
        return item_id in self._positions

    def __iter__(self) -> Iterator[str]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)
