"""Plots of labels and probabilities against something that they should agree with."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ...diagnostics.plotted import in_drawing_order
from .style import (
    INK,
    MUTED,
    left_margin,
    name_columns,
    name_rows,
    panels,
    places,
    require,
    sized,
    width_of,
    wrapped,
)

NO_HELD_OUT = "no trained split has held-out gated cells. Name a column to compare with"


def heatmap(figure: Figure, table: pd.DataFrame, legend: str, *, zeros: bool = False) -> None:
    """Colours `share` and prints `cells` at each `row` and `column`."""
    (row, rows), (column, columns) = places(table["row"]), places(table["column"])
    shares = np.full((len(rows), len(columns)), np.nan)
    shares[row, column] = table["share"]
    cell = 0.12 + 0.052 * max(len(f"{table['cells'].max():,}"), 3)
    width, height = (
        left_margin(rows, columns) + cell * len(columns) + 0.6,
        0.24 * len(rows) + 0.8 * width_of(columns),
    )
    sized(figure, max(width, left_margin(rows, columns) + 2.8), height + 1.25)
    axes = figure.add_subplot()
    edges = np.arange(len(columns) + 1) - 0.5, np.arange(len(rows) + 1) - 0.5
    mesh = axes.pcolormesh(*edges, shares, cmap="Blues", vmin=0, vmax=1, edgecolor="white", lw=0.5)
    for x, y, cells, share in zip(column, row, table["cells"], table["share"], strict=True):
        if cells or (zeros and not np.isnan(share)):
            colour = "white" if share > 0.55 else INK
            axes.text(x, y, f"{cells:,}", ha="center", va="center", size=6.5, color=colour, in_layout=False)
    name_rows(axes, rows)
    name_columns(axes, columns)
    axes.spines[:].set_visible(False)
    length = max(cell * len(columns), 2.2)
    figure.colorbar(
        mesh,
        location="top",
        label=legend,
        format=PercentFormatter(1),
        shrink=2.2 / length,
        aspect=28,
        pad=0.01,
    ).outline.set_linewidth(0)


def confusion(figure: Figure, table: pd.DataFrame, truth: str) -> None:
    require(table, NO_HELD_OUT)
    ordered = in_drawing_order(table, truth).rename(columns={"truth": "row", "label": "column"})
    heatmap(figure, ordered, "Share of the row's cells")
    figure.axes[0].set(xlabel="gateforest label", ylabel=wrapped(truth, 24))


def calibration(figure: Figure, table: pd.DataFrame, titles: Mapping[str, str]) -> None:
    require(table, NO_HELD_OUT)
    groups = table.groupby("node", sort=False)
    for axes, (node, own) in zip(panels(figure, len(groups), (2.4, 2.4), 4, (0.3, 0.3)), groups, strict=True):
        axes.plot([0, 1], [0, 1], color=MUTED, lw=0.6, ls="--")
        axes.vlines(own["predicted"], own["low"], own["high"], color="#9db9d5", lw=1.2)
        sizes = 6 + 14 * np.log10(own["cells"])
        axes.scatter(own["predicted"], own["observed"], s=sizes, color="#1f5a96", zorder=3, linewidths=0)
        axes.set(xlim=(-0.05, 1.05), ylim=(-0.05, 1.05), title=wrapped(titles[node], 26))
        axes.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    figure.supxlabel("Predicted probability")
    figure.supylabel("Share that agrees (95% interval)")
