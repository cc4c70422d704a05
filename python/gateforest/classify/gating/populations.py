"""Small groups of alike cells. A group's mean shows a marker that is too faint to read in one cell."""

import numpy as np
import scipy.sparse as sp

from .sample import Sample

POPULATIONS, ROUNDS, STARTS = 24, 12, 4
SEED_SHARE = 0.005


class Populations:
    """`groups` is each cell's population. `redrawn` holds other groupings, to even out the luck of one."""

    def __init__(self, sample: Sample) -> None:
        self.sample, values = sample, sample.space.values
        positions, scores = sample.space.positions(), sample.ranking(sample.space.denoised, sample.given)
        best = np.argsort(-scores, axis=0, kind="stable")[: max(3, int(SEED_SHARE * len(scores)))]
        groups, *self.redrawn = (
            _by_hand(_k_means(positions, positions[best].mean(axis=0), start), sample)
            for start in range(STARTS)
        )
        self.groups, self.sizes, means = groups, np.bincount(groups), group_means(values, groups)
        self.levels, self.errors = sample.levels(
            means, (values - means[groups]).var(axis=0) / self.sizes[:, None]
        )
        self.given = group_means(sample.given, groups)


def _by_hand(groups: np.ndarray, sample: Sample) -> np.ndarray:
    """No population straddles a line that the user drew."""
    for truth in sample.given.T[~np.isnan(sample.given[0])]:
        groups = renumbered(3 * groups + (2 * truth).astype(int))
    return groups


def _k_means(positions: np.ndarray, seeds: np.ndarray, start: int) -> np.ndarray:
    """One population starts at each gate's best cells, lest a rare subset be lost.

    Those are the `seeds`. The start is fixed, so that thresholds don't depend on the run's seed.
    """
    from .kernel import k_means

    count = int(np.ceil(min(max(POPULATIONS, 3 * len(seeds)), np.sqrt(len(positions)))))
    draws = np.random.default_rng(start).random(max(count - len(seeds), 0))
    return renumbered(k_means(np.ascontiguousarray(positions), np.ascontiguousarray(seeds), draws, ROUNDS))


def renumbered(groups: np.ndarray) -> np.ndarray:
    """From 0, without gaps."""
    return (np.cumsum(np.bincount(groups) > 0) - 1)[groups]


def group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    members = sp.csc_matrix((np.ones(len(groups), values.dtype), groups, np.arange(len(groups) + 1)))
    return members @ values / np.bincount(groups)[:, None]
