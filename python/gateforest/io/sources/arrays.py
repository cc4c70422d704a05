"""Dense and CSR matrices in HDF5 or Zarr, read in long stretches."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import h5py
import numpy as np
import scipy.sparse as sp

from ...data.jobs import Job
from ...data.sources import WORTH_COMPILING, StoredSource, cut
from ...errors import GateforestError

VALUES_A_READ = 2**22
WORTH_SKIPPING = 2**14
"""Fewer unwanted values than this are quicker to read than to skip."""


class _Node:
    """An array or a group. An HDF5 handle can't be sent to a worker, so there the file is opened again."""

    def __init__(self, node: Any) -> None:
        self._node, self._hdf5 = node, isinstance(node, h5py.HLObject)
        self.path = os.path.abspath(node.file.filename) if self._hdf5 else str(node.store)
        self._name = node.name
        # A file that its owner opened for writing is locked against other readers.
        self._locking = False if self._hdf5 and node.file.mode != "r" else None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_node": None} if self._hdf5 else vars(self)

    @contextmanager
    def opened(self) -> Iterator[Any]:
        try:
            if self._node is not None:
                yield self._node
            else:
                with h5py.File(self.path, "r", locking=self._locking) as file:
                    yield file[self._name]
        except (OSError, ValueError, RuntimeError, KeyError) as error:
            raise GateforestError(
                f"Cannot read '{self._name}' in '{self.path}': {error}. Check that it is complete, and that "
                "any Dask worker finds it under the same path."
            ) from error


class DenseSource(StoredSource):
    def __init__(self, array: Any) -> None:
        self._node, self.shape, self.dtype = _Node(array), array.shape, array.dtype

    def parts(self, rows: np.ndarray, columns: np.ndarray | None) -> list[Job]:
        return [
            Job(_read_dense, node=self._node, rows=rows[part], columns=columns)
            for part in _stretches(rows.astype(np.int64) * self.shape[1])
        ]


class SparseSource(StoredSource):
    def __init__(self, dataset: Any) -> None:
        self._node, self.shape, self.dtype = _Node(dataset.group), dataset.shape, dataset.dtype
        with self._node.opened() as group:
            self._starts = group["indptr"][:].astype(np.int64)

    def parts(self, rows: np.ndarray, columns: np.ndarray | None) -> list[Job]:
        starts, ends = self._starts[rows], self._starts[rows + 1]
        shared = {"node": self._node, "width": self.shape[1], "columns": columns}
        compiled = self._starts[-1] >= WORTH_COMPILING
        return [
            Job(_read_sparse, starts=starts[part], ends=ends[part], compiled=compiled, **shared)
            for part in _stretches(starts)
        ]


def _stretches(starts: np.ndarray) -> list[np.ndarray]:
    """The rows that begin at these positions, in groups that lie close enough to be read at once."""
    stretch = (starts - starts[0]) // VALUES_A_READ
    return np.split(np.arange(len(starts)), np.flatnonzero(np.diff(stretch)) + 1)


def _read_ranges(arrays: list[Any], starts: np.ndarray, ends: np.ndarray) -> tuple[list[Any], np.ndarray]:
    """These ranges of each array's first axis, with any short gaps between them, and where each begins."""
    gaps = starts[1:] - ends[:-1]
    # Part of a compressed chunk costs as much as all of it, and Zarr reads many chunks side by side.
    seekable = all(isinstance(array, h5py.Dataset) and array.compression is None for array in arrays)
    skipped = np.where(seekable & (gaps * np.prod(arrays[0].shape[1:]) >= WORTH_SKIPPING), gaps, 0)
    breaks = np.flatnonzero(skipped)
    runs = list(zip(starts[np.r_[0, breaks + 1]].tolist(), ends[np.r_[breaks, -1]].tolist(), strict=True))
    read = ([array[start:end] for start, end in runs] for array in arrays)
    values = [parts[0] if len(runs) == 1 else np.concatenate(parts) for parts in read]
    return values, starts - starts[0] - np.r_[0, skipped.cumsum()]


def _read_dense(node: _Node, rows: np.ndarray, columns: np.ndarray | None) -> np.ndarray:
    with node.opened() as array:
        (values,), places = _read_ranges([array], rows, rows + 1)
    return cut(values, places, columns)


def _read_sparse(
    node: _Node, starts: np.ndarray, ends: np.ndarray, width: int, columns: np.ndarray | None, compiled: bool
) -> sp.csr_matrix:
    with node.opened() as group:
        (data, indices), places = _read_ranges([group["data"], group["indices"]], starts, ends)
        # Every other row of this matrix is a gap between two that were asked for.
        bounds = np.column_stack([places, places + ends - starts]).ravel()
        matrix = sp.csr_matrix((data, indices, bounds), shape=(len(bounds) - 1, width))
        matrix.check_format()
    return cut(matrix, np.arange(0, len(bounds), 2), columns, compiled)
