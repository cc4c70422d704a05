"""From a forest's votes to probabilities."""

from dataclasses import dataclass

import numpy as np

GRID = np.linspace(0, 1, 101)
PRIOR_CELLS = 20
VOTE_SHARE = 0.02


@dataclass(frozen=True)
class Calibration:
    """For each class, the probability at each vote on `GRID`."""

    curves: np.ndarray

    @classmethod
    def fit(cls, votes: np.ndarray, targets: np.ndarray, weights: np.ndarray | float = 1) -> Calibration:
        """Isotonic regression of each class against the rest. `targets` may be shares.

        A few made-up cells whose vote is their probability steady the curve where real ones are scarce.
        """
        from scipy.optimize import isotonic_regression

        weights, curves = (
            np.r_[np.ones(len(votes)) * weights, np.full(len(GRID), PRIOR_CELLS / len(GRID))],
            [],
        )
        for vote, target in zip(votes.T, targets.T, strict=True):
            levels, level = np.unique(np.r_[vote, GRID].round(6), return_inverse=True)
            sizes = np.bincount(level, weights)
            means = np.bincount(level, weights * np.r_[target, GRID]) / sizes
            curves.append(np.interp(GRID, levels, isotonic_regression(means, weights=sizes).x))
        return cls(np.clip(curves, 0, 1).astype(np.float32))

    def __call__(self, votes: np.ndarray) -> np.ndarray:
        curved = np.column_stack(
            [np.interp(v, GRID, curve) for v, curve in zip(votes.T, self.curves, strict=True)]
        )
        # Isotonic curves have flat steps; a little of the vote keeps the classes in order there.
        mixed = (1 - VOTE_SHARE) * curved + VOTE_SHARE * votes + 1e-9
        return mixed / mixed.sum(axis=1, keepdims=True)
