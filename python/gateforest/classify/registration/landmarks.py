"""The negative and the positive peak of each antibody in each batch."""

from dataclasses import dataclass

import numpy as np

from .axis import Axis
from .density import GRID, Density

MIN_CELLS = 30
"""A batch with fewer cells takes its landmarks and thresholds from the other batches."""
MIN_PEAK_SHARE = 0.003
USUAL_DISTANCE = 2.5
"""From the negative to the positive peak, where no batch shows both."""


@dataclass
class Peaks:
    """Batches by antibodies, in log(1 + counts) or as given. NaN where there is no such peak."""

    negative: np.ndarray
    positive: np.ndarray
    depth: np.ndarray
    """Of the valley between them."""

    def followed_by(self, more: np.ndarray) -> Peaks:
        """`more` holds the negative and the positive peaks of further batches."""
        pairs = (self.negative, more[0]), (self.positive, more[1]), (self.depth, more[0] * np.nan)
        return Peaks(*map(np.vstack, pairs))


def find_peaks(values: np.ndarray, axis: Axis) -> tuple[float, float, float]:
    """The lowest peak, the highest and the depth of the valley between. A lone peak comes first."""
    density = Density(axis.position(values), counts=axis.counts)
    valleys = [
        v for v in density.valleys if MIN_PEAK_SHARE < density.share_above(v.position) < 1 - MIN_PEAK_SHARE
    ]
    if not valleys:
        return float(axis.value(GRID[np.argmax(density.curve)])), np.nan, np.nan
    low = GRID[np.argmax(density.curve * (valleys[0].position > GRID))]
    high = GRID[np.argmax(density.curve * (valleys[-1].position < GRID))]
    return float(axis.value(low)), float(axis.value(high)), max(valley.depth for valley in valleys)


def backgrounds(lowest: np.ndarray) -> np.ndarray:
    """Each batch's usual negative level. Most antibodies are negative on some of its cells."""
    levels = np.array([measured_median(row) for row in lowest])
    for _ in range(2):  # antibody by antibody, since a sorted batch is positive throughout for some
        own = np.array([measured_median(column) for column in (lowest - levels[:, None]).T])
        levels = np.array([measured_median(row) for row in lowest - own + measured_median(own)])
    return np.where(np.isnan(levels), measured_median(levels, 0.0), levels)


def place_lone_peaks(peaks: Peaks, offset: np.ndarray) -> None:
    """Makes a lone peak positive where it lies nearer the positive peaks of the other batches."""
    for column in range(peaks.negative.shape[1]):
        low, high = peaks.negative[:, column] - offset, peaks.positive[:, column] - offset
        both = ~np.isnan(high)
        if both.any():
            moved = ~both & (low > np.median(low[both] + 2 * high[both]) / 3)
            peaks.positive[moved, column] = peaks.negative[moved, column]
            peaks.negative[moved, column] = np.nan


def completed(peaks: Peaks, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both landmarks everywhere: what a batch lacks is borrowed from the others.

    `units` is the length of one unit of each antibody's axis.
    """
    negative, positive = peaks.negative.copy(), peaks.positive.copy()
    for column, (low, high) in enumerate(zip(negative.T, positive.T, strict=True)):
        distance = measured_median(high - low, USUAL_DISTANCE * units[column])
        low[:] = np.where(np.isnan(low), high - distance, low)
        low[np.isnan(low)] = measured_median(low, 0.0)
        high[:] = np.where(np.isnan(high), low + distance, high)
    return negative, positive


def measured_median(values: np.ndarray, default: float = np.nan) -> float:
    values = values[~np.isnan(values)]
    return float(np.median(values)) if len(values) else default
