"""The compiled densities of populations' levels, on the grid of negative levels and contrasts.

A term's `grid` has a column for each point. Its rows are the negative level, the contrast, and the variances
of negative and of positive populations. `heights`, `errors` and `expected` are terms by populations.
"""

import numpy as np

from ...compiled import compiled

ONE, SEVENTH, PEAK, FAR_SIDE, TINY = map(np.float32, (1, 1 / 7, 0.385, 0.001, 1e-30))
NEGLIGIBLE = 1e-10


@compiled
def _t(offset: np.float32, variance: np.float32) -> np.float32:
    """The density of a t distribution with 7 degrees of freedom, which needs no power function."""
    precision = ONE / variance
    base = ONE + offset * offset * precision * SEVENTH
    return PEAK * np.sqrt(precision) / (base * base * (base * base))


@compiled
def _fill(grid: np.ndarray, points: int, height: np.float32, error: np.float32, found: np.ndarray) -> None:
    for at in range(points):
        above, contrast = height - grid[0, at], grid[1, at]
        negative, positive = _t(above, error + grid[2, at]), _t(above - contrast, error + grid[3, at])
        # The wider distribution must not win far out on the other's side.
        found[0, at] = min(negative, positive * FAR_SIDE) if above > contrast else negative
        found[1, at] = min(positive, negative * FAR_SIDE) if above < 0 else positive


@compiled
def densities(grids: np.ndarray, heights: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Terms by populations by state, negative first, by points."""
    found = np.empty((len(grids), heights.shape[1], 2, grids.shape[2]), dtype=np.float32)
    for term in range(len(grids)):
        for group in range(heights.shape[1]):
            _fill(grids[term], grids.shape[2], heights[term, group], errors[term, group], found[term, group])
    return found


@compiled
def in_either_state(both: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """From `densities`: terms by populations by points."""
    either = np.empty((len(both), both.shape[1], both.shape[3]), dtype=np.float32)
    for term in range(len(both)):
        for group in range(both.shape[1]):
            prior, own, mixed = expected[term, group], both[term, group], either[term, group]
            for at in range(len(mixed)):
                mixed[at] = prior * own[1, at] + (ONE - prior) * own[0, at] + TINY
    return either


@compiled
def positive_chances(
    grids: np.ndarray, heights: np.ndarray, errors: np.ndarray, expected: np.ndarray, posterior: np.ndarray
) -> np.ndarray:
    """Populations by terms. `posterior` is terms by points, and leaves most of them negligible."""
    chances, size = np.zeros((heights.shape[1], len(grids))), grids.shape[2]
    grid, own = np.empty((5, size), dtype=np.float32), np.empty((2, size), dtype=np.float32)
    for term in range(len(grids)):
        points = 0
        for at in range(size):
            for row in range(4):
                grid[row, points] = grids[term, row, at]
            grid[4, points] = posterior[term, at]
            points += posterior[term, at] > NEGLIGIBLE
        for group in range(len(chances)):
            _fill(grid, points, heights[term, group], errors[term, group], own)
            prior, total = expected[term, group], 0.0
            for at in range(points):
                positive = prior * own[1, at]
                own[1, at] = grid[4, at] * positive / (positive + (ONE - prior) * own[0, at] + TINY)
            for at in range(points):
                total += own[1, at]
            chances[group, term] = total
    return chances
