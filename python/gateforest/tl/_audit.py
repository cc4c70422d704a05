"""Look for what the hierarchy lacks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._data import inspection
from ..workflows.audit import run_audit

if TYPE_CHECKING:
    from ..analysis.audit.findings import Audit
    from ..diagnostics import Inspection
    from ..io.scverse import Data


def audit(
    data: Data | Inspection,
    *,
    resolution: float | None = None,
    max_cells: int | None = None,
    key: str | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Audit:
    """Cluster the weighted nearest neighbours, and list the clusters that the hierarchy explains badly.

    It finds the neighbours itself, and doesn't change the data.

    Parameters
    ----------
    data
        Labelled data, or what :func:`inspect` made of it.
    resolution
        Of the clustering, by default 1. A higher one finds smaller clusters.
    max_cells
        About how many cells to cluster, by default 12,000. Cells without a leaf are drawn first.
    key
        As in :func:`inspect`.
    seed, threads
        As in :func:`classify`.

    Returns
    -------
    An `Audit`, which prints as a list. `findings` has a row for each, worst first: `finding`, `cells`,
    `problem`, `unexplained`, `labels`, the `antibodies` and `genes` that mark it, and a `gate` to add below
    `parent`, with its `precision`, `recall` and `overlap` with siblings. `markers` has the markers' AUROC and
    means. `clusters` has each cell's finding: 0 for none, and NaN if the cell was not drawn.

    Examples
    --------
    >>> first = gf.tl.audit(data).findings.iloc[0]
    >>> hierarchy = hierarchy.add_subset("NK", first["gate"], parent=first["parent"])
    """
    given: dict[str, Any] = {
        "resolution": resolution,
        "max_cells": max_cells,
        "seed": seed,
        "threads": threads,
    }
    return run_audit(inspection(data, key), **{name: v for name, v in given.items() if v is not None})
