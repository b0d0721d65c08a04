"""python -m benchmarks.calibration [real] [simulated] [routing] [pairs] [speed]. All but one read JUDGEAUDIT_DATA."""

import os
import sys
from importlib import import_module

if __name__ == "__main__":
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # each process has a core of its own
    names = sys.argv[1:] or ("real", "simulated", "routing", "pairs", "speed")
    sys.exit(not all([import_module(f"benchmarks.calibration.{name}").main() for name in names]))  # noqa: C419
