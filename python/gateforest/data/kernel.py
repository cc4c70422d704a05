"""The compiled way to cut a block out of a sparse matrix."""

import numpy as np

from ..compiled import compiled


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
