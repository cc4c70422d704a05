"""What all splits of one run share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data import PROTEIN
from ..data.channels import Channels
from ..data.screened import Screened
from ..hierarchy import Hierarchy
from ..threads import usable_cores
from .gating import MarkerValues
from .gating.failed_stains import estimate_failed_stains
from .registration import Registration


@dataclass(frozen=True)
class Run:
    markers: MarkerValues
    threads: int

    @classmethod
    def start(
        cls,
        channels: Channels,
        hierarchy: Hierarchy,
        fitted: np.ndarray,
        *,
        registration: str,
        threads: int | None = None,
        landmarks: pd.DataFrame | None = None,
    ) -> Run:
        """Registers the antibodies and reads the gates' markers. Only `fitted` cells shape that."""
        registered = None
        if PROTEIN in channels.data.cells.modalities:
            registered = Registration(
                channels, hierarchy, method=registration, fitted=fitted, known=landmarks
            )
        markers = MarkerValues(channels, hierarchy, registered, fitted)
        estimate_failed_stains(markers)
        return cls(markers, threads or usable_cores())

    @property
    def data(self) -> Screened:
        assert isinstance(self.markers.data, Screened)
        return self.markers.data

    @property
    def channels(self) -> Channels:
        return self.markers.channels

    @property
    def batch_names(self) -> Sequence[str]:
        return self.data.cells.batches.names

    @property
    def registration(self) -> Registration | None:
        """None if forests are to see antibodies unregistered."""
        registration = self.markers.registration
        return None if registration is None or registration.method == "none" else registration
