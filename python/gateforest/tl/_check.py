"""Look at the gates before training, and at the labels after it."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from .._data import container
from ..diagnostics import View
from ..hierarchy import Hierarchy
from ..progress import reporter
from ..workflows import check as workflow
from ..workflows.container import Choice, Selection, Setting
from ..workflows.inspect import inspect as inspected
from ..workflows.inspect import labelled

if TYPE_CHECKING:
    from ..diagnostics import Check, Inspection
    from ..io.scverse import Data


def check(
    data: Data,
    hierarchy: Hierarchy | str | os.PathLike[str],
    *,
    batch: str | bool | None = None,
    rna: Choice = None,
    adt: Choice = None,
    layer: Setting = None,
    input: Setting = None,
    registration: str = "landmark",
    verbose: bool = True,
) -> Check:
    """Apply a hierarchy's gates to the data, without training and without changing the data.

    A marker that can't be matched is reported along with everything else, and is not an error here.

    Parameters
    ----------
    data, hierarchy, batch, rna, adt, layer, input, registration, verbose
        As in :func:`classify`.

    Returns
    -------
    A `Check`. Print it for a summary, or give it to a plot in place of the data. Its tables are `matches`,
    `separation`, `thresholds`, `gate_counts`, `term_losses`, `overlaps` and `attention`, and `ok` says
    whether the hierarchy can be used on the data.

    Examples
    --------
    >>> print(gf.tl.check(gf.datasets.simulate(), gf.datasets.hierarchy(), batch="batch"))
    """
    selection = Selection(batch, rna, adt, layer, input)
    return workflow.check(
        container(data), Hierarchy.load(hierarchy), selection, reporter(verbose), registration
    )


def inspect(
    data: Data,
    *,
    key: str | None = None,
    batch: str | bool | None = None,
    rna: Choice = None,
    adt: Choice = None,
    layer: Setting = None,
    input: Setting = None,
) -> Inspection:
    """Read labelled data once, for many plots and tables.

    Parameters
    ----------
    data
        Data that :func:`classify` or :func:`predict` labelled. It may have been subset since.
    key
        The run's `key_added`. By default the only run, or else `celltype`.
    batch, rna, adt, layer, input
        By default, what the run was given. Set one if its column or layer has been renamed since.

    Returns
    -------
    An `Inspection`, which every plot and every table of `gateforest.diagnostics` takes in place of the data.
    """
    if isinstance(data, View):
        return labelled(data)
    return inspected(container(data), Selection(batch, rna, adt, layer, input), key)
