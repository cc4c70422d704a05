"""What the first three suggested edits do to each task's score."""

import argparse
import time
from collections.abc import Sequence

import gateforest as gf
import numpy as np
import pandas as pd

from . import tasks


def scores(task: str) -> tuple[list[float], pd.DataFrame, float]:
    """The score without an edit, with the first and with the first three. Also the edits, and their time."""
    data = tasks.SCORED[task]()
    found = [tasks.score(data.obs, tasks.classify(data, tasks.hierarchy(task)))]
    start = time.perf_counter()
    suggestions = gf.tl.suggest(data, verbose=False)
    seconds = time.perf_counter() - start
    for last, edits in ((0, 1), (1, 3)):
        is_same = len(suggestions.edits) <= last
        found.append(
            found[-1] if is_same else tasks.score(data.obs, tasks.classify(data, suggestions.apply(edits)))
        )
    return found, suggestions.edits, seconds


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="./run bench suggest", description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(tasks.SCORED))
    print("task        as given  one edit  three  seconds")
    table = []
    for task in parser.parse_args(argv).tasks:
        found, edits, seconds = scores(task)
        table.append(found)
        print(f"{task:10} {found[0]:9.3f} {found[1]:9.3f} {found[2]:6.3f} {seconds:8.1f}", flush=True)
        for row in edits.head(3).itertuples():
            print(f"    {row.subset}: {row.gate} ({row.cells:,} cells)")
    print("mean      ", *(f"{mean:9.3f}" for mean in np.mean(table, axis=0)))
