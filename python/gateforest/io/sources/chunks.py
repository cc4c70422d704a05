"""Dask arrays of dense or SciPy sparse chunks."""

from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from ...data import MatrixSource
from ...data.jobs import Job
from ...data.sources import WORTH_COMPILING, StoredSource, cut


class DaskSource(StoredSource):
    def __init__(self, array: Any) -> None:
        self.shape, self.dtype = array.shape, array.dtype
        self._starts = np.cumsum([0, *array.chunks[0]])
        self._chunks = array.to_delayed()
        self._latest: tuple[int, Any] | None = None

    def parts(self, rows: np.ndarray, columns: np.ndarray | None) -> list[Job]:
        bands = np.searchsorted(self._starts, rows, side="right") - 1
        return [
            Job(_cut, _Band(self, band), rows=rows[bands == band] - self._starts[band], columns=columns)
            for band in np.unique(bands).tolist()
        ]

    def task(self, band: int) -> Any:
        """The chunks that hold the same rows, as one matrix."""
        import dask

        return dask.delayed(_joined, pure=True)(*self._chunks[band])

    def computed(self, band: int) -> Any:
        """The last one is kept, since the next block of rows is mostly in it too."""
        if self._latest is None or self._latest[0] != band:
            self._latest = None
            self._latest = band, self.task(band).compute()
        return self._latest[1]


class _Band(Job):
    def __init__(self, source: DaskSource, band: int) -> None:
        super().__init__(source.computed, band=band)
        self._source, self._band = source, band

    @cached_property
    def task(self) -> Any:
        return self._source.task(self._band)


def _joined(*chunks: Any) -> Any:
    if len(chunks) == 1:
        return MatrixSource(chunks[0]).matrix
    return sp.hstack(chunks, format="csr") if sp.issparse(chunks[0]) else np.hstack(chunks)


def _cut(band: Any, rows: np.ndarray, columns: np.ndarray | None) -> Any:
    return cut(band, rows, columns, sp.issparse(band) and band.nnz >= WORTH_COMPILING // 20)
