"""./run bench [PART [ARGUMENTS]]"""

import importlib
import os
import platform
import sys
import warnings
from pathlib import Path

import gateforest as gf

CLASSIFIER = ("accuracy", "trials", "droplets", "doubt", "ablations", "speed")
PARTS = sorted(path.stem for path in Path(__file__).parent.glob("*.py") if "\ndef main(" in path.read_text())


def run(arguments: list[str]) -> None:
    if arguments and arguments[0] not in PARTS:
        sys.exit(f"The parts are {', '.join(PARTS)}. Without one, these run: {', '.join(CLASSIFIER)}.")
    warnings.simplefilter("ignore")
    print(f"gateforest {gf.__version__} on {platform.machine()}, {os.cpu_count()} cores")
    for part in arguments[:1] or CLASSIFIER:
        print(f"\n== {part} ==", flush=True)
        importlib.import_module(f"benchmarks.{part}").main(arguments[1:])


if __name__ == "__main__":
    run(sys.argv[1:])
