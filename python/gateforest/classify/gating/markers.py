"""The values of every marker that a gate names, for all cells."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...data import PROTEIN, RNA
from ...data.channels import META, Channel, Channels, by_channel, columns_behind
from ...data.jobs import results
from ...data.modality import row_blocks
from ...data.normalised import evenly
from ...errors import GateforestError, listing
from ...hierarchy import Compare, Hierarchy, Marker, Sign
from ...names.matching import unwanted
from ..antibodies import WORKS, Antibodies, check_antibodies
from ..registration import Registration
from ..registration.axis import Axis
from ..registration.registration import SAMPLE_CELLS
from .reader.panel import Panel

_OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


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
        self._usable = fitted.copy()

        self.dead = {
            channel
            for channel, values in self.values.items()
            if channel.modality == PROTEIN and channel.found and np.isnan(values[fitted]).all()
        }
        """The antibodies that are all zero or constant in every batch."""
        self.estimated: set[tuple[Channel, int]] = set()
        """The markers and batches whose values `failed_stains` has replaced."""
        self._unit, self.panel, self.usable_rows = (
            cache(self._pooled_unit),
            cache(self._panel),
            cache(self._rows),
        )
        self._metadata_truth = cache(self._compare_metadata)

    @cached_property
    def antibodies(self) -> Antibodies | None:
        return check_antibodies(self.registration.data) if self.registration else None

    def batch_rows(self, batch: int) -> np.ndarray:
        return np.flatnonzero(self.fitted & (self.data.batch == batch))

    def unit(self, channel: Channel, batch: int) -> float:
        """What an e-fold change is to counts."""
        if channel.modality == PROTEIN and self.registration is not None:
            return float(self.registration.units[channel.columns[batch]])
        return 1.0 if channel.modality == RNA else self._unit(channel)

    def background_shift(self, rows: np.ndarray, batch: int, columns: np.ndarray) -> np.ndarray | float:
        """Cells by antibodies: what gives the cells of other batches the background of this one."""
        if self.registration is None or ((batches := self.data.batch[rows]) == batch).all():
            return 0.0
        negative = self.registration.negative[:, columns]
        return (negative[batch] - negative[batches]).astype(np.float32)

    def as_in_batch(self, channel: Channel, rows: np.ndarray, batch: int) -> np.ndarray:
        columns = np.array(channel.columns[batch : batch + 1])
        shift = self.background_shift(rows, batch, columns) if channel.modality == PROTEIN else 0.0
        return self.values[channel][rows] + np.ravel(np.float32(shift))

    def verdict(self, channel: Channel, batch: int) -> str:
        """The antibody check's. Any marker but an antibody that the batch has counts as working."""
        is_checked = channel.modality == PROTEIN and channel.columns[batch] >= 0
        return (
            self.antibodies.verdicts[batch, channel.columns[batch]]
            if self.antibodies and is_checked
            else WORKS
        )

    def stand_ins(self, channel: Channel, batches: Sequence[int]) -> list[Marker]:
        """For an antibody: others that work in all of these batches, and then its gene."""
        columns = [channel.columns[batch] for batch in batches if channel.columns[batch] >= 0]
        if self.antibodies is None or channel.modality != PROTEIN or not columns:
            return []
        return self.antibodies.instead(columns[0], list(batches))

    def is_dead(self, marker: Marker) -> bool:
        return self.channels[marker] in self.dead

    def lacks(self, channel: Channel, rows: np.ndarray) -> np.ndarray:
        """For each cell, whether the marker is unmeasured. Missing metadata is left to its comparison."""
        return (
            np.zeros(len(rows), dtype=bool)
            if channel.modality == META
            else np.isnan(self.values[channel][rows])
        )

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

    def _rows(self, batch: int | None) -> np.ndarray:
        """The cells of one batch or of all, with the doublets that were set aside later."""
        return np.flatnonzero(self._usable & (True if batch is None else self.data.batch == batch))

    def _panel(self, batch: int, *named: int) -> tuple[np.ndarray, Panel]:
        """The batch's antibodies, without any controls and hashtags but the `named` columns."""
        wanted = ~unwanted(PROTEIN, tuple(self.channels.features(PROTEIN)))
        wanted[list(named)] = True
        columns, rows = np.flatnonzero(wanted & self.data.measured(PROTEIN)[batch]), self.usable_rows(batch)
        rows = evenly(rows[self.data.present(PROTEIN)[rows]], SAMPLE_CELLS)

        def summarised() -> Panel:
            return Panel.of(
                filled(self.data.read(PROTEIN, rows, columns)).T, counts=self.data.is_counts(PROTEIN)
            )

        return columns, self.data.recalled(summarised, "panel", rows, columns)

    def _blocks(self, modality: str, columns: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        everyone, parts = np.arange(len(self.fitted)), list(row_blocks(len(self.fitted)))
        jobs = (self.data.job(modality, everyone[part], columns) for part in parts)
        return zip(parts, results(jobs, self.data.threads), strict=True)

    def _pooled_unit(self, channel: Channel) -> float:
        values = self.values[channel][self.fitted & ~np.isnan(self.values[channel])]
        return Axis.of(evenly(values, SAMPLE_CELLS), counts=False).unit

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


def panels(missing: Iterable[np.ndarray]) -> np.ndarray:
    """From each marker's mask of the cells that lack it: a number from 0 for each set of missing markers."""
    numbers: Any = 0
    for mask in missing:
        numbers = 2 * numbers + mask
        numbers = (np.cumsum(np.bincount(numbers) > 0) - 1)[numbers]
    return numbers


def filled(values: np.ndarray) -> np.ndarray:
    """Cells by features, with each feature's mean where it is unmeasured."""
    if not (gaps := np.isnan(values)).any():
        return values
    usual = np.nansum(values, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
    return np.where(gaps, usual.astype(np.float32), values)


def signed_channels(markers: MarkerValues, terms: Sequence[Sign | Compare]) -> list[Channel]:
    """The markers that need thresholds."""
    channels = list(dict.fromkeys(markers.channels[term.marker] for term in terms if isinstance(term, Sign)))
    for channel in channels:
        if channel.modality == META:
            raise GateforestError(f"Metadata has no positives. Compare it, as in {channel.marker} > 1.")
    return channels
