"""The compiled loops that apply a forest: its projections, and the walk through its trees."""

import numpy as np

from ...compiled import compiled

ABREAST = 128


@compiled
def project(values: np.ndarray, columns: np.ndarray, centre: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`weights` is classes by `columns`. Each cell is summed in one order, whatever block it comes in."""
    scores = np.empty((len(values), len(weights)), dtype=np.float32)
    sums, centred = np.empty((len(weights), ABREAST)), np.empty(ABREAST)
    known = np.empty(ABREAST, dtype=np.bool_)
    for start in range(0, len(values), ABREAST):
        cells = values[start : start + ABREAST]
        sums[:], known[:] = 0, False
        for j, column in enumerate(columns):
            for cell in range(len(cells)):
                value = cells[cell, column] - centre[j]
                centred[cell] = value if value == value else 0
                known[cell] |= value == value
            for k in range(len(weights)):
                weight = weights[k, j]
                for cell in range(len(cells)):
                    sums[k, cell] += weight * centred[cell]
        for cell in range(len(cells)):
            for k in range(len(weights)):
                scores[start + cell, k] = sums[k, cell] if known[cell] else np.nan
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
    votes: np.ndarray,
) -> None:
    waiting, shares = np.empty(len(feature), dtype=np.int32), np.empty(len(feature))
    nodes = np.empty(ABREAST, dtype=np.uint32)
    for start in range(0, len(values), ABREAST):
        cells = values[start : start + ABREAST]
        for root in roots:
            _descend(cells, root, feature, threshold, children, nodes)
            for cell in range(len(cells)):
                if feature[nodes[cell]] < 0:
                    leaf, own = np.uint32(children[nodes[cell], 0]), np.uint64(start + cell)
                    for k in range(leaves.shape[1]):
                        votes[own, k] += leaves[leaf, k]
                    continue
                node, share, pending = np.int32(nodes[cell]), 1.0, 0
                while True:
                    if feature[node] >= 0:
                        value = cells[cell, feature[node]]
                        if not np.isnan(value):
                            node = children[node, 1 if value > threshold[node] else 0]
                        elif left_share[node] == 0:
                            node = children[node, 1]
                        else:
                            if left_share[node] < 1:
                                waiting[pending] = children[node, 1]
                                shares[pending] = share * (1 - left_share[node])
                                pending += 1
                            node, share = children[node, 0], share * left_share[node]
                        continue
                    for k in range(leaves.shape[1]):
                        votes[start + cell, k] += share * leaves[children[node, 0], k]
                    if pending == 0:
                        break
                    pending -= 1
                    node, share = waiting[pending], shares[pending]


@compiled
def _descend(
    cells: np.ndarray,
    root: int,
    feature: np.ndarray,
    threshold: np.ndarray,
    children: np.ndarray,
    nodes: np.ndarray,
) -> None:
    """Takes the cells down one tree, level by level, to a leaf or an unmeasured feature.

    Their steps don't wait on each other or on a branch, which is what makes one cell's walk slow.
    """
    moving, count = np.arange(len(cells), dtype=np.uint32), len(cells) * (feature[root] >= 0)
    nodes[:] = root
    while count:
        kept = np.uint64(0)
        for i in range(np.uint64(count)):
            cell = moving[i]
            node = nodes[cell]
            value = cells[cell, np.uint32(feature[node])]
            known = value == value
            below = np.uint32(children[node, np.uint32(value > threshold[node])])
            nodes[cell], moving[kept] = below if known else node, cell
            kept += np.uint64(known & (feature[below] >= 0))
        count = np.int64(kept)
