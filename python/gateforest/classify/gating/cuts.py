"""A marker's thresholds in one batch at one split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..registration.axis import PEAK_WIDTH
from .logic import UNKNOWN

VALLEY, GRADIENT, HIGH = "two peaks", "gradient", "mostly positive"
FLAT, DETECTED = "no positives", "detected"
HAND_SET, BORROWED, AUTOMATIC, ESTIMATED = "hand-set", "borrowed", "automatic", "estimated"
LEVELS = ("low", "negative", "centre", "positive", "high", "bright")
GAP = 0.2
"""A cell within this share of the way from the centre to either population is neither."""
WIDEST_GAP = 0.3
FEWEST_CELLS = 3
AMBIENT = 0.15
"""A gene is positive wherever it is detected, unless that holds for this share of its negative cells."""


@dataclass(frozen=True)
class Cut:
    """Levels in rising order: the typical negative, the gap with its centre, the typical positive."""

    low: float
    negative: float
    centre: float
    positive: float
    high: float
    shape: str
    depth: float = 0.0
    bright: float = np.nan
    source: str = AUTOMATIC

    @classmethod
    def between(
        cls, values: np.ndarray, sides: Sequence[np.ndarray], levels: np.ndarray, unit: float, *, gene: bool
    ) -> "Cut":
        """As many standard deviations from the negative cells as from the positive ones.

        `sides` weighs each cell as negative and as positive. A side without cells lies at its level.
        """
        sizes, usual = [side.sum() for side in sides], PEAK_WIDTH * unit
        (low, below), (high, above) = (
            _centre_and_spread(values, side * (size >= FEWEST_CELLS), level, usual)
            for side, size, level in zip(sides, sizes, levels, strict=True)
        )
        high = max(high, low + usual / 2)
        apart = (high - low) / (below + above)
        centre, depth = low + apart * below, max(1 - 2 * np.exp(-(apart**2) / 2), 0)
        shape = FLAT if sizes[1] < FEWEST_CELLS else HIGH if sizes[0] < FEWEST_CELLS else GRADIENT
        if gene and sides[0] @ (values > 0) <= AMBIENT * sizes[0]:
            return cls(-usual, 0.0, 5e-4, 1e-3, max(high, usual), DETECTED)
        gaps = np.minimum(GAP * np.array([centre - low, high - centre]), WIDEST_GAP * unit)
        numbers = np.array([low, centre - gaps[0], centre, centre + gaps[1], high]).tolist()
        return cls(*numbers, VALLEY if shape == GRADIENT and depth else shape, float(depth))  # type: ignore[call-arg]

    def with_bright(self, upper: "Cut") -> "Cut":
        """`upper` parts the dim cells from the bright ones."""
        return replace(self, bright=max(upper.centre, self.positive))

    def mapped(self, convert: Callable[[np.ndarray], np.ndarray]) -> "Cut":
        """The same cut on another scale."""
        levels = convert(np.array([getattr(self, level) for level in LEVELS]))
        return replace(self, **dict(zip(LEVELS, levels.tolist(), strict=True)))

    def aligned(self, values: np.ndarray) -> np.ndarray:
        """1 at the negative cells' middle, 2 at the centre and 3 at the positive cells' middle."""
        offset = values - self.centre
        return 2 + offset / np.where(offset < 0, self.centre - self.low, self.high - self.centre)


def _centre_and_spread(
    values: np.ndarray, weights: np.ndarray, level: float, usual: float
) -> tuple[float, float]:
    """With one made-up cell at the level, and five of the usual spread."""
    centre = (weights @ values + level) / (weights.sum() + 1)
    return centre, np.sqrt((weights @ (values - centre) ** 2 + 5 * usual**2) / (weights.sum() + 5))


def sign_truth(sign: str, values: np.ndarray, negative: float, positive: float, bright: float) -> np.ndarray:
    """Negative up to the first threshold, positive from the second, bright from the third."""
    values = np.asarray(values, dtype=float)
    if sign == "++":
        truth = 1.0 * (values >= bright)
    else:
        truth = np.select([values <= negative, values >= positive], [0.0, 1.0], UNKNOWN)
    return np.where(np.isnan(values), np.nan, 1 - truth if sign == "-" else truth)
