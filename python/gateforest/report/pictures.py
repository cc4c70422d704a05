"""The report's plots as images. Other processes draw them while this one computes the next tables."""

import gc
import io
import warnings
from concurrent.futures import Future
from typing import NamedTuple

import loky
from matplotlib import style

from ..diagnostics.plotted import Plot
from .drawing import draw
from .drawing.style import styled
from .drawing.tiles import Still

DOTS_AN_INCH, MOST_HELPERS = 170, 3
SELDOM = 50_000


class Image(NamedTuple):
    svg: bytes
    inches: float


def image_of(plot: Plot) -> Image:
    """Its text stays text, so any alphabet shows."""
    settings = {"svg.fonttype": "none", "svg.hashsalt": "gateforest"}
    with style.context(["default", settings]), styled(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure, file = Still(), io.BytesIO()
        draw(figure, plot)
        figure.savefig(file, format="svg", dpi=DOTS_AN_INCH, metadata={"Date": None})
    return Image(file.getvalue(), figure.get_figwidth())


def _settle() -> None:
    """The garbage collector would go through the libraries' objects every few plots, and again at exit."""
    gc.freeze()
    gc.set_threshold(SELDOM)


class Studio:
    """Threads would not help, since matplotlib holds the GIL. loky doesn't run the user's script again."""

    def __init__(self, threads: int) -> None:
        count = min(threads - 1, MOST_HELPERS)
        self._helpers = loky.ProcessPoolExecutor(count, initializer=_settle) if count else None
        if self._helpers:
            self._helpers.submit(int)  # starts them, so that they load while the first tables are made
        self._orders: list[tuple[Plot, Future[Image]]] = []
        self._collecting = gc.get_threshold()
        gc.set_threshold(self._collecting[0] and SELDOM)

    def order(self, plot: Plot) -> None:
        self._orders.append((plot, self._helpers.submit(image_of, plot) if self._helpers else Future()))

    def images(self) -> list[Image]:
        """In order. This process draws from the last one back, until it meets the helpers."""
        return [image_of(plot) if job.cancel() else job.result() for plot, job in self._orders[::-1]][::-1]

    def close(self) -> None:
        gc.set_threshold(*self._collecting)
        if self._helpers:
            # At once and whole, since R ends without letting Python clear up.
            self._helpers.shutdown(kill_workers=True)
