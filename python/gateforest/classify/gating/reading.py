"""Reading one split's gates in every batch. Each is read alone first, and then learns from the others."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...data import PROTEIN
from ...data.channels import Channel
from ...hierarchy import Subset, marker_terms
from ..registration.landmarks import MIN_CELLS
from .batch_reader import BatchReader, BatchReading, Levels
from .markers import MarkerValues, panels
from .thresholds import DETECTED, Cut, Cuts

SAMPLE_CELLS = 12_000
MIN_SAMPLE_OF_A_BATCH, MAX_SAMPLE_OF_A_BATCH = 1500, 8000
USUAL_DISTANCE = 0.3
"""Between the negative cells of two batches of one experiment, in log counts."""


class Reading(NamedTuple):
    cuts: Cuts
    """Of the batches that have enough cells."""
    batches: list[BatchReading]


def read_split(
    markers: MarkerValues,
    split: Subset,
    members: np.ndarray,
    trained: Sequence[tuple[Channel, Cut]] = (),
    *,
    pooled: bool = False,
) -> Reading:
    """`members` are the parent's cells. A model's `trained` cuts count as other batches' do."""
    named = {markers.channels[term.marker] for child in split.children for term in marker_terms(child.gate)}
    groups = _groups(markers, sorted(named, key=lambda channel: str(channel.marker)), members, pooled)
    size = int(np.clip(SAMPLE_CELLS // max(len(groups), 1), MIN_SAMPLE_OF_A_BATCH, MAX_SAMPLE_OF_A_BATCH))
    readers = markers.data.side_by_side(lambda rows: BatchReader(markers, split, rows, size), groups)
    readers = [reader for reader in readers if reader.can_read]
    # Batches learn from the others' automatic levels, so what is set by hand in one moves no other.
    by_batch = [reader.levels() for reader in readers]
    stored = [
        Levels((channel, False), cut.low, cut.high)
        for channel, cut in trained
        if cut.is_measured and cut.shape != DETECTED
    ]

    def finished(number: int) -> tuple[Cuts, BatchReading]:
        others, (shifts, likeness) = list(stored), _staining_beside(markers, readers[number].batch)
        for other, of_batch in zip(readers, by_batch, strict=True):
            if other is not readers[number]:
                others += [levels.moved(shifts[other.batch], likeness[other.batch]) for levels in of_batch]
        return readers[number].finish(others)

    results = markers.data.side_by_side(finished, range(len(readers)))
    cuts = {key: cut for of_batch, _ in results for key, cut in of_batch.items()}
    return Reading(cuts, [reading for _, reading in results])


def _staining_beside(markers: MarkerValues, batch: int) -> tuple[np.ndarray, np.ndarray]:
    """For each other batch: how much more background this one has, and how alike their negative cells are."""
    stains, batches = markers.registration, len(markers.data.cells.batches)
    if stains is None or not stains.counts:
        return np.zeros(batches), np.ones(batches)
    measured = markers.data.measured(PROTEIN)
    distances = np.ma.array(
        np.abs(stains.negative[batch] - stains.negative), mask=~(measured & measured[batch])
    )
    distance = np.ma.median(distances, axis=1).filled(0)
    return stains.background[batch] - stains.background, (1 + (distance / USUAL_DISTANCE) ** 2) ** -2


def _groups(
    markers: MarkerValues, channels: list[Channel], rows: np.ndarray, pooled: bool
) -> list[np.ndarray]:
    """Cells of one batch that have the same markers. Batches with too few of them are pooled."""
    missing = [markers.lacks(channel, rows) for channel in channels]
    panel, has_marker = panels(missing), ~np.all(missing, axis=0)
    by_batch = panel * len(markers.data.cells.batches) + markers.data.batch[rows]
    is_large = (np.bincount(by_batch, has_marker) >= MIN_CELLS)[by_batch] & (not pooled)
    groups = [rows[by_batch == key] for key in np.unique(by_batch[is_large])]
    sizes, least = np.bincount(panel, has_marker & ~is_large), MIN_CELLS if groups else 1
    return groups + [rows[~is_large & (panel == key)] for key in np.flatnonzero(sizes >= least)]
