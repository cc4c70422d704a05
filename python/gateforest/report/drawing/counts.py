"""Plots of cell counts: down the hierarchy, by gate and batch, and by sample."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from .agreement import heatmap
from .style import (
    FAINT,
    INK,
    LINE,
    MUTED,
    name_rows,
    places,
    plain,
    require,
    sized,
    swatch_width,
    swatches,
    width_of,
    wrapped,
)

INDENT, BAR, GATE_LETTERS = 0.2, 1.5, 60


def tree(figure: Figure, table: pd.DataFrame, *, labelled: bool) -> None:
    """An outline, laid out in inches so that nothing collides however many subsets there are."""
    names, gates = (
        ["All cells", *table["subset"][1:]],
        [wrapped(gate, GATE_LETTERS) for gate in table["gate"]],
    )
    heights = np.array([0.1 + 0.14 * (1 + gate.count("\n")) for gate in gates])
    y, x = 0.3 + np.cumsum(heights) - heights / 2, 0.15 + INDENT * table["x"].to_numpy()
    gate_x = max(at + 1.15 * width_of([name]) for at, name in zip(x, names, strict=True)) + 0.35
    end = gate_x + width_of("\n".join([*gates, "Gate"]).split("\n"), 2 * GATE_LETTERS)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    axes.text(gate_x, 0.17, "Gate", color=MUTED, va="center")
    for i, row in enumerate(table.itertuples()):
        if i:
            above = int(row.parent_y)
            axes.plot([x[above], x[above], x[i]], [y[above], y[i], y[i]], color="#aaaaaa", lw=0.8, zorder=1)
        weight = "normal" if row.leaf else "bold"
        axes.text(x[i] + 0.11, y[i], plain(names[i]), va="center", color=INK, weight=weight)
        axes.text(gate_x, y[i], gates[i], va="center", color=MUTED)
    axes.scatter(x, y, s=55, c=table["colour"], zorder=2, linewidths=0)
    if table["cells"].notna().any():
        end = _tree_counts(axes, table, y, end, labelled)
    figure.set_size_inches(end + 0.1, y[-1] + 0.25)
    axes.set(xlim=(0, end + 0.1), ylim=(y[-1] + 0.25, 0))


def _tree_counts(axes: Axes, table: pd.DataFrame, y: np.ndarray, x: float, labelled: bool) -> float:
    columns = {"In gate": "gated", "Labelled": "cells"} if labelled else {"In gate": "cells"}
    for title, column in columns.items():
        x += 0.75
        axes.text(x, 0.17, title, color=MUTED, ha="right", va="center")
        for at, cells in zip(y, table[column], strict=True):
            axes.text(x, at, "" if np.isnan(cells) else f"{cells:,.0f}", ha="right", va="center", color=INK)
    shares = table["cells"].to_numpy() / max(table["cells"].iloc[0], 1)
    axes.text(x + 0.15, 0.17, "Share of all cells", color=MUTED, va="center")
    lengths = BAR * shares[1:] / (shares[1:].max() or 1)
    axes.barh(y[1:], lengths, 0.14, left=x + 0.15, color=table["colour"][1:])
    for at, length, share in zip(y[1:], lengths, shares[1:], strict=True):
        axes.text(x + 0.2 + length, at, f"{share:.1%}", va="center", color=MUTED)
    return x + BAR + 0.6


def gate_counts(figure: Figure, table: pd.DataFrame) -> None:
    require(table, "no split has usable gates")
    cells = table.rename(columns={"batch": "row", "subset": "column", "gated": "cells"})
    heatmap(figure, cells, "Share of the parent's cells in the gate", zeros=True)


def composition(figure: Figure, table: pd.DataFrame) -> None:
    (row, samples), (column, _) = places(table["sample"]), places(table["subset"])
    colours = dict(zip(table["subset"], table["colour"], strict=True))
    shares = np.zeros((len(samples), len(colours)))
    shares[row, column] = table["share"]
    rows = max(len(samples), min(len(colours), 16))
    sized(figure, width_of(samples) + 4.8 + swatch_width(colours, rows), LINE * rows + 0.7)
    axes = figure.add_subplot()
    for own, end, colour in zip(shares.T, shares.cumsum(axis=1).T, colours.values(), strict=True):
        axes.barh(range(len(samples)), own, 0.82, left=end - own, color=colour, edgecolor="white", lw=0.3)
    for i, cells in enumerate(np.bincount(row, table["cells"])):
        axes.text(1.01, i, f"{cells:,.0f} cells", va="center", color=MUTED, size=7)
    name_rows(axes, samples)
    axes.set(xlim=(0, 1), xlabel="Share of the sample's cells")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.spines["left"].set_color(FAINT)
    swatches(figure, colours, rows)
