"""python -m benchmarks.coverage [NAME...]: prints Markdown, and exits with 1 if a cell falls short.

A cell is coverage and mean width, over 1,000 datasets with 1,000 draws an interval. One under its limit (93%, or 92%
for Lang-Reiczigel) is measured again on 10,000 fresh datasets. A dataset with no interval counts neither way.
"""

import argparse
import sys
from collections import ChainMap
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from benchmarks.coverage.methods import METHODS
from benchmarks.coverage.runner import SIZES, run_world
from benchmarks.coverage.worlds import WORLDS
from benchmarks.markdown import print_table


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.coverage")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(METHODS)}")
    names = parser.parse_args().names or list(METHODS)
    if unknown := [name for name in names if name not in METHODS]:
        parser.error(f"no method is named {unknown[0]}. Choose from {', '.join(METHODS)}.")
    with ProcessPoolExecutor(2) as pool:
        cells = ChainMap(*pool.map(partial(run_world, names=names), WORLDS))
    rows = [[name, world, *(cells[name, world, n] for n in SIZES)] for name in names for world in METHODS[name].worlds]
    print_table("Coverage % / mean width", ["Method", "Scenario", *SIZES], rows)
    short = [key for key, cell in cells.items() if not cell.coverage >= METHODS[key[0]].floor]
    for name, world, n in short:
        print(f"Falls short: {name}; {world}; {n} labels", file=sys.stderr)
    return int(bool(short))


if __name__ == "__main__":
    sys.exit(main())
