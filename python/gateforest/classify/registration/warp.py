"""The monotone map from one antibody's values in one batch to the registered scale."""

import numpy as np

NEGATIVE, POSITIVE = 1.0, 3.0
REACH = 20.0
"""How far the outer knots lie beyond the landmarks, in halves of the distance between them."""


class Warp:
    """A monotone cubic through the knots, continued in straight lines beyond them."""

    def __init__(self, values: np.ndarray, registered: np.ndarray) -> None:
        from scipy.interpolate import PchipInterpolator

        self.values, self.registered = values, registered
        self._curve = PchipInterpolator(values, registered)
        self._slopes = np.diff(registered)[[0, -1]] / np.diff(values)[[0, -1]]

    @classmethod
    def through(cls, negative: float, positive: float, *, counts: bool) -> "Warp":
        """Takes the negative peak to 1 and the positive peak to 3. No count maps below 0."""
        reach = REACH * (positive - negative) / 2
        start = (min(0.0, negative - 1), 0.0) if counts else (negative - reach, NEGATIVE - REACH)
        return cls(
            np.array([start[0], negative, positive, positive + reach]),
            np.array([start[1], NEGATIVE, POSITIVE, POSITIVE + REACH]),
        )

    def __call__(self, values: np.ndarray | float) -> np.ndarray:
        inside = np.clip(values, self.values[0], self.values[-1], dtype=float)
        beyond = values - inside
        return self._curve(inside) + beyond * np.where(beyond < 0, *self._slopes)


def warped(values: np.ndarray, batches: np.ndarray, warps: dict[int, list[Warp]]) -> np.ndarray:
    """Cells by antibodies, each through its batch's warp for that column."""
    result = np.empty(values.shape, dtype=np.float32, order="F")
    for batch, by_column in warps.items():
        own = np.flatnonzero(batches == batch)
        for i, warp in enumerate(by_column):
            result[own, i] = warp(values[own, i])
    return result
