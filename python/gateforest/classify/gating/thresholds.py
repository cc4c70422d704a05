"""Every batch's thresholds at one split: hand-set, found in the batch, or borrowed from the others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...data import PROTEIN
from ...data.channels import Channel
from ...hierarchy import Subset
from .cuts import BORROWED, ESTIMATED, FLAT, GRADIENT, HAND_SET, LEVELS, VALLEY, Cut, sign_truth
from .markers import MarkerValues

Cuts = dict[tuple[Channel, int], Cut]
"""By marker and batch, on the scale of the markers' values."""


def hand_set(markers: MarkerValues, split: Subset, channel: Channel, batch: int) -> tuple[float, ...] | None:
    return markers.channels.setting([split.thresholds, markers.hierarchy.thresholds], channel, batch)


def given_truth(
    markers: MarkerValues, split: Subset, channel: Channel, sign: str, batch: int, rows: np.ndarray
) -> np.ndarray | None:
    """A term's truth by its hand-set thresholds, or None if it has none."""
    numbers = hand_set(markers, split, channel, batch)
    if numbers is None or (sign == "++" and len(numbers) < 3):
        return None
    return sign_truth(sign, markers.scaled(channel, rows), numbers[0], numbers[1], numbers[-1])


def completed(markers: MarkerValues, split: Subset, channels: Sequence[Channel], found: Cuts) -> Cuts:
    """`found` are the model's cuts, for the batches that have enough of the parent's cells."""
    cuts, batches = {}, range(len(markers.data.cells.batches))
    for channel in channels:
        lenders = {batch: found[channel, batch] for batch in batches if (channel, batch) in found}
        for batch in (batch for batch in batches if channel.columns[batch] >= 0):
            cut = lenders.get(batch) or (_borrowed(markers, channel, batch, lenders) if lenders else None)
            if (numbers := hand_set(markers, split, channel, batch)) and _values(
                markers, channel, batch
            ).size:
                cut = replace(
                    _from_numbers(markers, channel, batch, numbers), bright=cut.bright if cut else np.nan
                )
            if cut is not None:
                cuts[channel, batch] = (
                    replace(cut, source=ESTIMATED) if (channel, batch) in markers.estimated else cut
                )
    return cuts


def _values(markers: MarkerValues, channel: Channel, batch: int) -> np.ndarray:
    values = markers.values[channel][markers.batch_rows(batch)]
    return values[~np.isnan(values)]


def _from_numbers(markers: MarkerValues, channel: Channel, batch: int, numbers: tuple[float, ...]) -> Cut:
    """Where hand-set thresholds fall among the values. Gating itself uses the numbers as they are."""
    values, scaled = (
        np.sort(_values(markers, channel, batch)),
        markers.scaled(channel, markers.batch_rows(batch)),
    )
    below, above = int((scaled <= numbers[0]).sum()), int((scaled >= numbers[1]).sum())
    margin = markers.unit(channel, batch)
    padded = np.r_[values[0] - margin, values, values[-1] + margin].astype(float)
    negative, positive = padded[below], padded[max(len(values) - above + 1, below + 1)]
    centre = (negative + positive) / 2
    low = min(padded[(below + 1) // 2], centre - margin / 4)
    high = max(padded[len(values) + 1 - (above + 1) // 2], centre + margin / 4)
    return Cut(low, negative, centre, positive, high, VALLEY if above else GRADIENT, source=HAND_SET)


def _borrowed(markers: MarkerValues, channel: Channel, batch: int, lenders: dict[int, Cut]) -> Cut:
    """The lenders' median thresholds, moved by the difference in background."""

    def background(of: int) -> float:
        if channel.modality != PROTEIN or markers.registration is None:
            return 0.0
        return markers.registration.negative[of, channel.columns[of]]

    lenders = {b: cut for b, cut in lenders.items() if cut.shape != FLAT} or lenders
    levels = np.median(
        [[getattr(cut, level) - background(b) for level in LEVELS] for b, cut in lenders.items()], axis=0
    )
    typical = sorted(lenders.values(), key=lambda cut: cut.depth)[(len(lenders) - 1) // 2]
    return replace(typical.mapped(lambda _: levels + background(batch)), source=BORROWED)
