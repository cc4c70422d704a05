"""The compiled steps of UMAP's gradient descent."""

import numpy as np

from ...compiled import compiled

REPULSIONS, LARGEST_STEP = 5, 4.0


@compiled
def run_epoch(layout: np.ndarray, heads: np.ndarray, tails: np.ndarray, rate: float, seed: int) -> None:
    """Cells at distance d are alike by 1 / (1 + d^2), which is close to a min.dist of 0.3."""
    state = np.uint64(seed)
    for edge in range(len(heads)):
        cell, other = heads[edge], tails[edge]
        x, y = layout[cell, 0] - layout[other, 0], layout[cell, 1] - layout[other, 1]
        pull = 2 * rate / (1 + x * x + y * y)
        layout[cell, 0] -= pull * x
        layout[cell, 1] -= pull * y
        layout[other, 0] += pull * x
        layout[other, 1] += pull * y
        for _ in range(REPULSIONS):
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            far = ((state >> np.uint64(32)) * np.uint64(len(layout))) >> np.uint64(32)
            x, y = layout[cell, 0] - layout[far, 0], layout[cell, 1] - layout[far, 1]
            square = x * x + y * y
            push = 2 / ((0.001 + square) * (1 + square))
            layout[cell, 0] += rate * min(max(push * x, -LARGEST_STEP), LARGEST_STEP)
            layout[cell, 1] += rate * min(max(push * y, -LARGEST_STEP), LARGEST_STEP)
