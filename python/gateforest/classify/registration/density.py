"""A binned density along an `Axis`, with the peaks and valleys that sampling noise can't explain."""

from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from .axis import counts_at

STEP = 0.05
GRID = np.arange(0, 16, STEP) + STEP / 2
MIN_BANDWIDTH = 0.15
MIN_PEAK_DISTANCE = 0.8
MIN_PROMINENCE = 0.12
_COARSE_BINS = 80  # above these, consecutive counts share a bin


class Valley(NamedTuple):
    position: float
    depth: float
    """0 if level with the lower of its two peaks, 1 if empty."""


class Density:
    """`counts` says that the positions come from whole counts, whose gaps must not read as valleys."""

    def __init__(self, positions: np.ndarray, weights: np.ndarray | None = None, *, counts: bool) -> None:
        bins = np.clip(positions / STEP, 0, len(GRID) - 1).astype(np.intp)
        self.mass = _histogram(bins, weights, counts)
        self._variance = self.mass if weights is None else _histogram(bins, weights**2, counts)
        self.total = float(self.mass.sum())
        self.cells = self.total**2 / max(self._variance.sum(), 1e-300)
        """The number of equally weighted cells that would be as informative."""
        self.bandwidth = max(MIN_BANDWIDTH, 0.75 * max(self.cells, 1) ** -0.2)

    @cached_property
    def curve(self) -> np.ndarray:
        return smoothed(self.mass, self.bandwidth / STEP)

    def share_above(self, position: float) -> float:
        return float(self.mass[position < GRID].sum() / max(self.total, 1e-300))

    @cached_property
    def peaks(self) -> np.ndarray:
        """The bins of the peaks that rise two standard errors above their surroundings."""
        from scipy.signal import find_peaks

        padded, found = find_peaks(np.r_[0, self.curve, 0], prominence=0)
        tops, rise = padded - 1, found["prominences"]
        sigma = self.bandwidth / STEP
        noise = smoothed(self._variance, sigma / np.sqrt(2)) / (2 * np.sqrt(np.pi) * sigma)
        height = self.curve[tops]
        return tops[
            ((rise > MIN_PROMINENCE * height) & (rise > 2 * np.sqrt(noise[tops])))
            | (height == self.curve.max())
        ]

    @cached_property
    def valleys(self) -> list[Valley]:
        """One between each pair of neighbouring peaks that are far enough apart, from left to right."""
        return [
            self._valley(left, right)
            for left, right in pairwise(self.peaks)
            if (right - left) * STEP >= MIN_PEAK_DISTANCE
        ]

    def _valley(self, left: int, right: int) -> Valley:
        stretch, rim = self.curve[left : right + 1], min(self.curve[left], self.curve[right])
        # The middle of the floor is steadier than its lowest point.
        floor = np.flatnonzero(stretch <= stretch.min() + 0.1 * (rim - stretch.min()))
        at = left + (floor[0] + floor[-1]) // 2
        return Valley(float(GRID[at]), float(1 - self.curve[at] / rim))


def smoothed(mass: np.ndarray, sigma: float) -> np.ndarray:
    """With a normal kernel of `sigma` bins."""
    return gaussian_filter1d(mass, sigma, mode="constant")


def _histogram(bins: np.ndarray, weights: np.ndarray | None, counts: bool) -> np.ndarray:
    mass = np.bincount(bins, weights, len(GRID)).astype(float)
    if counts:
        mass[:_COARSE_BINS] = mass[:_COARSE_BINS] @ _spreading()
    return mass


@cache
def _spreading() -> np.ndarray:
    """Spreads each bin over the stretch from half a count below it to half a count above."""
    edges = counts_at(np.arange(_COARSE_BINS + 1) * STEP)
    centre = np.maximum(counts_at(GRID[:_COARSE_BINS]), 0)[:, None]
    overlap = np.maximum(np.minimum(edges[1:], centre + 0.5) - np.maximum(edges[:-1], centre - 0.5), 0)
    return overlap / overlap.sum(axis=1, keepdims=True)
