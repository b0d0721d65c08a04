"""Time and peak memory of the installed command on a year of judgments."""

import tempfile
from pathlib import Path

from benchmarks.markdown import print_table
from benchmarks.speed.measure import seconds_and_megabytes
from tests.support.streams import Traffic, Year

_MONITOR = (
    "-m judgeaudit monitor scores.csv --human human.csv --items items.csv --period time --every week --html r.html"
)


def scale():
    rows = []
    for criteria in (4, 1):
        for judgments in (100_000, 1_000_000):
            year = Year(Traffic(answers=-(-judgments // (52 * criteria)), criteria=criteria))
            with tempfile.TemporaryDirectory() as folder:
                year.write(Path(folder))
                seconds, megabytes = seconds_and_megabytes(*_MONITOR.split(), folder=folder)
            rows.append([criteria, f"{judgments:,}", f"{seconds:.1f}", f"{megabytes:.0f}"])
    print_table("A year, by the week, from CSV", ["Criteria", "Judgments", "Seconds", "Peak MB"], rows)
