"""Shows on a terminal how far long reading or writing has got. Short work shows nothing, and neither does a log."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic

_QUIET_SECONDS = 2.0


@contextmanager
def showing_progress(title: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the number of rows in each batch that is done. The line is cleared at the end."""
    is_watched = (
        sys.stderr is not None and sys.stderr.isatty() and threading.current_thread() is threading.main_thread()
    )
    done, due, show = 0, monotonic() + _QUIET_SECONDS, None

    def advance(rows: int) -> None:
        nonlocal done, show
        done += rows
        if is_watched and monotonic() >= due:
            show = show or stack.enter_context(_line())
            show(f"{title}: {done:,} rows" if total is None else f"{title}: {done:,} of {total:,} rows")

    with ExitStack() as stack:
        yield advance


@contextmanager
def _line() -> Iterator[Callable[[str], None]]:
    from rich.console import Console

    with Console(stderr=True).status("", refresh_per_second=4) as status:
        yield status.update
