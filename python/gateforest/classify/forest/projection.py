"""One weighted sum of many noisy features for each class, which a tree can use in a single step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dtrtri

from ...threads import in_blocks

RIDGE, BAND = 0.3, 96


@dataclass(frozen=True)
class Projection:
    centre: np.ndarray
    weights: np.ndarray
    """Features by classes."""

    @classmethod
    def fit(cls, values: np.ndarray, labels: np.ndarray) -> Projection:
        """Ridge regression on class membership, or on the columns of a matrix of `labels`."""
        return _Ridge(values, labels).projection

    @classmethod
    def fit_and_score(
        cls, values: np.ndarray, labels: np.ndarray, threads: int = 1
    ) -> tuple[Projection, np.ndarray]:
        """Also each cell's scores as if it had been left out."""
        ridge = _Ridge(values, labels, threads)

        def leverage_of(part: slice) -> np.ndarray:
            # In bands, since half of the triangle is zeros.
            ends = range(BAND, len(ridge.root) + BAND, BAND)
            bands = (ridge.root[end - BAND : end, :end] @ ridge.design[part, :end].T for end in ends)
            return np.sum([np.einsum("ij,ij->j", band, band) for band in bands], axis=0)

        leverage = np.concatenate(in_blocks(leverage_of, len(values), threads))[:, None]
        return ridge.projection, (ridge.design @ ridge.weights - leverage * ridge.targets) / (1 - leverage)

    def __call__(self, values: np.ndarray, columns: Sequence[int] | np.ndarray | None = None) -> np.ndarray:
        """An unmeasured feature counts as average, and a cell with none of them has no scores."""
        from .kernel import project

        columns = np.arange(values.shape[1]) if columns is None else columns
        columns, centre = np.array(columns, dtype=np.uint32), self.centre.astype(np.float32)
        weights = np.array(self.weights.T, dtype=np.float32, order="C")
        return project(by_feature(values), columns, centre, weights).T


def by_feature(values: np.ndarray) -> np.ndarray:
    """As the compiled loops take them. A `FeatureReader` lays them out so, and then nothing is copied."""
    return np.require(values.T, np.float32, ["C", "W"])


class _Ridge:
    """In single precision, which halves the time and is ample for a score."""

    def __init__(self, values: np.ndarray, labels: np.ndarray, threads: int = 1) -> None:
        design = np.array(values, dtype=np.float32)
        if np.isnan(centre := design.mean(axis=0, dtype=float)).any():
            centre = np.nansum(design, axis=0, dtype=float) / np.maximum((~np.isnan(design)).sum(axis=0), 1)
            design = np.where(np.isnan(design), centre.astype(np.float32), design)
        design -= (centre := centre.astype(np.float32))
        spread = np.sqrt(np.einsum("ij,ij->j", design, design) / len(design)) + np.float32(0.1)
        design /= spread
        members = (labels if labels.ndim == 2 else np.eye(labels.max() + 1)[labels]).astype(np.float32)
        self.design, self.targets = design, members - members.mean(axis=0)
        penalty = (10 + RIDGE * len(design)) * np.eye(len(centre))
        products = sum(in_blocks(lambda p: design[p].T @ design[p], len(design), threads), penalty)
        self.root = dtrtri(np.linalg.cholesky(products), lower=True)[0].astype(np.float32)
        """A lower triangle. `root.T @ root` is the inverse of the features' products."""
        self.weights = self.root.T @ (self.root @ (design.T @ self.targets))
        self.projection = Projection(centre, self.weights / spread[:, None])
