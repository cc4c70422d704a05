"""Which column of the data each marker means in each batch, and whether a hierarchy fits them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd

from ..errors import GateforestError, listing, suggestion
from ..hierarchy import (
    And,
    AtLeast,
    ByBatch,
    First,
    Gate,
    Hierarchy,
    Marker,
    Not,
    OptionalTerm,
    Or,
    Subset,
    marker_terms,
)
from ..names import PROTEIN, RNA
from ..names.genes import identifier_type
from ..names.matching import Kind, closest_features, match_feature
from .normalised import Normalised

META = "meta"


@dataclass(frozen=True)
class Channel:
    """A marker as the data has it. Two spellings of one marker are equal channels."""

    modality: str
    columns: tuple[int, ...]
    """For each batch, the feature's position in its modality, or -1 where the batch lacks it."""
    marker: Marker = field(compare=False)

    @property
    def found(self) -> bool:
        return max(self.columns) >= 0


def kind_of(modality: str) -> Kind:
    return "antibody" if modality == PROTEIN else "gene" if modality == RNA else "other"


def bare_modality(modalities: Sequence[str]) -> str:
    """The modality of a marker that names none."""
    return modalities[0] if len(modalities) == 1 else PROTEIN


class Channels:
    """Finds markers in the data, and the hierarchy's settings for them.

    `setting_names` gives, for each batch, the name whose hand-set values apply to it, or None.
    """

    def __init__(
        self,
        data: Normalised,
        chosen: Mapping[Marker, ByBatch[str]],
        setting_names: Sequence[str | None],
        bare: str,
    ) -> None:
        self.data, self.setting_names, self.bare = data, setting_names, bare
        self._chosen = {(self.modality(marker), marker.name): choice for marker, choice in chosen.items()}
        self._found: dict[Marker, Channel] = {}
        self._matched, self._positions = cache(self._match), cache(self._in_batch)

    def modality(self, marker: Marker) -> str:
        name = marker.modality or self.bare
        same = [known for known in self.data.cells.modalities if known.casefold() == name.casefold()]
        return same[0] if same and name not in (*same, META) else name

    def __getitem__(self, marker: Marker) -> Channel:
        if marker not in self._found:
            batches = range(len(self.setting_names))
            columns = tuple(self._column(marker, batch) for batch in batches)
            self._found[marker] = Channel(self.modality(marker), columns, marker)
        return self._found[marker]

    def is_metadata_alone(self, split: Subset) -> bool:
        """Whether the gates of the split's subsets name nothing else."""
        terms = (term for child in split.children for term in marker_terms(child.gate))
        return all(self.modality(term.marker) == META for term in terms)

    def of_feature(self, modality: str, name: str, repeat: int) -> Channel:
        """A feature that a model names. `repeat` counts the earlier features of the very same name."""
        features, batches = self.features(modality), len(self.setting_names)

        def column(batch: int) -> int:
            positions = self._positions(modality, name, batch)
            one_name = len({features[i] for i in positions}) == 1
            return positions[repeat] if one_name and repeat < len(positions) else -1

        columns = tuple(map(column, range(batches))) if modality == PROTEIN else (column(0),) * batches
        return Channel(modality, columns, Marker(name, modality))

    def features(self, modality: str) -> list[str]:
        if modality == META:
            return [str(column) for column in self.data.cells.metadata.columns]
        known = self.data.cells.modalities.get(modality)
        return [] if known is None else known.features

    def feature(self, channel: Channel, batch: int) -> str:
        return self.features(channel.modality)[channel.columns[batch]]

    def setting[T](
        self, layers: Sequence[Mapping[Marker, ByBatch[T]]], channel: Channel, batch: int
    ) -> T | None:
        """The most specific hand-set value. `layers` are in order of precedence."""
        for layer in layers:
            for marker, given in layer.items():
                if self[marker] == channel:
                    value = given.batches.get(self.setting_names[batch] or "", given.default)
                    if value is not None:
                        return value
        return None

    def missing(self, marker: Marker) -> str:
        """Why a marker was not found, and what to do."""
        modality = self.modality(marker)
        features, name = self.features(modality), self._wanted(marker, None)
        if modality == META:
            return f"The cells have no metadata column '{name}'.{suggestion(name, features)}"
        if not features:
            have = list(self.data.cells.modalities)
            advice = f" For the gene, write rna:{name}." if marker.modality is None and RNA in have else ""
            return f"'{marker}' needs the modality '{modality}', and the data has {listing(have)}.{advice}"
        if modality == RNA and (ids := identifier_type(features)):
            return f"'{marker}' is a gene symbol, but the genes are named by {ids} ids. Add their symbols."
        close = closest_features(name, features, kind=kind_of(modality))
        advice = f"The closest are {listing(close)}." if close else f"There are {listing(features, 30)}."
        noun = {PROTEIN: "antibody", RNA: "gene"}.get(modality, f"feature of '{modality}'")
        return f"No {noun} matches '{name}'. {advice}"

    def matches(self, markers: Sequence[Marker]) -> pd.DataFrame:
        """One row for each marker and the feature it was matched to. `batch` is empty if all agree."""
        rows = []
        for marker in dict.fromkeys(markers):
            channel, batches = self[marker], self.data.cells.batches.names
            alike = len(set(channel.columns)) == 1
            for batch, name in enumerate(batches[:1] if alike else batches):
                feature = self.feature(channel, batch) if channel.columns[batch] >= 0 else ""
                exact = feature == self._wanted(marker, batch)
                rows.append((str(marker), channel.modality, "" if alike else name, feature, exact))
        return pd.DataFrame(rows, columns=["marker", "modality", "batch", "feature", "exact"])

    def _wanted(self, marker: Marker, batch: int | None) -> str:
        choice = self._chosen.get((self.modality(marker), marker.name), ByBatch())
        own = None if batch is None else choice.batches.get(self.setting_names[batch] or "")
        return own or choice.default or marker.name

    def _in_batch(self, modality: str, name: str, batch: int) -> list[int]:
        features = self.features(modality)
        if modality == META or not features:
            return [features.index(name)] if name in features else []
        if modality != PROTEIN:
            return list(self._matched(modality, name))
        # Batches may spell an antibody differently, so look first among those that this batch measured.
        live = np.flatnonzero(self.data.measured(PROTEIN)[batch]).tolist()
        found = match_feature(name, [features[i] for i in live], kind="antibody").positions
        return [live[i] for i in found] or list(self._matched(modality, name)[:1])

    def _match(self, modality: str, name: str) -> tuple[int, ...]:
        known = self.data.cells.modalities[modality]
        return known.places.get(name) or match_feature(name, known.features, kind=kind_of(modality)).positions

    def _column(self, marker: Marker, batch: int) -> int:
        modality = self.modality(marker)
        positions = self._positions(modality, self._wanted(marker, batch), batch)
        # A repeated gene symbol is one gene, so its first column serves.
        if modality == PROTEIN and len(positions) > 1 and not self._identical(np.array(positions)):
            raise _ambiguous(marker, [self.features(modality)[i] for i in positions])
        return next(iter(positions), -1)

    def _identical(self, columns: np.ndarray) -> bool:
        values = self.data.read(PROTEIN, np.arange(len(self.data.cells)), columns)
        return all(np.array_equal(values[:, 0], other, equal_nan=True) for other in values.T[1:])


