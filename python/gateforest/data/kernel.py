"""The compiled ways to read rows of a matrix."""

import numpy as np

from ..compiled import compiled

TILE, SMALL_COUNTS = 64, 16


@compiled
def cut_block(
    data: np.ndarray, indices: np.ndarray, indptr: np.ndarray, rows: np.ndarray, place: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The CSR arrays of these rows. `place` is each column's position in the block, or -1."""
    most = 1
    for row in rows:
        most += indptr[row + 1] - indptr[row]
    values, columns = np.empty(most, dtype=np.float32), np.empty(most, dtype=np.int32)
    starts, filled = np.zeros(len(rows) + 1, dtype=np.int64), 0
    for i, row in enumerate(rows):
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            # Writing every value and keeping some is several times faster than a branch.
            column = place[np.uint64(indices[at])]
            values[np.uint64(filled)], columns[np.uint64(filled)] = data[at], column
            filled += column >= 0
        starts[i + 1] = filled
    return values[:filled], columns[:filled], starts


@compiled
def fill_block(
    data: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
    rows: np.ndarray,
    place: np.ndarray,
    block: np.ndarray,
) -> None:
    """Adds the rows to a dense block. `place` is each column's position there, or -1."""
    most = 1
    for row in rows:
        most = max(most, indptr[row + 1] - indptr[row] + 1)
    kept = np.empty(most, dtype=np.uint64)
    for i, row in enumerate(rows):
        filled = np.uint64(0)
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            kept[filled] = at
            filled += np.uint64(place[np.uint64(indices[at])] >= 0)
        for at in kept[:filled]:
            block[i, np.uint32(place[np.uint64(indices[at])])] += np.float32(data[at])


@compiled
def copy_columns(values: np.ndarray, places: np.ndarray, batches: np.ndarray, block: np.ndarray) -> None:
    """From cells by columns to channels by cells. `places` is channels by batches: a column, or -1."""
    used = np.flatnonzero((places >= 0).sum(axis=1))
    for start in range(0, len(values), TILE):
        cells, their_batches = values[start : start + TILE], batches[start : start + TILE]
        for channel in used:
            columns, own = places[channel], block[channel, start : start + TILE]
            for cell in range(len(cells)):
                column = columns[np.uint64(their_batches[cell])]
                if column >= 0:
                    own[cell] = cells[cell, np.uint64(column)]


@compiled
def scaled_rows(data: np.ndarray, indptr: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """The values of a CSR matrix times their row's factor, and at least 0."""
    scaled = np.empty_like(data)
    for row, factor in enumerate(factors):
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            scaled[at] = max(data[at], np.float32(0)) * factor
    return scaled


@compiled
def sum_rows(
    data: np.ndarray, indices: np.ndarray, indptr: np.ndarray, rows: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """For each row, of the weighted columns: the sum of the values' sizes, and their weighted sum."""
    sums = np.zeros((len(rows), 2))
    for i, row in enumerate(rows):
        plain = weighted = 0.0
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            value, weight = np.float32(data[at]), weights[np.uint64(indices[at])]
            if weight > 0 and value == value:
                plain += float(abs(value))
                weighted += weight * value
        sums[i] = plain, weighted
    return sums


@compiled
def add_moments(
    data: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
    rows: np.ndarray,
    groups: np.ndarray,
    weights: np.ndarray,
    factors: np.ndarray,
    moments: np.ndarray,
) -> None:
    """`moments` is groups by columns by three: the sum, the sum of squares, and a sum with weighted rows.

    A row with a factor above 0 holds counts, which are scaled by it and logged. NaN counts as 0.
    """
    logs = np.empty(SMALL_COUNTS)  # a logarithm is slow, and most counts are small
    for i, row in enumerate(rows):
        own, weight, factor = moments[groups[i]], weights[i], np.float64(factors[i])
        for count in range(SMALL_COUNTS):
            logs[count] = np.log(1 + count * factor) if factor > 0 else count
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            column, value = np.uint32(indices[at]), np.float64(np.float32(data[at]))
            small = np.int64(value if 0 < value < SMALL_COUNTS else 0)
            if value == small:
                value = logs[small]
            elif value != value:
                continue
            elif factor > 0:
                value = np.log(1 + max(value, 0) * factor)
            own[column, 0] += value
            own[column, 1] += value * value
            own[column, 2] += weight * value
