"""The network's input: each cell's value of each marker, on scales that need no units.

Every feature is an average or a smooth curve, so that it moves little when a few cells are added or removed.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from ....neighbours import membership, nearest

CELL_FEATURES, MARKER_FEATURES, COMPONENTS = 25, 21, 12
NEIGHBOURS, BINS = 40, 64
LARGEST_PANEL = 64
"""No simulated panel has more antibodies, so the network is told of no more."""
USUAL_CONTRAST = 3.5
"""From negative to positive cells, in log counts. Values that are not counts are scaled to this."""


class Measured(NamedTuple):
    """A split's markers in one batch. The first two are markers by cells, and the rest is by marker."""

    values: np.ndarray
    """Natural logarithms of counts, or other values scaled to resemble them."""
    noise: np.ndarray
    """The variance from counting."""
    is_gene: np.ndarray
    is_counts: np.ndarray
    is_bright: np.ndarray
    """Whether the marker stands for a `++` term."""
    in_batch: np.ndarray
    """The `bands` of all the batch's cells, those outside the parent too."""
    panel: np.ndarray
    """For an antibody, its panel's `summary`, and for any other marker what a usual panel would have."""


class Description(NamedTuple):
    """The cells are on the last axis."""

    of_cells: np.ndarray
    """Features by markers by cells."""
    of_markers: np.ndarray
    """Features by markers."""
    values: np.ndarray
    """Markers by cells, denoised."""
    scales: np.ndarray
    """The parent's lowest level and range, and the batch's lowest level and usual contrast, by markers."""
    components: np.ndarray
    """The principal components of the features that no gate names."""
    weights: np.ndarray
    """The number of cells that each cell stands for."""

    def with_given(self, marker: int, truth: np.ndarray) -> Description:
        """With a marker whose state is known: 0 or 1, or a half between hand-set thresholds."""
        added = int(marker == len(self.values))  # a comparison has no values of its own
        of_cells, of_markers, values, scales = (
            np.insert(array, [marker] * added, 0, axis=axis)
            for array, axis in zip(self[:4], (1, 1, 0, 1), strict=True)
        )
        of_cells[:, marker], of_markers[:, marker] = 0, 0
        of_cells[-1, marker], of_markers[-1, marker] = 4 * truth - 2, 2
        values[marker], scales[:, marker] = USUAL_CONTRAST * truth, [0, USUAL_CONTRAST] * 2
        return Description(of_cells, of_markers, values, scales, *self[4:])


def bands(values: np.ndarray) -> np.ndarray:
    """The mean of the lowest, the middle, the high and the very highest values in each row."""
    ordered, cells = np.sort(values), values.shape[1]
    shares = (0.02, 0.2), (0.4, 0.6), (0.9, 0.98), (1 - min(max(0.003, 5 / cells), 0.1), 1)
    parts = (ordered[:, int(low * cells) : int(high * cells) + 1] for low, high in shares)
    return np.array([part.mean(axis=1) for part in parts])


