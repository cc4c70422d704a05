"""The plot of sorting panels."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..analysis.panels import panel_steps
from ._figure import drawn

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def panels(table: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Each subset's precision and recall as its panel grows, with the antibody that each step adds.

    `table` is what :func:`gateforest.tl.find_panels` returned, or some of its rows.
    """
    from ..report.drawing.panels import curves

    return drawn(curves, panel_steps(table), ax=ax)
