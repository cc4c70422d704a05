"""The compiled loops of weighted nearest neighbours."""

import numpy as np

from ...compiled import compiled, compiled_sum


@compiled_sum
def _distances(points: np.ndarray, cell: int, others: np.ndarray, found: np.ndarray) -> None:
    """All in one loop without a branch, so that the waits for far memory overlap."""
    for i in range(len(others)):
        total, a, b = np.float32(0), np.uint64(cell), np.uint64(max(others[i], 0))
        for d in range(points.shape[1]):
            total += (points[a, d] - points[b, d]) ** 2
        found[i] = np.sqrt(total)


@compiled
def _insert(scores: np.ndarray, score: float) -> None:
    """Into a list in descending order, whose last entry drops out."""
    at = len(scores) - 1
    while at and scores[at - 1] < score:
        scores[at] = scores[at - 1]
        at -= 1
    scores[at] = score


@compiled
def _count_shared(
    neighbours: np.ndarray, starts: np.ndarray, listed_by: np.ndarray, shared: np.ndarray, met: np.ndarray
) -> int:
    """Adds to `shared` how many of the neighbours each cell lists too. Those that list any go into `met`.

    `starts` and `listed_by` are the lists inverted: the cells that have each cell as a neighbour.
    """
    count = 0
    for neighbour in neighbours:
        for other in listed_by[starts[neighbour] : starts[neighbour + 1]]:
            met[count] = other
            count += shared[other] == 0
            shared[other] = min(shared[other] + 1, len(neighbours))  # a cell without any lists itself k times
    return count


@compiled
def sharing(
    lists: np.ndarray, starts: np.ndarray, listed_by: np.ndarray, first: int, last: int, fewest: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The CSR arrays of how many neighbours these cells share with others, if they are `fewest` or more."""
    shared, met = np.zeros(len(lists), dtype=np.uint16), np.empty(len(lists) + 1, dtype=np.int32)
    most = 1
    for neighbour in lists[first:last].ravel():
        most += starts[neighbour + 1] - starts[neighbour]
    counts, others = (
        np.empty(most // fewest + 1, dtype=np.uint16),
        np.empty(most // fewest + 1, dtype=np.int32),
    )
    ends, kept = np.zeros(last - first + 1, dtype=np.int64), 0
    for cell in range(first, last):
        for other in met[: _count_shared(lists[cell], starts, listed_by, shared, met)]:
            counts[kept], others[kept] = shared[other], other
            kept += shared[other] >= fewest
            shared[other] = 0
        ends[cell - first + 1] = kept
    return counts[:kept], others[:kept], ends


@compiled
def far_distances(
    points: np.ndarray, lists: np.ndarray, starts: np.ndarray, listed_by: np.ndarray, first: int, last: int
) -> np.ndarray:
    """Each cell's mean distance to the k farthest of those that share the fewest neighbours with it."""
    k, means = lists.shape[1], np.empty(last - first)
    shared, met = np.zeros(len(points), dtype=np.uint16), np.empty(len(points) + 1, dtype=np.int32)
    farthest, distances = np.empty(k), np.empty(len(points), np.float32)
    for cell in range(first, last):
        count = _count_shared(lists[cell], starts, listed_by, shared, met)
        most = taken = kept = 0
        while taken < min(k, count):
            most += 1
            for other in met[:count]:
                taken += shared[other] == most
        for other in met[:count]:
            met[kept] = other
            kept += shared[other] <= most
            shared[other] = 0
        _distances(points, cell, met[:kept], distances)
        farthest[:] = -1
        for distance in distances[:kept]:
            if distance > farthest[-1]:
                _insert(farthest, distance)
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
    distances = np.empty(candidates.shape[1], dtype=np.float32)
    for row in range(len(candidates)):
        cell = first + row
        if weight[cell] > 0:
            _distances(points, cell, candidates[row], distances)
            for i, other in enumerate(candidates[row]):
                if other >= 0:
                    beyond = max(distances[i] - closest[cell], 0)
                    affinities[row, i] += weight[cell] * np.exp(-beyond / bandwidth[cell])
