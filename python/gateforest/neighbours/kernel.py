"""The compiled scan for nearest points.

A candidate is one integer, with its squared distance in the high half and its position in the low half,
so that one comparison orders by distance and breaks ties.
"""

import numpy as np

from ..compiled import compiled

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
def _distances(columns: np.ndarray, count: int, queries: np.ndarray, out: np.ndarray) -> None:
    """For two queries at once, since loading the points takes longer than the arithmetic."""
    one, other = out[0], out[1]
    for j in range(count):
        one[j] = other[j] = 0
    for d in range(0, queries.shape[1], 4):
        p0, p1, p2, p3 = queries[0, d], queries[0, d + 1], queries[0, d + 2], queries[0, d + 3]
        q0, q1, q2, q3 = queries[1, d], queries[1, d + 1], queries[1, d + 2], queries[1, d + 3]
        for j in range(count):
            a, b, c, e = columns[d, j], columns[d + 1, j], columns[d + 2, j], columns[d + 3, j]
            one[j] += ((a - p0) ** 2 + (b - p1) ** 2) + ((c - p2) ** 2 + (e - p3) ** 2)
            other[j] += ((a - q0) ** 2 + (b - q1) ** 2) + ((c - q2) ** 2 + (e - q3) ** 2)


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
    squares, pair = np.empty((2, CHUNK), dtype=np.float32), np.empty((2, queries.shape[1]), dtype=np.float32)
    chunk = np.empty((len(columns), CHUNK), dtype=np.float32)
    flags, passed = np.zeros(CHUNK, dtype=np.uint8), np.empty(CHUNK + 1, dtype=np.uint32)
    bits, eights = squares.view(np.int32), flags.view(np.uint64)
    for group in range(len(bounds)):
        asking = np.flatnonzero(probed[group])
        for start in range(bounds[group, 0], bounds[group, 1], CHUNK):
            count, flags[:] = min(CHUNK, bounds[group, 1] - start), 0
            for d in range(len(columns)):
                own = columns[d, start : start + count]
                for j in range(count):
                    chunk[d, j] = own[j]
            for turn in range(len(asking)):
                q = int(asking[turn])
                if turn % 2 == 0:
                    following = asking[min(turn + 1, len(asking) - 1)]
                    for d in range(queries.shape[1]):
                        pair[0, d], pair[1, d] = queries[q, d], queries[following, d]
                    _distances(chunk, count, pair, squares)
                limit, row, near = np.int32(limits[q] >> 32), turn % 2, np.uint64(0)
                for j in range(count):
                    flags[j] = bits[row, j] <= limit
                for eight in range((count + 7) // 8):
                    if eights[eight]:
                        for j in range(8 * eight, 8 * eight + 8):
                            passed[near] = j
                            near += np.uint64(flags[j])
                for i in range(near):
                    offset = positions[start + passed[i]] - origins[q]
                    key = (np.int64(bits[row, passed[i]]) << 32) | (offset + (offset < 0) * len(positions))
                    keys[q, held[q]] = key
                    held[q] += key < limits[q]
                if held[q] >= 2 * k:
                    _keep_smallest(keys[q], held[q], k)
                    held[q], limits[q] = k, keys[q, k - 1]
    for q in range(len(queries)):
        _keep_smallest(keys[q], held[q], k)
    return keys[:, :k]
