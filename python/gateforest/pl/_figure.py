"""The figure that a plot returns."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def drawn(draw: Callable[..., None], *arguments: Any, ax: Axes | None = None) -> Figure:
    """A pyplot figure, so that notebooks and `plt.show()` display it. A failure leaves none open.

    With `ax`, the plot goes there, and this is its figure.
    """
    from matplotlib import pyplot

    from ..report.drawing.style import styled
    from ..report.drawing.within import Within

    with styled():
        if ax is not None:
            draw(Within(ax), *arguments)
            return ax.figure.figure
        figure = pyplot.figure()
        try:
            draw(figure, *arguments)
        except BaseException:
            pyplot.close(figure)
            raise
    return figure
