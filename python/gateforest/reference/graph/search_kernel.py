"""The compiled scan for nearest points.

A candidate is one integer, with its squared distance in the high half and its position in the low half,
so that one comparison orders by distance and breaks ties.
"""

import numpy as np

from ...compiled import compiled

CHUNK = 256
NOTHING = 0x7F800000 << 32  # an infinite distance


@compiled
def _keep_smallest(keys: np.ndarray, count: int, k: int) -> None:
    """Move the k smallest of the first `count` to the front, with the largest of them last."""
    low, high = 0, count - 1
    while low < high:
        middle = (low + high) // 2
        pivot, keys[middle] = keys[middle], keys[high]
        below = low
        for i in range(low, high):  # swaps always, which is faster than a branch that can't be predicted
            key = keys[i]
            keys[i], keys[below] = keys[below], key
            below += key < pivot
        keys[high] = keys[below]
        keys[below] = pivot
        if below >= k - 1:
            high = below - 1
        if below <= k - 1:
            low = below + 1


@compiled
def _distances(columns: np.ndarray, start: int, count: int, query: np.ndarray, out: np.ndarray) -> None:
    out[:count] = 0
    for d in range(0, len(query), 4):
        q0, q1, q2, q3 = query[d], query[d + 1], query[d + 2], query[d + 3]
        for j in range(count):
            at = np.uint64(start + j)  # an index that may be negative is not vectorised
            a, b = columns[d, at] - q0, columns[d + 1, at] - q1
            c, e = columns[d + 2, at] - q2, columns[d + 3, at] - q3
            out[j] += (a * a + b * b) + (c * c + e * e)


@compiled
def scan(
    columns: np.ndarray,
    positions: np.ndarray,
    bounds: np.ndarray,
    probed: np.ndarray,
    queries: np.ndarray,
    origins: np.ndarray,
    k: int,
) -> np.ndarray:
    """Each query's k best keys, unsorted, with positions counted round from the query's origin.

    `columns` is dimensions by points, and `bounds` has the start and end of each group of points to visit.
    `probed` is groups by queries. A group is read once for all its queries, while it is in the cache.
    """
    keys = np.full((len(queries), 2 * k + CHUNK), NOTHING, dtype=np.int64)
    held = np.zeros(len(queries), dtype=np.int64)
    limits = np.full(len(queries), NOTHING, dtype=np.int64)
    squares, passed = np.empty(CHUNK, dtype=np.float32), np.empty(CHUNK + 1, dtype=np.uint32)
    bits = squares.view(np.int32)
    for group in range(len(bounds)):
        for start in range(bounds[group, 0], bounds[group, 1], CHUNK):
            count = min(CHUNK, bounds[group, 1] - start)
            for q in range(len(queries)):
                if not probed[group, q]:
                    continue
                _distances(columns, start, count, queries[q], squares)
                limit, near = np.int32(limits[q] >> 32), np.uint64(0)
                for j in range(count):
                    passed[near] = j
                    near += np.uint64(bits[j] <= limit)
                for i in range(near):
                    offset = positions[start + passed[i]] - origins[q]
                    key = (np.int64(bits[passed[i]]) << 32) | (offset + (offset < 0) * len(positions))
                    keys[q, held[q]] = key
                    held[q] += key < limits[q]
                if held[q] >= 2 * k:
                    _keep_smallest(keys[q], held[q], k)
                    held[q], limits[q] = k, keys[q, k - 1]
    for q in range(len(queries)):
        _keep_smallest(keys[q], held[q], k)
    return keys[:, :k]
