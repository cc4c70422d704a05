"""Labels and probabilities against held-out gated cells, or against a column."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..errors import GateforestError, listing
from ..hierarchy import UNASSIGNED, Subset
from ..tables import Row, table
from .points import STAYS
from .view import Inspection

BINS = 10
_Z = 1.959964


def confusion(
    view: Inspection, reference: np.ndarray | None = None, split: str | None = None
) -> pd.DataFrame:
    """`share` is of the cells with that `truth`. `reference` holds a name or None for each cell.

    Without it, each split is judged by its held-out gated cells, or on new data by all gated cells.
    """
    rows: list[Row] = []
    for node in view.splits(split) if reference is None else ():
        at, truth = _judged(view, node)
        names = [child.name for child in node.children]
        counts = np.zeros((len(names), len(names) + 1), dtype=int)
        np.add.at(counts, (truth, view.chosen(node)[at]), 1)
        rows += _cross(node.name, names, [*names, STAYS], counts)
    if reference is not None:
        cells = slice(None) if split is None else view.members(view.splits(split)[0])
        cross = pd.crosstab(_given(reference[cells]), view.labels.to_numpy(dtype=object)[cells])
        order = [*(subset.name for subset in view.hierarchy.subsets), UNASSIGNED]
        cross = cross[[name for name in dict.fromkeys([*order, *cross.columns]) if name in cross.columns]]
        # Each class goes beside its namesake or its commonest label, which draws a diagonal.
        places = {
            name: cross.columns.get_loc(name if name in cross else own.idxmax())
            for name, own in cross.iterrows()
        }
        cross = cross.loc[sorted(places, key=places.__getitem__)]
        rows += _cross("", list(cross.index), list(cross.columns), cross.to_numpy())
    return table("node truth label cells:i share:f", rows)


def calibration(
    view: Inspection, reference: np.ndarray | None = None, split: str | None = None
) -> pd.DataFrame:
    """How often a probability came true, in tenths, with Wilson's 95% interval.

    Without `reference`, it is each subset's probability given its parent, among the cells of `confusion`.
    With it, it is the probability of each cell's label, where the reference is fine enough to judge that.
    """
    rows: list[Row] = []
    for node in view.splits(split) if reference is None else ():
        at, truth = _judged(view, node)
        cells, probabilities = view.members(node)[at], view.result.probabilities
        own = probabilities[[child.name for child in node.children]].to_numpy()[cells]
        if node.name in probabilities:
            own = own / probabilities[node.name].to_numpy()[cells, None]
        rows += _binned(node.name, own.ravel(), (truth[:, None] == np.arange(own.shape[1])).ravel())
    if reference is not None:
        right = _agrees(view, pd.Series(_given(reference)))
        judged = np.intersect1d(np.flatnonzero(~np.isnan(right)), view.members(view.splits(split)[0]))
        rows += _binned("", view.result.columns["_prob"].to_numpy(dtype=float)[judged], right[judged])
    return table("node predicted:f observed:f low:f high:f cells:i", rows)


def _judged(view: Inspection, split: Subset) -> tuple[np.ndarray, np.ndarray]:
    """Positions among the split's members, and the gate that each passed."""
    gated = view.gated(split)
    if gated is None or view.model.split_models[split.name].learner is None:
        return np.empty(0, dtype=np.intp), np.empty(0, dtype=np.intp)
    held = view.result.roles[split.name].isin(["evaluation", "external"]).to_numpy()[gated.rows]
    usable = (gated.sole >= 0) & gated.verdicts.measured.any(axis=1)
    at = np.flatnonzero(usable & (held | (not view.trained_here)))
    return at, gated.sole[at]


def _given(reference: np.ndarray) -> np.ndarray:
    if pd.isna(reference).all():
        raise GateforestError("The reference labels are all missing, so there is nothing to compare with.")
    return reference


def _cross(node: str, truths: list[str], labels: list[str], counts: np.ndarray) -> Iterator[Row]:
    for truth, own in zip(truths, counts, strict=True):
        if own.any():
            yield from ((node, truth, label, n, n / own.sum()) for label, n in zip(labels, own, strict=True))


def _agrees(view: Inspection, reference: pd.Series) -> np.ndarray:
    """1 or 0 for each cell, or NaN if its reference is missing, unknown, or above its label."""
    names = [subset.name for subset in view.hierarchy.subsets]
    if not (known := reference.isin(names).to_numpy()).any():
        raise GateforestError(
            f"None of the reference labels ({listing(reference.dropna().unique(), 5)}) is a subset of the "
            "hierarchy. Rename them to the subsets that they mean."
        )
    right = np.full(len(reference), np.nan)
    for subset in view.hierarchy.subsets:
        above = [parent.name for parent in view.hierarchy.path(subset.name)[:-1]]
        own = np.flatnonzero((view.labels == subset.name).to_numpy() & known)
        inside = reference[own].isin([below.name for below in subset.walk()])
        right[own] = np.where(reference[own].isin(above), np.nan, inside)
    return right


def _binned(node: str, predicted: np.ndarray, happened: np.ndarray) -> Iterator[Row]:
    predicted, happened = predicted[np.isfinite(predicted)], happened[np.isfinite(predicted)]
    bins = np.minimum((predicted * BINS).astype(int), BINS - 1)
    for own in (bins == tenth for tenth in np.unique(bins)):
        n, observed = own.sum(), happened[own].mean()
        centre = (observed * n + _Z**2 / 2) / (n + _Z**2)
        half = _Z * np.sqrt(observed * (1 - observed) * n + _Z**2 / 4) / (n + _Z**2)
        yield node, predicted[own].mean(), observed, centre - half, centre + half, n
