"""The source for whatever an AnnData holds as a matrix."""

import sys
from typing import Any

import anndata.abc
import h5py
import numpy as np
import scipy.sparse as sp

from ...data import MatrixSource, Source
from ...errors import GateforestError
from .arrays import DenseSource, SparseSource
from .chunks import DaskSource


def source_of(matrix: Any, described: str) -> Source:
    """A matrix that is stored by columns is loaded, since each block of cells would read all of it."""
    if sp.issparse(matrix) or isinstance(matrix, np.ndarray):
        return MatrixSource(matrix)
    if isinstance(matrix, anndata.abc.CSRDataset):
        return SparseSource(matrix)
    if isinstance(matrix, anndata.abc.CSCDataset):
        return MatrixSource(matrix.to_memory())
    if isinstance(matrix, h5py.Dataset) or _is_array_of("zarr", matrix):
        return DenseSource(matrix)
    if _is_array_of("dask.array", matrix):
        return DaskSource(matrix) if matrix.numblocks[0] > 1 else MatrixSource(matrix.compute())
    raise GateforestError(
        f"{described} is a {type(matrix).__name__}. Make it a NumPy, SciPy, Dask, HDF5 or Zarr array."
    )


def _is_array_of(module: str, matrix: Any) -> bool:
    return module in sys.modules and isinstance(matrix, sys.modules[module].Array)
