"""The progress bar of a run."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

_SECONDS_BETWEEN_UPDATES = 0.25


@contextmanager
def progress_bar(calls: int, shown: bool, title: str = "Scoring") -> Iterator[Callable[[], None]]:
    """Gives the function to call as each call ends. Drawn on standard error, and not into a log file."""
    console = Console(stderr=True)
    if not (shown and calls and (console.is_terminal or console.is_jupyter)):
        yield lambda: None
        return
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        "calls",
        TimeRemainingColumn(),
    )
    with Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(title, total=calls)
        done, due = 0, 0.0

        def advance() -> None:
            nonlocal done, due
            done += 1
            if (now := time.monotonic()) >= due:
                due = now + _SECONDS_BETWEEN_UPDATES
                bar.update(task, completed=done)

        yield advance
