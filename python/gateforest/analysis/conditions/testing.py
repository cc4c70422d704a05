"""The features' tests between units: limma, with less pooling where a donor's features vary together."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr

from ...errors import GateforestError
from ...threads import in_blocks
from .design import Design

PRIOR_COUNT, FEW_FEATURES, FEATURES_FOR_MEDIAN = 0.5, 50, 3
MOST_LENT = 4
"""The most degrees of freedom of a feature's test, as a multiple of the samples' own."""
LEAST_DIRECTIONS = 3
LEAST_FREEDOM = 1.5
"""Of a condition's own scatter, for it to be told from the other's."""


class Change(NamedTuple):
    """For each feature, from the first condition to the second."""

    difference: np.ndarray
    p_value: np.ndarray


def limma() -> Any:
    try:
        import pylimma
    except ImportError as error:
        raise GateforestError(
            "Comparing conditions needs pylimma. Install the extra gateforest[conditions], or run "
            "`pip install pylimma` for the Python in use."
        ) from error
    return pylimma


def count_change(counts: np.ndarray, design: Design, cells: np.ndarray, few: bool) -> Change:
    """The change in log2 of units by features of counts, relative to the typical feature.

    voom weighs by the trend of variance with counts. `few` features show none, and so go by their `cells`.
    """
    depth = _typical_depth(counts, counts.sum(axis=1) + 1, _highest(counts))
    values, noise = _log_ratios(counts, depth)
    if few or counts.shape[1] < FEW_FEATURES:
        return mean_change(values, noise + 1 / cells[:, None], design)
    voomed = limma().voom(counts.T, design.matrix, lib_size=depth)
    # voom's trend ends at the lowest average count, and so takes a much shallower unit for too precise.
    weights = np.minimum(np.asarray(voomed["weights"]).T, 1 / noise)
    return _moderated(np.asarray(voomed["E"]).T, weights, design)


def mean_change(values: np.ndarray, noise: np.ndarray, design: Design) -> Change:
    """`noise` is the variance that drawing cells alone gives each value."""
    residuals, freedom = residuals_of(values, design.matrix)
    between = max(float(np.median((residuals**2).sum(axis=0) / freedom.sum() - noise.mean(axis=0))), 0)
    return _moderated(values, 1 / (noise + between + 1e-12), design)


def _highest(counts: np.ndarray) -> np.ndarray:
    return np.argsort(-counts.sum(axis=0), kind="stable")[: max(counts.shape[1] // 2, FEW_FEATURES)]


def _typical_depth(counts: np.ndarray, depth: np.ndarray, steady: np.ndarray) -> np.ndarray:
    """Each unit's depth, scaled by the median ratio of the `steady` features."""
    if counts.shape[1] < FEATURES_FOR_MEDIAN:
        return depth
    return depth * 2 ** np.median(_log_ratios(counts, depth)[0][:, steady], axis=1)


def _log_ratios(counts: np.ndarray, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With the variance from counting. The prior count is on both sides, so shallow is not read as low."""
    expected = np.outer(depth, counts.sum(axis=0) / depth.sum()) + PRIOR_COUNT
    return np.log2((counts + PRIOR_COUNT) / expected), 1 / expected / np.log(2) ** 2


def residuals_of(values: np.ndarray, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """And each unit's share of the degrees of freedom."""
    rest = np.eye(len(values)) - matrix @ np.linalg.pinv(matrix)
    return rest @ values, np.diag(rest).clip(0)


def sides_of(design: Design, freedom: np.ndarray) -> list[np.ndarray]:
    """The units that share a variance."""
    sides = [~design.treated, design.treated]
    apart = not design.paired and min(freedom[side].sum() for side in sides) >= LEAST_FREEDOM
    return sides if apart else [np.ones(len(freedom), dtype=bool)]


def _moderated(values: np.ndarray, weights: np.ndarray, design: Design) -> Change:
    """A condition whose samples scatter more, over all features, weighs less."""
    residuals, freedom = residuals_of(values, design.matrix)
    if values.shape[1] >= FEW_FEATURES:
        scaled = residuals**2 * weights
        for side in sides_of(design, freedom):
            weights[side] /= max(scaled[side].sum(axis=0).mean() / freedom[side].sum(), 1e-6)
    difference, t, total = moderated_t(values, weights, design.matrix)
    total = np.minimum(total, _most_freedom(residuals * np.sqrt(weights), round(freedom.sum())))
    return Change(difference, 2 * stdtr(total, -np.abs(t)))


def moderated_t(values: np.ndarray, weights: np.ndarray, matrix: np.ndarray) -> tuple[np.ndarray, ...]:
    """limma's last coefficient, its t and its degrees of freedom. `lm_fit` would go feature by feature."""

    def fit(part: slice) -> np.ndarray:
        own, weighted = values[:, part].T, matrix.T * weights[:, part].T[:, None]
        inverse = np.linalg.inv(weighted @ matrix)
        coefficients = (inverse @ (weighted @ own[..., None]))[..., 0]
        squares = (weights[:, part].T * (own - coefficients @ matrix.T) ** 2).sum(axis=1)
        return np.array([coefficients[:, -1], inverse[:, -1, -1], squares])

    features, freedom = values.shape[1], len(matrix) - matrix.shape[1]
    difference, unscaled, squares = np.hstack(in_blocks(fit, features, 1, 256))
    prior = limma().squeeze_var(squares / freedom, freedom, robust=features >= FEW_FEATURES)
    total = np.minimum(freedom + np.asarray(prior["df_prior"]), freedom * features)
    return difference, difference / np.sqrt(unscaled * prior["var_post"]), total


def _most_freedom(residuals: np.ndarray, own: int) -> float:
    """limma takes features for independent, but a donor's move together, and then lend each other little.

    That shows in residuals that stretch further in some directions than in others.
    """
    if own < LEAST_DIRECTIONS:  # too few to show it, so nothing is lent
        return own
    scaled = residuals / (np.linalg.norm(residuals, axis=0) + 1e-12)
    stretch = np.linalg.eigvalsh(scaled @ scaled.T)[-own:]
    return min(own + stretch.mean() ** 2 / (stretch.var() + 1e-12), MOST_LENT * own)
