"""Which tables go into a plot, and what it calls and colours them, whichever language draws it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import GateforestError, listing
from ..hierarchy import Hierarchy
from .densities import thresholds
from .lineage import colours
from .points import NO_GATE, OVERLAP, STAYS, marker_pairs, points, quadrants
from .values import channel_of, scale_of
from .view import View, title_of

COLOURINGS = {"gate": "gated", "label": "label", "density": "density"}
"""The column of a two-marker plot's points that each choice colours by."""
MOST_CLASSES = 150


class Dimension(NamedTuple):
    marker: str
    scale: str
    cuts: pd.DataFrame
    """Its rows of `diagnostics.thresholds`, one a batch."""


class Panel(NamedTuple):
    x: Dimension
    y: Dimension
    points: pd.DataFrame
    quadrants: pd.DataFrame


def titles(hierarchy: Hierarchy) -> dict[str, str]:
    return {split.name: title_of(hierarchy, split.name) for split in hierarchy.splits}


def palette(hierarchy: Hierarchy) -> dict[str, str]:
    return dict(colours(hierarchy).to_numpy()) | {OVERLAP: "#111111", NO_GATE: "#b4b4b4", STAYS: "#b4b4b4"}


def gate_panels(
    view: View, split: str | None, pair: tuple[str, str] | None, batch: str | None, color: str
) -> tuple[str, list[Panel], str]:
    """The title, the panels, and the column to colour by."""
    if color not in COLOURINGS:
        raise GateforestError(f"`color` must be one of {listing(COLOURINGS)}, not {color!r}.")
    node = view.splits(split)[0].name
    if not (pairs := [pair] if pair else marker_pairs(view, node)):
        raise GateforestError("The gates of this split name fewer than two markers. Give `x` and `y`.")
    title = title_of(view.hierarchy, node) + ("" if batch is None else f", {batch}")
    return title, [panel(view, node, x, y, batch) for x, y in pairs], COLOURINGS[color]


def panel(view: View, split: str, x: str, y: str, batch: str | None = None) -> Panel:
    markers, cuts = view.run.markers, thresholds(view, split)
    cuts = cuts if batch is None else cuts[cuts["batch"] == str(batch)]

    def dimension(name: str) -> Dimension:
        channel = channel_of(markers, name)
        spellings = [str(marker) for marker in markers.markers if markers.channels[marker] == channel]
        return Dimension(name, scale_of(markers, channel), cuts[cuts["marker"].isin(spellings)])

    tables = (table(view, split, x, y, batch) for table in (points, quadrants))
    return Panel(dimension(x), dimension(y), *tables)


def crowding(cells: pd.DataFrame) -> np.ndarray:
    """The smoothed number of a panel's points around each."""
    from scipy.ndimage import gaussian_filter

    counts, *edges = np.histogram2d(cells["x"], cells["y"], bins=80)
    at = [np.digitize(cells[name], own[1:-1]) for name, own in zip("xy", edges, strict=True)]
    return gaussian_filter(counts, 1.5)[at[0], at[1]]


def in_drawing_order(confusion: pd.DataFrame, truth: str) -> pd.DataFrame:
    """The label that all splits share goes last."""
    if (classes := confusion["truth"].nunique()) > MOST_CLASSES:
        raise GateforestError(
            f"'{truth}' has {classes:,} different values, and a plot has room for {MOST_CLASSES}. "
            "Name a column of labels or clusters."
        )
    shared = confusion.groupby("label")["node"].transform("nunique") > 1
    return pd.concat([confusion[~shared], confusion[shared]])
