"""Fit a preset to a panel."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from .._data import container
from ..hierarchy import Hierarchy
from ..progress import reporter
from ..workflows import check as workflow
from ..workflows.container import Choice, Selection, Setting

if TYPE_CHECKING:
    from ..io.scverse import Data


def adapt(
    data: Data,
    hierarchy: Hierarchy | str | os.PathLike[str],
    *,
    batch: str | bool | None = None,
    rna: Choice = None,
    adt: Choice = None,
    layer: Setting = None,
    input: Setting = None,
    verbose: bool = True,
) -> Hierarchy:
    """Cut a preset, or any other hierarchy, down to the markers that work in the data.

    Each `first()` takes its first term that works, the clearer of two clones is chosen, and subsets that
    can't be told apart or have no cells are left out. :func:`classify` and :func:`check` do this to a preset
    by themselves. `data` is not changed.

    Parameters
    ----------
    data, hierarchy, batch, rna, adt, layer, input, verbose
        As in :func:`classify`.

    Returns
    -------
    An ordinary `Hierarchy`, to print, edit and save. Comments at the top of its text say what changed.

    Examples
    --------
    >>> gf.tl.adapt(gf.datasets.simulate(), "pbmc", batch="batch").save("mine.yaml")
    """
    selection = Selection(batch, rna, adt, layer, input)
    return workflow.adapt(container(data), Hierarchy.load(hierarchy), selection, reporter(verbose))
