"""Nearest neighbours by Euclidean distance: exact among few points, and by an inverted index among many."""

from math import isqrt
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from ..data.normalised import evenly
from ..threads import in_blocks

SEARCHED = 20_000
"""About how many points each query is compared with. Up to this many, the search is exact."""
ROUGHLY_SEARCHED = 5000
GROUP, QUERIES_A_TASK = 200, 512


class Neighbours(NamedTuple):
    """Queries by k, the nearest first."""

    indices: np.ndarray
    distances: np.ndarray


def nearest(
    points: np.ndarray,
    k: int,
    queries: np.ndarray | None = None,
    *,
    threads: int = 1,
    searched: int = SEARCHED,
) -> Neighbours:
    """The k nearest points, or all if there are fewer. Without `queries`, each point is its own first."""
    points, k = padded(points), min(k, len(points))
    # Ties go to the next points in order, so that equal cells don't all choose the same few.
    origins = np.arange(len(points)) if queries is None else np.arange(len(queries)) % len(points)
    asked = points if queries is None else padded(queries)
    if len(points) <= searched:
        return _search(points, np.zeros(len(points), dtype=int), asked, None, origins, k, threads)
    group = max(GROUP, isqrt(len(points)))  # or choosing the groups would take longer than searching them
    centres = cluster_centres(points, len(points) // group, threads)
    probes = closest_centres(centres, max(searched // group, 1), asked, threads)
    groups = (probes if queries is None else closest_centres(centres, 1, points, threads))[:, 0]
    found = _search(points, groups, asked, probes, origins, k, threads)
    if len(short := np.flatnonzero(np.isinf(found.distances[:, -1]))):
        whole = _search(points, np.zeros_like(groups), asked[short], None, origins[short], k, threads)
        found.indices[short], found.distances[short] = whole
    return found


def nearly_nearest(
    points: np.ndarray, k: int, queries: np.ndarray | None = None, *, threads: int
) -> Neighbours:
    """For short lists that are averaged over, where a missed point is replaced by one almost as near."""
    few = len(points) <= 2 * ROUGHLY_SEARCHED
    return nearest(points, k, queries, threads=threads, searched=SEARCHED if few else ROUGHLY_SEARCHED)


def cluster_centres(points: np.ndarray, count: int, threads: int = 1, rounds: int = 5) -> np.ndarray:
    """At most `count` centres, by a few rounds of k-means on a sample."""
    sample = evenly(points, 50 * count)
    centres = np.unique(evenly(sample, count), axis=0)
    for _ in range(rounds):
        _, own = np.unique(closest_centres(centres, 1, sample, threads), return_inverse=True)
        members = membership(own.reshape(-1, 1), int(own.max()) + 1).T
        centres = (members @ sample) / np.bincount(own.ravel())[:, None]
    return centres


def membership(indices: np.ndarray, width: int, weights: np.ndarray | None = None) -> sp.csr_matrix:
    """A row for each row of `indices`, with 1, or the weight, in the columns that it lists."""
    values = np.ones(indices.size, dtype=np.float32) if weights is None else weights.flatten()
    starts = np.arange(len(indices) + 1) * indices.shape[1]
    return sp.csr_matrix((values, indices.flatten(), starts), shape=(len(indices), width))


def unit_rows(values: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(np.asarray(values, dtype=float), axis=1, keepdims=True)
    return np.ascontiguousarray(values / np.where(lengths > 0, lengths, 1), dtype=np.float32)


def closest_centres(centres: np.ndarray, k: int, points: np.ndarray, threads: int) -> np.ndarray:
    """Points by their k nearest centres, the nearest first. Rounding may swap two that are about as near."""
    k = min(k, len(centres))
    origin = centres.mean(axis=0)  # far from it, products would round the distances away
    centres = (centres - origin).astype(np.float32)
    halves = (centres**2).sum(axis=1) / 2

    def task(block: slice) -> np.ndarray:
        beyond = halves - (points[block] - origin).astype(np.float32) @ centres.T
        if k == 1:
            return beyond.argmin(axis=1)[:, None]
        # As in the scan, one integer orders by distance and holds the position.
        beyond -= beyond.min(axis=1, keepdims=True)
        keys = beyond.view(np.int32).astype(np.int64) << 32 | np.arange(len(centres))
        return np.sort(np.partition(keys, k - 1)[:, :k]) & 0xFFFFFFFF

    return np.vstack([np.empty((0, k), dtype=int), *in_blocks(task, len(points), threads)])


def padded(points: np.ndarray) -> np.ndarray:
    """The scan takes four dimensions at a time, and other loops are quicker for it."""
    padding = ((0, 0), (0, -points.shape[1] % 4))
    return np.ascontiguousarray(np.pad(np.asarray(points, dtype=np.float32), padding))


def _search(
    points: np.ndarray,
    groups: np.ndarray,
    queries: np.ndarray,
    probes: np.ndarray | None,
    origins: np.ndarray,
    k: int,
    threads: int,
) -> Neighbours:
    """Compare each query with the points of the groups that it probes, by default group 0."""
    from .kernel import scan

    probed_groups = np.zeros((len(queries), 1), dtype=int) if probes is None else probes
    positions, by_group = np.argsort(groups, kind="stable"), np.argsort(probed_groups[:, 0], kind="stable")
    columns, sorted_groups = np.ascontiguousarray(points[positions].T), groups[positions].astype(int)
    found = Neighbours(np.empty((len(queries), k), np.int32), np.empty((len(queries), k), np.float32))

    def task(block: slice) -> None:
        rows = by_group[block]
        # The nearest groups come first, so that most later points fail at the first comparison.
        wanted = probed_groups[rows].T
        weights = np.repeat(1 / np.arange(1, len(wanted) + 1), len(rows))
        order = np.argsort(-(votes := np.bincount(wanted.ravel(), weights)))[: np.count_nonzero(votes)]
        probed = np.zeros((len(votes), len(rows)), dtype=bool)
        probed[wanted, np.arange(len(rows))] = True
        bounds = np.searchsorted(sorted_groups, order[:, None] + np.arange(2))
        keys = np.sort(scan(columns, positions, bounds, probed[order], queries[rows], origins[rows], k))
        found.indices[rows] = ((keys & 0xFFFFFFFF) + origins[rows, None]) % len(points)
        found.distances[rows] = np.sqrt((keys >> 32).astype(np.int32).view(np.float32))

    in_blocks(task, len(queries), threads, QUERIES_A_TASK)
    return found
