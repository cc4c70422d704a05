"""Choosing a forest's settings on held-out cells."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from ...hierarchy import SplitOptions

TOLERANCE = 0.004


def tuned(options: SplitOptions, features: int, accuracy: Callable[[SplitOptions], float]) -> SplitOptions:
    """One setting after another, the cheapest value whose accuracy is within `TOLERANCE` of the best."""
    tried: dict[str | float, float] = {
        "log2": np.log2(features),
        "sqrt": np.sqrt(features),
        0.05: 0.05 * features,
        0.1: 0.1 * features,
    }
    grid: dict[str, list[Any]] = {
        "max_features": sorted(tried, key=tried.__getitem__),
        "max_depth": [10, 25, None],
        "trees": [50, 100, 200, 400, 800, 1200],
    }
    accuracy = cache(accuracy)
    for name, values in grid.items():
        choices = [replace(options, **{name: value}) for value in values]
        best = max(map(accuracy, choices))
        options = next(choice for choice in choices if accuracy(choice) >= best - TOLERANCE)
    return options


def balanced_accuracy(truth: np.ndarray, called: np.ndarray) -> float:
    recalls = [np.mean(called[truth == label] == label) for label in np.unique(truth)]
    return float(np.mean(recalls)) if recalls else np.nan
