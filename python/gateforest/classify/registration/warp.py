"""The monotone map from one antibody's values in one batch to the registered scale."""

import importlib.util
import sys
from collections.abc import Sequence

import numpy as np

from ...errors import GateforestError
from .density import smoothed

NEGATIVE, POSITIVE = 1.0, 3.0
REACH = 20.0
"""How far the outer knots lie beyond the landmarks, in halves of the distance between them."""


class Warp:
    """A monotone cubic through the knots, continued in straight lines beyond them."""

    def __init__(self, values: np.ndarray, registered: np.ndarray) -> None:
        from scipy.interpolate import PchipInterpolator

        self.values, self.registered = values, registered
        lines = np.c_[np.zeros((2, 2)), (np.diff(registered) / np.diff(values))[[0, -1]], registered[[0, -1]]]
        cubics = np.vstack([lines[0], PchipInterpolator(values, registered).c.T, lines[1]])
        self.pieces = np.column_stack([np.r_[values[0], values], cubics])
        """Each one's start and coefficients, the highest first. The first runs backwards from its start."""

    @classmethod
    def through(cls, negative: float, positive: float, *, counts: bool) -> Warp:
        """Takes the negative peak to 1 and the positive peak to 3. No count maps below 0."""
        reach = REACH * (positive - negative) / 2
        start = (min(0.0, negative - 1), 0.0) if counts else (negative - reach, NEGATIVE - REACH)
        return cls(
            np.array([start[0], negative, positive, positive + reach]),
            np.array([start[1], NEGATIVE, POSITIVE, POSITIVE + REACH]),
        )

    def __call__(self, values: np.ndarray | float) -> np.ndarray:
        column = np.array(values, dtype=float).reshape(-1, 1)
        return warped(column, np.zeros(len(column)), self.pieces[None, None]).reshape(np.shape(values))


def stacked(warps: Sequence[Sequence[Warp]], batches: int) -> np.ndarray:
    """From warps by antibody and batch to their pieces by batch and antibody, filled up with unused ones."""
    most = max((len(warp.pieces) for own in warps for warp in own), default=0)
    pieces = np.full((batches, len(warps), most, 5), np.inf)
    for column, own in enumerate(warps):
        for batch, warp in enumerate(own):
            pieces[batch, column, : len(warp.pieces)] = warp.pieces
    return pieces


def warped(values: np.ndarray, batches: np.ndarray, pieces: np.ndarray) -> np.ndarray:
    """Cells by antibodies, each through its batch's warp for that column. `pieces` come from `stacked`."""
    from .kernel import evaluate

    result = np.empty(values.shape, dtype=values.dtype)
    evaluate(np.require(values, None, ["C", "W"]), batches.astype(np.intp), pieces, result)
    return result


POINTS = 64
"""Elastic registration lines up whole distributions at this many points, for antibodies without peaks."""


def require_elastic() -> None:
    if importlib.util.find_spec("skfda") is None:
        raise GateforestError(
            f"Elastic registration needs scikit-fda. Install it with:\n"
            f"{sys.executable} -m pip install scikit-fda"
        )


def elastic_warps(samples: list[np.ndarray], warps: list[Warp]) -> list[Warp]:
    """Each batch's warp, followed by the one that best matches its distribution to the mean of all."""
    from skfda import FDataGrid
    from skfda.preprocessing.registration import FisherRaoElasticRegistration

    registered = [warp(sample) for warp, sample in zip(warps, samples, strict=True)]
    low, high = np.quantile(np.concatenate(registered), [0.001, 0.999]) + np.array([-0.5, 0.5])
    grid, step = np.linspace(low, high, POINTS, retstep=True)
    edges = np.r_[grid - step / 2, high + step / 2]
    curves = np.array([smoothed(np.histogram(r, edges)[0] / len(r), 2) for r in registered])
    # Cumulative curves: scikit-fda matches slopes, and those of a density say little away from its peaks.
    curves, unit = np.cumsum(curves, axis=1), np.linspace(0, 1, POINTS)
    method = FisherRaoElasticRegistration(template=FDataGrid(curves.mean(axis=0), unit), penalty=0.01)
    method.fit_transform(FDataGrid(curves, unit))
    refined = []
    for warp, sample, source in zip(warps, samples, method.warping_(unit)[..., 0], strict=True):
        knots = np.linspace(sample.min() - 0.5, sample.max() + 0.5, POINTS)
        before = warp(knots)
        refined.append(
            Warp(
                knots, before + np.interp(before, low + source * (high - low), (unit - source) * (high - low))
            )
        )
    return refined
