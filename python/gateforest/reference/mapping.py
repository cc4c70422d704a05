"""Placing a query on a reference, and transferring what the reference knows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..data import RNA, Cells
from ..data.normalised import Normalised
from ..errors import GateforestError, warn
from ..neighbours import membership, nearly_nearest, unit_rows
from ..progress import DONE, Progress, Step, silent
from . import graph
from .genes import QueryGenes
from .graph.anchors import SMALLEST_BATCH, align, pooled_if_tiny, tapered
from .graph.embedding import principal_components
from .graph.layout import place
from .labels import LEAST_SCORE, finest_labels, transfer_labels, with_regression
from .profiles import group_means, novelty, small_groups, variety
from .reference import Reference

NEIGHBOURS, SMOOTHED, FEW_GROUPS, MOST_GROUPS = 30, 10, 10, 1000
NEAR_SHARE = 0.25
"""Of a cell's weights, what goes to its nearest reference cells. The rest goes to its anchors."""


@dataclass(frozen=True)
class Mapped:
    """One row for each cell of the query. A cell without genes has NaN."""

    columns: pd.DataFrame
    """Named by what follows the key: "", "_prob", "_status", "_best", "_l1", "_l2", ..."""
    score: np.ndarray
    embedding: np.ndarray
    umap: np.ndarray
    protein: np.ndarray


def map_cells(
    cells: Cells, reference: Reference, *, threads: int | None = None, progress: Progress = silent
) -> Mapped:
    if RNA not in cells.modalities:
        raise GateforestError("Mapping needs the query's genes. Name them with `rna`.")
    data = Normalised(cells)
    rows = np.flatnonzero(data.present(RNA))
    if len(rows) < SMALLEST_BATCH:
        raise GateforestError(
            f"Mapping needs {SMALLEST_BATCH} or more cells with genes, and there are {len(rows)}."
        )
    with graph.repeatable(threads) as threads:
        genes = QueryGenes.find(data, reference)
        own, parts = principal_components(data, RNA, rows, threads), []
        batch = pooled_if_tiny(data.batch[rows])
        batches = [np.flatnonzero(batch == number) for number in np.unique(batch)]
        for number, members in enumerate(batches, start=1):
            progress(
                Step(
                    f"Mapping {len(members):,} cells (batch {number} of {len(batches)})",
                    number / (len(batches) + 1),
                )
            )
            parts.append(_map_batch(genes, rows[members], own[members], threads))
    progress(DONE)
    order = rows[np.concatenate(batches)]
    votes, score, *others = (
        _for_all(np.concatenate(part), order, len(cells)) for part in zip(*parts, strict=True)
    )
    if (unlike := int((score < LEAST_SCORE).sum())) > len(rows) / 10:
        warn(
            f"{unlike:,} of {len(rows):,} cells are unlike any in the reference, and are Unassigned. "
            "It may lack their types, or come from another tissue or technology."
        )
    return Mapped(transfer_labels(reference.hierarchy, votes, score), score, *others)


def _map_batch(genes: QueryGenes, rows: np.ndarray, own: np.ndarray, threads: int) -> tuple[np.ndarray, ...]:
    """Votes, and then the arrays of `Mapped`. `own` is an embedding of the query by itself."""
    reference, count = genes.reference, len(genes.reference.codes)
    aligned = align(reference.embedding, reference.components.project_rows(genes.read, rows), threads)
    found = nearly_nearest(
        unit_rows(reference.embedding), NEIGHBOURS, unit_rows(aligned.embedding), threads=threads
    )
    closeness = tapered(found.distances)
    closeness /= closeness.sum(axis=1, keepdims=True)
    near = membership(found.indices, count, closeness)
    weights = (1 - NEAR_SHARE) * aligned.weights @ membership(
        aligned.anchors.reference[:, None], count
    ) + NEAR_SHARE * near
    finest = finest_labels(reference.hierarchy, reference.codes)
    labels = membership(reference.codes[:, None] + 1, len(reference.hierarchy.subsets) + 2)
    return (
        with_regression(
            (weights @ labels)[:, 1:].toarray(), aligned.embedding, reference.coefficients, finest
        ),
        _scores(genes, rows, own, near, threads),
        aligned.embedding,
        place(reference.umap[found.indices], closeness),
        _weighted_means(weights, reference.protein),
    )


def _scores(
    genes: QueryGenes, rows: np.ndarray, own: np.ndarray, near: sp.csr_matrix, threads: int
) -> np.ndarray:
    """From 1 for a cell whose genes are those of the reference cells `near` it, toward 0."""
    reference, shared = genes.reference, genes.columns >= 0
    groups = small_groups(own, MOST_GROUPS, threads)
    sizes = np.bincount(groups)
    by_cell = near @ membership(reference.groups[:, None], len(reference.profiles))
    profiles = reference.profiles[:, shared]
    expected = (membership(groups[:, None], len(sizes)).T @ by_cell @ profiles) / sizes[:, None].astype(
        np.float32
    )
    varied = (
        variety(by_cell @ profiles, np.full(len(rows), 1 / len(rows))) if len(sizes) < FEW_GROUPS else None
    )
    unlike = novelty(group_means(genes.data, rows, groups, genes.columns[shared]), expected, sizes, varied)
    around = nearly_nearest(unit_rows(own), SMOOTHED, threads=threads).indices
    return LEAST_SCORE ** (unlike[groups[around]].mean(axis=1) ** 2)


def _weighted_means(weights: sp.csr_matrix, values: np.ndarray) -> np.ndarray:
    totals = weights @ (~np.isnan(values)).astype(np.float32)
    return (weights @ np.nan_to_num(values)) / np.where(totals > 0, totals, np.nan)


def _for_all(values: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    result = np.full((count, *values.shape[1:]), np.nan, dtype=np.float32)
    result[rows] = values
    return result
