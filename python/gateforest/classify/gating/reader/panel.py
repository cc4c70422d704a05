"""What a batch's antibodies show together: their background, their brightness and what sticks to a cell."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from ....data.screened import PANEL
from .description import USUAL_CONTRAST, bands

MOST_COMPONENTS = 16
NO_PANEL = np.array([0, USUAL_CONTRAST, USUAL_CONTRAST, 0])
"""The `summary` that stands in for a marker that is no antibody."""


class Panel(NamedTuple):
    units: np.ndarray
    """For each antibody, the distance that stands for one natural-log unit of counts."""
    usual: np.ndarray
    """For each antibody, a level between its lowest and its middle cells, in its unit."""
    summary: np.ndarray
    """Rows by antibodies: the usual background, the height of the brightest antibodies above it, their
    contrast, and the number of antibodies. The first three are in each antibody's unit."""

    @classmethod
    def of(cls, values: np.ndarray, *, counts: bool) -> Panel:
        """`values` are antibodies by cells, as log counts or on any other scale."""
        low, middle, high, top = bands(values)
        ranges, background, brightest = (high + top) / 2 - low, np.median(low), max(3, len(low) // 10)
        height, contrast = (np.sort(rise)[-brightest:].mean() for rise in (high - background, ranges))
        # Channels usually share one scale, but scatter channels and scaled data don't.
        units = np.ones(len(low)) if counts else np.clip(contrast, ranges / 1.5, ranges * 3) / USUAL_CONTRAST
        units = np.where(units > 0, units, 1)
        spans = np.clip(np.array([[height], [contrast]]) / units, 0.5, 8)
        summary = np.vstack([background / units, spans, np.full(len(low), len(low))])
        return cls(units, (low + middle) / 2 / units, summary)

    def stickiness(self, values: np.ndarray) -> np.ndarray:
        """How far each cell lies above the others for antibodies in general. `values` are in units.

        Any one cell is negative for most antibodies, so the lower ones show it. On a small panel, part of
        that is those few antibodies' own noise.
        """
        if (count := len(values)) < PANEL:
            return np.zeros(values.shape[1], np.float32)
        lower = np.sort(values.T - self.usual)[:, count // 6 : count // 2].mean(axis=1)
        return ((lower - lower.mean()) * count / (count + 8)).astype(np.float32)


def principal_components(values: np.ndarray) -> np.ndarray:
    """Of features by cells: the leading scores, each shrunk by the share of its variance that is noise."""
    # Features are ordered by their values, so that neither their names nor their places reach the rounding.
    (width, cells), values = values.shape, np.ascontiguousarray(values)
    values = values[
        np.argsort(np.einsum("ij,j->i", values, np.sqrt(np.arange(1, cells + 1), dtype=values.dtype)))
    ]
    values -= values.mean(axis=1, keepdims=True)
    covariance = values @ values.T / cells
    # The Marchenko-Pastur edge: the largest variance that a component of pure noise would have.
    noise = np.median(np.diag(covariance)) * (1 + np.sqrt(width / cells)) ** 2
    if width <= 4 * MOST_COMPONENTS:
        noise /= 3  # on a small panel, the typical antibody is not noise alone
    variances, axes = eigh(covariance, subset_by_index=(max(width - MOST_COMPONENTS - 1, 0), width - 1))
    # A component that is about to drop out of the list has faded to nothing by then.
    noise = max(noise, variances[0] * (width > MOST_COMPONENTS)) + 1e-6
    kept = np.flatnonzero(variances > noise)[::-1]
    return (axes[:, kept] * (1 - noise / variances[kept])).T.astype(np.float32) @ values


def count_noise(values: np.ndarray, one_count: np.ndarray | float) -> np.ndarray:
    """The variance that counting adds to log values, from what each would lose with one count fewer."""
    scaled = np.expm1(np.maximum(values, 0))
    return scaled / one_count * (np.log1p(scaled) - np.log1p(np.maximum(scaled - one_count, 0))) ** 2
