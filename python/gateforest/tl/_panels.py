"""Antibody panels for sorting."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .._data import container
from ..analysis.panels import LARGEST_PANEL
from ..progress import reporter
from ..workflows import panels as workflow
from ..workflows.container import Choice, Selection, Setting
from ..workflows.records import DEFAULT_KEY

if TYPE_CHECKING:
    import pandas as pd

    from ..io.scverse import Data


def find_panels(
    data: Data,
    groupby: str = DEFAULT_KEY,
    *,
    size: int = LARGEST_PANEL,
    subsets: str | Sequence[str] | None = None,
    antibodies: str | Sequence[str] | None = None,
    batch: str | bool | None = None,
    adt: Choice = None,
    layer: Setting = None,
    input: Setting = None,
    seed: int = 0,
    verbose: bool = True,
) -> pd.DataFrame:
    """Find the gates of 1 to `size` antibodies that best sort each subset from all other cells.

    Parameters
    ----------
    data
        Cells with antibody counts. They are not changed.
    groupby
        A column of labels. Cells where it is missing are left out. If a run wrote it, a parent includes the
        subsets below it, and the gates are written for that run's hierarchy.
    size
        The most antibodies in a panel, up to 10.
    subsets
        Those to find panels for. By default, all.
    antibodies
        Those to choose from. By default, all that every batch measured. Controls are never used.
    batch, adt, layer, input, verbose
        As in :func:`classify`. By default, what the run that wrote `groupby` was given.
    seed
        Picks the third of the cells that is held out.

    Returns
    -------
    One row for each `subset` and `size`: the `antibodies`, their `gate`, and its `enrichment`, `precision`,
    `recall` and `f1` on held-out cells. Where a further antibody doesn't help, the smaller panel repeats.
    `share` is the subset's share of the cells, `held_out` the number of its cells that were scored, and
    `scale` that of the gate's numbers.

    Examples
    --------
    >>> gf.pl.panels(gf.tl.find_panels(gf.datasets.simulate(), "truth", size=4))
    """
    changed = Selection(batch, None, adt, layer, input)
    return workflow.find_panels(
        container(data), changed, reporter(verbose), groupby, size, subsets, antibodies, seed
    )
