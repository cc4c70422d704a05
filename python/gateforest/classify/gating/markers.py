"""The values of every marker that a gate names, for all cells."""

import operator
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...data import PROTEIN, RNA
from ...data.channels import META, Channel, Channels, by_channel, columns_behind
from ...data.jobs import Job, results
from ...data.modality import row_blocks
from ...data.normalised import evenly
from ...data.screened import PANEL
from ...errors import GateforestError, listing
from ...hierarchy import Compare, Hierarchy, Marker, Sign
from ..registration import Registration
from ..registration.axis import Axis
from ..registration.landmarks import USUAL_REACH, find_peaks
from ..registration.registration import SAMPLE_CELLS
from ..registration.review import SHALLOW

HALF_TRUSTED = 5
"""On a panel of this size, half of what seems to stick to a cell would be those few antibodies' own noise."""
IMPURITY = 0.05
"""A peak with a smaller share of the cells does not show that a sample is unsorted."""
_OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


class Staining(NamedTuple):
    """One marker in one batch, in the marker's unit."""

    background: float
    reach: float
    lowest: float
    lone: bool
    """Whether the lowest peak is the only clear one, and so may be a positive one."""


class MarkerValues:
    """Read once, as `Normalised.read` gives them. `fitted` marks the cells that may set thresholds."""

    def __init__(
        self, channels: Channels, hierarchy: Hierarchy, registration: Registration | None, fitted: np.ndarray
    ) -> None:
        self.channels, self.hierarchy, self.registration = channels, hierarchy, registration
        self.data, self.fitted = channels.data, fitted
        self.markers: list[Marker] = list(dict.fromkeys(term.marker for term in hierarchy.terms))
        wanted = list(dict.fromkeys(channels[m] for m in self.markers if channels[m].modality != META))
        self.values = dict(zip(wanted, self._read(wanted), strict=True))
        self.stickiness = np.zeros(len(fitted), dtype=np.float32)
        """How far each cell lies above its batch's usual cell for antibodies in general."""
        if registration is not None and any(c.modality == PROTEIN and c.found for c in wanted):
            self.stickiness = self.data.recalled(
                self._stickiness, "stickiness", registration.automatic[0]
            ).copy()
        for rows in map(self.batch_rows, range(len(self.data.cells.batches))):
            self.stickiness[rows] -= np.median(self.stickiness[rows]) if len(rows) else 0
        self.dead = {
            channel
            for channel, values in self.values.items()
            if channel.modality == PROTEIN and channel.found and np.isnan(values[fitted]).all()
        }
        """The antibodies that are all zero or constant in every batch."""
        self.estimated: set[tuple[Channel, int]] = set()
        """The markers and batches whose values `failed_stains` has replaced."""
        self._pooled = cache(self._unit_and_lowest)
        self._metadata_truth = cache(self._compare_metadata)

    def batch_rows(self, batch: int) -> np.ndarray:
        return np.flatnonzero(self.fitted & (self.data.batch == batch))

    def unit(self, channel: Channel, batch: int) -> float:
        """What an e-fold change is to counts."""
        if channel.modality == PROTEIN and self.registration is not None:
            return float(self.registration.units[channel.columns[batch]])
        return 1.0 if channel.modality == RNA else self._pooled(channel)[0]

    def corrected(self, channel: Channel, rows: np.ndarray) -> np.ndarray:
        """One batch's values in the marker's unit, less what merely sticks to each cell."""
        values = self.values[channel][rows] - self.stickiness[rows] * (channel.modality == PROTEIN)
        return values.astype(float) / self.unit(channel, self.data.batch[rows[0]])

    def staining(self, channel: Channel, batch: int, *, by_hand: bool) -> Staining:
        """Without `by_hand`, as if no landmark were set."""
        unit, stains = self.unit(channel, batch), self.registration
        if channel.modality != PROTEIN or stains is None:  # it is no stain, so batches share one scale
            lowest = self._pooled(channel)[1] / unit
            return Staining(lowest, USUAL_REACH, lowest, lone=False)
        at = batch, channel.columns[batch]
        known = (stains.negative, stains.positive, stains.lowest) if by_hand else stains.automatic
        negative, positive, lowest = (own[at] for own in known)
        upper = np.mean(self.values[channel][self.batch_rows(batch)] > (negative + positive) / 2)
        two_peaks = stains.peaks.depth[at] > SHALLOW and IMPURITY < upper < 1 - IMPURITY
        lone = not (two_peaks or (by_hand and stains.by_hand[at]))
        return Staining(stains.background[batch] / unit, stains.reach[batch], lowest / unit, lone)

    def scale(self, channel: Channel) -> str:
        """The scale of the hierarchy's numbers for this marker."""
        return self.hierarchy.scale if channel.modality == PROTEIN else "asis"

    def scaled(self, channel: Channel, rows: np.ndarray) -> np.ndarray:
        """The values that the hierarchy's numbers are compared with."""
        values, scale = self.values[channel][rows].astype(float), self.scale(channel)
        if channel.modality != PROTEIN or not channel.found:
            return values
        if scale == "registered":
            return self.registered(channel, rows, values)
        if not self.data.is_counts(PROTEIN):
            if scale != "asis":
                raise GateforestError(
                    f"The hierarchy's numbers are on the scale '{scale}', which needs antibody counts, "
                    "and the data is already normalised. Give counts, or numbers for 'registered' or 'asis'."
                )
            return values
        if scale == "log1p":
            return values
        counts = np.round(np.expm1(values), 2)
        return (
            counts
            if scale == "asis"
            else np.log1p(1e3 * counts / np.maximum(self.data.totals(PROTEIN)[rows], 1))
        )

    def registered(self, channel: Channel, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The rows' `values` of an antibody, each through its batch's warp."""
        result, batches = np.full(len(rows), np.nan), self.data.batch[rows]
        for batch in np.unique(batches).tolist():
            if self.registration is not None and channel.columns[batch] >= 0:
                result[batches == batch] = self.registration.warp(batch, channel.columns[batch])(
                    values[batches == batch]
                )
        return result

    def compare(self, term: Compare, rows: np.ndarray) -> np.ndarray:
        channel = self.channels[term.marker]
        if channel.modality == META:
            return self._metadata_truth(term)[rows]
        if isinstance(term.value, str):
            raise GateforestError(f"'{term}' compares a measurement with text. For metadata, write meta:.")
        values = self.scaled(channel, rows)
        return np.where(np.isnan(values), np.nan, _OPERATORS[term.op](values, term.value))

    def _read(self, wanted: list[Channel]) -> list[np.ndarray]:
        """Each is read once for all that use this data, and so must never be changed in place."""
        known: dict[Any, Any] = self.data.recalled(dict, "markers")
        for modality in {channel.modality for channel in wanted if channel.found and channel not in known}:
            new = [c for c in wanted if c.modality == modality and c.found and c not in known]
            (columns, sources), values = (
                columns_behind(new),
                np.empty((len(new), len(self.fitted)), np.float32),
            )
            for part, block in self._blocks(modality, columns):
                values[:, part] = by_channel(block, columns, sources, self.data.batch[part]).T
            known |= dict(zip(new, values, strict=True))
        return [known[c] if c.found else np.full(len(self.fitted), np.nan, np.float32) for c in wanted]

    def _stickiness(self) -> np.ndarray:
        assert self.registration is not None
        negative, everyone = self.registration.automatic[0].astype(np.float32), np.arange(len(self.fitted))
        jobs = (
            Job(
                _lower_third, self.data.job(PROTEIN, everyone[part]), negative=negative[self.data.batch[part]]
            )
            for part in row_blocks(len(everyone))
        )
        return np.concatenate(list(results(jobs, self.data.threads))).astype(np.float32)

    def _blocks(self, modality: str, columns: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        everyone, parts = np.arange(len(self.fitted)), list(row_blocks(len(self.fitted)))
        jobs = (self.data.job(modality, everyone[part], columns) for part in parts)
        return zip(parts, results(jobs, self.data.threads), strict=True)

    def _unit_and_lowest(self, channel: Channel) -> tuple[float, float]:
        sample = evenly(self.values[channel][self.fitted & ~np.isnan(self.values[channel])], SAMPLE_CELLS)
        axis = Axis.of(sample, counts=False)
        return axis.unit, find_peaks(sample, axis)[0]

    def _compare_metadata(self, term: Compare) -> np.ndarray:
        channel = self.channels[term.marker]
        if not channel.found:
            return np.full(len(self.fitted), np.nan)
        column = self.data.cells.metadata.iloc[:, channel.columns[0]].astype(object)
        if isinstance(term.value, str):
            values = column.map(lambda v: str(v).lower() if isinstance(v, bool | np.bool_) else str(v))
            wanted = (
                term.value.lower() if values[column.notna()].isin(["true", "false"]).all() else term.value
            )
            return np.where(column.isna(), np.nan, _OPERATORS[term.op](values, wanted))
        numbers = pd.to_numeric(column, errors="coerce").astype(float)
        if len(text := column[numbers.isna() & column.notna()].unique()):
            raise GateforestError(
                f"'{term}' compares with a number, but the column holds {listing(text, 3)}. "
                "Put text in quotes."
            )
        return np.where(numbers.isna(), np.nan, _OPERATORS[term.op](numbers, term.value))


def _lower_third(values: np.ndarray, negative: np.ndarray) -> np.ndarray:
    """Any one cell is negative for most antibodies, so a low quantile shows what merely sticks to it."""
    excess = values - negative
    measured = (~np.isnan(excess)).sum(axis=1)
    value = np.sort(excess, axis=1)[np.arange(len(excess)), measured // 3]
    return np.where(measured >= PANEL, value * measured / (measured + HALF_TRUSTED), 0)


def signed_channels(markers: MarkerValues, terms: Sequence[Sign | Compare]) -> list[Channel]:
    """The markers that need thresholds."""
    channels = list(dict.fromkeys(markers.channels[term.marker] for term in terms if isinstance(term, Sign)))
    for channel in channels:
        if channel.modality == META:
            raise GateforestError(f"Metadata has no positives. Compare it, as in {channel.marker} > 1.")
    return channels
