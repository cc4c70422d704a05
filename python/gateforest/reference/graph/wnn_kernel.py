"""The compiled loops of weighted nearest neighbours."""

import numpy as np

from ...compiled import compiled


@compiled
def _distance(points: np.ndarray, one: int, other: int) -> float:
    """The number of dimensions is a multiple of 4, so that few additions wait for the one before."""
    total, a, b = np.float32(0), np.uint64(one), np.uint64(other)
    for d in range(0, points.shape[1], 4):
        w, x = points[a, d] - points[b, d], points[a, d + 1] - points[b, d + 1]
        y, z = points[a, d + 2] - points[b, d + 2], points[a, d + 3] - points[b, d + 3]
        total += (w * w + x * x) + (y * y + z * z)
    return float(np.sqrt(total))


@compiled
def _insert(scores: np.ndarray, score: float) -> None:
    """Into a list in descending order, whose last entry drops out."""
    at = len(scores) - 1
    if score <= scores[at]:
        return
    while at and scores[at - 1] < score:
        scores[at] = scores[at - 1]
        at -= 1
    scores[at] = score


@compiled
def far_distances(
    points: np.ndarray, lists: np.ndarray, starts: np.ndarray, listed_by: np.ndarray, first: int, last: int
) -> np.ndarray:
    """For each cell, the mean distance to the k farthest of those that share the fewest neighbours with it.

    `starts` and `listed_by` are `lists` inverted: the cells that have each cell as a neighbour.
    """
    k, means = lists.shape[1], np.empty(last - first)
    shared, met = np.zeros(len(points), dtype=np.int32), np.empty(len(points) + 1, dtype=np.int32)
    farthest = np.empty(k)
    for cell in range(first, last):
        count = 0
        for neighbour in lists[cell]:
            for other in listed_by[starts[neighbour] : starts[neighbour + 1]]:
                met[count] = other
                count += shared[other] == 0
                shared[other] += 1
        most = taken = 0
        while taken < min(k, count):
            most += 1
            for other in met[:count]:
                taken += shared[other] == most
        farthest[:] = -1
        for other in met[:count]:
            if shared[other] <= most:
                _insert(farthest, _distance(points, cell, other))
            shared[other] = 0
        means[cell - first] = farthest[: min(k, count)].mean()
    return means


@compiled
def add_affinities(
    points: np.ndarray,
    first: int,
    candidates: np.ndarray,
    closest: np.ndarray,
    bandwidth: np.ndarray,
    weight: np.ndarray,
    affinities: np.ndarray,
) -> None:
    """Add one modality's share for the cells from `first` on. A candidate of -1 is skipped."""
    for row in range(len(candidates)):
        cell = first + row
        if weight[cell] > 0:
            for i, other in enumerate(candidates[row]):
                if other >= 0:
                    beyond = max(_distance(points, cell, other) - closest[cell], 0)
                    affinities[row, i] += weight[cell] * np.exp(-beyond / bandwidth[cell])
