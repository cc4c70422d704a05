"""Agreement with the published labels, beside the baseline."""

import argparse
from collections.abc import Sequence

import gateforest as gf
import numpy as np
import pandas as pd

from . import baseline, tasks


def calibration_error(obs: pd.DataFrame, hierarchy: gf.Hierarchy) -> float:
    """In ten equal bins. A label is right if it is the published one or above it."""
    above = {subset.name: {s.name for s in hierarchy.path(subset.name)} for subset in hierarchy.subsets}
    cells = obs[obs["reference"].notna() & obs["celltype_prob"].notna()]
    right = np.array(
        [
            label in above.get(truth, ())
            for label, truth in zip(cells["celltype"], cells["reference"], strict=True)
        ]
    )
    probability = cells["celltype_prob"].to_numpy()
    bins = np.minimum((probability * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, right - probability)).sum() / len(cells))


def confident_errors(obs: pd.DataFrame) -> float:
    """Among the cells that have a leaf at a probability of 0.9 or more, the share that disagree."""
    cells = obs[obs["reference"].notna() & (obs["celltype_status"] == "leaf") & (obs["celltype_prob"] >= 0.9)]
    return float((cells["celltype"].astype(str) != cells["reference"].astype(str)).mean())


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="./run bench accuracy", description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(tasks.SCORED))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--baseline", action="store_true", help="score the baseline in place of gateforest")
    arguments = parser.parse_args(argv)
    print(f"Macro F1, the mean of {arguments.runs} runs that each lack a random 1% of the cells")
    print("task        score       (range)  worst study    ECE  sure and wrong  worst subset")
    for name in arguments.tasks:
        whole, hierarchy = tasks.SCORED[name](), tasks.hierarchy(name)
        tables, errors = [], []
        for run in range(1, arguments.runs + 1):
            data = tasks.without_a_hundredth(whole, run)
            labels = (baseline if arguments.baseline else tasks).classify(data, hierarchy)
            tables.append(tasks.f1_table(data.obs, labels))
            if not arguments.baseline:
                errors.append([calibration_error(data.obs, hierarchy), confident_errors(data.obs)])
        f1 = pd.concat(tables, axis=1)
        by_study, by_subset = f1.groupby(level=0).mean(), f1.mean(axis=1).groupby(level=1).mean()
        by_run, (error, wrong) = by_study.mean(), np.mean(errors or [[np.nan] * 2], axis=0)
        print(
            f"{name:10} {by_run.mean():6.3f} ({by_run.min():.3f}-{by_run.max():.3f}) "
            f"{by_study.mean(axis=1).min():12.3f} {error:6.3f} {wrong:15.3f}  "
            f"{by_subset.min():.3f} {by_subset.idxmin()}",
            flush=True,
        )
