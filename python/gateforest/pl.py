"""Plots. Each returns a matplotlib figure, sized for what it shows.

A plot of one panel can be drawn into your own Axes, given as `ax`.

`data` is labelled data, what `tl.inspect` made of it, or for plots of gates the result of `tl.check`.
`split` names a split by its parent, or is "root" for the top one. Plots of gates also take a state's name
there. `key` is the run's `key_added`.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from ._data import container, view
from .classify import Model
from .diagnostics import Inspection, View
from .diagnostics.composition import places
from .diagnostics.outline import outline
from .diagnostics.plotted import Plot
from .hierarchy import Hierarchy, HierarchyLike
from .io.batches import choose_batches
from .progress import silent, to_stderr
from .workflows import antibodies as antibody_check
from .workflows import condition_plots, plots
from .workflows.arguments import label_column, whole_number
from .workflows.container import Selection
from .workflows.inspect import inspect
from .workflows.records import find_record

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from .analysis.conditions.comparison import Comparison
    from .io.scverse import Data

__all__ = [
    "abundance",
    "antibodies",
    "calibration",
    "composition",
    "confusion",
    "expression",
    "gate_counts",
    "gates",
    "hierarchy",
    "importances",
    "markers",
    "panels",
    "registration",
    "spatial",
    "states",
    "thresholds",
    "volcano",
]


def hierarchy(data: Data | View | HierarchyLike, *, key: str | None = None, ax: Axes | None = None) -> Figure:
    """The subsets with their gates and cell counts. A hierarchy alone, or its path, has no counts."""
    alone = isinstance(data, Hierarchy | str | os.PathLike)
    return _drawn(outline(Hierarchy.load(data) if alone else view(data, key)), ax)  # type: ignore[arg-type]


def antibodies(
    data: Data | View | pd.DataFrame, *, batch: str | bool | None = None, ax: Axes | None = None
) -> Figure:
    """Each antibody's verdict in each batch.

    `data` is the table from `gateforest.tl.check_antibodies`, some of its rows, or data to check by `batch`.
    """
    if isinstance(data, View):
        data = antibody_check.of_view(data)
    elif not isinstance(data, pd.DataFrame):
        data = antibody_check.check(container(data), Selection(batch), silent)
    return _drawn(antibody_check.plot(data), ax)


def gate_counts(
    data: Data | View, split: str | None = None, *, key: str | None = None, ax: Axes | None = None
) -> Figure:
    """The cells that each gate catches in each batch, at one split or at all."""
    return _drawn(plots.gate_counts(view(data, key), split), ax)


def registration(
    data: Data | View,
    features: str | Sequence[str] | None = None,
    *,
    batch: str | bool | None = None,
    key: str | None = None,
) -> Figure:
    """Antibody densities by batch, before and after registration, with their landmarks.

    Parameters
    ----------
    data
        Data without a run is registered for this plot alone.
    features
        Antibodies, or "all". By default the gates', or without gates the 12 that most need a look. More
        than 12 are drawn small, with the batches overlaid.
    batch
        For data without a run: the unit of staining, as in `gateforest.tl.classify`.
    """
    if not isinstance(data, View):
        if not (stored := container(data)).runs and key is None:
            return _drawn(plots.registration_alone(stored, Selection(batch), to_stderr, features))
        data = inspect(stored, Selection(batch), key)
    return _drawn(plots.registration(data, features))


def thresholds(
    data: Data | View,
    split: str | None = None,
    *,
    marker: str | None = None,
    key: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Each marker's density among the parent's cells, by batch, cut at its thresholds.

    By default every marker of every split. `marker` is written as in the gates.
    """
    return _drawn(plots.thresholds(view(data, key), split, marker), ax)


