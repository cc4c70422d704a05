"""Densities stacked by batch, laid out as lines, areas and marks that either language only has to draw.

The first batch's baseline is at y = 0, and each further one lies 1 lower.
"""

from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..classify.registration import Registration
from ..errors import GateforestError, listing
from .densities import densities, thresholds
from .registered import Features, registration_densities, registration_landmarks
from .values import LOG_COUNTS
from .view import View, title_of

MOST_AS_RIDGES = 12
FILLS = {"negative": "#a9c6e3", "gap": "#e2e2e2", "positive": "#eeaaa3", "bright": "#c590bb"}
STAGE_FILLS = {"before": "#dedede", "after": "#b9d8cf"}
MARKS = ["negative", "positive", "bright"]


class Ridges(NamedTuple):
    """Every table has a column `panel`, which counts from 0."""

    panels: pd.DataFrame
    """What each shows, and its `scale`."""
    curves: pd.DataFrame
    """`base`, `x` and `y`."""
    areas: pd.DataFrame
    """The `x` and `y` of each `shape`, and its `region`."""
    marks: pd.DataFrame
    """Each `mark` at its `x`, from `base` to `top`. A landmark was `seen` or inferred."""
    fills: dict[str, str]
    batches: list[str]
    rise: float


class Overview(NamedTuple):
    """A whole panel in one frame: each antibody has a unit square, with its batches overlaid."""

    curves: pd.DataFrame
    """The `x` and `y` of each `curve`, and its `batch`."""
    marks: pd.DataFrame
    names: pd.DataFrame
    batches: list[str]
    across: int
    rows: int


def threshold_ridges(view: View, split: str | None, marker: str | None) -> Ridges:
    cuts, keys = thresholds(view, split), ["node", "marker"]
    if marker is not None and marker not in (known := cuts["marker"].unique()):
        raise GateforestError(
            f"These gates have no thresholds for '{marker}', only for {listing(known, 30)}."
        )
    if (curves := densities(view, split, marker)).empty:
        raise GateforestError("There is nothing to plot: no marker has both thresholds and cells here.")
    curves["title"] = [title_of(view.hierarchy, node) for node in curves["node"]]
    marks = cuts.melt([*keys, "batch"], MARKS, "mark", "x").dropna(subset="x")
    return _ridges(curves, marks, keys, list(view.cells.batches.names), FILLS)


def registration_ridges(registered: Registration | None, features: Features) -> Ridges | Overview:
    if registered is None:
        raise GateforestError("The data has no antibodies, so nothing was registered.")
    if (curves := registration_densities(registered, features)).empty:
        raise GateforestError("There is nothing to plot: none of these antibodies was measured.")
    marks = registration_landmarks(registered, features).rename(columns={"landmark": "mark"})
    batches = list(curves["batch"].unique())
    if curves["feature"].nunique() > MOST_AS_RIDGES:
        return _overview(curves, marks, batches)
    before = LOG_COUNTS if registered.counts else "as given"
    curves["scale"] = np.where(curves["stage"] == "before", before, "registered")
    return _ridges(curves, marks, ["feature", "stage"], batches, STAGE_FILLS)


def _ridges(
    curves: pd.DataFrame, marks: pd.DataFrame, keys: list[str], batches: list[str], fills: dict[str, str]
) -> Ridges:
    rise = 0.9 if len(batches) <= 8 else 1.1
    curves = curves.assign(
        panel=curves.groupby(keys, sort=False).ngroup(), base=-pd.Index(batches).get_indexer(curves["batch"])
    )
    curves["y"] = curves["base"] + rise * curves["density"]
    marks = marks.merge(curves[[*keys, "batch", "panel", "base"]].drop_duplicates())
    marks["top"] = marks["base"] + 0.8 * rise
    at = marks.set_index(["panel", "base", "mark"])["x"].to_dict()
    areas: list[pd.DataFrame] = []
    for (panel, base), own in curves.groupby(["panel", "base"], sort=False):
        if "stage" in own:
            regions, ends = [own["stage"].iloc[0]], []
        else:  # without thresholds it is all gap
            regions, ends = (
                list(fills),
                [at.get((panel, base, mark), -np.inf if mark == "negative" else np.inf) for mark in MARKS],
            )
        x, y = own["x"].to_numpy(), own["y"].to_numpy()
        bounds = np.clip([-np.inf, *ends, np.inf], x[0], x[-1])
        for region, low, high in zip(regions, bounds[:-1], bounds[1:], strict=True):
            if low < high:
                inside = np.r_[low, x[(x > low) & (x < high)], high]
                outline = {"x": np.r_[low, inside, high], "y": np.r_[base, np.interp(inside, x, y), base]}
                areas.append(pd.DataFrame({"panel": panel, "shape": len(areas), "region": region, **outline}))
    panels = curves.drop_duplicates("panel").drop(columns=["batch", "base", "x", "y", "density"])
    return Ridges(panels, curves[["panel", "base", "x", "y"]], pd.concat(areas), marks, fills, batches, rise)


def _overview(curves: pd.DataFrame, marks: pd.DataFrame, batches: list[str]) -> Overview:
    """Before lies above after. Hundreds of panels would be slow to draw."""
    features, keys = pd.Index(curves["feature"].unique()), ["feature", "stage"]
    across, ranges = (
        min(10, ceil((1.5 * len(features)) ** 0.5)),
        curves.groupby(keys)["x"].agg(["min", "max"]),
    )

    def placed(table: pd.DataFrame, height: pd.Series | float) -> pd.DataFrame:
        table = table.join(ranges, on=keys)
        at, share = (
            features.get_indexer(table["feature"]),
            (table["x"] - table["min"]) / (table["max"] - table["min"]),
        )
        base = -(at // across) - np.where(table["stage"] == "before", 0.55, 0.93)
        return table.assign(x=at % across + 0.05 + 0.9 * share.clip(0, 1), y=base + 0.32 * height)

    lines = placed(curves, curves["density"]).assign(
        curve=curves.groupby([*keys, "batch"], sort=False).ngroup()
    )
    peaks, each = (
        placed(marks[marks["seen"] & marks["feature"].isin(features)], 0.0),
        np.arange(len(features)),
    )
    names = pd.DataFrame({"name": features, "x": each % across + 0.05, "y": -(each // across) - 0.13})
    rows = ceil(len(features) / across)
    return Overview(
        lines[["curve", "batch", "x", "y"]], peaks[["mark", "x", "y"]], names, batches, across, rows
    )
