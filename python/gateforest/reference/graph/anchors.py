"""Anchors between two sets of cells (Stuart et al. 2019), and the correction that they imply."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from ...data.normalised import evenly
from ...neighbours import membership, nearly_nearest, unit_rows

MUTUAL, SCORED, WEIGHTED, ROUNDS = 5, 30, 50, 2
SMALLEST_BATCH, MOST_TARGETS = 20, 20_000
LEAST_COSINE, LEAST_SOUND = 0.4, 1 / 3


class Anchors(NamedTuple):
    reference: np.ndarray
    query: np.ndarray
    score: np.ndarray
    """From 0 to 1, by the overlap of the two cells' neighbourhoods."""


class Alignment(NamedTuple):
    embedding: np.ndarray
    """The query, moved onto the reference."""
    anchors: Anchors
    weights: sp.csr_matrix
    """Query cells by anchors. Each row sums to 1."""


def align(
    reference: np.ndarray,
    query: np.ndarray,
    threads: int = 1,
    keep: Callable[[Anchors], Anchors] | None = None,
) -> Alignment:
    """The second round finds the anchors that the batch effect hid from the first."""
    target, own, moved = unit_rows(reference), unit_rows(query), query
    around = nearly_nearest(own, SCORED, threads=threads).indices
    for _ in range(ROUNDS):
        anchors = find_anchors(target, unit_rows(moved), around, threads)
        anchors = anchors if keep is None else keep(anchors)
        weights = anchor_weights(own, anchors, threads)
        moved = query + weights @ (reference[anchors.reference] - query[anchors.query])
    return Alignment(moved, anchors, weights)


def find_anchors(reference: np.ndarray, query: np.ndarray, around: np.ndarray, threads: int) -> Anchors:
    """Pairs that are among each other's nearest in the other set. `around` lists neighbours in the query."""
    forward = nearly_nearest(reference, SCORED, query, threads=threads).indices
    reached, places = np.unique(forward[:, :MUTUAL], return_inverse=True)
    backward = nearly_nearest(query, SCORED, reference[reached], threads=threads).indices
    chosen = membership(places.reshape(len(query), -1), len(reached))
    mutual = chosen.multiply(membership(backward[:, :MUTUAL], len(query)).T)
    # Only ties, or an approximate search, can leave no pair mutual.
    own, other = (mutual if mutual.nnz else chosen).nonzero()
    beside = nearly_nearest(reference, SCORED, reference[reached[other]], threads=threads).indices
    shared = _overlap(forward[own], beside) + _overlap(around[own], backward[other])
    low, high = np.quantile(shared, [0.01, 0.9])
    return Anchors(reached[other], own, np.clip((shared - low) / max(high - low, 1), 0.01, 1))


def anchor_weights(query: np.ndarray, anchors: Anchors, threads: int) -> sp.csr_matrix:
    """Each cell weighs its nearest anchors by distance and score."""
    found = nearly_nearest(query[anchors.query], WEIGHTED, query, threads=threads)
    weights = tapered(found.distances) * anchors.score[found.indices].astype(np.float32)
    return membership(found.indices, len(anchors.query), weights / weights.sum(axis=1, keepdims=True))


def tapered(distances: np.ndarray) -> np.ndarray:
    """Weights that fall in a line to almost 0 at each row's last neighbour."""
    return 1 - distances / (distances[:, -1:] * np.float32(1.001) + np.float32(1e-6))


def pooled_if_tiny(batch: np.ndarray) -> np.ndarray:
    """A batch that is too small for anchors of its own joins the largest."""
    sizes = np.bincount(batch, minlength=1)
    return np.where(sizes[batch] < SMALLEST_BATCH, sizes.argmax(), batch)


def integrate(
    embedding: np.ndarray, batch: np.ndarray, threads: int = 1, kinds: np.ndarray | None = None
) -> np.ndarray:
    """Move each batch onto the larger ones. Cells of different `kinds` (0: unknown) are never anchors.

    A tiny batch stays where it is. So does one that shares no type with the others, as a sorted sample may.
    """
    kinds = np.zeros(len(batch), dtype=int) if kinds is None else kinds
    sizes, result, centre = np.bincount(batch), embedding.copy(), embedding.mean(axis=0)
    first, *others = np.argsort(-sizes, kind="stable")
    done = batch == first
    for number in others:
        if sizes[number] >= SMALLEST_BATCH:
            own, targets = np.flatnonzero(batch == number), evenly(np.flatnonzero(done), MOST_TARGETS)
            reference, query = result[targets] - centre, embedding[own] - centre
            keep = partial(_sound, unit_rows(reference), unit_rows(query), kinds[targets], kinds[own])
            with suppress(_NothingShared):
                result[own] = align(reference, query, threads, keep).embedding + centre
            done[own] = True
    return result


class _NothingShared(Exception):
    pass


def _sound(
    reference: np.ndarray,
    query: np.ndarray,
    reference_kinds: np.ndarray,
    query_kinds: np.ndarray,
    anchors: Anchors,
) -> Anchors:
    """Two sets always have mutual neighbours, even when they have no type in common."""
    one, other = reference_kinds[anchors.reference], query_kinds[anchors.query]
    cosines = (reference[anchors.reference] * query[anchors.query]).sum(axis=1)
    sound = (cosines >= LEAST_COSINE) & ((one == other) | (one == 0) | (other == 0))
    if sound.mean() < LEAST_SOUND:
        raise _NothingShared
    return Anchors(*(part[sound] for part in anchors))


def _overlap(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    both = np.sort(np.hstack([one, other]))
    return (both[:, 1:] == both[:, :-1]).sum(axis=1)
