"""The figure that a plot returns."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def drawn(draw: Callable[..., None], *arguments: Any) -> Figure:
    """A pyplot figure, so that notebooks and `plt.show()` display it. A failure leaves none open."""
    from matplotlib import pyplot

    from ..report.drawing.style import styled

    with styled():
        figure = pyplot.figure()
        try:
            draw(figure, *arguments)
        except BaseException:
            pyplot.close(figure)
            raise
    return figure
