"""Matrices that stay in R's memory, or wherever R keeps them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from ...data import MatrixSource, Source
from ...data.sources import stacked

VALUES_A_BLOCK = 2**24
"""What a class on disk gives back may be dense, at 8 bytes a value."""


def layer_source(layer: Mapping[str, Any]) -> Source:
    """Cells by features, from a layer as seurat-read.R describes it."""
    shape = len(layer["cells"]), len(layer["features"])
    lent = layer["lend"]()
    return BlockSource(layer["read"], shape) if lent is None else MatrixSource(_view(lent, shape))


class BlockSource:
    """A matrix that R subsets on request."""

    def __init__(self, read_block: Callable[..., Any], shape: tuple[int, int]) -> None:
        self._read_block = read_block
        self.shape = shape

    def read(self, rows: np.ndarray, columns: np.ndarray | None) -> Any:
        width = self.shape[1] if columns is None else len(columns)
        step = max(VALUES_A_BLOCK // max(width, 1), 1)
        return stacked(*(self._block(rows[i : i + step], columns, width) for i in range(0, len(rows), step)))

    def _block(self, rows: np.ndarray, columns: np.ndarray | None, width: int) -> sp.csr_matrix:
        asked = [rows] if columns is None else [rows, columns]
        block = self._read_block(*(np.asarray(index, dtype=np.int32) + 1 for index in asked))
        return sp.csr_matrix(_view(block, (len(rows), width)), dtype=np.float32, copy=True)


def _view(packed: Mapping[str, Any], shape: tuple[int, int]) -> Any:
    """R's own memory, read-only. Its columns are our rows."""
    if "dense" in packed:
        return packed["dense"].T
    return sp.csr_matrix((packed["x"], packed["i"], packed["p"]), shape=shape)
