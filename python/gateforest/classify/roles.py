"""Which of a parent's cells train its forest, which calibrate it, and which only judge it."""

from enum import IntEnum

import numpy as np

BORROW_BELOW = 100


class Role(IntEnum):
    UNUSED = 0
    TRAINED = 1
    CALIBRATION = 2
    EVALUATION = 3
    EXTERNAL = 4
    OVERLAP = 5
    NOISE = 6


def hold_out(gated: np.ndarray, draws: np.ndarray, share: float) -> np.ndarray:
    """Sets aside `share` of each gate's cells and of the ungated: half to calibrate, half to evaluate."""
    size = np.bincount(gated + 1)[gated + 1]
    rank, half = ranks(gated, draws), np.floor(size * share / 2)
    return np.select([rank < half, rank < 2 * half], [Role.EVALUATION, Role.CALIBRATION], Role.UNUSED).astype(
        np.int8
    )


def ranks(groups: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Each cell's place within its group, in the order of the draws."""
    order = np.lexsort((draws, groups))
    rank = np.empty(len(order), dtype=np.intp)
    rank[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return rank


def capped(labels: np.ndarray, batches: np.ndarray, draws: np.ndarray, most: int) -> np.ndarray:
    """The positions of at most `most` cells, taken in turns from each class and, within it, batch."""
    in_batch = ranks(labels * (batches.max(initial=0) + 1) + batches, draws)
    return np.sort(np.argsort(ranks(labels, in_batch + draws) + draws, kind="stable")[:most])


def balancing_weights(labels: np.ndarray, batches: np.ndarray) -> np.ndarray:
    """Weights that bring classes, and batches within a class, towards equal say.

    They stop short of equal, at the square root, so that a handful of cells can't speak for a whole class.
    """
    group = labels * (batches.max(initial=0) + 1) + batches
    weights = np.bincount(group)[group] ** -0.5
    return weights / np.bincount(labels, weights)[labels] * np.bincount(labels)[labels] ** 0.5


def batch_groups(labels: np.ndarray, batches: np.ndarray, draws: np.ndarray) -> list[np.ndarray]:
    """Each batch's training cells, with cells of other batches where it has too few of a class."""
    groups = []
    for batch in np.unique(batches):
        own = batches == batch
        groups.append(np.flatnonzero(own | (ranks(labels, draws + ~own) < BORROW_BELOW)))
    return groups
