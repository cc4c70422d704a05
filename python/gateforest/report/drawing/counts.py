"""Plots of cell counts and shares."""

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ...diagnostics.plotted import Plot
from .style import (
    FAINT,
    INK,
    LINE,
    MUTED,
    NEGATIVE,
    POSITIVE,
    left_margin,
    literal,
    name_columns,
    name_rows,
    panels,
    places,
    plain,
    sized,
    swatch_width,
    swatches,
    width_of,
    wrapped,
)


def outline(figure: Figure, plot: Plot) -> None:
    figure.set_size_inches(plot.width, plot.height)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, plot.width), ylim=(plot.height, 0))
    axes.set_axis_off()
    scale = min(
        *(np.divide(axes.bbox.size, (plot.width, plot.height)) / axes.figure.dpi), 1
    )  # in the user's Axes
    for row in plot.texts.itertuples():
        style = {"ha": "right" if row.right else "left", "weight": "bold" if row.bold else "normal"}
        axes.text(
            row.x,
            row.y,
            literal(row.text),
            style,
            size=8 * scale,
            va="center",
            color=MUTED if row.muted else INK,
        )
    for x, y, left, above in plot.lines.to_numpy():
        axes.plot([left, left, x], [above, y, y], color="#aaaaaa", lw=0.8, zorder=1)
    axes.scatter(
        plot.dots["x"], plot.dots["y"], s=55 * scale**2, c=plot.dots["colour"], zorder=2, linewidths=0
    )
    axes.barh(
        plot.bars["y"], plot.bars["end"] - plot.bars["x"], 0.14, plot.bars["x"], color=plot.bars["colour"]
    )


def heatmap(figure: Figure, plot: Plot) -> None:
    """Colours `share` and prints `text` at each `row` and `column`."""
    table = plot.table
    (row, rows), (column, columns) = places(table["row"]), places(table["column"])
    shares = np.full((len(rows), len(columns)), np.nan)
    shares[row, column] = table["share"]
    width = max((0.12 + 0.052 * max(table["text"].str.len().max(), 3)) * len(columns), 2.2)
    sized(figure, left_margin(rows, columns) + width + 0.6, 0.24 * len(rows) + 0.8 * width_of(columns) + 1.25)
    axes = figure.add_subplot()
    edges = np.arange(len(columns) + 1) - 0.5, np.arange(len(rows) + 1) - 0.5
    mesh = axes.pcolormesh(*edges, shares, cmap="Blues", vmin=0, vmax=1, edgecolor="white", lw=0.5)
    for x, y, text, share in zip(column, row, table["text"], table["share"], strict=True):
        if text:
            colour = "white" if share > 0.55 else INK
            axes.text(x, y, text, ha="center", va="center", size=6.5, color=colour, in_layout=False)
    name_rows(axes, rows)
    name_columns(axes, columns)
    axes.spines[:].set_visible(False)
    axes.set(xlabel=plot.x, ylabel=wrapped(plot.y, 24))
    bar = figure.colorbar(mesh, location="top", label=plot.legend, shrink=2.2 / width, aspect=28, pad=0.01)
    bar.ax.xaxis.set_major_formatter(PercentFormatter(1))
    bar.outline.set_linewidth(0)


def antibodies(figure: Figure, plot: Plot) -> None:
    """A tile stays white where a batch's panel lacks the antibody."""
    groups, batches = plot.table.groupby("panel"), list(plot.batches["batch"])
    width = left_margin(plot.table["antibody"], batches) + 0.22 * len(batches) + 0.2
    height = LINE * max(plot.rows, len(plot.palette)) + 0.8 * width_of(batches) + 0.3
    margin = swatch_width(plot.palette, len(plot.palette)), 0
    for axes, (_, tiles) in zip(
        panels(figure, len(groups), (width, height), len(groups), margin), groups, strict=True
    ):
        lefts, colours = tiles["batch"].map(batches.index) - 0.46, tiles["verdict"].map(plot.palette)
        corners = np.c_[lefts, tiles["row"] - 0.44][:, None] + np.array(
            [[0, 0], [0.92, 0], [0.92, 0.88], [0, 0.88]]
        )
        axes.add_collection(PolyCollection(list(corners), facecolors=list(colours), linewidths=0))
        name_rows(axes, tiles.drop_duplicates("row")["antibody"])
        name_columns(axes, batches)
        axes.set_ylim(plot.rows - 0.4, -0.6)
        axes.spines[:].set_visible(False)
    swatches(figure, plot.palette, len(plot.palette))


def composition(figure: Figure, plot: Plot) -> None:
    bars, totals = plot.table, plot.totals
    top, bottom = -0.6 - bool(len(plot.headings)), totals["y"].max() + 0.6
    rows = max(int(bottom - top), min(len(plot.palette), 16))
    sized(figure, width_of(totals["sample"]) + 4.8 + swatch_width(plot.palette, rows), LINE * rows + 0.7)
    axes = figure.add_subplot()
    axes.barh(bars["y"], bars["share"], 0.82, bars["left"], color=bars["colour"], edgecolor="white", lw=0.3)
    for row in totals.itertuples():
        axes.text(1.01, row.y, row.text, va="center", color=MUTED, size=7)
    for row in plot.headings.itertuples():
        axes.text(0.005, row.y, literal(row.text), va="center", weight="bold")
    axes.set_yticks(totals["y"], [plain(name) for name in totals["sample"]])
    axes.tick_params(axis="y", length=0)
    axes.set(xlim=(0, 1), ylim=(bottom, top), xlabel="Share of the sample's cells")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.spines["left"].set_color(FAINT)
    swatches(figure, plot.palette, rows)


def calibration(figure: Figure, plot: Plot) -> None:
    groups = plot.table.groupby("panel")
    for axes, (_, own) in zip(panels(figure, len(groups), (2.4, 2.4), 4, (0.3, 0.3)), groups, strict=True):
        axes.plot([0, 1], [0, 1], color=MUTED, lw=0.6, ls="--")
        axes.vlines(own["predicted"], own["low"], own["high"], color="#9db9d5", lw=1.2)
        sizes = 6 + 14 * np.log10(own["cells"])
        axes.scatter(own["predicted"], own["observed"], s=sizes, color="#1f5a96", zorder=3, linewidths=0)
        axes.set(xlim=(-0.05, 1.05), ylim=(-0.05, 1.05), title=wrapped(own["title"].iloc[0], 26))
        axes.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    figure.supxlabel("Predicted probability")
    figure.supylabel("Share that agrees (95% interval)")


def sorting(figure: Figure, plot: Plot) -> None:
    """Precision and recall as each panel grows. Their dots differ in size, so that both show where equal."""
    steps, colours = plot.table, {"precision": POSITIVE, "recall": NEGATIVE}
    subsets = steps.groupby("subset", sort=False)
    height = 0.8 + 0.17 * max(subsets.size().max(), 3)
    for axes, (_, own) in zip(panels(figure, len(subsets), (3.6, height), 3, (1, 0)), subsets, strict=True):
        for (measure, colour), size in zip(colours.items(), (5, 3), strict=True):
            axes.plot(own[measure], own["size"], "o-", color=colour, ms=size, lw=1, clip_on=False)
        axes.set_yticks(own["size"], [plain(step, 30) for step in own["step"]])
        axes.set(xlim=(0, 1), ylim=(steps["size"].max() + 0.5, steps["size"].min() - 0.5))
        axes.set_title(wrapped(own["title"].iloc[0], 30))
    figure.supxlabel("On held-out cells")
    swatches(figure, colours, 2)
