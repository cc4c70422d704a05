"""One batch's cells as the antibody check sees them, and what the other features predict of each antibody."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...data import PROTEIN, RNA
from ...data.screened import PANEL, Screened
from ..registration.axis import PEAK_WIDTH, Axis

SHARES_OF_POSITIVES = (0.005, 0.02, 0.08, 0.25, 0.5)
SHARE_OF_NEGATIVES, MIN_GROUP = 0.3, 8
STANDARD_ERRORS = 2.5
RIDGE = 0.05


@dataclass
class Sample:
    """Cells by antibodies."""

    values: np.ndarray
    """On each antibody's `Axis`, less the cell's non-specific binding. An unmeasured antibody is constant."""
    stickiness: np.ndarray
    """That non-specific binding."""
    detected: np.ndarray
    """Whether a gene of the antibody's antigen was detected in the cell."""
    is_first_half: np.ndarray

    @classmethod
    def of(cls, data: Screened, rows: np.ndarray, genes: list[np.ndarray]) -> Sample:
        """`rows` are in a random order. `genes` are each antibody's columns among the genes."""
        ascending, is_first_half = np.sort(rows), np.argsort(rows) % 2 == 0
        logs, counts = data.read(PROTEIN, ascending), data.is_counts(PROTEIN)
        logs = np.where(np.isnan(logs), np.nan_to_num(np.fmin.reduce(logs)), logs)
        positions = np.array(
            [Axis.of(column, counts=counts).position(column) for column in logs.T], np.float32
        )
        detected = np.zeros(logs.shape, np.float32)
        if len(columns := np.unique(np.concatenate(genes))):
            is_seen = data.read(RNA, ascending, columns) > 0
            for antibody, of_antigen in enumerate(genes):
                detected[:, antibody] = is_seen[:, np.searchsorted(columns, of_antigen)].any(axis=1)
        stickiness = _stickiness(positions.T)
        return cls(positions.T - stickiness, stickiness, detected, is_first_half)

    @cached_property
    def features(self) -> np.ndarray:
        """Antibodies, then genes, centred. With the stickiness, which would leak each into the rest."""
        joined = np.hstack([self.values + self.stickiness, self.detected])
        return (joined - joined.mean(axis=0)) * (np.ptp(joined, axis=0) > 1e-4)

    @cached_property
    def weights(self) -> np.ndarray:
        """For each half of the cells, features by features: each one's ridge regression on all others."""
        varying, width = np.flatnonzero(self.features.any(axis=0)), self.features.shape[1]
        weights = np.zeros((2, width, width), np.float32)
        for table, half in zip(weights, (self.is_first_half, ~self.is_first_half), strict=True):
            part = self.features[np.ix_(half, varying)]
            penalty = RIDGE * len(part) + len(varying) + 1
            precision = np.linalg.inv((part.T @ part).astype(float) + penalty * np.eye(len(varying)))
            table[np.ix_(varying, varying)] = np.eye(len(varying)) - precision / np.diag(precision)
        return weights

    @cached_property
    def predicted(self) -> list[np.ndarray]:
        """Each antibody from all other features, and each gene from all but itself and its antibody.

        Each half of the cells is predicted by the other, so a prediction holds nothing of the value's noise.
        """
        predicted, antibodies = np.empty_like(self.features), np.arange(self.values.shape[1])
        for table, half in zip(self.weights.copy(), (~self.is_first_half, self.is_first_half), strict=True):
            table[antibodies, antibodies + len(antibodies)] = 0
            predicted[half] = self.features[half] @ table
        return np.hsplit(predicted, 2)


def best_groups(scores: np.ndarray, *versions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each column, masks of the highest and the lowest scoring cells whose values differ most.

    Also that difference, less what chance could add, in whichever of the values' `versions` it is least.
    Either group may be a rare one.
    """
    (cells, width), order = scores.shape, np.argsort(np.ascontiguousarray(scores.T))
    shares = [(share, SHARE_OF_NEGATIVES) for share in SHARES_OF_POSITIVES]
    shares += [(SHARE_OF_NEGATIVES, share) for share in SHARES_OF_POSITIVES[1:3]]
    high, low = np.clip(np.array(shares).T * cells, np.clip(cells // 2, 1, MIN_GROUP), None).astype(int)
    ranks = np.arange(cells)[:, None]
    weights = np.hstack([(ranks >= cells - high) / high, (ranks < low) / low]).astype(np.float32)

    def rises_of(values: np.ndarray) -> np.ndarray:
        ordered = np.take_along_axis(values.T, order, axis=1)
        means = ordered @ weights
        # Without a floor, a handful of equal values would pass for certain.
        variances = np.maximum(
            ordered**2 @ weights - means**2, np.minimum(values.var(axis=0), PEAK_WIDTH**2)[:, None]
        )
        errors = np.sqrt(np.add(*np.hsplit(variances / np.r_[high, low], 2)))
        return np.subtract(*np.hsplit(means, 2)) - STANDARD_ERRORS * errors

    rises = np.min(list(map(rises_of, versions)), axis=0)
    best, antibodies = rises.argmax(axis=1), np.arange(width)
    lowest_high, highest_low = (
        scores[order[antibodies, at], antibodies] for at in (cells - high[best], low[best] - 1)
    )
    return scores >= lowest_high, scores <= highest_low, rises.max(axis=1).clip(0)


def mean_of(values: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Each column's mean over its own mask of the cells, or 0 if that is empty."""
    return (values * cells).sum(axis=0) / np.maximum(cells.sum(axis=0), 1)


def _stickiness(values: np.ndarray) -> np.ndarray:
    """Any one cell is negative for most antibodies, so the lower ones show how much sticks to it."""
    centred = values - np.median(values, axis=0)
    if (width := len(varying := np.flatnonzero(centred.any(axis=0)))) < PANEL:
        return np.zeros_like(values)
    sticky = np.sort(centred[:, varying])[:, width // 6 : width // 2].mean(axis=1)
    sticky -= sticky.mean()
    return np.outer(sticky, np.clip(sticky @ centred / (sticky @ sticky + 1e-6), 0, 1))
