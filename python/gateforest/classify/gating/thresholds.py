"""A marker's thresholds in each batch at one split: hand-set, found there, or borrowed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from ...data import PROTEIN
from ...data.channels import Channel
from ...hierarchy import Subset
from ..registration.axis import PEAK_WIDTH
from .logic import UNKNOWN
from .markers import MarkerValues

VALLEY, GRADIENT, HIGH = "two peaks", "gradient", "mostly positive"
FLAT, DETECTED = "no positives", "detected"
HAND_SET, BORROWED, AUTOMATIC, ESTIMATED = "hand-set", "borrowed", "automatic", "estimated"
LEVELS = ("low", "negative", "centre", "positive", "high", "bright")
GAP = 0.2
"""A cell within this share of the way from the centre to either population is neither."""
WIDEST_GAP = 0.3
FEWEST_CELLS = 3
CLEAR_OF_A_SIDE = 3.0  # standard deviations
AMBIENT = 0.15
"""A gene is positive wherever it is detected, unless that holds for this share of its negative cells."""


@dataclass(frozen=True)
class Cut:
    """Levels in rising order: the typical negative, the gap with its centre, the typical positive."""

    low: float
    negative: float
    centre: float
    positive: float
    high: float
    shape: str
    depth: float = 0.0
    bright: float = np.nan
    source: str = AUTOMATIC

    @classmethod
    def between(
        cls, values: np.ndarray, sides: np.ndarray, levels: np.ndarray, unit: float, *, gene: bool
    ) -> Cut:
        """Where the fewest cells fall on the wrong side, and within an empty valley as many standard
        deviations from the negative cells as from the positive ones.

        `sides` weighs each cell as negative and as positive. A side without cells lies at its one of the
        `levels`, or further if that would cut into the other side.
        """
        sizes, usual = [side.sum() for side in sides], PEAK_WIDTH * unit
        (low, below), (high, above) = (
            _centre_and_spread(values, side * (size >= FEWEST_CELLS), level, usual)
            for side, size, level in zip(sides, sizes, levels, strict=True)
        )
        if sizes[1] < FEWEST_CELLS:
            high, above = max(low + levels[1] - levels[0], low + 2 * CLEAR_OF_A_SIDE * below), below
        elif sizes[0] < FEWEST_CELLS:
            low, below = min(low, high - 2 * CLEAR_OF_A_SIDE * above), above
        high = max(high, low + usual / 2)
        apart = (high - low) / (below + above)
        centre, depth = low + apart * below, max(1 - 2 * np.exp(-(apart**2) / 2), 0)
        shape = FLAT if sizes[1] < FEWEST_CELLS else HIGH if sizes[0] < FEWEST_CELLS else GRADIENT
        if gene and sides[0] @ (values > 0) <= AMBIENT * sizes[0]:
            return cls(-usual, 0.0, 5e-4, 1e-3, max(high, usual), DETECTED)
        if shape == GRADIENT:
            centre = _with_fewest_errors(values, sides, low, centre, high)
        gaps = np.minimum(GAP * np.array([centre - low, high - centre]), WIDEST_GAP * unit)
        numbers = np.array([low, centre - gaps[0], centre, centre + gaps[1], high]).tolist()
        return cls(*numbers, VALLEY if shape == GRADIENT and depth else shape, float(depth))  # type: ignore[call-arg]

    @property
    def is_measured(self) -> bool:
        """Whether it was found between the batch's own negative and positive cells."""
        return self.source in (AUTOMATIC, ESTIMATED) and self.shape not in (FLAT, HIGH)

    def with_bright(self, bright: float) -> Cut:
        """With a threshold between the dim cells and the bright ones, unless it has one."""
        return (
            replace(self, bright=float(np.maximum(bright, self.positive))) if np.isnan(self.bright) else self
        )

    def mapped(self, convert: Callable[[np.ndarray], np.ndarray]) -> Cut:
        """The same cut on another scale."""
        levels = convert(np.array([getattr(self, level) for level in LEVELS]))
        return replace(self, **dict(zip(LEVELS, levels.tolist(), strict=True)))

    def aligned(self, values: np.ndarray) -> np.ndarray:
        """1 at the negative cells' middle, 2 at the centre and 3 at the positive cells' middle."""
        offset = values - self.centre
        return 2 + offset / np.where(offset < 0, self.centre - self.low, self.high - self.centre)


def _centre_and_spread(
    values: np.ndarray, weights: np.ndarray, level: float, usual: float
) -> tuple[float, float]:
    """With one made-up cell at the level, and five of the usual spread."""
    centre = (weights @ values + level) / (weights.sum() + 1)
    return centre, np.sqrt((weights @ (values - centre) ** 2 + 5 * usual**2) / (weights.sum() + 5))


def _with_fewest_errors(
    values: np.ndarray, sides: np.ndarray, low: float, centre: float, high: float
) -> float:
    """An average of the thresholds that do nearly as well as the best, which alone would be unsteady."""
    steps = np.clip((values - low) / (high - low) * 40, 0, 40).astype(np.intp)
    negatives, positives = (np.bincount(steps, side, 41).cumsum() for side in sides)
    errors, grid = (negatives[-1] - negatives + positives)[3:36], np.linspace(low, high, 41)[4:37]
    tolerance = 1 + 0.15 * errors.min() + 0.003 * min(negatives[-1], positives[-1])
    return softmax(-errors / tolerance - 12 * ((grid - centre) / (high - low)) ** 2) @ grid


def sign_truth(sign: str, values: np.ndarray, negative: Any, positive: Any, bright: Any) -> np.ndarray:
    """Negative up to the first threshold, positive from the second, bright from the third."""
    values = np.asarray(values, dtype=float)
    if sign == "++":
        halves = np.add(values >= bright, values >= bright, dtype=np.float32)
    else:
        above = values > negative
        halves = np.add(above, above & (values >= positive), dtype=np.float32)
    halves[np.isnan(values)] = np.nan
    return 1 - UNKNOWN * halves if sign == "-" else UNKNOWN * halves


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
    """`found` are the reader's cuts, for the batches that have enough of the parent's cells."""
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
    values = np.sort(_values(markers, channel, batch))
    scaled = markers.scaled(channel, markers.batch_rows(batch))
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
