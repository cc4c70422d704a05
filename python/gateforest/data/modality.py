"""One kind of measurement, assembled from pieces that may cover different cells and features."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import scipy.sparse as sp

from ..names.matching import places_of
from .jobs import Job
from .sources import MatrixSource, Source, reading, stacked

Values = Literal["counts", "normalised"]
SLAB_ROWS = 200_000
BLOCK_ROWS = 4096


@dataclass(frozen=True)
class Piece:
    """A matrix with some of a modality's cells and features, such as one Seurat layer."""

    source: Source
    features: Sequence[str]
    """The name of each column that is used. Names may repeat."""
    cells: np.ndarray | None = None
    """For each row, the position of its cell in the data set or -1 to skip it. None: all, in order."""
    columns: np.ndarray | None = None
    """The ascending columns of the source that `features` names. None: all."""


class Modality:
    """Cells by features. What no piece covers is unmeasured, which is not the same as zero."""

    def __init__(self, pieces: Sequence[Piece], n_cells: int, values: Values = "counts") -> None:
        self.values = values
        self.pieces = pieces
        self.features, self._positions = _union([piece.features for piece in pieces])
        self.panel = np.full(n_cells, len(pieces), dtype=np.int32)
        """For each cell, its row of `panels`."""
        self.panels = np.zeros((len(pieces) + 1, len(self.features)), dtype=bool)
        """The features in each piece. The last row is for cells without this modality."""
        self._row = np.zeros(n_cells, dtype=np.intp)
        for i, piece in enumerate(pieces):
            cells = np.arange(n_cells) if piece.cells is None else np.asarray(piece.cells)
            rows = np.flatnonzero(cells >= 0)
            self.panel[cells[rows]] = i
            self._row[cells[rows]] = rows
            self.panels[i, self._positions[i]] = True

    @cached_property
    def places(self) -> dict[str, tuple[int, ...]]:
        return places_of(self.features)

    def of(self, rows: np.ndarray) -> Modality:
        """Some of the cells, on the same pieces."""
        part = copy(self)
        part.panel, part._row = self.panel[rows], self._row[rows]
        return part

    def sparse(self, rows: np.ndarray, columns: np.ndarray | None = None) -> sp.csr_matrix:
        """Stored values as float32, with rows and distinct columns as ordered. Unmeasured reads as 0."""
        return self.sparse_job(rows, columns).result()

    def dense(self, rows: np.ndarray, columns: np.ndarray | None = None) -> np.ndarray:
        """Like `sparse`, with NaN where a feature is unmeasured."""
        return self.dense_job(rows, columns).result()

    def sparse_job(self, rows: np.ndarray, columns: np.ndarray | None = None) -> Job:
        width = len(self.features) if columns is None else len(columns)
        parts, order = [], []
        for i in np.unique(self.panel[rows]):
            at = np.flatnonzero(self.panel[rows] == i)
            at = at[np.argsort(self._row[rows[at]], kind="stable")]
            if i == len(self.pieces):
                parts.append(_zeros(len(at), width))
            else:
                parts.append(self._read_piece(i, self._row[rows[at]], columns, width))
            order.append(at)
        return Job(_in_order, *parts, asked=np.concatenate(order)) if parts else _zeros(0, width)

    def dense_job(self, rows: np.ndarray, columns: np.ndarray | None = None) -> Job:
        if self.in_memory:
            return Job(self._dense_in_memory, rows=rows, columns=columns).kept_here()
        measured = self.panels if columns is None else self.panels[:, columns]
        return Job(_with_gaps, self.sparse_job(rows, columns), measured=measured, panel=self.panel[rows])

    def sums_job(self, rows: np.ndarray, weights: np.ndarray) -> Job:
        """For each cell: the sum of its absolute values, and their sum by the features' `weights`."""
        if self._is_large_and_sparse:
            return Job(self._sums_in_memory, rows=rows, weights=weights).kept_here()
        return Job(_sums, self.sparse_job(rows), weights=weights)

    def moments(self, rows: np.ndarray, groups: np.ndarray, factors: np.ndarray) -> np.ndarray:
        """As `block_moments` gives them for these cells' stored values."""
        if not self._is_large_and_sparse:
            return block_moments(self.sparse(rows), groups, factors)
        found = np.zeros((groups.max(initial=0) + 1, len(self.features), 3))
        for i, at, own in self._by_piece(rows):
            feature = self._by_column(i, np.arange(len(self.features)), -1)
            part = _moments(self._matrices[i].matrix, own, at, groups, factors)
            if len(at) == len(rows) and np.array_equal(feature, np.arange(len(self.features))):
                return part
            found[:, feature[feature >= 0]] += part[:, feature >= 0]
        return found

    @property
    def in_memory(self) -> bool:
        """Then any thread may read it."""
        return len(self._matrices) == len(self.pieces)

    @property
    def _is_large_and_sparse(self) -> bool:
        """Then compiled loops read the matrices where they lie."""
        return self.in_memory and all(source.is_large_and_sparse for source in self._matrices)

    @property
    def _matrices(self) -> list[MatrixSource]:
        return [piece.source for piece in self.pieces if isinstance(piece.source, MatrixSource)]

    def _by_piece(self, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Each piece that has some of the cells, where those are among `rows`, and their rows in it."""
        panel = self.panel[rows]
        for i in np.flatnonzero(np.bincount(panel, minlength=1)[: len(self.pieces)]).tolist():
            at = np.flatnonzero(panel == i)
            yield i, at, self._row[rows[at]]

    def _by_column(self, i: int, by_feature: np.ndarray, otherwise: int) -> np.ndarray:
        """Values for the modality's features, for the columns of a piece's source."""
        piece = self.pieces[i]
        values = np.full(piece.source.shape[1], otherwise, dtype=by_feature.dtype)
        values[slice(None) if piece.columns is None else piece.columns] = by_feature[self._positions[i]]
        return values

    def _dense_in_memory(self, rows: np.ndarray, columns: np.ndarray | None) -> np.ndarray:
        columns = np.arange(len(self.features)) if columns is None else columns
        place = np.full(len(self.features), -1, dtype=np.int32)
        place[columns], parts = np.arange(len(columns)), []
        for i, at, own in self._by_piece(rows):
            part = self._matrices[i].dense(own, self._by_column(i, place, -1), len(columns))
            part[:, ~self.panels[i, columns]] = np.nan
            if len(at) == len(rows):
                return part
            parts.append((at, part))
        block = np.full((len(rows), len(columns)), np.nan, dtype=np.float32)
        for at, part in parts:
            block[at] = part
        return block

    def _sums_in_memory(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        from .kernel import sum_rows

        sums = np.zeros((len(rows), 2))
        for i, at, own in self._by_piece(rows):
            matrix = self._matrices[i].matrix
            sums[at] = sum_rows(
                matrix.data, matrix.indices, matrix.indptr, own, self._by_column(i, weights, 0)
            )
        return sums

    def _read_piece(self, i: int, rows: np.ndarray, columns: np.ndarray | None, width: int) -> Job:
        piece, target = self.pieces[i], self._positions[i]
        stored = piece.columns
        if columns is not None:
            place = np.full(len(self.features), -1)
            place[columns] = np.arange(width)
            wanted = np.flatnonzero(place[target] >= 0)
            target, stored = place[target[wanted]], wanted if stored is None else stored[wanted]
        if not len(target):
            return _zeros(len(rows), width)
        in_place = np.array_equal(target, np.arange(len(target)))
        moved = None if in_place else target.astype(np.int32)
        return Job(_placed, reading(piece.source, rows, stored), target=moved, width=width)


def block_moments(block: Any, groups: np.ndarray, factors: np.ndarray | None = None) -> np.ndarray:
    """Groups by columns by three: sums, sums of squares, and signatures that order columns without names.

    A row with a factor above 0 holds counts, which are scaled by it and logged.
    """
    rows = np.arange(len(groups))
    return _moments(
        sp.csr_matrix(block), rows, rows, groups, np.zeros(len(rows)) if factors is None else factors
    )


def _moments(
    matrix: sp.csr_matrix, rows: np.ndarray, at: np.ndarray, groups: np.ndarray, factors: np.ndarray
) -> np.ndarray:
    """The matrix's `rows` are the cells `at` these places of `groups` and `factors`."""
    from .kernel import add_moments

    found = np.zeros((groups.max(initial=0) + 1, matrix.shape[1], 3))
    by_cell = groups[at].astype(np.intp), np.sqrt(at + 1), factors[at].astype(np.float32)
    add_moments(matrix.data, matrix.indices, matrix.indptr, rows, *by_cell, found)
    return found


def _zeros(rows: int, width: int) -> Job:
    return Job.of(sp.csr_matrix((rows, width), dtype=np.float32))


def _placed(values: Any, target: np.ndarray | None, width: int) -> sp.csr_matrix:
    block = sp.csr_matrix(values, dtype=np.float32)
    indices = block.indices if target is None else target[block.indices]
    return sp.csr_matrix((block.data, indices, block.indptr), shape=(block.shape[0], width))


def _in_order(*parts: sp.csr_matrix, asked: np.ndarray) -> sp.csr_matrix:
    block = stacked(*parts)
    return block if (np.diff(asked) > 0).all() else block[np.argsort(asked)]


def _sums(block: sp.csr_matrix, weights: np.ndarray) -> np.ndarray:
    block = sp.csr_matrix((np.nan_to_num(block.data).astype(float), block.indices, block.indptr), block.shape)
    return np.c_[abs(block) @ np.ones(len(weights)), block @ weights]


def _with_gaps(stored: sp.csr_matrix, measured: np.ndarray, panel: np.ndarray) -> np.ndarray:
    block = stored.toarray()
    block[~measured[panel]] = np.nan
    return block


def row_blocks(n_rows: int) -> Iterator[slice]:
    """Slices that cover `n_rows` in pieces small enough to hold densely."""
    for start in range(0, n_rows, BLOCK_ROWS):
        yield slice(start, min(start + BLOCK_ROWS, n_rows))


def in_slabs(work: Callable[[slice], Sequence[np.ndarray]], n_rows: int) -> list[np.ndarray]:
    """The arrays that `work` gives for all rows, without what it needs on the way being held for all."""
    if n_rows <= SLAB_ROWS:
        return list(work(slice(None)))
    whole: list[np.ndarray] = []
    for start in range(0, n_rows, SLAB_ROWS):
        parts = work(slab := slice(start, start + SLAB_ROWS))
        whole = whole or [np.empty((n_rows, *part.shape[1:]), part.dtype) for part in parts]
        for array, part in zip(whole, parts, strict=True):
            array[slab] = part
    return whole


def _union(panels: list[Sequence[str]]) -> tuple[list[str], list[np.ndarray]]:
    """All features, and where each piece's fall among them. Repeats of a name pair up in order."""
    index: dict[tuple[str, int], int] = {}
    positions = []
    for panel in panels:
        seen: dict[str, int] = {}
        where = []
        for name in map(str, panel):
            seen[name] = seen.get(name, 0) + 1
            where.append(index.setdefault((name, seen[name]), len(index)))
        positions.append(np.array(where, dtype=np.intp))
    return [name for name, _ in index], positions
