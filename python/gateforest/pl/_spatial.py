"""Labels in space."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._data import container
from ..diagnostics.spatial import places
from ..io.batches import choose_batches
from ..progress import silent
from ..workflows.arguments import label_column, whole_number
from ..workflows.records import find_record
from ._figure import drawn

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..io.scverse import Data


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
    from ..io.scverse.derived import coordinates
    from ..io.scverse.reading import BATCH_COLUMNS
    from ..report.drawing import spatial

    stored = container(data)
    labels = label_column(stored.metadata, find_record(stored.runs, key)[0], "key")
    sections = choose_batches(stored.metadata, section, silent, defaults=BATCH_COLUMNS)
    level = None if level is None else whole_number(level, "level", 1)
    chosen, hierarchy = [subsets] if isinstance(subsets, str) else subsets, stored.model(key).hierarchy
    return drawn(spatial.labels, places(coordinates(data), labels, sections, hierarchy, chosen, level), ax=ax)
