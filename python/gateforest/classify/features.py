"""The features of one split's forest, named so that they can be found in other data."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..data import PROTEIN, RNA
from ..data.channels import Channel, assembled, columns_behind
from ..data.jobs import Job
from ..data.sums import summed
from ..hierarchy import Marker
from .gating import SplitGates
from .run import Run


class Feature(NamedTuple):
    modality: str
    name: str
    """As the training data spelled it."""
    repeat: int = 0
    """How many features of the same name come before it."""
    marker: str | None = None
    """Set if a gate of the split names it: the marker's name there."""


class FeatureReader:
    """Antibodies are registered, and those with thresholds at this split are aligned on them."""

    def __init__(self, run: Run, gates: SplitGates | None, features: Sequence[Feature]) -> None:
        self.run, self.gates, self.features = run, gates, features
        self.channels = [
            run.channels.of_feature(*feature[:3])
            if feature.marker is None
            else run.channels[Marker(feature.marker, feature.modality)]
            for feature in features
        ]
        self.gate_channels = {
            channel
            for channel, feature in zip(self.channels, features, strict=True)
            if feature.marker is not None and feature.modality != RNA
        }
        """The markers without which the forest is not trusted. A gene can drop out of any cell."""

    def read(self, rows: np.ndarray) -> np.ndarray:
        """Cells by features, NaN where unmeasured."""
        return self.job(rows).result()

    def job(self, rows: np.ndarray, partners: np.ndarray | None = None) -> Job:
        """`read`, to be run later. With `partners`, of simulated doublets."""
        aligned, plain = self._plan
        parts = [
            Job.of(self.gates.aligned(channel, rows, self._marker(channel, rows, partners))[:, None])
            for channel in (self.channels[i] for i in aligned)
            if self.gates is not None
        ]
        parts += [self._read_modality(name, columns, rows, partners) for name, columns in plain.items()]
        return Job(assembled, *parts, places=self._places, batches=self.run.data.batch[rows])

    @cached_property
    def _plan(self) -> tuple[list[int], dict[str, np.ndarray]]:
        """The positions of the aligned features, and each modality's columns that the others need."""
        aligned = [i for i, channel in enumerate(self.channels) if self._is_aligned(channel)]
        plain: dict[str, list[Channel]] = {}
        for i, channel in enumerate(self.channels):
            if i not in aligned and channel.found:
                plain.setdefault(channel.modality, []).append(channel)
        return aligned, {name: columns_behind(channels)[0] for name, channels in plain.items()}

    @cached_property
    def _places(self) -> np.ndarray:
        """Parts by batches by features: the column of each part of `job` that holds the feature, or -1."""
        (aligned, plain), batches = self._plan, len(self.run.channels.setting_names)
        places = np.full((len(aligned) + len(plain), batches, len(self.channels)), -1)
        sources = np.array([channel.columns for channel in self.channels]).T
        for part, (name, columns) in enumerate(plain.items(), len(aligned)):
            own = np.array([channel.modality == name for channel in self.channels]) & (sources >= 0)
            places[part] = np.where(own, np.searchsorted(columns, sources), -1)
        places[..., aligned] = -1
        places[np.arange(len(aligned)), :, aligned] = 0
        return places

    def _marker(self, channel: Channel, rows: np.ndarray, partners: np.ndarray | None) -> np.ndarray:
        values = self.run.markers.values[channel]
        if partners is None:
            return values[rows]
        cells = (Job.of(values[own, None]) for own in (rows, partners))
        return summed(self.run.data, channel.modality, rows, partners, *cells).here()[:, 0]

    def _is_aligned(self, channel: Channel) -> bool:
        return (
            channel.modality == PROTEIN
            and self.gates is not None
            and channel in self.gate_channels
            and channel in self.gates.channels
            and bool(self.run.registration)
        )

    def _read_modality(
        self, modality: str, columns: np.ndarray, rows: np.ndarray, partners: np.ndarray | None
    ) -> Job:
        if partners is None:
            job = self.run.data.job(modality, rows, columns)
        else:  # a source gives each row once
            cells, places = np.unique([rows, partners], return_inverse=True)
            values = self.run.data.read(modality, cells, columns)
            pair = (Job.of(values[own]) for own in places.reshape(2, -1))
            job = summed(self.run.data, modality, rows, partners, *pair)
        if modality == PROTEIN and self.run.registration:
            job = self.run.registration.job(job, rows, columns)
        return job
