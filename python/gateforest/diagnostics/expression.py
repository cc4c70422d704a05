"""Features by subset."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..classify.gating import MarkerValues
from ..data import PROTEIN
from ..data.channels import META, Channel
from ..data.normalised import evenly
from ..errors import GateforestError
from ..names.antibodies import is_control
from ..tables import table
from .values import channel_of, in_natural_order, read
from .view import View

MOST_CELLS = 3000
"""Of one subset."""
POSITIVE_FROM = 2.0
"""Halfway between the registered landmarks."""


def expression(
    view: View, features: str | Sequence[str] | None = None, split: str | None = None
) -> pd.DataFrame:
    """For each leaf, or each subset of one split: the mean, and the `share` that is positive or detected.

    `features` are written as in gates. By default they are the gates' markers, and "all" is every antibody.
    Antibodies are registered. `scaled` runs from 0 for a feature's lowest mean to 1 for its highest.
    """
    markers, rows = view.run.markers, []
    channels = _channels(markers, features)
    leaves = [subset for subset in view.hierarchy.subsets if not subset.children]
    for subset in leaves if split is None else view.splits_and_states(split)[0].children:
        if len(cells := evenly(view.members(subset), MOST_CELLS)):
            values = comparable(markers, channels, cells, read(markers, channels, cells))
            for (name, channel), own in zip(_named(channels), values.T.astype(float), strict=True):
                own = own[~np.isnan(own)]
                means = (own.mean(), detected(channel.modality, own).mean()) if len(own) else (np.nan, np.nan)
                rows.append((subset.name, name, channel.modality, len(own), *means))
    found = table("subset feature modality cells:i mean:f share:f", rows)
    means_of = found.groupby("feature")["mean"]
    low, high = means_of.transform("min"), means_of.transform("max")
    found.insert(5, "scaled", (found["mean"] - low) / (high - low).replace(0, 1))
    return found


def comparable(
    markers: MarkerValues, channels: list[Channel], rows: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """`values` with the antibodies registered."""
    values = values.copy(order="K")
    for i, channel in enumerate(channels):
        if channel.modality == PROTEIN and channel.found:
            values[:, i] = markers.registered(channel, rows, values[:, i])
    return values


def detected(modality: str, values: np.ndarray) -> np.ndarray:
    """Nearly every cell has some counts of every antibody, so an antibody must lie above its background."""
    return values >= POSITIVE_FROM if modality == PROTEIN else values > 0


def _named(channels: list[Channel]) -> list[tuple[str, Channel]]:
    return [
        (c.marker.name if c.modality == PROTEIN else f"{c.modality}:{c.marker.name}", c) for c in channels
    ]


def _channels(markers: MarkerValues, features: str | Sequence[str] | None) -> list[Channel]:
    if features is None:
        found = [markers.channels[marker] for marker in markers.markers]
    elif isinstance(features, str) and features == "all":
        names = [name for name in markers.channels.features(PROTEIN) if not is_control(name)]
        found = [markers.channels.of_feature(PROTEIN, name, 0) for name in in_natural_order(names)]
    else:
        found = [
            channel_of(markers, name) for name in ([features] if isinstance(features, str) else features)
        ]
    if not (found := [channel for channel in found if channel.found and channel.modality != META]):
        raise GateforestError("There is no feature to show. Name some, as in ['CD4', 'rna:CCR7'].")
    return list(dict.fromkeys(found))
