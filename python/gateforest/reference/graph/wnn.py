"""Weighted nearest neighbours (Hao et al. 2021): each cell weighs its modalities by what they predict."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...errors import GateforestError, listing, warn
from ...neighbours import SEARCHED, closest_centres, cluster_centres, membership, nearest, padded, unit_rows
from ...threads import in_blocks

DEFAULT_K, CANDIDATES, FEW_DIMENSIONS, CELLS_A_REGION = 20, 200, 10, 1000
SMALLEST_BANDWIDTH, CROSS_CONSTANT, LARGEST_RATIO = 1e-6, 1e-4, 200


@dataclass(frozen=True)
class WeightedNeighbours:
    indices: np.ndarray
    """Cells by k, the nearest first and without the cell itself. A cell with no modality lists itself."""
    distances: np.ndarray
    weights: dict[str, np.ndarray]
    """Each modality's weight in each cell: 0 where the cell lacks it, and NaN where it lacks them all."""


@dataclass(frozen=True)
class _Space:
    """What one modality says about each cell's surroundings."""

    points: np.ndarray
    dimensions: int
    """Without the padding of `points`."""
    candidates: np.ndarray
    """The nearest other cells, or -1 where the cell lacks the modality."""
    closest: np.ndarray
    bandwidth: np.ndarray


def weighted_neighbours(
    embeddings: Mapping[str, np.ndarray], k: int = DEFAULT_K, *, threads: int = 1
) -> WeightedNeighbours:
    """A row of NaN is a cell without that modality. It finds neighbours by its others, and is no one's."""
    present = np.array([~np.isnan(values).any(axis=1) for values in embeddings.values()])
    complete = present.all(axis=0)
    _check(embeddings, present, k)
    # With the complete cells first, their rows and their neighbours' numbers are the same thing.
    order, count = np.lexsort((_regions(embeddings, threads), ~complete)), int(complete.sum())
    spaces = [_space(values[order], count, k, threads) for values in embeddings.values()]
    errors = _prediction_errors(spaces, count, k)
    spaces = [_widened(space, np.delete(errors[own], own, axis=0)) for own, space in enumerate(spaces)]
    weights = _extended(_weights(spaces, errors), spaces)
    indices, distances = _closest(spaces, weights, k, threads)
    back = np.argsort(order)
    return WeightedNeighbours(
        order[indices[back]].astype(np.int32),
        distances[back],
        dict(zip(embeddings, weights[:, back], strict=True)),
    )


def side_by_side(embeddings: Mapping[str, np.ndarray]) -> np.ndarray:
    """All modalities with equal weight, for methods that need coordinates beside the graph."""
    return np.nan_to_num(np.hstack([unit_rows(values) for values in embeddings.values()]))


