"""Densities stacked by batch, laid out as lines, areas and marks that either language only has to draw.

The first batch's baseline is at y = 0, and each further one lies 1 lower. A plot has its `panels`, the `x`
and `y` of its `curves` and of each `shape` among its `areas`, and its `marks`, from `base` to `top`.
"""

from math import ceil

import numpy as np
import pandas as pd

from ..classify.registration import Registration
from ..errors import GateforestError, listing
from ..tables import table
from .densities import MARKS, densities, thresholds
from .plotted import Plot, require
from .registered import Features, registration_densities, registration_landmarks
from .values import BINS, LOG_COUNTS
from .view import View, title_of

MOST_AS_RIDGES = 12
FILLS = {
    "undetected": "#5f7f9f",
    "negative": "#a9c6e3",
    "gap": "#e2e2e2",
    "positive": "#eeaaa3",
    "bright": "#c590bb",
}
STAGE_FILLS = {"before": "#dedede", "after": "#b9d8cf"}


def threshold_ridges(view: View, split: str | None, marker: str | None) -> Plot:
    cuts, keys = thresholds(view, split), ["node", "marker"]
    if marker is not None and marker not in (known := cuts["marker"].unique()):
        raise GateforestError(
            f"These gates have no thresholds for '{marker}', only for {listing(known, 30)}."
        )
    curves = require(densities(view, split, marker), "no marker has both thresholds and cells here")
    curves["title"] = curves["node"].replace(root := view.hierarchy.root.name, title_of(view.hierarchy, root))
    marks = cuts.melt([*keys, "batch"], MARKS, "mark", "x").dropna(subset="x")
    return _ridges(curves, marks, keys, list(view.cells.batches.names), FILLS)


def registration_ridges(registered: Registration | None, features: Features) -> Plot:
    if registered is None:
        raise GateforestError("The data has no antibodies, so nothing was registered.")
    curves = require(registration_densities(registered, features), "none of these antibodies was measured")
    marks = registration_landmarks(registered, features).rename(columns={"landmark": "mark"})
    batches = list(curves["batch"].unique())
    if curves["feature"].nunique() > MOST_AS_RIDGES:
        return _overview(curves, marks, batches)
    before = LOG_COUNTS if registered.counts else "as given"
    curves["scale"] = np.where(curves["stage"] == "before", before, "registered")
    return _ridges(curves, marks, ["feature", "stage"], batches, STAGE_FILLS)


def _ridges(
    curves: pd.DataFrame, marks: pd.DataFrame, keys: list[str], batches: list[str], fills: dict[str, str]
) -> Plot:
    rise = 0.9 if len(batches) <= 8 else 1.1
    each = curves.iloc[::BINS].drop(columns=["x", "density"])
    each = each.assign(
        panel=each.groupby(keys, sort=False).ngroup(), base=-pd.Index(batches).get_indexer(each["batch"])
    )
    lines = pd.DataFrame({name: each[name].to_numpy().repeat(BINS) for name in ("panel", "base")})
    lines = lines.assign(x=curves["x"].to_numpy(), y=lines["base"] + rise * curves["density"].to_numpy())
    marks = marks.merge(each[[*keys, "batch", "panel", "base"]])
    marks["top"] = marks["base"] + 0.8 * rise
    at = {(mark.panel, mark.base, mark.mark): mark.x for mark in marks.itertuples()}
    areas: list[tuple[int, str, np.ndarray]] = []
    for own, x, y in zip(
        each.itertuples(), *(lines[c].to_numpy().reshape(-1, BINS) for c in "xy"), strict=True
    ):
        panel, base = own.panel, own.base
        if "stage" in keys:
            regions, ends = [own.stage], []
        else:  # without thresholds it is all gap
            regions = list(fills)[1:]
            ends = [at.get((panel, base, mark), -np.inf if mark == "negative" else np.inf) for mark in MARKS]
        if (undetected := getattr(own, "undetected", np.nan)) > 0:
            # A bar left of zero, as high as its share of the cells.
            sides, top = -np.ptp(x) * np.array([0.11, 0.11, 0.05, 0.05]), base + rise * undetected
            areas.append((panel, "undetected", np.array([sides, [base, top, top, base]])))
        bounds = np.clip([-np.inf, *ends, np.inf], x[0], x[-1])
        for region, low, high in zip(regions, bounds[:-1], bounds[1:], strict=True):
            if low < high:
                inside = np.r_[low, x[(x > low) & (x < high)], high]
                outline = np.r_[low, inside, high], np.r_[base, np.interp(inside, x, y), base]
                areas.append((panel, region, np.array(outline)))
    shapes = table("panel:i shape:i region", ((own[0], i, own[1]) for i, own in enumerate(areas)))
    x, y = np.hstack([own[2] for own in areas])
    shapes = shapes.loc[shapes.index.repeat([own[2].shape[1] for own in areas])].assign(x=x, y=y)
    return Plot(
        kind="registration" if "stage" in keys else "thresholds",
        panels=each.drop_duplicates("panel").drop(columns=["batch", "base"]),
        curves=lines,
        areas=shapes,
        marks=marks,
        fills={region: fill for region, fill in fills.items() if region in {own[1] for own in areas}},
        batches=batches,
        rise=rise,
    )


def _overview(curves: pd.DataFrame, marks: pd.DataFrame, batches: list[str]) -> Plot:
    """Each antibody has a unit square, with before above after. Hundreds of panels would be slow to draw."""
    features, keys = pd.Index(curves["feature"].unique()), ["feature", "stage"]
    across = min(10, ceil((1.5 * len(features)) ** 0.5))
    ranges = curves.groupby(keys)["x"].agg(["min", "max"])

    def placed(own: pd.DataFrame, height: pd.Series | float) -> pd.DataFrame:
        own = own.join(ranges, on=keys)
        at = features.get_indexer(own["feature"])
        share = (own["x"] - own["min"]) / (own["max"] - own["min"])
        base = -(at // across) - np.where(own["stage"] == "before", 0.55, 0.93)
        return own.assign(x=at % across + 0.05 + 0.9 * share.clip(0, 1), y=base + 0.32 * height)

    lines = placed(curves, curves["density"]).assign(
        curve=curves.groupby([*keys, "batch"], sort=False).ngroup()
    )
    peaks = placed(marks[marks["seen"] & marks["feature"].isin(features)], 0.0)
    each = np.arange(len(features))
    names = pd.DataFrame({"name": features, "x": each % across + 0.05, "y": -(each // across) - 0.13})
    lines = lines[["curve", "batch", "x", "y"]]
    peaks = peaks[["mark", "x", "y"]]
    rows = int(each[-1]) // across + 1
    return Plot(
        kind="overview", curves=lines, marks=peaks, names=names, batches=batches, across=across, rows=rows
    )
