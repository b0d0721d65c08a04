"""The audit of a million judgments from a run file, which the earlier version writes so that both can read it."""

import tempfile
from pathlib import Path

from benchmarks.markdown import print_table
from benchmarks.speed.scale import AUDIT, SCORE, write_inputs

ITEMS, REPEATS = 100_000, 5


def main(earlier, today):
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder), ITEMS)
        earlier.run(*SCORE.split(), REPEATS, folder=folder)

        def audit(version):
            version.start_up(folder)  # compiles its modules
            Path(folder, "report.html").unlink(missing_ok=True)
            return version.run(*AUDIT.split(), "run.db", folder=folder)

        costs = {"Earlier": audit(earlier), "Now": audit(today)}
    before = costs["Earlier"].cpu_seconds
    rows = [
        [name, f"{seconds:.1f}", f"{cpu_seconds:.1f}", f"{cpu_seconds / before:.2f}", f"{megabytes:.0f}"]
        for name, (seconds, cpu_seconds, megabytes) in costs.items()
    ]
    print_table("A million judgments", ["Version", "Seconds", "CPU seconds", "Ratio", "Peak MB"], rows)