def describe(
    measured: Measured, stickiness: np.ndarray, others: list[np.ndarray], parent_share: float
) -> Description:
    """`stickiness` is markers by cells. `others` are each modality's principal components, by cells."""
    raw, cells = (measured.values - stickiness).astype(np.float32), measured.values.shape[1]
    components = _leading_components(others, cells)
    predicted = _predicted_from_the_rest(raw, components)
    residual, counting = (raw - predicted).var(axis=1) + 1e-6, measured.noise.mean(axis=1)
    # What neither the other features nor counting explain is a gene's own signal, as all of a reporter's is.
    own_signal = measured.is_gene * np.clip((residual - counting) / (raw.var(axis=1) + 1e-6), 0, 1)
    predicted += own_signal[:, None].astype(np.float32) * (raw - predicted)
    noise_share = counting / residual
    neighbours, nearness, radius = _neighbours(
        raw + np.minimum(noise_share, 0.9)[:, None] * (predicted - raw), others
    )
    graph, close_graph = (
        membership(neighbours, cells, w / w.sum(axis=1, keepdims=True))
        for w in (nearness, nearness**2 * nearness)
    )
    close = (close_graph @ raw.T).T
    detected = (measured.values > measured.values.min(axis=1, keepdims=True)).astype(np.float32)
    averaged = graph @ np.vstack([raw, raw**2, measured.noise, detected], dtype=np.float32).T
    wide, squares, noise, detected_nearby = np.split(averaged.T, 4)
    widest, spread = (graph @ wide.T).T, np.sqrt(np.maximum(squares - wide**2, 0) + 1e-3)
    signal = np.clip(1 - noise / spread**2, 0.1, 1)
    values = signal * raw + (1 - signal) * (close + wide) / 2

    low, middle, _, top = bands(values)[..., None]
    floor, batch_middle, _, batch_top = measured.in_batch[..., None]
    background, height, contrast, antibodies = measured.panel[..., None]
    span, usual_spread = top - low + 0.1, spread.mean(axis=1, keepdims=True)
    (*of_density, separation), of_wide = (_density_features((v - low) / span) for v in (values, wide))
    of_cells = [
        # The cell's level, denoised more and more, within the parent's range.
        *((version - low) / span * 2 - 1 for version in (raw, values, close, wide, widest, predicted)),
        # Its level within the whole batch, and within the panel.
        (values - floor) / (batch_top - floor + 0.2) * 2 - 1,
        *((version - floor) / contrast * 2 - 0.5 for version in (values, widest)),
        (values - background) / height * 2 - 0.5,
        np.tanh((values - middle) / usual_spread / 5) * 2,
        # Its place in the marker's histogram.
        *of_density,
        *of_wide[2:4],
        # How far its own value can be believed.
        detected,
        detected_nearby * 2 - 1,
        stickiness * 2,
        np.log(spread / usual_spread),
        np.log(radius / np.exp(np.log(radius).mean())) * 2,
        0,  # for `with_given`
    ]
    variance = raw.var(axis=1, keepdims=True) + 1e-6
    of_markers = [
        # Whether the marker has two populations, and whether the other features know of them.
        separation,
        *(version.var(axis=1, keepdims=True) / variance * 2 - 1 for version in (widest, predicted)),
        # Its range and background, beside the panel's.
        *(distance / contrast * 2 - 1 for distance in (span, batch_top - floor, 4 * usual_spread)),
        *((level - floor) / contrast * 2 for level in (low, batch_middle)),
        (floor - background) / height * 2,
        # The kind of measurement, of panel and of parent.
        *(version.mean(axis=1, keepdims=True) * 2 - 1 for version in (signal, detected)),
        *(flag[:, None] for flag in (measured.is_gene, measured.is_counts, measured.is_bright)),
        measured.is_counts[:, None] * floor / 2,
        np.log1p(np.minimum(antibodies, LARGEST_PANEL)) / 2 - 1,
        *(level / 2 - 1.5 for level in (contrast, height)),
        parent_share,
        np.log(min(cells, 3000) / 500) / 2,
        0,
    ]
    return Description(
        _stacked(of_cells, raw.shape),
        _stacked(of_markers, low.shape)[..., 0],
        values,
        np.hstack([low, span, floor, contrast]).T.astype(np.float32),
        components,
        np.ones(cells, np.float32),
    )


def _stacked(features: list, shape: tuple[int, ...]) -> np.ndarray:
    stacked = np.empty((len(features), *shape), np.float32)
    for row, feature in zip(stacked, features, strict=True):
        row[:] = feature
    return np.clip(stacked, -3, 3, out=stacked)


def _leading_components(others: list[np.ndarray], cells: int) -> np.ndarray:
    """Of all modalities together, each with about the same say."""
    scaled = [scores / np.sqrt(scores.var(axis=1).sum() + 0.3) for scores in others]
    joined = np.vstack([*scaled, np.zeros((COMPONENTS + 1, cells))], dtype=np.float32)
    variances, axes = (array[..., -COMPONENTS - 1 :] for array in np.linalg.eigh(joined @ joined.T))
    fading = 1 - (max(variances[0], 0) + 1e-3) / (variances[1:].clip(0) + 1e-3)
    return (axes[:, 1:] * fading * 3).T @ joined


