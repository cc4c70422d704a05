"""Densities stacked by batch, with thresholds or landmarks on them."""

from collections.abc import Mapping
from itertools import compress
from math import ceil

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ...diagnostics.plotted import Plot
from .style import (
    BRIGHT,
    FAINT,
    INK,
    MUTED,
    NEGATIVE,
    POSITIVE,
    even_columns,
    panels,
    plain,
    width_of,
    wrapped,
)
from .tiles import Tile, configure, name_ridges, tiles

_MARKS = {"negative": NEGATIVE, "positive": POSITIVE, "bright": BRIGHT}


def thresholds(figure: Figure, ridges: Plot) -> None:
    titles = [wrapped(f"{panel.marker} in {panel.title}", 24) for panel in ridges.panels.itertuples()]
    marks = list(ridges.marks.itertuples())
    for axes, panel in zip(_ridges(figure, ridges, titles, 5), ridges.panels.itertuples(), strict=True):
        own = [mark for mark in marks if mark.panel == panel.panel]
        lines = [[(mark.x, mark.base), (mark.x, mark.top)] for mark in own]
        colours = [_MARKS[mark.mark] for mark in own]
        axes.add_collection(LineCollection(lines, colors=colours, linewidths=1, zorder=4), autolim=False)
        configure(axes, xlabel=panel.scale)
    _key(figure, {name: Patch(color=fill) for name, fill in ridges.fills.items()}, 5)


def registration(figure: Figure, ridges: Plot) -> None:
    titles = [wrapped(panel.feature, 22) * (panel.stage == "before") for panel in ridges.panels.itertuples()]
    for axes, panel in zip(
        _ridges(figure, ridges, titles, 3, each=2), ridges.panels.itertuples(), strict=True
    ):
        marks = ridges.marks[ridges.marks["panel"] == panel.panel]
        colours = list(marks["mark"].map(_MARKS))
        faces = np.where(marks["seen"], colours, "white")
        axes.scatter(marks["x"], marks["base"], s=13, c=faces, edgecolors=colours, linewidths=0.7, zorder=5)
        if panel.stage != "before":
            configure(axes, xticks=[1, 3])
        configure(axes, xlabel=f"{panel.stage}: {panel.scale}")
    dots = {"negative landmark": (NEGATIVE,) * 2, "positive landmark": (POSITIVE,) * 2}
    dots["inferred, with no peak of its own"] = ("white", MUTED)
    _key(figure, {k: Line2D([], [], marker="o", ms=4, ls="", mfc=f, mec=e) for k, (f, e) in dots.items()})


def overview(figure: Figure, plot: Plot) -> None:
    curves, marks, batches, across, rows = plot.curves, plot.marks, plot.batches, plot.across, plot.rows
    colours = dict(zip(batches, mpl.colormaps["turbo"](np.linspace(0.08, 0.92, len(batches))), strict=True))
    key_columns = max(1, min(len(batches), int(1.25 * across / (width_of(batches) + 0.7))))
    (axes,) = panels(
        figure, 1, (1.25 * across, 0.95 * rows), 1, (0, 0.4 + 0.18 * ceil(len(batches) / key_columns))
    )
    own = [colours[batch] for batch in curves.drop_duplicates("curve")["batch"]]
    axes.add_collection(LineCollection(_paths(curves, "curve"), colors=own, linewidths=0.6, alpha=0.8))
    axes.scatter(
        marks["x"], marks["y"], s=12, marker="|", c=list(marks["mark"].map(_MARKS)), linewidths=0.7, zorder=3
    )
    for name, x, y in plot.names.to_numpy():
        axes.text(x, y, plain(name, 17), size=7, weight="bold", va="center", in_layout=False)
    axes.set(xlim=(0, across), ylim=(-rows, 0))
    axes.set_title("Each antibody before (above) and after (below) registration; ticks are its peaks")
    axes.set_axis_off()
    _key(figure, {name: Line2D([], [], color=colour) for name, colour in colours.items()}, key_columns)


def _ridges(figure: Figure, ridges: Plot, titles: list[str], across: int, each: int = 1) -> list[Axes | Tile]:
    """The panels with their areas and curves. A row holds up to `across` groups of `each` panels."""
    batches, columns = ridges.batches, each * even_columns(len(titles) // each, across)
    frame = 1.7 if each == 1 else 1.45, len(batches) * float(np.clip(1.3 / len(batches), 0.15, 0.9))
    left = width_of(batches) * (len(batches) > 1)
    found = tiles(figure, titles, columns, frame, 0.2, (left, max(4.2 - left - 1.9 * columns, 0), 0.3))
    lines, shapes = _paths(ridges.curves, "panel", "base"), _paths(ridges.areas, "shape")
    curves, areas = ridges.curves.drop_duplicates(["panel", "base"]), ridges.areas.drop_duplicates("shape")
    fills = areas["region"].map(ridges.fills).to_numpy()
    for i, axes in enumerate(found):
        own = areas["panel"].to_numpy() == i
        across_all = np.vstack(filled := list(compress(shapes, own)))[:, 0]
        ends = across_all.min(), across_all.max()
        baselines = [[(end, -batch) for end in ends] for batch in range(len(batches))]
        for drawn in (
            PolyCollection(filled, facecolors=list(fills[own]), lw=0),
            LineCollection(baselines, colors=FAINT, linewidths=0.4, zorder=0),
            LineCollection(
                list(compress(lines, curves["panel"].to_numpy() == i)), colors=INK, linewidths=0.5, zorder=3
            ),
        ):
            axes.add_collection(drawn, autolim=False)
        configure(axes, xlim=ends, ylim=(0.85 - len(batches), ridges.rise + 0.05))
        named = [plain(name) for name in batches] if i % columns == 0 and len(batches) > 1 else []
        name_ridges(axes, [0.3 - batch for batch in range(len(named))], named)
    return found


def _paths(table: pd.DataFrame, *by: str) -> list[np.ndarray]:
    starts = np.flatnonzero(np.diff(table[list(by)].to_numpy(), axis=0).any(axis=1)) + 1
    return np.split(table[["x", "y"]].to_numpy(), starts)


def _key(figure: Figure, handles: Mapping[str, Patch | Line2D], columns: int = 4) -> None:
    labels = [" " + plain(name) for name in handles]
    figure.legend(
        handles.values(), labels, loc="outside lower center", ncols=columns, handlelength=1, handletextpad=0.2
    )
