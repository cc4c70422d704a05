"""A marker's values as plots show them, and their smoothed histogram."""

import re
from collections.abc import Iterable

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..classify.gating import MarkerValues
from ..data import PROTEIN, RNA
from ..data.channels import META, Channel, by_channel, columns_behind
from ..data.modality import row_blocks
from ..errors import GateforestError
from ..hierarchy import parse_marker

BINS = 160
MOST_CELLS = 10_000
"""A density is of at most this many cells of a batch."""
LOG_COUNTS, REGISTERED = "log(1 + counts)", "registered"


def channel_of(markers: MarkerValues, name: str) -> Channel:
    """A feature of the data, written as in a gate. An antibody may also go by its name as it stands."""
    features = markers.channels.features(PROTEIN)
    if name in features and name not in map(str, markers.markers):
        return markers.channels.of_feature(PROTEIN, name, 0)
    channel = markers.channels[parse_marker(name)]
    if channel.modality == META:
        raise GateforestError(f"'{name}' is metadata. Name an antibody, or a gene as in rna:CD3D.")
    if not channel.found:
        raise GateforestError(markers.channels.missing(channel.marker))
    return channel


def in_natural_order(names: Iterable[str]) -> list[str]:
    """CD4 before CD14, so that a name can be found among hundreds."""
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda number: number[0].zfill(9), name.casefold()))


def read(markers: MarkerValues, channels: list[Channel], rows: np.ndarray) -> np.ndarray:
    """Cells by channels, as `Normalised.read` gives them."""
    values = np.full((len(rows), len(channels)), np.nan, dtype=np.float32, order="F")
    unread: dict[str, list[int]] = {}
    for i, channel in enumerate(channels):
        if channel in markers.values:
            values[:, i] = markers.values[channel][rows]
        elif channel.found:
            unread.setdefault(channel.modality, []).append(i)
    for modality, places in unread.items():
        columns, sources = columns_behind([channels[i] for i in places])
        for part in row_blocks(len(rows)):
            block = markers.data.read(modality, rows[part], columns)
            values[part, places] = by_channel(block, columns, sources, markers.data.batch[rows[part]])
    return values


def scale_of(markers: MarkerValues, channel: Channel) -> str:
    """The name of the scale of `shown`. It is the hierarchy's wherever thresholds are lines on that."""
    if channel.modality != PROTEIN:
        counts = channel.modality == RNA and markers.data.is_counts(RNA)
        return "log(1 + CP10k)" if counts else "as given"
    if markers.hierarchy.scale in (REGISTERED, "cp1k"):
        return REGISTERED
    return LOG_COUNTS if markers.data.is_counts(PROTEIN) else "as given"


def shown(markers: MarkerValues, channel: Channel, rows: np.ndarray) -> np.ndarray:
    values = read(markers, [channel], rows)[:, 0].astype(float)
    if channel.modality != PROTEIN or not channel.found:
        return values
    if markers.data.is_counts(PROTEIN):
        values = spread(values, max(channel.columns))
    return markers.registered(channel, rows, values) if scale_of(markers, channel) == REGISTERED else values


def spread(log_counts: np.ndarray, seed: int) -> np.ndarray:
    """Moves each count by up to a half, because whole numbers draw as stripes and false peaks."""
    noise = np.random.default_rng(seed).uniform(-0.5, 0.5, len(log_counts))
    return np.log1p(np.expm1(log_counts) + noise)


def grid_for(samples: list[np.ndarray], marks: np.ndarray) -> np.ndarray:
    """Bin edges that span all but the outliers of every sample, and all the marks."""
    ends = [np.quantile(sample, [0.001, 0.999]) for sample in samples if len(sample)]
    span = np.concatenate([*ends, marks[np.isfinite(marks)]])
    low, high = (span.min(), span.max()) if len(span) else (0.0, 1.0)
    margin = 0.06 * (high - low) or 0.5
    return np.linspace(low - margin, high + margin, BINS + 1)


def curve(sample: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bin centres, and a density whose highest point is 1. Fewer cells are smoothed more."""
    counts = np.histogram(sample, edges)[0].astype(float)
    density = gaussian_filter1d(counts, max(2.0, 12 * max(len(sample), 1) ** -0.2), mode="constant")
    return (edges[1:] + edges[:-1]) / 2, density / (density.max() or 1)
