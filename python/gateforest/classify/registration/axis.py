"""The scale on which peaks are found: one where a stained population is about equally wide at any level.

Every distance in `density`, `landmarks` and `gating` is in its units. For high counts, one unit is a
factor of e.
"""

from dataclasses import dataclass

import numpy as np

PEAK_WIDTH = 0.45
"""The standard deviation of one population, from count noise and staining alone."""
_DISPERSION = PEAK_WIDTH**2


def stabilised(counts: np.ndarray) -> np.ndarray:
    """Anscombe's transform for negative binomial counts."""
    return 2 * np.arcsinh(np.sqrt(_DISPERSION * (counts + 0.5)))


def counts_at(position: np.ndarray) -> np.ndarray:
    return np.sinh(position / 2) ** 2 / _DISPERSION - 0.5


_ZERO = float(stabilised(np.array(0.0)))


@dataclass(frozen=True)
class Axis:
    """Maps log(1 + counts), or values on any other scale, to positions and back."""

    counts: bool = True
    origin: float = 0.0
    unit: float = 1.0

    @classmethod
    def of(cls, values: np.ndarray, *, counts: bool) -> Axis:
        """Values that are not counts are scaled by the width of their densest part."""
        values = values[~np.isnan(values)]
        if counts or not len(values):
            return cls(counts)
        levels = np.quantile(values.astype(float), np.linspace(0.005, 0.995, 100))
        sigma = (levels[30:] - levels[:-30]).min() / 0.77  # the middle 30% of a normal peak
        sigma *= 1 + 4 / np.sqrt(len(values))  # among few cells, some part is dense by chance
        unit = max(sigma / PEAK_WIDTH, (levels[-1] - levels[0]) / 10) or 1.0
        return cls(False, levels[0] - unit, unit)

    def position(self, values: np.ndarray | float) -> np.ndarray:
        values = np.asarray(values, dtype=float)
        if not self.counts:
            return (values - self.origin) / self.unit
        return stabilised(np.expm1(np.maximum(values, 0))) + np.minimum(values, 0)

    def value(self, position: np.ndarray | float) -> np.ndarray:
        position = np.asarray(position, dtype=float)
        if not self.counts:
            return position * self.unit + self.origin
        return np.log1p(counts_at(np.maximum(position, _ZERO))) + np.minimum(position - _ZERO, 0)
