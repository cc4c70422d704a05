"""Plots with a dot for each cell: on two markers, or at its place in the tissue."""

from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from ...diagnostics.plotted import Plot
from .style import INK, LINE, MUTED, even_columns, panels, plain, swatch_width, swatches, wrapped
from .tiles import Tile, configure, tiles

BACKDROP = "#e8e8e8"
ACROSS = 3
FILLED = 0.6
"""The share of a panel that the dots would cover if they were spread evenly."""


def spatial(figure: Figure, plot: Plot) -> None:
    places = plot.table
    colours = dict(
        places.dropna().drop_duplicates("subset").sort_values("subset")[["subset", "colour"]].to_numpy()
    )
    sections = list(places.groupby("section", sort=False))
    width = 7 if len(sections) == 1 else 4
    spans = np.array([np.ptp(cells[["x", "y"]].to_numpy(), axis=0) for _, cells in sections]).max(axis=0)
    height = width * float(np.clip(spans[1] / (spans[0] or 1), 0.4, 1.3))
    rows = int(ceil(len(sections) / ACROSS) * height / LINE) - 1
    grid = panels(figure, len(sections), (width, height), ACROSS, (swatch_width(colours, rows), 0.2))
    for axes, (name, cells) in zip(grid, sections, strict=True):
        cells = cells.iloc[np.argsort(cells["subset"].notna().to_numpy(), kind="stable")]
        size = min(FILLED * width * height * 72**2 / len(cells), 30)
        shades = cells["colour"].astype(object).fillna(BACKDROP).tolist()
        axes.scatter(cells["x"], cells["y"], s=size, c=shades, linewidths=0, rasterized=True)
        axes.set(aspect="equal", adjustable="datalim", title=plain(name) if len(sections) > 1 else "")
        axes.invert_yaxis()  # as in the image
    if colours:
        swatches(figure, colours, rows)


def gates(figure: Figure, plot: Plot) -> None:
    count = len(plot.sides) // 2
    rows = 12 * (1 + (count > 4))
    titles = [wrapped(plot.title, 30 * min(count, 2)), *[""] * (count - 1)]
    grid = tiles(
        figure, titles, even_columns(count, 4), (2, 2), 0.62, (0, swatch_width(plot.palette, rows), 0)
    )
    sides, corners = list(plot.sides.itertuples()), list(plot.quadrants.itertuples())
    places, shown = plot.points[["x", "y"]].to_numpy(), plot.points["colour"]
    style: dict[str, Any] = {"linewidths": 0, "alpha": 0.8, "rasterized": True}
    if plot.palette:
        shades = to_rgba_array(list(plot.palette.values()))[pd.Index(plot.palette).get_indexer(shown)]
    else:
        shades, style["cmap"] = shown.to_numpy(), "turbo"
    for panel, axes in enumerate(grid):
        own, pair = plot.points["panel"].to_numpy() == panel, [side for side in sides if side.panel == panel]
        size = np.clip(9000 / max(own.sum(), 1), 1.6, 10)
        axes.scatter(*places[own].T, size, shades[own], **style)
        limits = [_limits(values, side) for values, side in zip(places[own].T, pair, strict=True)]
        for side, limit, across in zip(pair, limits, limits[::-1], strict=True):
            _thresholds(axes, side, across)
            label = f"{plain(side.marker, 24)} ({side.scale})"
            configure(axes, **{f"{side.axis}lim": limit, f"{side.axis}label": label})
        for row in (row for row in corners if row.panel == panel):
            (x, ha) = {"-": (0.02, "left"), "+": (0.98, "right")}[row.x]
            (y, va) = {"-": (0.01, "bottom"), "+": (0.99, "top")}[row.y]
            axes.text(x, y, f"{row.share:.1%}", transform=axes.transAxes, size=7, color=INK, ha=ha, va=va)
    if plot.palette:
        swatches(figure, plot.palette, rows)


def _limits(values: np.ndarray, side: Any) -> tuple[float, float]:
    shown = np.r_[values, side.negative, side.positive, side.bright]
    shown = shown[np.isfinite(shown)]
    low, high = (shown.min(), shown.max()) if len(shown) else (0, 0)
    margin = 0.1 * (high - low) or 0.5
    return low - margin, high + margin


def _thresholds(axes: Axes | Tile, side: Any, across: tuple[float, float]) -> None:
    turned, far = slice(None, None, 1 if side.axis == "x" else -1), 100 * (across[1] - across[0])
    ends = across[0] - far, across[1] + far  # for a user who widens the limits
    negative, positive, bright = (
        [(at, end)[turned] for end in ends] for at in (side.negative, side.positive, side.bright)
    )
    if not np.isnan(side.negative):
        gap = PolyCollection([negative + positive[::-1]], facecolors="#00000012", edgecolors=MUTED, lw=0.5)
        axes.add_collection(gap, autolim=False)
    if not np.isnan(side.bright):
        axes.add_collection(LineCollection([bright], colors=MUTED, lw=0.5, ls=":"), autolim=False)
