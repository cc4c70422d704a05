"""Agreement with the published labels, beside the baseline."""

import argparse
from collections.abc import Sequence

import gateforest as gf
import numpy as np
import pandas as pd

from . import baseline, tasks
from .published import PUBLISHED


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
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--no-baseline", action="store_true")
    arguments = parser.parse_args(argv)
    print(f"Macro F1, the mean of {arguments.seeds} seeds")
    print("task     gateforest       (range)  worst study    ECE  sure and wrong  baseline  worst study")
    for name in arguments.tasks:
        data, hierarchy = tasks.SCORED[name](), tasks.hierarchy(name)
        ours, theirs, errors = [], [], []
        for seed in range(arguments.seeds):
            ours.append(tasks.score_by_study(data.obs, tasks.classify(data, hierarchy, seed=seed)))
            errors.append([calibration_error(data.obs, hierarchy), confident_errors(data.obs)])
            if not arguments.no_baseline and name not in PUBLISHED:
                theirs.append(tasks.score_by_study(data.obs, baseline.classify(data, hierarchy, seed)))
        by_seed, ours, theirs = (
            np.mean(ours, axis=1),
            np.mean(ours, axis=0),
            np.mean(theirs or [[np.nan]], axis=0),
        )
        print(
            f"{name:8} {ours.mean():10.3f} ({by_seed.min():.3f}-{by_seed.max():.3f}) {ours.min():12.3f} "
            f"{np.mean(errors, axis=0)[0]:6.3f} {np.mean(errors, axis=0)[1]:15.3f} "
            f"{theirs.mean():9.3f} {theirs.min():12.3f}",
            flush=True,
        )
