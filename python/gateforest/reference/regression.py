"""A logistic regression of the finest labels on the embedding: a second opinion beside the anchors.

Anchors follow any shape of subset, but a rare type in the query has few, and its neighbours' outvote them.
"""

import warnings

import numpy as np

from ..data.normalised import evenly
from ..hierarchy import Hierarchy

CELLS_A_LABEL, PENALTY = 5000, 10


def finest_labels(hierarchy: Hierarchy, codes: np.ndarray) -> np.ndarray:
    """The codes of the subsets that have cells, and no cells in any subset below them."""
    place = {subset.name: i for i, subset in enumerate(hierarchy.subsets, start=1)}
    used = set(np.unique(codes).tolist())
    lowest = [s for s in hierarchy.subsets if [n for n in s.walk() if place[n.name] in used] == [s]]
    return np.array([place[subset.name] for subset in lowest])


def fit_regression(embedding: np.ndarray, codes: np.ndarray, finest: np.ndarray) -> np.ndarray:
    """The dimensions and then the intercept, by `finest`. A label weighs the root of its size."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    coefficients = np.zeros((embedding.shape[1] + 1, len(finest)), dtype=np.float32)
    if len(finest) < 2:
        return coefficients
    members = [np.flatnonzero(codes == code) for code in finest]
    drawn = [evenly(rows, CELLS_A_LABEL) for rows in members]
    weights = np.concatenate(
        [np.full(len(d), len(m) ** 0.5 / len(d)) for m, d in zip(members, drawn, strict=True)]
    )
    rows, spread = np.concatenate(drawn), embedding.std(axis=0) + 1e-6
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # an early stop is only a little more penalty
        model = LogisticRegression(max_iter=300)
        model.fit(embedding[rows] / spread, codes[rows], sample_weight=weights / weights.mean() / PENALTY)
    # With two labels, scikit-learn gives the second's coefficients alone.
    coefficients[:, -len(model.coef_) :] = np.vstack([(model.coef_ / spread).T, model.intercept_])
    return coefficients


def with_regression(
    votes: np.ndarray, embedding: np.ndarray, coefficients: np.ndarray, finest: np.ndarray
) -> np.ndarray:
    """The regression deals out anew half of the votes that the finest labels have."""
    scores = embedding @ coefficients[:-1] + coefficients[-1]
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    result, cast = votes.copy(), votes[:, finest]
    result[:, finest] = (cast + cast.sum(axis=1, keepdims=True) * odds / odds.sum(axis=1, keepdims=True)) / 2
    return result
