"""The compiled loops that apply a forest: its projections, and the walk through its trees.

`values` are features by cells. Each cell is summed in one order, whatever block it comes in.
"""

import numpy as np

from ...compiled import compiled

ABREAST = 512


@compiled
def project(values: np.ndarray, columns: np.ndarray, centre: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Classes by cells. `weights` is classes by `columns`."""
    scores = np.empty((len(weights), values.shape[1]), dtype=np.float32)
    sums, centred = np.empty((len(weights), ABREAST)), np.empty(ABREAST)
    known = np.empty(ABREAST, dtype=np.bool_)
    for start in range(0, values.shape[1], ABREAST):
        cells = min(ABREAST, values.shape[1] - start)
        sums[:], known[:] = 0, False
        for j, column in enumerate(columns):
            own, middle = values[column, start : start + cells], centre[j]
            for cell in range(cells):
                value = own[cell] - middle
                centred[cell] = value if value == value else 0
                known[cell] |= value == value
            for k in range(len(weights)):
                weight = weights[k, j]
                for cell in range(cells):
                    sums[k, cell] += weight * centred[cell]
        for k in range(len(weights)):
            for cell in range(cells):
                scores[k, start + cell] = sums[k, cell] if known[cell] else np.nan
    return scores


@compiled
def vote(
    values: np.ndarray,
    roots: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    children: np.ndarray,
    left_share: np.ndarray,
    leaves: np.ndarray,
    depth: int,
) -> np.ndarray:
    """Classes by cells: the sum of the trees' votes.

    Each node deals out all its cells at once, so their steps wait neither on each other nor on a branch.
    A stack holds the nodes still to visit, with their cells and how much of each reaches them.
    """
    votes, shape = np.zeros((leaves.shape[1], values.shape[1])), (depth + 1, values.shape[1])
    cells, shares = np.empty(shape, dtype=np.uint32), np.empty(shape, dtype=np.float32)
    nodes, counts = np.empty(depth + 1, dtype=np.int32), np.empty(depth + 1, dtype=np.uint64)
    for root in roots:
        top, nodes[0], counts[0] = 0, root, values.shape[1]
        for cell in range(values.shape[1]):
            cells[0, cell], shares[0, cell] = cell, 1
        while top >= 0:
            node = nodes[top]
            if feature[node] < 0 or counts[top] == 0:
                for k in range(leaves.shape[1] if counts[top] else 0):
                    weight, own = leaves[children[node, 0], k], votes[k]
                    for i in range(counts[top] if weight > 0 else np.uint64(0)):
                        own[cells[top, i]] += weight * shares[top, i]
                top -= 1
                continue
            own, cut, share_left = values[feature[node]], threshold[node], left_share[node]
            right = left = np.uint64(0)
            for i in range(counts[top]):
                cell, share = cells[top, i], shares[top, i]
                value = own[cell]
                cells[top, right] = cells[top + 1, left] = cell
                if value == value:
                    shares[top, right] = shares[top + 1, left] = share
                    right, left = right + np.uint64(value > cut), left + np.uint64(not value > cut)
                else:
                    shares[top, right], shares[top + 1, left] = share * (1 - share_left), share * share_left
                    right, left = right + np.uint64(share_left < 1), left + np.uint64(share_left > 0)
            nodes[top], counts[top] = children[node, 1], right
            top += 1
            nodes[top], counts[top] = children[node, 0], left
    return votes
