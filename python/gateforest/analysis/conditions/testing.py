"""The tests between units: limma for the features, and one of Welch's kind for abundance."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr

from ...errors import GateforestError
from ...threads import in_blocks
from .design import Design

PRIOR_COUNT, FEW_FEATURES, FEATURES_FOR_MEDIAN, CLEAR = 0.5, 50, 3, 0.05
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
    if few or counts.shape[1] < FEW_FEATURES:
        values, noise = _log_ratios(counts, depth)
        return mean_change(values, noise + 1 / cells[:, None], design)
    voomed = limma().voom(counts.T, design.matrix, lib_size=depth)
    return _moderated(np.asarray(voomed["E"]).T, np.asarray(voomed["weights"]).T, design)


def mean_change(values: np.ndarray, noise: np.ndarray, design: Design) -> Change:
    """`noise` is the variance that drawing cells alone gives each value."""
    residuals, freedom = _residuals(values, design)
    between = max(float(np.median((residuals**2).sum(axis=0) / freedom.sum() - noise.mean(axis=0))), 0)
    return _moderated(values, 1 / (noise + between + 1e-12), design)


def abundance_change(counts: np.ndarray, totals: np.ndarray, design: Design) -> Change:
    """Relative to the typical subset. Against the total, one that expands would make all others shrink."""
    subsets = counts.shape[1]
    steady = _highest(counts)
    change = _welch(*_log_ratios(counts, _typical_depth(counts, totals, steady)), design)
    # Among few, even the median follows one that changes, so the clear changes leave it in turn.
    while subsets <= FEW_FEATURES and len(steady) - 1 > subsets / 2:
        if change.p_value[steady].min() * subsets >= CLEAR:
            break
        steady = np.delete(steady, change.p_value[steady].argmin())
        change = _welch(*_log_ratios(counts, _typical_depth(counts, totals, steady)), design)
    return change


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


def _residuals(values: np.ndarray, design: Design) -> tuple[np.ndarray, np.ndarray]:
    """And each unit's share of the degrees of freedom."""
    rest = np.eye(len(values)) - design.matrix @ np.linalg.pinv(design.matrix)
    return rest @ values, np.diag(rest).clip(0)


def _sides(design: Design, freedom: np.ndarray) -> list[np.ndarray]:
    """The units that share a variance."""
    sides = [~design.treated, design.treated]
    apart = not design.paired and min(freedom[side].sum() for side in sides) >= LEAST_FREEDOM
    return sides if apart else [np.ones(len(freedom), dtype=bool)]


def _moderated(values: np.ndarray, weights: np.ndarray, design: Design) -> Change:
    """A condition whose samples scatter more, over all features, weighs less."""
    residuals, freedom = _residuals(values, design)
    if values.shape[1] >= FEW_FEATURES:
        scaled = residuals**2 * weights
        for side in _sides(design, freedom):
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


def _welch(values: np.ndarray, noise: np.ndarray, design: Design) -> Change:
    """Each condition has its own variance, which limma draws toward that of its other subsets."""
    contrast, (residuals, freedom) = np.linalg.pinv(design.matrix)[-1], _residuals(values, design)
    difference, p_values = contrast @ values, []
    # A small group that happens to agree well is no evidence, so the pooled test must hold too.
    for sides in (_sides(design, freedom), [np.ones(len(values), dtype=bool)]):
        parts = []
        for side in sides:
            own = freedom[side].sum()
            variance, drawn = (residuals[side] ** 2).sum(axis=0) / own, freedom[side] @ noise[side] / own
            usual, lent = drawn + max(np.median(variance - drawn), 0), 0.0
            if len(variance) >= FEATURES_FOR_MEDIAN:
                prior = limma().squeeze_var(np.maximum(variance / usual, 1e-5), round(own, 6))
                # A few subsets show their spread poorly, and lend no more than there are of them.
                lent = min(float(np.min(prior["df_prior"])), len(variance))
                variance = (lent * prior["var_prior"] * usual + own * variance) / (lent + own)
            parts.append((np.maximum(variance, drawn) * (contrast[side] ** 2).sum(), own + lent))
        total = sum(part for part, _ in parts)
        satterthwaite = total**2 / sum(part**2 / own for part, own in parts)
        p_values.append(2 * stdtr(satterthwaite, -np.abs(difference) / np.sqrt(total)))
    return Change(difference, np.max(p_values, axis=0))
