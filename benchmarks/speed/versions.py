"""Two versions of judgeaudit, to run side by side."""

import io
import os
import subprocess
import tempfile
import zipfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed.measure import cost_of

FIRST_RELEASE = "fd00705"
_REPOSITORY = Path(__file__).parents[2]


class SourceTree(NamedTuple):
    root: Path
    bytecode: Path
    """Where its compiled modules are kept, as an installed package's are. Its first run fills this."""

    def run(self, *arguments, folder):
        """The cost of one `judgeaudit` command, on one thread."""
        environment = os.environ | {
            "PYTHONPATH": str(self.root),
            "PYTHONPYCACHEPREFIX": str(self.bytecode),
            "PYTHONDONTWRITEBYTECODE": "",
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
        }
        return cost_of("-m", "judgeaudit", *map(str, arguments), folder=folder, environment=environment)

    def start_up(self, folder):
        """The cost of auditing one answer, which is all imports."""
        table = Path(folder, "one.csv")
        table.write_text("id,score\n1,pass\n")
        return self.run("audit", table, folder=folder)


@contextmanager
def current():
    with tempfile.TemporaryDirectory() as bytecode:
        yield SourceTree(_REPOSITORY, Path(bytecode))


@contextmanager
def earlier_and_current(revision_or_folder):
    with current() as today, tempfile.TemporaryDirectory() as folder:
        root = Path(revision_or_folder)
        if not (root / "judgeaudit").is_dir():
            root = Path(folder)
            archive = subprocess.check_output(["git", "archive", "--format=zip", revision_or_folder], cwd=_REPOSITORY)
            zipfile.ZipFile(io.BytesIO(archive)).extractall(root)
        yield today._replace(root=root.resolve()), today
