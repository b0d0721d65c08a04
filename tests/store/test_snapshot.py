import os
import shutil
from pathlib import Path

import pytest

from judgeaudit.store.snapshot import read_snapshot
from tests.support.scoring import query

STORED = Path(__file__).parents[1] / "promises/format-1/run.db"


@pytest.mark.parametrize("torn_read_fails", [False, True])
def test_a_read_that_a_run_wrote_under_is_made_again(tmp_path, torn_read_fails):
    run, seen = Path(shutil.copy(STORED, tmp_path)), []
    os.utime(run, (0, 0))  # so that the write shows, however coarse the clock

    def read(db):
        seen.append(db.execute("SELECT DISTINCT judge FROM runs").fetchall())
        if len(seen) == 1:
            query(run, "UPDATE runs SET judge = 'renamed'")
            if torn_read_fails:
                raise LookupError
        return seen[-1]

    assert read_snapshot(run, read) == [("renamed",)]
    assert len(seen) == 2
