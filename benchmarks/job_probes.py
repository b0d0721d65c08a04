"""python -m benchmarks.job_probes: how often the probes of agents and retrieval flag a judge, through `probe_judge`."""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.markdown import print_table
from judgeaudit import probe_judge
from tests.support.job_judges import TRIALS

ITEMS, DATASETS = 300, 100
MOST_WRONG, LEAST_CAUGHT = 0.05, 0.9


def statuses(probe, make, question, judge):
    rubric = {"name": "r", "criteria": [{"name": "q", "question": question, "scale": {"type": "binary"}}]}
    found = Counter()
    for seed in range(DATASETS):
        with TemporaryDirectory() as folder:
            run = Path(folder) / "run.db"
            result = probe_judge(make(ITEMS, seed), rubric, judge, run, probe=probe, seed=seed)
        found[result.criteria[0].probes[0].status] += 1 / DATASETS
    return found


def main():
    rows, holds = [], True
    for probe, make, question, fair, faulty, fault in TRIALS:
        reading = [f"python:tests.support.job_judges:{name}" for name in (faulty, fair)]
        for name, judges in ((faulty, reading), (f"mock:{fault}", [f"mock:{fault}", "mock"])):
            with_fault, without = (statuses(probe, make, question, judge) for judge in judges)
            shares = with_fault["flagged"], without["flagged"], without["clear"]
            holds &= round(shares[0], 6) >= LEAST_CAUGHT and round(shares[1], 6) <= MOST_WRONG
            rows.append([probe, question, name, *(f"{share:.0%}" for share in shares)])
    print_table("Probes", ["Probe", "Question", "Faulty judge", "Flagged", "Fair: flagged", "Fair: clear"], rows)
    return not holds


if __name__ == "__main__":
    sys.exit(main())
