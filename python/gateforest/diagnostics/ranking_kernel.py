"""The compiled count behind the rank-sum test."""

import numpy as np

from ..compiled import compiled


@compiled
def _measured(ranked: np.ndarray) -> np.ndarray:
    count = len(ranked)
    while count and np.isnan(ranked[count - 1]):
        count -= 1
    return ranked[:count]


@compiled
def wins_and_ties(own: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """For each pair of sorted rows: Mann and Whitney's U, the sum of t**3 - t over ties, and both sizes."""
    found = np.zeros((4, len(own)))
    for row in range(len(own)):
        a, b = _measured(own[row]), _measured(rest[row])
        found[2, row], found[3, row] = len(a), len(b)
        i = j = 0
        while i < len(a) or j < len(b):
            value = a[i] if j == len(b) or (i < len(a) and a[i] < b[j]) else b[j]
            first, below = i, j
            while i < len(a) and a[i] == value:
                i += 1
            while j < len(b) and b[j] == value:
                j += 1
            tied = float(i - first + j - below)
            found[0, row] += (i - first) * (below + j) / 2
            found[1, row] += tied**3 - tied
    return found
