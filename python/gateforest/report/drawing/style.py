"""What all plots share: type, colours, and the panels of a figure or the user's own Axes."""

import textwrap
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from math import ceil
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Patch
from matplotlib.textpath import text_to_path

from ...diagnostics.plotted import shortened
from ...errors import GateforestError

INK, MUTED, FAINT = "#222222", "#6b6b6b", "#dcdcdc"
NEGATIVE, POSITIVE, BRIGHT = "#3b78b5", "#d1493f", "#7a1f6b"
LINE = 0.19
"""The height of a row of text, in inches."""
AXIS = 0.42
"""The height of an axis's numbers and title."""
LONGEST = 48
_SETTINGS: Any = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.labelsize": 8,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.fontsize": 8,
    "figure.titlesize": 10,
    "figure.labelsize": 8,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.grid": False,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "legend.frameon": False,
    "text.usetex": False,
    "text.parse_math": True,
}


def styled() -> AbstractContextManager[None]:
    return mpl.rc_context(_SETTINGS)


def wrapped(name: object, width: int) -> str:
    return textwrap.fill(plain(name, 3 * width), width, break_on_hyphens=False)


def width_of(names: Iterable[object], most: int = LONGEST) -> float:
    """Of the widest name, in inches."""
    font, measure = FontProperties(size=8), text_to_path.get_text_width_height_descent
    return 1.05 * max((measure(plain(name, most), font, False)[0] for name in set(names)), default=0) / 72


def left_margin(rows: Iterable[object], columns: Iterable[object]) -> float:
    """The slanted names of the columns may reach further left than the names of the rows."""
    return max(width_of(rows), 0.65 * width_of(columns))


def sized(figure: Figure, width: float, height: float) -> None:
    figure.set_size_inches(width, height)
    figure.set_layout_engine("constrained")


def panels(
    figure: Figure, count: int, size: tuple[float, float], across: int, margin: tuple[float, float] = (0, 0)
) -> list[Axes]:
    """At most `across` panels a row, in rows of about equal length. `margin` is room for what they share."""
    rows, columns = ceil(count / across), even_columns(count, across)
    sized(figure, columns * size[0] + margin[0], rows * size[1] + margin[1])
    grid = figure.add_gridspec(rows, columns)
    return [figure.add_subplot(grid[i]) for i in range(count)]


def even_columns(count: int, most: int) -> int:
    """For rows of about equal length."""
    return ceil(count / ceil(count / most))


def name_rows(axes: Axes, names: Iterable[object]) -> None:
    """One name at each whole number, from the top down."""
    labels = [plain(name) for name in names]
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def name_columns(axes: Axes, names: Iterable[object]) -> None:
    labels = [plain(name) for name in names]
    axes.set_xticks(range(len(labels)), labels, rotation=50, ha="right", rotation_mode="anchor")
    axes.set_xlim(-0.6, len(labels) - 0.4)
    axes.tick_params(axis="x", length=0)


def places(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's position among the column's values, in order of appearance, and those values."""
    codes, names = pd.factorize(column)
    return codes, list(names)


def swatches(figure: Figure, colours: Mapping[str, str], rows: int) -> None:
    handles = [Patch(color=colour) for colour in colours.values()]
    # The space keeps a name that starts with an underscore in the legend.
    labels = [" " + plain(name) for name in colours]
    columns = ceil(len(labels) / rows)
    figure.legend(
        handles, labels, loc="outside right upper", ncols=columns, handlelength=1, handletextpad=0.3
    )


def swatch_width(names: Iterable[str], rows: int) -> float:
    names = list(names)
    return ceil(len(names) / rows) * (width_of(names) + 0.5)


def literal(text: str) -> str:
    """Text that matplotlib doesn't read as a formula."""
    return text.replace("$", r"\$")


def plain(name: object, most: int = LONGEST) -> str:
    return literal(shortened(name, most))


class Within:
    """Stands in for the empty figure that a drawing fills. The size and layout stay the user's."""

    def __init__(self, axes: Axes) -> None:
        if not isinstance(axes, Axes):
            raise GateforestError(f"`ax` must be one matplotlib Axes, not a {type(axes).__name__}.")
        self._axes, self.axes, self.supylabel = axes, [axes], axes.set_ylabel

    def supxlabel(self, text: str, **_: Any) -> None:
        self._axes.set_xlabel(f"{self._axes.get_xlabel()}\n{text}".strip())

    def add_gridspec(self, rows: int, columns: int, **_: float) -> list[None]:
        if rows * columns > 1:
            raise GateforestError(
                "This plot has several panels, and `ax` holds one. Name one split, marker or pair of "
                "markers, or leave `ax` out."
            )
        return [None]

    def add_subplot(self, *_: Any) -> Axes:
        return self._axes

    add_axes = add_subplot

    def legend(self, *entries: Any, **style: Any) -> Any:
        drawn = self._axes.get_tightbbox() or self._axes.bbox  # counts may stand beside the frame
        right = self._axes.transAxes.inverted().transform(drawn.max)[0]
        return self._axes.legend(
            *entries, **style | {"loc": "upper left", "bbox_to_anchor": (right, 1), "ncols": 1}
        )

    def colorbar(self, shown: Any, **style: Any) -> Any:
        style["ax"] = self._axes
        return self._axes.figure.colorbar(shown, **style)

    def set_size_inches(self, *_: Any, **__: Any) -> None:
        pass

    set_layout_engine = suptitle = set_size_inches
