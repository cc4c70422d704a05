"""Drawing into the user's own Axes."""

from typing import Any

from matplotlib.axes import Axes

from ...errors import GateforestError


class Within:
    """Stands in for the empty figure that a drawing fills. The size and layout stay the user's."""

    def __init__(self, axes: Axes) -> None:
        if not isinstance(axes, Axes):
            raise GateforestError(f"`ax` must be one matplotlib Axes, not a {type(axes).__name__}.")
        self._axes, self.axes, self.supylabel = axes, [axes], axes.set_ylabel

    def supxlabel(self, text: str, **_: Any) -> None:
        self._axes.set_xlabel(f"{self._axes.get_xlabel()}\n{text}".strip())

    def add_gridspec(self, rows: int, columns: int) -> list[None]:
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
