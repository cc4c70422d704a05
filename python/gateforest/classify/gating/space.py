"""The cells of one batch at one split, as the model sees them: their markers, and all else about them."""

from dataclasses import dataclass

import numpy as np

from ...data import PROTEIN, RNA
from ...data.channels import Channel
from ...data.normalised import Normalised, evenly
from ...names.matching import unwanted
from ..forest.screening import highest
from .markers import MarkerValues

GENES, COMPONENTS, CELLS_TO_PICK_GENES = 600, 20, 3000
OTHERS_SAY = 0.5
"""Other features count this much beside the markers, which they partly repeat."""
MOST_SHRINKAGE = 0.9
BURSTS = 2
"""Genes are transcribed in bursts, which adds about as much noise again as counting does."""


@dataclass(frozen=True)
class Space:
    """Arrays are cells by markers, unless they say otherwise."""

    values: np.ndarray
    """In each marker's unit, less what sticks to the cell."""
    denoised: np.ndarray
    noise: np.ndarray
    """For each marker, the variance from counting."""
    shrinkage: np.ndarray
    """For each marker, how far its values were moved to what the cell's other features predict."""
    others: dict[str, np.ndarray]
    """For each modality, the principal components of the features that no gate of the split names."""

    @classmethod
    def of(cls, markers: MarkerValues, channels: list[Channel], batch: int, rows: np.ndarray) -> "Space":
        values = np.column_stack([markers.corrected(channel, rows) for channel in channels])
        noise = np.array([_count_noise(markers, channel, rows) for channel in channels])
        blocks = {
            name: principal_components(_other_features(markers, name, channels, batch, rows))
            for name in sorted(markers.data.cells.modalities)
        }
        others = {name: scores for name, scores in blocks.items() if scores.shape[1]}
        residuals = _residuals(np.hstack([values, *others.values()]), len(channels))
        shrinkage = np.minimum(noise / (residuals.var(axis=0) + 1e-9), MOST_SHRINKAGE)
        return cls(values, values - shrinkage * residuals, noise, shrinkage, others)

    def positions(self) -> np.ndarray:
        """Cells by dimensions, in which near cells are alike."""
        own = (self.denoised - self.denoised.mean(axis=0)) / (self.values.std(axis=0) + 0.3)
        spread, unscaled = own.var(axis=0).sum(), self.values.var(axis=0).sum()
        scaled = [
            x * np.sqrt(OTHERS_SAY * spread / max(x.var(axis=0).sum(), unscaled))
            for x in self.others.values()
        ]
        return np.hstack([own, *scaled]).astype(np.float32)


def principal_components(values: np.ndarray) -> np.ndarray:
    """Of centred values: the leading scores, each shrunk by the share of its variance that is noise."""
    cells, width = values.shape
    if not width:
        return values
    noise = np.median(np.einsum("ij,ij->j", values, values) / cells) * (1 + np.sqrt(width / cells)) ** 2
    if width > 3 * COMPONENTS:
        basis = np.random.default_rng(0).standard_normal((width, 2 * COMPONENTS), dtype=np.float32)
        for _ in range(3):
            basis = np.linalg.qr(values.T @ (values @ basis))[0]
        values = values @ basis
    else:
        noise /= 2  # on a small panel, the typical antibody is not noise alone
    variances, axes = np.linalg.eigh((values.T @ values).astype(float) / cells)
    kept = np.flatnonzero(variances > noise + 1e-6)[::-1][:COMPONENTS]
    return values @ axes[:, kept] * np.sqrt(1 - noise / variances[kept])


def _count_noise(markers: MarkerValues, channel: Channel, rows: np.ndarray) -> float:
    """From what each cell's value would lose with one count fewer."""
    data, values = markers.data, markers.values[channel][rows].astype(float)
    if not data.is_counts(channel.modality):
        return float(values.var()) if channel.modality == RNA else 0.0
    one = data.size_factors(rows) if channel.modality == RNA else 1.0
    scaled = np.expm1(np.maximum(values, 0))
    return (BURSTS if channel.modality == RNA else 1) * float(
        np.mean(scaled / one * (np.log1p(scaled) - np.log1p(np.maximum(scaled - one, 0))) ** 2)
    )


def _residuals(values: np.ndarray, markers: int) -> np.ndarray:
    """Of the first columns, each in a ridge regression on all other columns."""
    spread = values.std(axis=0) + 1e-6
    scaled, (cells, width) = (values - values.mean(axis=0)) / spread, values.shape
    precision = np.linalg.inv(scaled.T @ scaled / cells + (0.01 + 5 / cells) * np.eye(width))[:, :markers]
    return scaled @ (precision / np.diag(precision)) * spread[:markers]


def _other_features(
    markers: MarkerValues, name: str, channels: list[Channel], batch: int, rows: np.ndarray
) -> np.ndarray:
    """Centred, and ordered by their values, so that neither their names nor places reach the rounding."""
    data = markers.data
    usable = data.measured(name)[batch] & ~unwanted(name, tuple(markers.channels.features(name)))
    usable[[channel.columns[batch] for channel in channels if channel.modality == name]] = False
    columns = np.flatnonzero(usable)
    if picked := name != PROTEIN and len(columns) > GENES:
        columns = _most_variable(data, name, evenly(rows, CELLS_TO_PICK_GENES), columns)
    if not len(columns) or not data.present(name)[rows].any():
        return np.empty((len(rows), 0))
    values = data.read(name, rows, columns)
    if np.isnan(values.sum()):
        gaps = np.isnan(values)
        usual = np.nansum(values, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
        values = np.where(gaps, usual.astype(np.float32), values)
    if name == PROTEIN:
        values -= markers.stickiness[rows, None]
    values -= values.mean(axis=0)
    if name == PROTEIN:
        assert markers.registration is not None
        values /= markers.registration.units[columns]
    else:
        values /= np.sqrt(np.einsum("ij,ij->j", values, values) / len(rows)) + (0.3 if name == RNA else 1e-6)
    if picked:
        return values
    signature = np.einsum("i,ij->j", np.sqrt(np.arange(1, len(rows) + 1), dtype=values.dtype), values)
    return values.take(np.argsort(signature, kind="stable"), axis=1)


def _most_variable(data: Normalised, name: str, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Those that vary most beyond others of the same mean, the highest first."""
    mean, square, signature = (data.moments(name, rows, np.zeros_like(rows))[0, columns] / len(rows)).T
    variance, order = square - mean**2, np.argsort(np.abs(mean) + 1e-10 * signature)
    order = order[variance[order] > 0]
    size, expected = np.abs(mean) + 1e-9, np.zeros(len(columns))
    width, longer = divmod(len(order), len(order) // 100 + 1)
    for part, length in zip(np.split(order, [longer * (width + 1)]), (width + 1, width), strict=True):
        if len(part):
            alike = part.reshape(-1, length)
            expected[alike] = size[alike] * np.median(variance[alike] / size[alike], axis=1, keepdims=True)
    excess = ((variance - expected) / np.sqrt(expected + 0.02))[order]
    return columns[order[highest(excess, np.arange(len(order)), GENES)]]
