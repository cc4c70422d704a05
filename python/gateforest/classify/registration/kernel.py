"""The compiled evaluation of warps."""

import numpy as np

from ...compiled import compiled


@compiled
def evaluate(values: np.ndarray, batches: np.ndarray, pieces: np.ndarray, result: np.ndarray) -> None:
    """`values` are cells by antibodies, and `pieces` holds `Warp.pieces` by batch and antibody."""
    for cell in range(len(values)):
        warps = pieces[batches[cell]]
        for j in range(values.shape[1]):
            value, at = np.float64(values[cell, j]), np.uint64(0)
            for piece in range(1, warps.shape[1]):
                if warps[j, piece, 0] == np.inf:  # this warp has no more
                    break
                at += np.uint64(value >= warps[j, piece, 0])
            x = value - warps[j, at, 0]
            curve = (warps[j, at, 1] * x + warps[j, at, 2]) * x + warps[j, at, 3]
            result[cell, j] = curve * x + warps[j, at, 4]
