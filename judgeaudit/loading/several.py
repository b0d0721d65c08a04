"""For the commands that take one judge's scores from each of several files."""

from collections.abc import Sequence

from judgeaudit.errors import InputError
from judgeaudit.inputs.table import TableSource, quoted
from judgeaudit.loading.sources import Loaded

PerFile = TableSource | tuple[TableSource, ...] | None
"""One table or, as a tuple, one for each file of scores."""


def per_file(given: PerFile, files: int, flag: str) -> Sequence[TableSource | None]:
    tables = given if isinstance(given, tuple) else (given,)
    if len(tables) not in (1, files):
        raise InputError(f"{flag} is given {len(tables)} times. Give it once, or once for each file of scores.")
    return tables * (files // len(tables))


def one_judge(loaded: Loaded) -> Loaded:
    if len(judges := loaded.scores.ratings.sources) != 1:
        mend = f"Choose one of {quoted(judges, 30)} with --judge." if judges else "Run `judgeaudit score` first."
        raise InputError(f"This takes one judge's scores, and there are {len(judges)}. {mend}")
    return loaded