def gates(
    data: Data | View,
    split: str | None = None,
    *,
    x: str | None = None,
    y: str | None = None,
    batch: str | None = None,
    color: str = "gate",
    key: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """The cells of a split on two markers, with thresholds and the share in each quadrant.

    Parameters
    ----------
    split
        By default, the top split.
    x, y
        Any two features, written as in gates. By default, pairs that cover the split's markers.
    batch
        Show this batch alone. Otherwise the lines are the median of the batches' thresholds; the colours
        and shares always follow each cell's own.
    color
        "gate" for the gate that a cell passed, "label" for where the classifier put it, or "density".
    """
    return _drawn(plots.gates(view(data, key), split, x, y, batch, color), ax)


def expression(
    data: Data | View,
    features: str | Sequence[str] | None = None,
    *,
    split: str | None = None,
    key: str | None = None,
) -> Figure:
    """A dot plot of features in each leaf, or in the subsets of one split.

    `features` are written as in gates. By default they are the gates' markers, and "all" is every antibody.
    """
    return _drawn(plots.expression(view(data, key), features, split))


def confusion(
    data: Data | Inspection,
    reference: str | None = None,
    *,
    split: str | None = None,
    key: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Labels against the column `reference`, or by default against each split's held-out gated cells."""
    return _drawn(plots.confusion(view(data, key), reference, split), ax)


def calibration(
    data: Data | Inspection,
    reference: str | None = None,
    *,
    split: str | None = None,
    key: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """How often each probability came true, by the column `reference` or by the held-out gated cells.

    The column must hold subset names. Gated cells are the easy ones, so a column is the harder test.
    """
    return _drawn(plots.calibration(view(data, key), reference, split), ax)


def importances(
    data: Data | Inspection | Model,
    split: str | None = None,
    *,
    top: int = 15,
    key: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """The `top` most important features of one split, or of each."""
    return _drawn(
        plots.importances(data if isinstance(data, Model | View) else container(data).model(key), split, top),
        ax,
    )


def markers(
    data: Data | Inspection, split: str | None = None, *, top: int = 8, key: str | None = None
) -> Figure:
    """For each subset of a split, by default the top one, the `top` important features that are higher in it.

    The numbers are those of `gateforest.tl.rank_markers`.
    """
    return _drawn(plots.markers(view(data, key), split, top))


def composition(
    data: Data | Inspection,
    sample: str | None = None,
    *,
    level: int | None = None,
    condition: str | None = None,
    key: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Each sample's share of each subset, grouped by the column `condition` if you name one.

    The bars add up to all cells. `gateforest.tl.composition` gives the shares of each parent.
    """
    return _drawn(plots.composition(view(data, key), sample, level, condition), ax)


def states(
    data: Data | Inspection, sample: str | None = None, *, key: str | None = None, ax: Axes | None = None
) -> Figure:
    """The share of each subset that is in each state, also for each value of a column `sample`."""
    return _drawn(plots.states(view(data, key), sample), ax)


def panels(table: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Each subset's precision and recall as its panel grows, with the antibody that each step adds.

    `table` is what `gateforest.tl.find_panels` returned, or some of its rows.
    """
    return _drawn(plots.panels(table), ax)


def abundance(
    found: Comparison, subsets: str | Sequence[str] | None = None, *, ax: Axes | None = None
) -> Figure:
    """Each sample's shares by condition, from `gateforest.tl.compare_conditions`. Shapes mark the batches."""
    return _drawn(condition_plots.abundance(found.abundance, found.subsets, found.conditions, subsets), ax)


def volcano(
    found: Comparison, subsets: str | Sequence[str] | None = None, *, top: int = 5, ax: Axes | None = None
) -> Figure:
    """Each feature's change and p-value in each subset, with the `top` differential ones named."""
    return _drawn(condition_plots.volcano(found.features, found.subsets, found.conditions, subsets, top), ax)


def spatial(
    data: Data,
    subsets: str | Sequence[str] | None = None,
    *,
    level: int | None = None,
    section: str | bool | None = None,
    key: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Each cell at its place in `obsm["spatial"]`, or `x_centroid` and `y_centroid`, coloured by label.

    `subsets` picks out some subsets, with those below them, and `level` stops at that depth. Each value of
    the column `section`, by default `batch`, gets a panel.
    """
    from .io.scverse.derived import coordinates

    stored = container(data)
    labels = label_column(stored.metadata, find_record(stored.runs, key)[0], "key")
    sections = choose_batches(stored.metadata, data.obs_names, section, silent)
    level = None if level is None else whole_number(level, "level", 1)
    chosen, hierarchy = [subsets] if isinstance(subsets, str) else subsets, stored.model(key).hierarchy
    return _drawn(places(coordinates(data), labels, sections, hierarchy, chosen, level), ax)


def _drawn(plot: Plot, ax: Axes | None = None) -> Figure:
    """A pyplot figure, so that notebooks and `plt.show()` display it, or else that of `ax`."""
    from matplotlib import pyplot

    from .report.drawing import draw, style

    with style.styled():
        figure = pyplot.figure() if ax is None else style.Within(ax)
        draw(figure, plot)  # type: ignore[arg-type]
    return figure if ax is None else ax.figure.figure  # type: ignore[return-value]
