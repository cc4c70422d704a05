"""Whether query cells look like the reference cells that they land on.

The projection keeps only what tells the reference's own cells apart, so a new type is bound to land on a
known one. It shows in the genes at large, once small groups of cells have averaged out the dropout.
"""

import numpy as np

from ..data import RNA
from ..data.modality import row_blocks
from ..data.normalised import Normalised
from ..neighbours import cluster_centres, membership, nearest, unit_rows

SMALLEST_GROUP, USUAL_GROUP = 10, 30
PLATFORM_FOLD, MARKER_FOLD, BACKGROUND = 3.0, 2.0, 0.02
DISPERSION = 2
"""About the variance of a log-normalised gene among like cells, over its mean."""
GAINED, LOST = 10, 5
MARKER_LIMIT, UNIFORM_MARKER_LIMIT, CORRELATION_LIMIT = 1.1, 0.65, 0.15
UNIFORM, VARIED = 0.05, 0.15
"""How much of their expected expression differs among a query of one type, and among one of several."""


def small_groups(embedding: np.ndarray, most: int, threads: int) -> np.ndarray:
    """A group's number for each cell."""
    points = unit_rows(embedding)
    size = int(np.clip(len(points) // USUAL_GROUP, SMALLEST_GROUP, USUAL_GROUP))
    centres = cluster_centres(points, int(np.clip(len(points) // size, 1, most)), threads)
    return np.unique(nearest(centres, 1, points, threads=threads).indices[:, 0], return_inverse=True)[1]


def group_means(data: Normalised, rows: np.ndarray, groups: np.ndarray, columns: np.ndarray) -> np.ndarray:
    sizes = np.bincount(groups)
    sums = np.zeros((len(sizes), len(columns)), dtype=np.float32)
    for part in row_blocks(len(rows)):
        members = membership(groups[part, None], len(sizes)).T.tocsr()
        sums += (members @ data.read_sparse(RNA, rows[part])).toarray()[:, columns]
    return sums / sizes[:, None].astype(np.float32)


def novelty(
    observed: np.ndarray, expected: np.ndarray, sizes: np.ndarray, varied: float | None = None
) -> np.ndarray:
    """For each group, how far its genes are from those expected. From 1, it counts as another type.

    A state such as stress adds genes, while another type also lacks the markers of the one it lands on.
    Or the group as a whole correlates much worse with what is expected than the query's best groups do.
    A query with too few groups to tell which are best gives its cells' `variety` as `varied`.
    """
    observed, weights = np.maximum(observed, 0), (sizes / sizes.sum()).astype(np.float32)
    plain = _scaled_to(np.maximum(expected, 0), observed)
    # Only what several types have in common can be put down to the platform.
    trust = float(np.interp(varied or variety(plain, weights), (UNIFORM, VARIED), (0, 1)))
    comparable = varied is None
    fitting = weights * (comparable * _shortfall(observed, plain, sizes) <= CORRELATION_LIMIT / 2)
    factors = (fitting @ observed / fitting.sum() + BACKGROUND) / (
        fitting @ plain / fitting.sum() + BACKGROUND
    )
    fold = PLATFORM_FOLD**trust
    adjusted = _scaled_to((plain + BACKGROUND) * np.clip(factors, 1 / fold, fold), observed)
    gained = _mean_of_top(_excess(observed, np.maximum(plain, adjusted), sizes), GAINED)
    lost = _mean_of_top(_excess(np.minimum(plain, adjusted), observed, sizes), LOST)
    limit = trust * MARKER_LIMIT + (1 - trust) * UNIFORM_MARKER_LIMIT
    return np.maximum(
        np.sqrt(gained * lost) / limit, comparable * _shortfall(observed, adjusted, sizes) / CORRELATION_LIMIT
    )


def variety(expected: np.ndarray, weights: np.ndarray) -> float:
    """The share of the expected expression that differs among groups or cells."""
    return (
        weights
        @ ((expected - weights @ expected) ** 2).sum(axis=1)
        / (weights @ (expected**2).sum(axis=1) + 1e-9)
    )


def _shortfall(observed: np.ndarray, expected: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """By what share each group's correlation, were its means free of noise, is below that of the best."""
    centred = expected - expected.mean(axis=1, keepdims=True)
    total = observed.var(axis=1)
    signal = np.maximum(total - observed.mean(axis=1) * DISPERSION / sizes, total / 4)
    correlation = (observed * centred).mean(axis=1) / (np.sqrt(signal * centred.var(axis=1)) + 1e-9)
    best = np.quantile(np.repeat(correlation, sizes), 0.8)
    return np.maximum(best - correlation, 0) / max(best, 1e-9)


def _excess(high: np.ndarray, low: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """What is left of `high` beyond a fold over `low` and two standard errors."""
    errors = np.sqrt(DISPERSION * high / sizes[:, None].astype(np.float32))
    return np.maximum(high - MARKER_FOLD * low - 2 * errors, 0)


def _scaled_to(values: np.ndarray, target: np.ndarray) -> np.ndarray:
    return values * (target.sum(axis=1) / (values.sum(axis=1) + np.float32(1e-9)))[:, None]


def _mean_of_top(values: np.ndarray, count: int) -> np.ndarray:
    return np.sort(values)[:, -count:].mean(axis=1)
