"""Where values come from. Data held elsewhere needs a new source and nothing else."""

from abc import ABC, abstractmethod
from typing import Any, Protocol

import numpy as np
import scipy.sparse as sp

from .jobs import Job

WORTH_COMPILING = 20_000_000


class Source(Protocol):
    """A cells-by-features matrix. It is read on the main thread only."""

    @property
    def shape(self) -> tuple[int, int]: ...

    def read(self, rows: np.ndarray, columns: np.ndarray | None) -> Any:
        """A dense or sparse block. Both indices ascend without repeats; None means every column."""


class MatrixSource:
    """A dense or sparse matrix in memory."""

    def __init__(self, matrix: Any) -> None:
        # Any other sparse layout would be scanned whole for each block of rows.
        self.matrix: Any = matrix.tocsr() if sp.issparse(matrix) else np.asarray(matrix)

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    def read(self, rows: np.ndarray, columns: np.ndarray | None) -> Any:
        large = sp.issparse(self.matrix) and self.matrix.size >= WORTH_COMPILING  # the values stored
        return cut(self.matrix, rows, columns, large)


class StoredSource(ABC):
    """A matrix outside this process's memory, which other processes can read too."""

    shape: tuple[int, int]
    dtype: np.dtype

    @abstractmethod
    def parts(self, rows: np.ndarray, columns: np.ndarray | None) -> list[Job]:
        """Jobs that each give some of the rows, in order, and need little memory to do so."""

    def read(self, rows: np.ndarray, columns: np.ndarray | None) -> Any:
        return reading(self, rows, columns).result()


def reading(source: Source, rows: np.ndarray, columns: np.ndarray | None) -> Job:
    """`source.read` as a job. Any source but a stored one is read now."""
    if not isinstance(source, StoredSource):
        return Job.of(source.read(rows, columns))
    job = Job(stacked, *source.parts(rows, columns))
    job.reads_storage = True
    return job


def stacked(*blocks: Any) -> Any:
    if len(blocks) == 1:
        return blocks[0]
    return sp.vstack(blocks, format="csr") if sp.issparse(blocks[0]) else np.vstack(blocks)


def cut(matrix: Any, rows: np.ndarray, columns: np.ndarray | None, compiled: bool = False) -> Any:
    """A block of an array or a CSR matrix."""
    if columns is None:
        return matrix[rows]
    if not sp.issparse(matrix):
        return matrix[np.ix_(rows, columns)]
    if not compiled:
        return matrix[rows][:, columns]
    from .kernel import cut_block

    place = np.full(matrix.shape[1], -1, dtype=np.int32)
    place[columns] = np.arange(len(columns))
    arrays = cut_block(matrix.data, matrix.indices, matrix.indptr, rows, place)
    return sp.csr_matrix(arrays, shape=(len(rows), len(columns)))
