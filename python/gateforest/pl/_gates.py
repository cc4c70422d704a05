"""Plots of the gates. They take labelled data, or a check from before training."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._data import container, view
from ..diagnostics import View
from ..errors import GateforestError
from ..hierarchy import Hierarchy
from ..progress import to_stderr
from ..workflows.container import Selection
from ..workflows.inspect import inspect, registration_alone
from ._figure import drawn

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..io.scverse import Data


def hierarchy(
    data: Data | View | Hierarchy | str | os.PathLike[str], *, key: str | None = None, ax: Axes | None = None
) -> Figure:
    """The subsets with their gates and cell counts. A hierarchy alone, or its path, has no counts."""
    from ..report.drawing import plots

    alone = isinstance(data, Hierarchy | str | os.PathLike)
    return drawn(plots.hierarchy, Hierarchy.load(data) if alone else view(data, key), ax=ax)  # type: ignore[arg-type]


def gate_counts(
    data: Data | View, split: str | None = None, *, key: str | None = None, ax: Axes | None = None
) -> Figure:
    """The cells that each gate catches in each batch, at one split or at all."""
    from ..report.drawing import plots

    return drawn(plots.gate_counts, view(data, key), split, ax=ax)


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
        For data without a run: the unit of staining, as in :func:`gateforest.tl.classify`.
    """
    from ..report.drawing import plots

    if isinstance(data, View):
        registered = data.run.markers.registration
    elif (stored := container(data)).runs or key is not None:
        registered = inspect(stored, Selection(batch), key).run.markers.registration
    else:
        registered = registration_alone(stored, Selection(batch), to_stderr)
    return drawn(plots.registration, registered, features)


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
    from ..report.drawing import plots

    return drawn(plots.thresholds, view(data, key), split, marker, ax=ax)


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
    from ..report.drawing import plots

    if (x is None) != (y is None):
        raise GateforestError("Give both `x` and `y`, or neither.")
    return drawn(plots.gates, view(data, key), split, None if x is None else (x, y), batch, color, ax=ax)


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
    from ..report.drawing import plots

    return drawn(plots.expression, view(data, key), features, split)