def _predicted_from_the_rest(values: np.ndarray, components: np.ndarray) -> np.ndarray:
    """Each marker's ridge regression on the other markers and the components."""
    spread = values.std(axis=1, keepdims=True) + 1e-3
    joined = np.vstack([(values - values.mean(axis=1, keepdims=True)) / spread, components])
    cells = joined.shape[1]
    precision = np.linalg.inv(joined @ joined.T / cells + (0.02 + 5 / cells) * np.eye(len(joined)))
    residuals = (precision / np.diag(precision)[:, None])[: len(values)].astype(np.float32) @ joined
    return values - residuals * spread


def _neighbours(values: np.ndarray, others: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's nearest cells by all features, their weights, and the distance to the last.

    The weights fall to zero at the last, so it matters little which cell that is.
    """
    scaled = (values - values.mean(axis=1, keepdims=True)) / (values.std(axis=1, keepdims=True) + 0.5)
    say, variance = scaled.var(axis=1).sum() + 0.1, values.var(axis=1).sum() + 0.1
    points = [scaled, *(scores * np.sqrt(say / (scores.var(axis=1).sum() + variance)) for scores in others)]
    found = nearest(np.vstack(points).T, min(NEIGHBOURS, values.shape[1] // 3 + 2))
    radius = found.distances[:, -1:]
    depth = radius - found.distances + np.float32(1e-4)
    return found.indices, np.tanh(depth / (2 * depth.mean(axis=1, keepdims=True))), radius[:, 0] + 0.05


def _density_features(positions: np.ndarray) -> list[np.ndarray]:
    """From each row's histogram: a cell's rank, its side of Otsu's threshold, and the valleys beside it.

    The last is by marker: the share of the variance that Otsu's threshold explains.
    """
    (markers, cells), grid = positions.shape, np.arange(BINS)
    place = np.clip(positions * 40 + 14, 0, BINS - 1.001)
    lower, upper_share = place.astype(np.intp) + BINS * np.arange(markers)[:, None], (place % 1).ravel()
    mass = np.bincount(lower.ravel(), 1 - upper_share, markers * BINS)
    mass = (mass + np.bincount(lower.ravel() + 1, upper_share, markers * BINS)).reshape(markers, BINS)
    share = mass / cells
    below, centred = share.cumsum(axis=1), grid - share @ grid[:, None]
    explained = (share * centred).cumsum(axis=1) ** 2 / (below * (1 - below) + 1e-3)
    explained /= (share * centred**2).sum(axis=1, keepdims=True) + 0.1
    otsu = softmax(40 * explained, axis=1) @ (grid[:, None] + 0.5)
    rank = np.clip(below - share / 2, 1e-3, 1 - 1e-3)
    density = np.log(gaussian_filter1d(mass, 1.8) + 0.3 + cells / 5000)

    def highest_before(curve: np.ndarray, step: int = 1) -> np.ndarray:
        return np.maximum.accumulate(curve[:, ::step], axis=1)[:, ::step]

    valley = np.minimum(highest_before(density), highest_before(density, -1)) - density
    curves = [rank * 2 - 1, np.log(rank / (1 - rank)) / 4, np.tanh((grid - otsu) / 8)]
    curves += [np.tanh(highest_before(valley, step)) * 2 for step in (1, -1)]
    curves += [(density - density.max(axis=1, keepdims=True)) / 3]
    table, upper_share = np.reshape(curves, (len(curves), -1)).astype(np.float32), place % 1
    at_cells = table.take(lower, axis=1) * (1 - upper_share) + table.take(lower + 1, axis=1) * upper_share
    return [*at_cells, explained.max(axis=1, keepdims=True) * 4 - 2.6]
