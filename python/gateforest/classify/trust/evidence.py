"""Tests of one split's labels that can fail. None of them asks the forest."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ...hierarchy import Marker, marker_terms
from ..gating import SplitGates
from ..gating.batch_reader import BatchReading
from ..scoring import auroc

MIN_CELLS_TO_TEST = 5
SORTED = 0.85
"""A batch is taken as sorted if one subset holds this share of it."""
MIN_OTHERS, COMPONENTS_TO_FAIL = 0.7, 10
"""The least AUROC from the other features. Fewer components may well hold nothing that follows a marker."""


class Evidence(NamedTuple):
    """Of one subset in one batch. A test that could not be made is NaN."""

    markers_f1: float = np.nan
    """The F1 with which the split's markers alone give the labels again, in cells held out."""
    others: float = np.nan
    """The AUROC with which all other features do."""
    overlap: float = np.nan
    """The share of its cells that the markers alone would give to the rival."""
    rival: int = -1
    """The sibling that it is most confused with. One past the last stands for the cells without one."""
    marker: Marker | None = None
    """The one of its gate's markers that parts it best from the rival."""
    alone: bool = False
    """Whether it fills its batch, and no batch shows other cells."""


def f1(one: np.ndarray, other: np.ndarray) -> float:
    """Of two masks, or of a mask and chances."""
    return float(2 * np.sum(one * other) / max(one.sum() + other.sum(), 1))


def weigh(gates: SplitGates, rows: np.ndarray, choice: np.ndarray) -> dict[tuple[int, int], Evidence]:
    """By batch and subset. `choice` is the subset of each of the ascending `rows`, or negative."""
    found, batches = {}, sorted(gates.reading().batches, key=lambda batch: len(batch.rows))
    alone = all(batch.memberships.mean(axis=0).max() * batch.share >= SORTED for batch in batches)
    for batch in batches if len(rows) else ():
        at = np.searchsorted(rows, batch.rows)
        among = np.append(rows, -1)[at] == batch.rows
        labels = np.where(choice >= 0, choice, len(gates.gates))[at[among]]
        read = batch._replace(values=batch.values[among], others=batch.others[among])
        for subset, evidence in _in_batch(read, labels, gates) if among.sum() >= MIN_CELLS_TO_TEST else ():
            found[batch.batch, subset] = evidence._replace(alone=alone)
    return found


def _in_batch(batch: BatchReading, labels: np.ndarray, gates: SplitGates) -> Iterator[tuple[int, Evidence]]:
    values, others, classes = batch.values, batch.others, np.eye(len(gates.gates) + 1)[labels]
    by_markers = _held_out_chances(values, classes)
    by_others = _held_out_chances(others, classes) if others.shape[1] else None
    sizes = classes.sum(axis=0)
    means = classes.T @ values / np.maximum(sizes, 1)[:, None] / (values.std(axis=0) + 1e-6)
    confused = classes.T @ by_markers + by_markers.T @ classes
    np.fill_diagonal(confused, -1)
    for k in np.flatnonzero(sizes[:-1] >= MIN_CELLS_TO_TEST).tolist():
        is_member, rival = labels == k, int(confused[k].argmax())
        is_comparable = by_others is not None and (~is_member).sum() >= MIN_CELLS_TO_TEST
        support = auroc(is_member, by_others[:, k]) if by_others is not None and is_comparable else np.nan
        distances = dict(zip(batch.channels, np.abs(means[k] - means[rival]), strict=True))
        named = [term for term in marker_terms(gates.gates[k]) if gates.channel(term) in distances]
        best = max(named, key=lambda term: distances[gates.channel(term)], default=None)
        yield (
            k,
            Evidence(
                f1(is_member, by_markers[:, k]),
                support if support >= MIN_OTHERS or others.shape[1] >= COMPONENTS_TO_FAIL else np.nan,
                by_markers[is_member, rival].mean(),
                rival,
                best.marker if best else None,
            ),
        )


def _held_out_chances(values: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each half of the cells by a linear discriminant of the other half."""
    values = (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-9)
    chances, halves = np.empty_like(classes), (slice(0, None, 2), slice(1, None, 2))
    for learnt, judged in (halves, halves[::-1]):
        sizes = classes[learnt].sum(axis=0) + 1e-30
        means = classes[learnt].T @ values[learnt] / sizes[:, None]
        residuals = values[learnt] - classes[learnt] @ means
        covariance = residuals.T @ residuals / max(len(residuals), 1) + 0.05 * np.eye(values.shape[1])
        weights = np.linalg.solve(covariance, means.T)
        offsets = np.log(sizes) - (means * weights.T).sum(axis=1) / 2
        chances[judged] = softmax(values[judged] @ weights + offsets, axis=1)
    return chances
