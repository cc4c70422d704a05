"""Linear embeddings, fitted on a sample of the cells and applied to all by blocks."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.linalg import eigh
from scipy.sparse.linalg import eigsh

from ...data.modality import row_blocks
from ...threads import in_blocks

FITTED_CELLS, LARGEST_SCORE = 20_000, 10
Reader = Callable[[np.ndarray], np.ndarray]
"""Gives cells by features for some rows."""


@dataclass(frozen=True)
class Components:
    centre: np.ndarray
    spread: np.ndarray
    loadings: np.ndarray
    """Features by dimensions."""

    @classmethod
    def principal(
        cls, values: np.ndarray, spread: np.ndarray, dimensions: int, threads: int = 1
    ) -> Components:
        return cls._fit(values, spread, dimensions, lambda scores: scores, threads)

    @classmethod
    def supervised(
        cls, values: np.ndarray, spread: np.ndarray, dimensions: int, graph: sp.csr_matrix, threads: int = 1
    ) -> Components:
        """The directions in which the cells that `graph` joins agree most (Barshan et al. 2011)."""
        return cls._fit(values, spread, dimensions, lambda scores: graph @ scores, threads)

    @classmethod
    def _fit(
        cls, values: np.ndarray, spread: np.ndarray, dimensions: int, kernel: Reader, threads: int = 1
    ) -> Components:
        centre, spread = values.mean(axis=0, dtype=float).astype(np.float32), spread.astype(np.float32)
        scores = standard_scores(values, centre, spread)
        scores -= scores.mean(axis=0)
        product = _symmetric_product(scores, kernel, threads)
        vectors = leading_vectors(product, dimensions, min(scores.shape))
        # Few cells span few directions. In the others they have no spread, and new cells would seem far off.
        strengths = ((product @ vectors) * vectors).sum(axis=0)
        kept = max(int((strengths > 1e-5 * strengths[0]).sum()), 2)
        return cls(centre, spread, np.ascontiguousarray(vectors[:, :kept]))

    def project(self, values: np.ndarray) -> np.ndarray:
        return standard_scores(values, self.centre, self.spread) @ self.loadings

    def project_rows(self, read: Reader, rows: np.ndarray) -> np.ndarray:
        return np.vstack([self.project(read(rows[part])) for part in row_blocks(len(rows))])


def standard_scores(values: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """An unmeasured value counts as average."""
    scores = values - centre
    scores /= spread
    scores[np.isnan(scores)] = 0
    return np.clip(scores, -LARGEST_SCORE, LARGEST_SCORE, out=scores)


def _symmetric_product(one: np.ndarray, kernel: Reader, threads: int) -> np.ndarray:
    """`one.T @ kernel(one)`, from its lower triangle alone."""
    lower = np.zeros((one.shape[1],) * 2, dtype=np.float32)

    def task(block: slice) -> None:
        lower[block.start :, block] = one[:, block.start :].T @ kernel(one[:, block])

    in_blocks(task, len(lower), threads, 256)
    return np.tril(lower) + np.tril(lower, -1).T


def leading_vectors(symmetric: np.ndarray, count: int, rank: int = 0) -> np.ndarray:
    """Eigenvectors as columns, the largest eigenvalue first, each with its largest entry positive."""
    size = len(symmetric)
    if rank > 20 * count:  # Lanczos is several times faster for so few of them
        values, vectors = eigsh(symmetric, count, which="LA", v0=np.ones(size), tol=1e-5)
    else:
        values, vectors = eigh(symmetric, subset_by_index=(max(size - count, 0), size - 1))
    vectors = vectors[:, np.argsort(values, kind="stable")[::-1]]
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])])
    return np.ascontiguousarray(vectors * signs, dtype=np.float32)
