"""The cells of one batch at one split, measured as the reader takes them."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import expit

from ...data import PROTEIN, RNA
from ...data.channels import Channel
from ...data.normalised import LARGEST_LOG, Normalised, evenly
from ...names.matching import unwanted
from ..forest.screening import highest
from .markers import MarkerValues, filled
from .reader.circuit import Circuit
from .reader.description import Description, Measured, bands, describe
from .reader.panel import NO_PANEL, Panel, count_noise, principal_components

GENES, CELLS_TO_PICK_GENES, CELLS_FOR_BANDS = 400, 6000, 20_000
SAMPLE_SEED = 2**64
"""No run has this seed. With the run's own, the sample would be the very cells that its forest holds out."""
BEST_CELLS = 20
"""Each gate adds this many of its likeliest cells to a sample, which could otherwise miss a rare subset."""

Stain = tuple[Channel, bool]
"""A marker, and whether its bright cells are meant, as by `++`."""


class Sample(NamedTuple):
    description: Description
    units: np.ndarray
    """For each marker, what its values were divided by."""
    others: np.ndarray
    """The principal components of the features that no gate names, by cells."""
    noise: float
    """The variance from counting, averaged over cells and markers."""
    zeros: float
    """The share of values that are their marker's lowest."""


def chosen_cells(
    data: Normalised, rows: np.ndarray, values: np.ndarray, gates: Circuit, most: int
) -> np.ndarray:
    """About `most` of the rows, whatever their order. `values` are the gates' markers by `rows`."""
    chosen = np.argpartition(data.scattered(rows, values, SAMPLE_SEED), most)[:most]
    scores = (values - values.mean(axis=1, keepdims=True)) / (values.std(axis=1, keepdims=True) + 1e-6)
    odds = expit(1.5 * (2 * gates.positive[:, None] - 1) * gates.marker @ scores) + 1e-6
    for matrix in gates.layers:
        odds = 1 / (matrix @ odds)
    chosen = np.union1d(chosen, np.argpartition(-odds, BEST_CELLS)[:, :BEST_CELLS])
    return rows[np.sort(chosen)]


def sample_of(
    markers: MarkerValues, stains: list[Stain], rows: np.ndarray, batch: int, parent_share: float
) -> Sample:
    data, channels = markers.data, [channel for channel, _ in stains]
    values = np.array([markers.as_in_batch(channel, rows, batch) for channel in channels])
    noise, stickiness = np.zeros((2, *values.shape), np.float32)
    units, in_batch, summary = np.ones(len(stains)), np.empty((4, len(stains))), np.empty((4, len(stains)))
    kinds = [(c.modality == RNA, data.is_counts(c.modality), bright) for c, bright in stains]
    (is_gene, is_counts, is_bright), others = np.array(kinds).T, []
    for name in sorted(data.cells.modalities):
        if not data.present(name)[rows].any():
            continue
        named = [channel.columns[batch] for channel in channels if channel.modality == name]
        if name == PROTEIN:
            is_control = unwanted(PROTEIN, tuple(markers.channels.features(PROTEIN)))
            columns, panel = markers.panel(batch, *sorted({column for column in named if is_control[column]}))
            antibodies = data.read(PROTEIN, rows, columns) + markers.background_shift(rows, batch, columns)
            antibodies = filled(antibodies).T / panel.units[:, None].astype(np.float32)
            sticky = panel.stickiness(antibodies)
            features = (antibodies - sticky)[~np.isin(columns, named)]
        else:
            features = _other_features(markers, name, named, rows, batch)
        others += [principal_components(features)] if len(features) else []

    one_gene_count = cache(partial(_one_count, data, rows, batch))
    for i, channel in enumerate(channels):
        # Only antibodies are stained by batch. Any other modality but genes has one scale for all.
        everyone = markers.values[channel][
            markers.usable_rows(batch if channel.modality in (PROTEIN, RNA) else None)
        ]
        everyone = evenly(np.sort(everyone[~np.isnan(everyone)]), CELLS_FOR_BANDS)[None]
        if channel.modality == RNA:
            summary[:, i], noise[i] = NO_PANEL, 9
        elif channel.modality == PROTEIN:
            at = np.searchsorted(columns, channel.columns[batch])
            units[i], summary[:, i], stickiness[i] = panel.units[at], panel.summary[:, at], sticky
        else:
            (units[i],), _, summary[:, i : i + 1] = Panel.of(everyone, counts=False)
        if is_gene[i] and (one_count := one_gene_count()) is not None:
            # Genes are transcribed in bursts, which adds about as much noise again as counting does.
            is_counts[i], noise[i] = True, 2 * count_noise(values[i], one_count)
        elif is_counts[i]:
            noise[i] = count_noise(values[i], 1)
        in_batch[:, i] = bands(everyone)[:, 0] / units[i]
    measured = Measured(values / units[:, None], noise, is_gene, is_counts, is_bright, in_batch, summary)
    joined = np.vstack([np.empty((0, len(rows)), np.float32), *others])
    zeros = float(np.mean(values == values.min(axis=1, keepdims=True)))
    description = describe(measured, stickiness, others, parent_share)
    return Sample(description, units, joined, float(noise.mean()), zeros)


def _one_count(data: Normalised, rows: np.ndarray, batch: int) -> np.ndarray | None:
    """What one count of a gene is worth in each cell, before the logarithm. None if that can't be told."""
    if data.is_counts(RNA):
        return data.size_factors(rows)
    values = filled(data.read(RNA, rows, evenly(np.flatnonzero(data.measured(RNA)[batch]), GENES)))
    if values.min() != 0 or values.max() > LARGEST_LOG:
        return None
    # In log-normalised counts, a cell's lowest value above zero is a single count.
    return np.expm1(np.where(values > 0, values, values.max() + 0.01).min(axis=1))


def _other_features(
    markers: MarkerValues, name: str, named: list[int], rows: np.ndarray, batch: int
) -> np.ndarray:
    """Features by cells, scaled."""
    data = markers.data
    usable = data.measured(name)[batch] & ~unwanted(name, tuple(markers.channels.features(name)))
    usable[named] = False
    columns, weights = np.flatnonzero(usable), np.ones(1, np.float32)
    if len(columns) > GENES:
        columns, weights = _most_variable(data, name, evenly(rows, CELLS_TO_PICK_GENES), columns)
    if not len(columns):
        return np.empty((0, len(rows)))
    values = filled(data.read(name, rows, columns))
    values *= weights / (values.std(axis=0) + (0.3 if name == RNA else 1e-6))
    return values.T


def _most_variable(
    data: Normalised, name: str, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Those that vary most beyond others of the same mean, with weights that fall to zero at the last."""
    mean, square, signature = (data.moments(name, rows, np.zeros_like(rows))[0, columns] / len(rows)).T
    variance, size = square - mean**2, np.abs(mean) + 1e-9
    order = np.argsort(size + 1e-10 * signature)
    if not len(order := order[variance[order] > 0]):
        return columns[:0], np.empty(0, np.float32)
    expected = size[order] * median_filter(variance[order] / size[order], min(201, len(order)), mode="mirror")
    excess = (variance[order] - expected) / np.sqrt(expected + 0.02)
    best = highest(excess, np.arange(len(order)), GENES)
    margin = excess[best] - excess[best[-1]] + 1e-9
    return columns[order[best]], np.tanh(margin / np.median(margin) * 2).astype(np.float32)
