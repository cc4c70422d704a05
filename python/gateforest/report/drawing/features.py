"""Plots of features: their importance, and their levels by subset."""

from collections.abc import Mapping
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ...data import PROTEIN, RNA
from .style import (
    FAINT,
    INK,
    LINE,
    MUTED,
    left_margin,
    name_columns,
    name_rows,
    panels,
    places,
    plain,
    require,
    swatches,
    width_of,
    wrapped,
)

MODALITIES = {PROTEIN: ("antibody", "#c8763a"), RNA: ("gene", "#3f7f93")}
OTHER = ("other", "#8a8a8a")
DOT, ROWS_A_PANEL = 95, 70


def importances(figure: Figure, table: pd.DataFrame, titles: Mapping[str, str]) -> None:
    require(table, "no such split has a forest")
    groups = table.groupby("node", sort=False)
    size = (width_of(table["feature"]) + 1.6, 0.16 * groups.size().max() + 0.75)
    for axes, (node, own) in zip(panels(figure, len(groups), size, 4, (1.1, 0.2)), groups, strict=True):
        _bars(axes, own)
        _feature_rows(axes, own)
        axes.set_ylim(groups.size().max() - 0.4, -0.6)
        for label, in_gate in zip(axes.get_yticklabels(), own["in_gate"], strict=True):
            label.set_fontweight("bold" if in_gate else "normal")
        axes.set_title(wrapped(titles[node], 20))
    swatches(figure, dict(MODALITIES.get(name, OTHER) for name in table["modality"].unique()), 3)
    if table["in_gate"].any():
        figure.supxlabel("Bold: named in a gate", color=MUTED)


def expression(figure: Figure, table: pd.DataFrame, colours: Mapping[str, str]) -> None:
    """Features run down the page, in several panels if they are many."""
    require(table, "no cell is in these subsets")
    (row, features), (column, subsets) = places(table["feature"]), places(table["subset"])
    count = ceil(len(features) / ROWS_A_PANEL)
    each = ceil(len(features) / count)
    size = (
        left_margin(features, subsets) + 0.22 * len(subsets) + 0.4,
        LINE * max(each, 10) + 0.8 * width_of(subsets) + 0.5,
    )
    grid = panels(figure, count, size, 4, (1.3, 0))
    for i, axes in enumerate(grid):
        own = row // each == i
        dots = _dots(axes, column[own], row[own] % each, table["share"][own], table["scaled"][own])
        name_rows(axes, features[i * each : (i + 1) * each])
        axes.set_ylim(each - 0.4, -0.6)
        _subset_columns(axes, subsets, colours)
    _dot_key(figure, dots, "Mean, scaled\nfor each feature", ["lowest", "highest"])


def markers(figure: Figure, table: pd.DataFrame, levels: pd.DataFrame, colours: Mapping[str, str]) -> None:
    """`table` has the features to show, each under the subset that it marks. `levels` has every subset."""
    require(table, "no important feature is significantly higher in a subset of this split")
    levels = table[["modality", "feature"]].reset_index(drop=True).reset_index().merge(levels)
    subsets = [name for name in colours if name in set(levels["subset"])]
    width = 0.3 * len(subsets) + 0.2
    figure.set_size_inches(
        left_margin(table["feature"], subsets) + width + 4.6,
        LINE * max(len(table), 10) + 0.8 * width_of(subsets) + 0.8,
    )
    figure.set_layout_engine("constrained")
    left, middle, right = figure.subplots(1, 3, width_ratios=[width, 1.4, 1.4])
    relative = levels["mean"].clip(lower=0) / levels.groupby("index")["mean"].transform("max")
    dots = _dots(left, levels["subset"].map(subsets.index), levels["index"], levels["detected"], relative)
    _feature_rows(left, table)
    _subset_columns(left, subsets, colours)
    logged = table["log2_fold_change"].notna().all()
    change = table["log2_fold_change"] if logged else table["auroc"]
    middle.barh(range(len(table)), change, 0.7, color=list(table["subset"].map(colours)))
    middle.set_xlabel("log₂ fold change" if logged else "AUROC")
    _bars(right, table, MUTED)
    for axes in (middle, right):
        axes.set(yticks=[], ylim=left.get_ylim())
    figure.suptitle(plain(f"Markers within {table['node'].iloc[0]}"), x=0.01, ha="left", weight="bold")
    _dot_key(figure, dots, "Mean, relative\nto the highest", ["0", "1"])


def _feature_rows(axes: Axes, table: pd.DataFrame) -> None:
    """Genes are in italics, which also tells the gene CD4 from the antibody."""
    name_rows(axes, table["feature"])
    for label, modality in zip(axes.get_yticklabels(), table["modality"], strict=True):
        label.set_fontstyle("italic" if modality == RNA else "normal")


def _bars(axes: Axes, table: pd.DataFrame, colour: str | None = None) -> None:
    colours = [colour or MODALITIES.get(name, OTHER)[1] for name in table["modality"]]
    axes.barh(range(len(table)), table["importance"], 0.7, color=colours)
    axes.set_xlabel("Importance")
    axes.locator_params(axis="x", nbins=3)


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
