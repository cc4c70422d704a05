"""Each marker of a split among the parent's cells: its thresholds, density and separation, by batch."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..classify.antibodies import DEAD, FAINT, SUSPECT
from ..classify.gating.thresholds import DETECTED, ESTIMATED, HAND_SET, hand_set
from ..classify.tables import threshold_rows
from ..data import PROTEIN, RNA
from ..data.channels import Channel
from ..data.normalised import evenly
from ..hierarchy import Sign, Subset
from ..tables import Row, table
from .values import BINS, LOG_COUNTS, MOST_CELLS, curve, grid_for, scale_of, shown
from .view import Gated, View, by_split

MARKS = ["negative", "positive", "bright"]
CLEAR_DEPTH = 0.5
FEW_CELLS, FEW_ON_A_SIDE = 30, 5


@by_split("marker batch negative:f positive:f bright:f scale source")
def thresholds(split: Gated) -> Iterator[Row]:
    """On the scale of `densities` and `points`. Numbers set by hand per 1,000 counts have no place there."""
    markers = split.gates.markers
    channels = {str(channel.marker): channel for channel in split.gates.channels}
    for _, marker, modality, _, batch, *numbers, given, source, _ in threshold_rows(split.gates):
        scale = scale_of(markers, channels[marker])
        if modality == PROTEIN and given == "asis" and scale == LOG_COUNTS:
            numbers = np.log1p(np.maximum(numbers, -0.5)).tolist()
        yield marker, batch, *([np.nan] * 3 if given == "cp1k" else numbers), scale, source


def has_densities(view: View, split: Subset) -> bool:
    gated = view.gated(split)
    return gated is not None and any(_samples(gated, c) for c in gated.gates.channels if c.found)


def densities(view: View, split: str | None = None, marker: str | None = None) -> pd.DataFrame:
    """Each curve's highest point is 1. A batch without a value for the marker has no curve.

    A gene's curve is of the cells in which it was detected, and `undetected` is the share of the others.
    """
    rows, curves = [], [np.empty((2, 0))]
    for node in view.splits_and_states(split):
        if (gated := view.gated(node)) is None:
            continue
        cuts = thresholds(view, node.name)
        names, numbers = cuts["marker"].to_numpy(), cuts[MARKS].to_numpy()
        for channel in gated.gates.channels:
            if marker not in (None, name := str(channel.marker)) or not channel.found:
                continue
            samples, is_gene = _samples(gated, channel), channel.modality == RNA
            marks = numbers[names == name].ravel()
            drawn = {batch: sample[sample != 0] if is_gene else sample for batch, sample in samples.items()}
            edges = grid_for(list(drawn.values()), np.r_[marks, [0.0] * is_gene])
            for batch, sample in drawn.items():
                curves.append(np.array(curve(sample, edges)))
                undetected = 1 - len(sample) / len(samples[batch]) if is_gene else np.nan
                scale = scale_of(gated.gates.markers, channel)
                rows.append((node.name, name, view.cells.batches.names[batch], scale, 0, 0, undetected))
    found = table("node marker batch scale x:f density:f undetected:f", rows)
    x, density = np.hstack(curves)
    return found.loc[found.index.repeat(BINS)].assign(x=x, density=density).reset_index(drop=True)


@by_split("marker batch cells:i negative:f gap:f positive:f depth:f quality")
def separation(split: Gated) -> Iterator[Row]:
    """The shares of the parent's cells on each side, and the depth of the valley between them (0 to 1)."""
    gates, data = split.gates, split.gates.markers.data
    for channel in (channel for channel in gates.channels if channel.found):
        positive = Sign(channel.marker, "+")
        for batch, name in enumerate(data.cells.batches.names):
            rows = split.rows[data.batch[split.rows] == batch]
            truth = gates.truth(positive, rows)
            rows, truth = rows[~np.isnan(truth)], truth[~np.isnan(truth)]
            counts = np.bincount((2 * truth).astype(int), minlength=3)
            sample = evenly(np.arange(len(rows)), MOST_CELLS)
            depth = _depth(shown(gates.markers, channel, rows[sample]), truth[sample])
            cut = gates.cuts.get((channel, batch))
            by_zeros = channel.modality == RNA and (
                not cut or cut.shape == DETECTED or cut.source == HAND_SET
            )
            quality = _quality(counts, depth, by_zeros) if len(rows) else _why_empty(split, batch)
            # The antibody check says whether it works. The other words describe this parent's cells.
            verdict = gates.markers.verdict(channel, batch)
            quality = verdict if len(rows) and verdict in (FAINT, DEAD, SUSPECT) else quality
            yield str(channel.marker), name, len(rows), *(counts / (len(rows) or np.nan)), depth, quality


def shown_numbers(split: Gated) -> Iterator[tuple[str, str, tuple[float, ...]]]:
    """Marker, batch and thresholds on the hierarchy's scale, for those that it doesn't set in full."""
    gates, names = split.gates, split.gates.markers.data.cells.batches.names
    channels = {str(channel.marker): channel for channel in gates.channels}
    for _, marker, _, _, batch, *numbers, scale, source, _ in threshold_rows(gates):
        given = hand_set(gates.markers, gates.split, channels[marker], names.index(batch)) or ()
        finite = tuple(float(number) for number in numbers if np.isfinite(number))
        if (
            source != ESTIMATED
            # Set by hand, the thresholds of a stain that may be dead would let gates rest on its negatives.
            and channels[marker] not in gates.silent
            and len(given) < len(finite)
            and scale == gates.markers.scale(channels[marker])
        ):
            yield marker, batch, finite


def _samples(split: Gated, channel: Channel) -> dict[int, np.ndarray]:
    markers, samples = split.gates.markers, {}
    batches = markers.data.batch[split.rows]
    for batch in np.unique(batches).tolist():
        values = shown(markers, channel, evenly(split.rows[batches == batch], MOST_CELLS))
        if len(values := values[~np.isnan(values)]):
            samples[batch] = values
    return samples


def _depth(values: np.ndarray, truth: np.ndarray) -> float:
    if not ((truth == 0).any() and (truth == 1).any()):
        return np.nan
    x, density = curve(values, grid_for([values], np.array([np.median(values[truth == 1])])))
    between = (x >= np.median(values[truth == 0])) & (x <= np.median(values[truth == 1]))
    lower_peak = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    return float(((lower_peak - density) / np.maximum(lower_peak, 1e-12))[between].max(initial=0))


def _quality(counts: np.ndarray, depth: float, by_zeros: bool) -> str:
    if counts.sum() < FEW_CELLS:
        return "few cells"
    if counts[2] < FEW_ON_A_SIDE:
        return "no positives"
    if counts[0] < FEW_ON_A_SIDE:
        return "no negatives"
    # The valley between a gene's zeros and its first count says nothing about the gene.
    return "detected" if by_zeros else "clear" if depth >= CLEAR_DEPTH else "weak"


def _why_empty(split: Gated, batch: int) -> str:
    return "unmeasured" if (split.gates.markers.data.batch[split.rows] == batch).any() else "few cells"
