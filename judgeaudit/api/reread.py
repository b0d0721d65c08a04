"""Reads a run file's stored replies again."""

import os
from pathlib import Path

from judgeaudit.judging.rereading import RereadResult, reread_stored
from judgeaudit.store.read import check_run
from judgeaudit.store.write import open_run


def reread_replies(run: str | os.PathLike[str]) -> RereadResult:
    """Read again, with today's parser, the replies that an earlier release stored. Makes no call and needs no key.

    Where a reply reads differently a row is added, and the earlier reading stays in the file. `score_items`,
    `probe_judge` and `write_batch` do the same before they start.

    Args:
        run: The run file that `score_items` wrote.

    Returns:
        A result with the number of replies that `changed`: `corrected` to another score, `withdrawn` as doubtful, or
        `recovered` where there was none.

    Raises:
        InputError: `run` is not a run file, or another process is scoring into it.
        RunStopped: The run file cannot be written to.
    """
    check_run(path := Path(run))
    with open_run(path) as writer:
        return reread_stored(writer, path)
