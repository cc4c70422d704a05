"""Plots of the labels, and of the model behind them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import diagnostics, get, tl
from .._data import inspection, view
from ..classify import Model
from ..workflows.inspect import against
from ._figure import drawn

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..diagnostics import Inspection
    from ..io.scverse import Data


def confusion(
    data: Data | Inspection,
    reference: str | None = None,
    *,
    split: str | None = None,
    key: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Labels against the column `reference`, or by default against each split's held-out gated cells."""
    from ..report.drawing import plots

    return drawn(plots.confusion, *against(view(data, key), reference), reference or "", split, ax=ax)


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
    from ..report.drawing import plots

    return drawn(plots.calibration, *against(view(data, key), reference), reference or "", split, ax=ax)


def importances(
    data: Data | Inspection | Model,
    split: str | None = None,
    *,
    top: int = 15,
    key: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """The `top` most important features of one split, or of each."""
    from ..report.drawing import features, plots

    if isinstance(data, Model):
        model = data
    else:
        model = inspection(data, key).model if isinstance(data, diagnostics.View) else get.model(data, key)
    return drawn(
        features.importances, diagnostics.importances(model, split, top), plots.titles(model.hierarchy), ax=ax
    )


def markers(
    data: Data | Inspection, split: str | None = None, *, top: int = 8, key: str | None = None
) -> Figure:
    """For each subset of a split, by default the top one, the `top` important features that are higher in it.

    The numbers are those of :func:`gateforest.tl.rank_markers`.
    """
    from ..report.drawing import plots

    return drawn(plots.markers, inspection(data, key), split, top)


def composition(
    data: Data | Inspection,
    sample: str | None = None,
    *,
    level: int | None = None,
    key: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Each sample's share of each subset. :func:`gateforest.tl.composition` gives the counts."""
    from ..report.drawing import counts

    return drawn(counts.composition, tl.composition(data, sample, level=level, key=key), ax=ax)
