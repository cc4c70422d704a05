"""From the reference cells' votes, and a regression beside them, to one path of the hierarchy."""

import warnings
from functools import partial
from itertools import starmap

import numpy as np
import pandas as pd

from ..classify.outcome import DOUBT, STRAY, UNMEASURED, UNTRAINED, Outcome
from ..classify.walk import walk
from ..data.normalised import evenly
from ..hierarchy import Hierarchy, SplitOptions, Subset

CELLS_A_LABEL, PENALTY = 5000, 10


def finest_labels(hierarchy: Hierarchy, codes: np.ndarray) -> np.ndarray:
    """The codes of the subsets that have cells, and no cells in any subset below them."""
    place = {subset.name: i for i, subset in enumerate(hierarchy.subsets, start=1)}
    used = set(np.unique(codes).tolist())
    lowest = [s for s in hierarchy.subsets if [n for n in s.walk() if place[n.name] in used] == [s]]
    return np.array([place[subset.name] for subset in lowest])


def fit_regression(embedding: np.ndarray, codes: np.ndarray, finest: np.ndarray) -> np.ndarray:
    """The dimensions and then the intercept, by `finest`. A label weighs the root of its size.

    Anchors follow any shape of subset, but a rare type in the query has few, and its neighbours outvote them.
    """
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


LEAST_SCORE = 0.5
LEAST_LABELLED = 0.1
"""Where labelled cells have less of the weight than this, the reference has no opinion."""


def transfer_labels(hierarchy: Hierarchy, votes: np.ndarray, score: np.ndarray) -> pd.DataFrame:
    """`votes` is cells by the root and the subsets. A reference cell left at a parent votes to stop there."""
    place = {node.name: i for i, node in enumerate(hierarchy.root.walk())}

    def decide(split: Subset, rows: np.ndarray, members: np.ndarray) -> Outcome:
        own = votes[rows]
        below = [own[:, [place[node.name] for node in child.walk()]].sum(axis=1) for child in split.children]
        shares = np.column_stack([*below, own[:, place[split.name]]])
        totals = shares.sum(axis=1)
        shares /= np.where(totals > 0, totals, 1)[:, None]
        at_top, best = split is hierarchy.root, shares[:, :-1].argmax(axis=1)
        choice = np.select(
            [
                at_top & (score[rows] < LEAST_SCORE),
                at_top & (totals < LEAST_LABELLED),
                shares[:, :-1].max(axis=1) <= SplitOptions().min_probability,
            ],
            [STRAY, UNTRAINED, DOUBT],
            best,
        )
        # The votes hold only if the cell is of a type that the reference has.
        known = score[rows, None] if at_top else 1
        return Outcome(choice, shares[:, :-1] * known, np.full(len(rows), -1))

    result = walk(hierarchy, UNMEASURED * np.isnan(score), partial(starmap, decide))
    return result.columns.drop(columns="_gated")
