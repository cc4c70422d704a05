"""Plots of features: their importance, and their levels by subset."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ...data import RNA
from ...diagnostics.plotted import Plot
from .style import (
    FAINT,
    INK,
    LINE,
    MUTED,
    even_columns,
    left_margin,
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
from .tiles import tiles

DOT = 95


def importances(figure: Figure, plot: Plot) -> None:
    groups = plot.table.groupby("panel")
    titles = [wrapped(title, 20) for title in groups["title"].first()]
    frame, names = (1.4, 0.16 * groups.size().max()), 1.1 * width_of(plot.table["feature"]) + 0.25
    grid = tiles(
        figure,
        titles,
        even_columns(len(titles), 4),
        frame,
        names,
        (0, swatch_width(plot.palette, 3), 0.2),
        light=False,
    )
    for axes, (_, own) in zip(grid, groups, strict=True):
        _bars(axes, own["importance"], list(own["kind"].map(plot.palette)), "Importance")
        _feature_rows(axes, own)
        for label, in_gate in zip(axes.get_yticklabels(), own["in_gate"], strict=True):
            label.set_fontweight("bold" if in_gate else "normal")
        axes.set_ylim(groups.size().max() - 0.4, -0.6)
    swatches(figure, plot.palette, 3)
    if plot.table["in_gate"].any():
        figure.supxlabel("Bold: named in a gate", color=MUTED)


def expression(figure: Figure, plot: Plot) -> None:
    groups, subsets = plot.table.groupby("panel"), list(plot.palette)
    width = left_margin(plot.table["feature"], subsets) + 0.22 * len(subsets) + 0.4
    height = LINE * max(plot.rows, 10) + 0.8 * width_of(subsets) + 0.5
    for axes, (_, own) in zip(panels(figure, len(groups), (width, height), 4, (1.3, 0)), groups, strict=True):
        row, features = places(own["feature"])
        dots = _dots(axes, own["subset"].map(subsets.index), row, own["share"], own["scaled"])
        name_rows(axes, features)
        axes.set_ylim(plot.rows - 0.4, -0.6)
        _subset_columns(axes, subsets, plot.palette)
    _dot_key(figure, dots, "Mean, scaled\nfor each feature", ["lowest", "highest"])


def markers(figure: Figure, plot: Plot) -> None:
    best, levels, subsets = plot.best, plot.levels, list(plot.palette)
    width, height = 0.3 * len(subsets) + 0.2, LINE * max(len(best), 10) + 0.8 * width_of(subsets) + 0.8
    sized(figure, left_margin(best["feature"], subsets) + width + 4.6, height)
    left, middle, right = figure.subplots(1, 3, width_ratios=[width, 1.4, 1.4])
    dots = _dots(
        left, levels["subset"].map(subsets.index), levels["row"], levels["detected"], levels["relative"]
    )
    _feature_rows(left, best)
    _subset_columns(left, subsets, plot.palette)
    _bars(middle, best["change"], list(best["subset"].map(plot.palette)), plot.change)
    _bars(right, best["importance"], [MUTED], "Importance")
    for axes in (middle, right):
        axes.set(yticks=[], ylim=left.get_ylim())
    figure.suptitle(plain(plot.title), x=0.01, ha="left", weight="bold")
    _dot_key(figure, dots, "Mean, relative\nto the highest", ["0", "1"])


def _bars(axes: Axes, values: pd.Series, colours: list[str], title: str) -> None:
    axes.barh(range(len(values)), values, 0.7, color=colours)
    axes.set_xlabel(title)
    axes.locator_params(axis="x", nbins=3)


def _feature_rows(axes: Axes, table: pd.DataFrame) -> None:
    """Genes are in italics, which also tells the gene CD4 from the antibody."""
    name_rows(axes, table["feature"])
    for label, modality in zip(axes.get_yticklabels(), table["modality"], strict=True):
        label.set_fontstyle("italic" if modality == RNA else "normal")


def _dots(axes: Axes, x: np.ndarray, y: np.ndarray, share: pd.Series, level: pd.Series) -> PathCollection:
    axes.grid(axis="y", color="#f0f0f0", lw=0.5)
    axes.set_axisbelow(True)
    axes.spines[:].set_color(FAINT)
    sizes = 1.5 + DOT * share.fillna(0)
    return axes.scatter(x, y, s=sizes, c=level, cmap="Reds", vmin=0, vmax=1, edgecolors=MUTED, linewidths=0.3)


def _subset_columns(axes: Axes, subsets: list[str], colours: Mapping[str, str]) -> None:
    name_columns(axes, subsets)
    axes.tick_params(axis="x", length=5, width=9)
    for tick, name in zip(axes.xaxis.get_major_ticks(), subsets, strict=True):
        tick.tick1line.set_markeredgecolor(colours[name])


def _dot_key(figure: Figure, dots: PathCollection, title: str, ends: list[str]) -> None:
    sizes = [
        Line2D([], [], marker="o", ls="", ms=(1.5 + DOT * s) ** 0.5, color=MUTED, mew=0)
        for s in (0.1, 0.5, 1)
    ]
    shades = [
        Line2D([], [], marker="o", ls="", ms=8, mfc=dots.cmap(v), mec=MUTED, mew=0.3) for v in (1.0, 0.5, 0.0)
    ]
    blank = Line2D([], [], ls="")
    handles = [blank, *sizes, blank, *shades]
    labels = ["Cells positive\nor detected", "10%", "50%", "100%", f"\n{title}", ends[1], " ", ends[0]]
    figure.legend(handles, labels, loc="outside right upper", handlelength=1, labelcolor=INK)
