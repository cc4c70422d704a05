"""Antibodies on one scale across batches."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from .._data import container
from ..data import PROTEIN
from ..errors import GateforestError
from ..hierarchy import Hierarchy
from ..progress import reporter
from ..workflows import register as workflow
from ..workflows.container import Choice, Selection, Setting

if TYPE_CHECKING:
    import pandas as pd

    from ..io.scverse import Data


def register(
    data: Data,
    *,
    batch: str | bool | None = None,
    hierarchy: Hierarchy | str | os.PathLike[str] | None = None,
    method: str = "landmark",
    key_added: str = "registered",
    rna: Choice = None,
    adt: Choice = None,
    layer: Setting = None,
    input: Setting = None,
    overwrite: bool = False,
    verbose: bool = True,
) -> pd.DataFrame:
    """Warp each antibody in each batch so that its background lies at 1 and its positives at 3.

    This is for plots and for choosing thresholds. :func:`gateforest.tl.classify` registers by itself, and
    does not read what this writes.

    Parameters
    ----------
    data
        As in :func:`gateforest.tl.classify`.
    hierarchy
        A hierarchy whose `landmarks:` set peaks by hand.
    method
        "landmark", or "elastic" for markers without clear peaks.
    key_added
        The name of the layer.
    batch, rna, adt, layer, input, overwrite, verbose
        As in :func:`gateforest.tl.classify`.

    Returns
    -------
    The antibody and batch pairs that deserve a look, worst first. These are written to `data`:

    `layers["registered"]`
        In the antibodies' AnnData, with NaN where unmeasured. For protein in `obsm`, `obsm["registered"]`.
    `uns["gateforest_registration"]["registered"]`
        The tables `landmarks` and `review`.
    """
    from ..io.scverse import registered
    from ..io.scverse.layout import find_assays

    gates, selection = (
        None if hierarchy is None else Hierarchy.load(hierarchy),
        Selection(batch, rna, adt, layer, input),
    )
    if (assay := find_assays(data, selection).get(PROTEIN)) is None:
        raise GateforestError(workflow.NO_ANTIBODIES)
    registered.require_free_layer(data, assay, key_added, overwrite)
    registration = workflow.register(container(data), selection, reporter(verbose), gates, method)
    registered.write_registered(data, assay, registration.features, registration, key_added)
    return registration.review
