"""Many small panels at fixed places: among them, a layout engine would take longer than the drawing."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import Collection, RegularPolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.markers import TICKDOWN, TICKLEFT
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox, BboxTransform, BboxTransformTo, TransformedBbox, offset_copy

from .style import AXIS, MUTED, width_of

_NUMBERS = MaxNLocator(4, steps=[1, 2, 2.5, 5, 10])
_BELOW: dict[str, Any] = {"ha": "center", "va": "top"}
_LEFT: dict[str, Any] = {"ha": "right", "va": "center_baseline"}


class Still(Figure):
    """A figure that is saved as it was drawn, so that its panels need not be Axes."""


def tiles(
    figure: Figure,
    titles: Sequence[str],
    columns: int,
    frame: tuple[float, float],
    before: float,
    margin: tuple[float, float, float],
    *,
    light: bool = True,
) -> list[Any]:
    """A panel for each title. It is an Axes, unless the figure is `Still` and a `light` `Tile` will do.

    In inches: a panel's `frame`, the room `before` each, and the figure's left, right and lower `margin`.
    """
    rows, (left, right, below) = ceil(len(titles) / columns), margin
    above = 0.1 + 0.15 * max(len(title.splitlines()) for title in titles)
    width = left + columns * (before + frame[0]) + right + 0.15
    height = rows * (above + frame[1] + AXIS) + below
    figure.set_size_inches(width, height)
    grid = figure.add_gridspec(
        rows,
        columns,
        left=(left + before) / width,
        right=1 - (right + 0.15) / width,
        bottom=(below + AXIS) / height,
        top=1 - above / height,
        wspace=before / frame[0],
        hspace=(above + AXIS) / frame[1],
    )
    if light and isinstance(figure, Still):
        bottoms, tops, lefts, rights = grid.get_grid_positions(figure)
        cells = (divmod(i, columns) for i in range(len(titles)))
        places = (Bbox.from_extents(lefts[j], bottoms[i], rights[j], tops[i]) for i, j in cells)
        return [figure.add_artist(Tile(figure, *own)) for own in zip(places, titles, strict=True)]
    found = [figure.add_subplot(grid[i]) for i in range(len(titles))]
    for axes, title in zip(found, titles, strict=True):
        axes.set_title(title)
        axes.locator_params(nbins=4)
    return found


class Tile(Artist):
    """What the drawings use of an Axes. A real one takes longer to make and to number than all that is on it.

    It has no limits until they are configured.
    """

    def __init__(self, figure: Figure, place: Bbox, title: str) -> None:
        super().__init__()
        self._page, self._limits, self._box = figure, Bbox.unit(), TransformedBbox(place, figure.transFigure)
        self.transAxes, self._data = BboxTransformTo(self._box), BboxTransform(self._limits, self._box)
        self._settings: dict[str, Any] = {"xlabel": "", "ylabel": ""}
        self._names: list[Artist] | None = None
        size, weight = mpl.rcParams["axes.titlesize"], mpl.rcParams["axes.titleweight"]
        self._drawn: list[Artist] = [self._beside((0, 1), (0, 6), title, size=size, weight=weight)]

    def configure(self, **settings: Any) -> None:
        self._settings |= settings

    def name_ridges(self, heights: Sequence[float], names: Sequence[str]) -> None:
        low, high = self._settings["ylim"]
        self._names = [
            self._beside((0, (y - low) / (high - low)), (-3.5, 0), name, size=7, **_LEFT)
            for y, name in zip(heights, names, strict=True)
        ]

    def add_collection(self, collection: Collection, **_: Any) -> None:
        collection.set(transform=self._data, clip_box=self._box)
        self._drawn.append(collection)

    def scatter(self, x: Any, y: Any, s: float, c: Any, **style: Any) -> None:
        places: dict[str, Any] = {"offsets": np.column_stack([x, y]), "offset_transform": self._data}
        dots = RegularPolyCollection(
            8, sizes=[0.9 * s], facecolors=c, **places, **style
        )  # quicker than circles
        dots.set_clip_box(self._box)
        self._drawn.append(dots)

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        self._drawn.append(Text(x, y, text, **style))

    def draw(self, renderer: RendererBase) -> None:
        self._limits.set_points(np.column_stack([self._settings["xlim"], self._settings["ylim"]]))
        rulers = [*self._ruler("x"), *(self._ruler("y") if self._names is None else self._names)]
        for artist in sorted(self._drawn + rulers, key=Artist.get_zorder):
            artist.set_figure(self._page)
            artist.draw(renderer)

    def _ruler(self, axis: str) -> Iterator[Artist]:
        low, high = self._settings[f"{axis}lim"]
        numbers = np.array(self._settings.get(f"{axis}ticks", _NUMBERS.tick_values(low, high)))
        numbers = numbers[(numbers >= low) & (numbers <= high)]
        texts = [f"{number:g}".replace("-", "\N{MINUS SIGN}") for number in numbers.round(9) + 0.0]
        along = (numbers - low) / (high - low)
        line = np.array([np.r_[0, along, 1], np.zeros(len(along) + 2)])[:: 1 if axis == "x" else -1]
        marks: dict[str, Any] = {"marker": TICKDOWN if axis == "x" else TICKLEFT, "markevery": slice(1, -1)}
        yield Line2D(*line, lw=0.6, color=MUTED, ms=2.5, mew=0.6, mec="k", transform=self.transAxes, **marks)
        for at, text in zip(along, texts, strict=True):
            if axis == "x":
                yield self._beside((at, 0), (0, -6), text, **_BELOW)
            else:
                yield self._beside((0, at), (-6, 0), text, **_LEFT)
        if axis == "x":
            yield self._beside((0.5, 0), (0, -18), self._settings["xlabel"], **_BELOW)
        else:
            left = -10 - 72 * width_of(texts)
            yield self._beside(
                (0, 0.5), (left, 0), self._settings["ylabel"], rotation=90, ha="right", va="center"
            )

    def _beside(self, place: tuple[float, ...], points: tuple[float, ...], text: str, **style: Any) -> Text:
        moved = offset_copy(self.transAxes, self._page, points[0], points[1], "points")
        return Text(place[0], place[1], text, transform=moved, **style)


def configure(panel: Axes | Tile, **settings: Any) -> None:
    """The limits, labels and `xticks`, as `Axes.set` takes them."""
    (panel.configure if isinstance(panel, Tile) else panel.set)(**settings)


def name_ridges(panel: Axes | Tile, heights: Sequence[float], names: Sequence[str]) -> None:
    """In place of the y axis, once its limits are set."""
    if isinstance(panel, Tile):
        panel.name_ridges(heights, names)
    else:
        panel.set_yticks(heights, names, size=7)
        panel.tick_params(axis="y", length=0)
        panel.spines["left"].set_visible(False)
