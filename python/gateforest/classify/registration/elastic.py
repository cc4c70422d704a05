"""Elastic registration: lining up whole distributions, for antibodies that have two peaks in no batch."""

import importlib.util
import sys

import numpy as np

from ...errors import GateforestError
from .density import smoothed
from .warp import Warp

POINTS = 64


def require_elastic() -> None:
    if importlib.util.find_spec("skfda") is None:
        raise GateforestError(
            f"Elastic registration needs scikit-fda. Install it with:\n"
            f"{sys.executable} -m pip install scikit-fda"
        )


def refine(samples: list[np.ndarray], warps: list[Warp]) -> list[Warp]:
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
