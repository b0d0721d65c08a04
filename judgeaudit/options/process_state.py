"""Puts back the settings of the whole process that our work changes, even where calls overlap in threads or tasks."""

import csv
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path


def shared(change: Callable[[], Iterator[None]]) -> Callable[[], AbstractContextManager[None]]:
    """Make a context manager, as `contextmanager` does, that overlapping blocks share.

    The first block to start enters it, and the last to end leaves it. Otherwise a later block would take the changed
    setting for the usual one, and put that back.
    """
    lock, entered, blocks = threading.Lock(), ExitStack(), 0

    @contextmanager
    def block() -> Iterator[None]:
        nonlocal blocks
        with lock:
            if not blocks:
                entered.enter_context(contextmanager(change)())
            blocks += 1
        try:
            yield
        finally:
            with lock:
                blocks -= 1
                if not blocks:
                    entered.close()

    return block


@shared
def leaving_the_process_as_it_was() -> Iterator[None]:
    """Undo what reading tables and importing a judge change.

    Python's `catch_warnings` swaps the list of filters, and two that overlap may leave the wrong list in place.
    """
    longest_cell, filters, searched = csv.field_size_limit(), warnings.filters, set(sys.path)
    yield
    csv.field_size_limit(longest_cell)
    warnings.filters = filters
    with suppress(OSError, ValueError):
        if (here := str(Path.cwd())) not in searched:
            sys.path.remove(here)
