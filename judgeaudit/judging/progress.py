"""Shows how far a run's calls have got, on standard error: a bar in a terminal, and a line now and then in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from judgeaudit.core.formatting import count

_SECONDS_BETWEEN_UPDATES = 0.25
_SECONDS_BETWEEN_LINES = 60
_SECONDS_OF_PACE = 600
"""The bar's time left goes by the pace of this long. A local model may end only a call or two in a minute."""


@contextmanager
def progress_bar(calls: int, shown: bool, title: str = "Scoring") -> Iterator[Callable[[], None]]:
    """Show the progress of so many calls, and yield the function to call as each one ends."""
    console = Console(stderr=True)
    if not (shown and calls):
        yield lambda: None
    elif console.is_terminal or console.is_jupyter:
        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            "calls",
            TimeRemainingColumn(),
        )
        with Progress(
            *columns, console=console, transient=True, refresh_per_second=4, speed_estimate_period=_SECONDS_OF_PACE
        ) as bar:
            task = bar.add_task(title, total=calls)
            yield _counting(lambda done: bar.update(task, completed=done), 0, _SECONDS_BETWEEN_UPDATES)
    else:
        yield _counting(_line_writer(calls, title), monotonic() + _SECONDS_BETWEEN_LINES, _SECONDS_BETWEEN_LINES)


def _counting(show: Callable[[int], None], due: float, seconds_between: float) -> Callable[[], None]:
    """Return a function that counts a call, and shows the count if that is due."""
    done = 0

    def advance() -> None:
        nonlocal done, due
        done += 1
        if (now := monotonic()) >= due:
            due = now + seconds_between
            show(done)

    return advance


def _line_writer(calls: int, title: str) -> Callable[[int], None]:
    start = monotonic()

    def write(done: int) -> None:
        if done >= calls:
            return
        minutes = max(1, round((monotonic() - start) / done * (calls - done) / 60))
        line = f"{title}: {done:,} of {count(calls, 'call')} done, with about {count(minutes, 'minute')} to go."
        with suppress(OSError):  # a log that is full or closed is no reason to stop the calls
            print(line, file=sys.stderr, flush=True)

    return write
