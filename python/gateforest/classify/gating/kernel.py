"""The compiled k-means that draws the populations."""

import numpy as np

from ...compiled import compiled


@compiled
def k_means(positions: np.ndarray, seeds: np.ndarray, draws: np.ndarray, rounds: int) -> np.ndarray:
    """Each cell's group. The means start at the `seeds`, and as in k-means++ at a cell for each draw."""
    cells, width = positions.shape
    means, squares = np.empty((len(seeds) + len(draws), width), np.float32), np.zeros(cells, np.float32)
    for cell in range(cells):
        squares[cell] = _square(positions[cell])
    nearest, spread = np.full(cells, np.inf, dtype=np.float32), np.empty(cells)
    for k in range(len(means)):
        start = seeds[k] if k < len(seeds) else positions[_drawn(spread, draws[k - len(seeds)])]
        for j in range(width):
            means[k, j] = start[j]
        products, square, total = np.dot(positions, start), _square(start), 0.0
        for cell in range(cells):
            nearest[cell] = min(nearest[cell], max(squares[cell] - 2 * products[cell] + square, 0))
            total += nearest[cell]
            spread[cell] = total
    groups, count = np.zeros(cells, dtype=np.int32), len(means)
    for _ in range(rounds):
        products = np.dot(means[:count], positions.T)
        nearest[:] = -np.inf
        for k in range(count):
            own, half = products[k], _square(means[k]) / np.float32(2)
            for cell in range(cells):
                nearness = own[cell] - half
                groups[cell] = np.int32(k) if nearness > nearest[cell] else groups[cell]
                nearest[cell] = max(nearness, nearest[cell])
        count = _move(positions, groups, means)
    return groups


@compiled
def _move(positions: np.ndarray, groups: np.ndarray, means: np.ndarray) -> int:
    """Writes the means of the groups that have cells, and gives their number."""
    sums, sizes, count = np.zeros_like(means), np.zeros(len(means), dtype=np.float32), 0
    for cell, group in enumerate(groups):
        own, position = sums[np.uint32(group)], positions[cell]
        sizes[group] += 1
        for j in range(len(position)):
            own[j] += position[j]
    for k in range(len(means)):
        for j in range(means.shape[1]):
            means[count, j] = sums[k, j] / sizes[k]
        count += sizes[k] > 0
    return count


@compiled
def _drawn(spread: np.ndarray, draw: float) -> int:
    cell = 0
    while spread[cell] < draw * spread[-1]:
        cell += 1
    return cell


@compiled
def _square(position: np.ndarray) -> np.float32:
    return np.dot(position, position)