def _ambiguous(marker: Marker, names: list[str]) -> GateforestError:
    if len(set(names)) == 1:
        return GateforestError(
            f"{len(names)} different antibodies are called '{names[0]}'. Rename all but one."
        )
    return GateforestError(
        f"The marker '{marker}' could be {listing(names)}. Pick one with a line like this in the hierarchy:\n"
        f'markers: {{{marker}: "{names[0]}"}}'
    )


def by_channel(
    block: np.ndarray, columns: np.ndarray, sources: np.ndarray, batches: np.ndarray
) -> np.ndarray:
    """`sources` is batches by channels: which of the block's `columns` holds each, or -1."""
    places = np.where(sources < 0, -1, np.searchsorted(columns, sources))
    return assembled(block, places=places[None], batches=batches)


def assembled(*parts: np.ndarray, places: np.ndarray, batches: np.ndarray) -> np.ndarray:
    """Cells by channels, laid out by channel, and NaN where no part has one.

    `places` is parts by batches by channels: the part's column that holds the channel, or -1.
    """
    from .kernel import copy_columns

    block = np.empty((places.shape[2], len(batches)), dtype=np.float32)
    block[(places < 0).all(axis=0).any(axis=0)] = np.nan
    for part, own in zip(parts, places, strict=True):
        copy_columns(np.require(part, np.float32, ["C", "W"]), own.T.copy(), batches.astype(np.intp), block)
    return block.T


def columns_behind(channels: Sequence[Channel]) -> tuple[np.ndarray, np.ndarray]:
    """The `columns` and the `sources` that `by_channel` takes for these channels of one modality."""
    sources = np.array([channel.columns for channel in channels]).T
    return np.unique(sources[sources >= 0]), sources


def absent_markers(gate: Gate, channels: Channels) -> list[Marker]:
    """The markers that a gate can't do without and no batch has."""
    if isinstance(gate, OptionalTerm):
        return []
    if isinstance(gate, Not):
        return absent_markers(gate.term, channels)
    if isinstance(gate, And | Or | AtLeast | First):
        absent = [absent_markers(term, channels) for term in gate.terms]
        if isinstance(gate, First) and not all(absent):
            return []
        return [marker for markers in absent for marker in markers]
    return [] if channels[gate.marker].found else [gate.marker]


def check_gates(channels: Channels, hierarchy: Hierarchy) -> None:
    for subset in hierarchy.gated:
        where = f"'{subset.name}'" + (f" (line {subset.line})" if subset.line else "")
        if subset.gate is None:
            raise GateforestError(f"The subset {where} has no gate. Give it one, or train from `labels`.")
        if absent := absent_markers(subset.gate, channels):
            raise GateforestError(
                f"In the gate of {where}: {channels.missing(absent[0])} "
                "A marker that a panel may lack goes inside first() or optional()."
            )


def check_settings(channels: Channels, hierarchy: Hierarchy) -> list[str]:
    """A setting for a batch or a marker that the data lacks would be ignored in silence.

    Returns the batches that the hierarchy allows to be skipped.
    """
    skipped: list[str] = []
    batches = channels.data.cells.batches.names
    in_gates = {term.marker.name for term in hierarchy.terms}
    sections: list[tuple[str, Mapping[Marker, ByBatch]]] = [
        ("markers", hierarchy.markers),
        ("landmarks", hierarchy.landmarks),
        ("thresholds", hierarchy.thresholds),
        *(("thresholds", split.thresholds) for split in hierarchy.splits),
    ]
    for section, settings in sections:
        for marker, given in settings.items():
            unknown = [name for name in given.batches if name not in batches]
            skipped += unknown
            if unknown and not hierarchy.skips_absent_batches:
                raise GateforestError(
                    f"The hierarchy's {section} for {marker} name the batch '{unknown[0]}', but the data's "
                    f"batches are {listing(batches)}.{suggestion(unknown[0], batches)}"
                )
            if (section == "markers" or marker.name not in in_gates) and not channels[marker].found:
                raise GateforestError(f"In the hierarchy's {section}: {channels.missing(marker)}")
    return list(dict.fromkeys(skipped))
