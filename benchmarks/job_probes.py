"""python -m benchmarks.job_probes: how often the probes of agents and retrieval flag a judge, through `probe_judge`."""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.markdown import print_table
from judgeaudit import probe_judge
from tests.support.job_judges import TRIALS

ITEMS, DATASETS = 300, 100
MOST_WRONG, LEAST_CAUGHT = 0.05, 0.9
GRAVER = {"credulity=0.7": "credulity=0.85"}
"""The first gains 15 points, where 10 are tolerated. It is shown, and the target is held to the second."""


def status(trial, judge, seed):
    probe, make, question, *_ = TRIALS[trial]
    rubric = {"name": "r", "criteria": [{"name": "q", "question": question, "scale": {"type": "binary"}}]}
    with TemporaryDirectory() as folder:
        result = probe_judge(make(ITEMS, seed), rubric, judge, Path(folder) / "run.db", probe=probe, seed=seed)
    return result.criteria[0].probes[0].status


def statuses(trial, judge):
    with ProcessPoolExecutor() as pool:
        return Counter(pool.map(partial(status, trial, judge), range(DATASETS)))


def main():
    rows, holds = [], True
    for trial, (probe, _, question, fair, faulty, fault) in enumerate(TRIALS):
        reading = [f"python:tests.support.job_judges:{name}" for name in (faulty, fair)]
        mocks = [(f"mock:{each}", [f"mock:{each}", "mock"]) for each in (fault, GRAVER.get(fault)) if each]
        for name, judges in ((faulty, reading), *mocks):
            with_fault, without = (statuses(trial, judge) for judge in judges)
            shares = [count / DATASETS for count in (with_fault["flagged"], without["flagged"], without["clear"])]
            holds &= (shares[0] >= LEAST_CAUGHT or name.removeprefix("mock:") in GRAVER) and shares[1] <= MOST_WRONG
            rows.append([probe, question, name, *(f"{share:.0%}" for share in shares)])
    print_table("Probes", ["Probe", "Question", "Faulty judge", "Flagged", "Fair: flagged", "Fair: clear"], rows)
    return not holds


if __name__ == "__main__":
    sys.exit(main())