def _regions(embeddings: Mapping[str, np.ndarray], threads: int) -> np.ndarray:
    """Taken region by region, cells find their neighbours in the cache. Few cells all fit in it anyway."""
    points = side_by_side(embeddings)
    if len(points) <= SEARCHED:
        return np.zeros(len(points), dtype=int)
    centres = cluster_centres(points, len(points) // CELLS_A_REGION, threads)
    return closest_centres(centres, 1, points, threads)[:, 0]


def _check(embeddings: Mapping[str, np.ndarray], present: np.ndarray, k: int) -> None:
    if len(embeddings) < 2:
        raise GateforestError(f"WNN needs two or more modalities, and has only {listing(embeddings)}.")
    for name, values in embeddings.items():
        if values.shape[1] < 2:
            raise GateforestError(f"WNN needs 2 or more dimensions of '{name}', which has {values.shape[1]}.")
    cells, complete = present.shape[1], int(present.all(axis=0).sum())
    if complete <= k:
        raise GateforestError(
            f"WNN with {k} neighbours needs {k + 1} or more cells that have all of {listing(embeddings)}, "
            f"and there are {complete:,}. Use more cells or a smaller `k`."
        )
    if complete < cells:
        lacking = [
            f"{n:,} lack '{name}'" for name, n in zip(embeddings, (~present).sum(axis=1), strict=True) if n
        ]
        warn(
            f"Of {cells:,} cells, {' and '.join(lacking)}. They get neighbours by the modalities that they "
            "have, if any, and are no other cell's neighbour."
        )


def _space(values: np.ndarray, count: int, k: int, threads: int) -> _Space:
    from .wnn_kernel import far_distances

    points = padded(unit_rows(values))
    found = nearest(points[:count], max(CANDIDATES, k + 1), threads=threads)
    lists = np.ascontiguousarray(found.indices[:, :k])
    inverse = membership(lists, count).tocsc()

    def task(block: slice) -> np.ndarray:
        return far_distances(points, lists, inverse.indptr, inverse.indices, block.start, block.stop)

    candidates = np.full((len(points), found.indices.shape[1] - 1), -1, dtype=np.int32)
    closest, bandwidth = np.zeros((2, len(points)))
    candidates[:count], closest[:count] = found.indices[:, 1:], found.distances[:, 1]
    bandwidth[:count] = np.concatenate(in_blocks(task, count, threads)) - closest[:count]
    if len(rest := count + np.flatnonzero(~np.isnan(points[count:]).any(axis=1))):
        found = nearest(points[:count], candidates.shape[1], points[rest], threads=threads)
        candidates[rest], closest[rest] = found.indices, found.distances[:, 0]
        bandwidth[rest] = bandwidth[found.indices[:, 0]]
    return _Space(points, values.shape[1], candidates, closest, np.maximum(bandwidth, SMALLEST_BANDWIDTH))


def _prediction_errors(spaces: list[_Space], count: int, k: int) -> np.ndarray:
    """Distances to the mean of the neighbours: by modality, the neighbours' modality and complete cell."""
    means = [membership(space.candidates[:count, : k - 1], count) / np.float32(k - 1) for space in spaces]
    embeddings = [space.points[:count] for space in spaces]
    return np.array([[np.linalg.norm(mean @ own - own, axis=1) for mean in means] for own in embeddings])


def _widened(space: _Space, cross_errors: np.ndarray) -> _Space:
    """Few dimensions give every cell very close neighbours, even by chance, and would take all weight.

    There, what the other modalities typically fail to predict counts as noise, within which cells are alike.
    """
    if space.dimensions >= FEW_DIMENSIONS:
        return space
    noise = np.median(cross_errors, axis=1).min()
    return replace(
        space, closest=np.maximum(space.closest, noise), bandwidth=np.maximum(space.bandwidth, noise)
    )


def _weights(spaces: list[_Space], errors: np.ndarray) -> np.ndarray:
    """Modalities by complete cells."""
    count = errors.shape[2]
    scores = np.zeros((len(spaces), count))
    for own, space in enumerate(spaces):
        affinity = np.exp(-np.maximum(errors[own] - space.closest[:count], 0) / space.bandwidth[:count])
        ratios = affinity[own] / (np.delete(affinity, own, axis=0) + CROSS_CONSTANT)
        scores[own] = np.exp(np.minimum(ratios, LARGEST_RATIO)).sum(axis=0)
    return scores / scores.sum(axis=0)


def _extended(weights: np.ndarray, spaces: list[_Space]) -> np.ndarray:
    """A cell that lacks a modality weighs each of its others as its nearest cell there does."""
    nearest_cells = np.array([space.candidates[weights.shape[1] :, 0] for space in spaces])
    borrowed = np.where(nearest_cells >= 0, np.take_along_axis(weights, nearest_cells, axis=1), 0)
    totals = borrowed.sum(axis=0)
    return np.hstack([weights, borrowed / np.where(totals > 0, totals, np.nan)])


def _closest(
    spaces: list[_Space], weights: np.ndarray, k: int, threads: int
) -> tuple[np.ndarray, np.ndarray]:
    from .wnn_kernel import add_affinities

    cells = weights.shape[1]
    indices, distances = np.empty((cells, k), dtype=np.int32), np.empty((cells, k), dtype=np.float32)

    def task(block: slice) -> None:
        candidates = np.sort(np.hstack([space.candidates[block] for space in spaces]))
        candidates[:, 1:][candidates[:, 1:] == candidates[:, :-1]] = -1
        affinities = np.where(candidates < 0, -1.0, 0.0)
        for space, weight in zip(spaces, weights, strict=True):
            add_affinities(
                space.points, block.start, candidates, space.closest, space.bandwidth, weight, affinities
            )
        best = _highest(affinities, k)
        chosen = np.take_along_axis(candidates, best, axis=1)
        indices[block] = np.where(chosen < 0, np.arange(block.start, block.stop)[:, None], chosen)
        distances[block] = np.sqrt(np.clip((1 - np.take_along_axis(affinities, best, axis=1)) / 2, 0, 1))

    in_blocks(task, cells, threads)
    return indices, distances


def _highest(values: np.ndarray, k: int) -> np.ndarray:
    """The columns of each row's k highest values, highest first. Ties go to the earlier column."""
    cut = np.partition(values, -k)[:, -k, None]
    above, tied = values > cut, values == cut
    kept = above | (tied & (tied.cumsum(axis=1) <= k - above.sum(axis=1, keepdims=True)))
    columns = np.nonzero(kept)[1].reshape(-1, k)
    order = np.argsort(-np.take_along_axis(values, columns, axis=1), kind="stable")
    return np.take_along_axis(columns, order, axis=1)
