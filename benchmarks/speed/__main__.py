"""python -m benchmarks.speed [PART...] [--against REVISION_OR_FOLDER]"""

import argparse
from importlib import import_module

from benchmarks.speed.versions import FIRST_RELEASE, earlier_and_current

OF_TWO_VERSIONS = "audits", "million", "scoring"
PARTS = (*OF_TWO_VERSIONS, "growth", "agreement", "grading", "scale", "startup")


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"default: all of {', '.join(PARTS)}")
    parser.add_argument("--against", default=FIRST_RELEASE, help="the earlier version: a git revision, or a folder")
    asked = parser.parse_args()
    if unknown := [name for name in asked.parts if name not in PARTS]:
        parser.error(f"no part is named {unknown[0]}. Choose from {', '.join(PARTS)}.")
    for name in asked.parts or PARTS:
        part = import_module(f"benchmarks.speed.{name}")
        if name in OF_TWO_VERSIONS:
            with earlier_and_current(asked.against) as versions:
                part.main(*versions)
        else:
            part.main()


if __name__ == "__main__":
    main()
