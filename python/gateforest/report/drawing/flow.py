"""Two-marker plots, as in flow cytometry."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...diagnostics.plotted import Panel, crowding
from .style import INK, MUTED, panels, plain, require, swatch_width, swatches, wrapped

KEY_ROWS = 12


def gates(
    figure: Figure, title: str, shown: Sequence[Panel], colour_by: str, colours: Mapping[str, str]
) -> None:
    """`colour_by` is a column of the points, or "density"."""
    everything = pd.concat([panel.points for panel in shown])
    require(everything, "no cell of this split has both markers")
    present = set(everything.get(colour_by, ()))
    key = {name: colour for name, colour in colours.items() if name in present}
    rows = KEY_ROWS * (1 + (len(shown) > 4))
    grid = panels(figure, len(shown), (2.6, 2.6), 4, (swatch_width(key, rows), 0))
    for axes, panel in zip(grid, shown, strict=True):
        draw_panel(axes, panel, colour_by, colours)
    grid[0].set_title(wrapped(title, 30 * min(len(shown), 2)))
    if key:
        swatches(figure, key, rows)


def draw_panel(axes: Axes, panel: Panel, colour_by: str, colours: Mapping[str, str]) -> None:
    points = panel.points.sample(frac=1, random_state=0)  # or the last batch would cover the others
    dots: dict[str, Any] = {
        "s": float(np.clip(9000 / max(len(points), 1), 1.6, 10)),
        "linewidths": 0,
        "rasterized": True,
    }
    if colour_by == "density":
        points = points.assign(density=crowding(points)).sort_values("density")
        axes.scatter(points["x"], points["y"], c=np.sqrt(points["density"]), cmap="turbo", **dots)
    else:
        axes.scatter(points["x"], points["y"], c=list(points[colour_by].map(colours)), alpha=0.8, **dots)
    for name, side, span, line in (
        ("x", panel.x, axes.axvspan, axes.axvline),
        ("y", panel.y, axes.axhspan, axes.axhline),
    ):
        negative, positive, bright = marks = side.cuts[["negative", "positive", "bright"]].median()
        if not np.isnan(negative):
            span(negative, positive, color="#000000", alpha=0.07, lw=0)
        for mark, style in ((negative, "-"), (positive, "-"), (bright, ":")):
            if not np.isnan(mark):
                line(mark, color=MUTED, lw=0.5, ls=style)
        values = pd.concat([points[name].quantile([0.001, 0.999]), marks]).dropna()
        low, high = (values.min(), values.max()) if len(values) else (0, 1)
        room = 0.1 * (high - low) or 0.5
        axes.set(**{f"{name}lim": (low - room, high + room)})
        axes.set(**{f"{name}label": f"{plain(side.marker, 24)} ({side.scale})"})
    for row in panel.quadrants.dropna().itertuples():
        across, up = row.x == "+", row.y == "+"
        corner: dict[str, Any] = {"ha": "right" if across else "left", "va": "top" if up else "bottom"}
        at = 0.98 if across else 0.02, 0.99 if up else 0.01
        axes.text(*at, f"{row.share:.1%}", transform=axes.transAxes, size=7, color=INK, **corner)
