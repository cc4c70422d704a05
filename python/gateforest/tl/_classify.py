"""Train on the data's own gated cells, and label all of them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .._data import container
from ..hierarchy import Hierarchy
from ..progress import reporter
from ..workflows import classify as workflow
from ..workflows.container import Choice, Selection, Setting
from ..workflows.records import DEFAULT_KEY

if TYPE_CHECKING:
    from ..classify import Model
    from ..io.scverse import Data


def classify(
    data: Data | str | os.PathLike[str],
    hierarchy: Hierarchy | str | os.PathLike[str],
    batch: str | bool | None = None,
    key_added: str = DEFAULT_KEY,
    seed: int = 0,
    *,
    rna: Choice = None,
    adt: Choice = None,
    layer: Setting = None,
    input: Setting = None,
    labels: str | None = None,
    external: str | None = None,
    branch: str | None = None,
    registration: str = "landmark",
    modalities: str | Sequence[str] | None = None,
    features: str | Sequence[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    verbose: bool = True,
    **options: Any,
) -> Model:
    """Label each cell with the deepest subset of a hierarchy that the evidence supports.

    Starts from raw counts, and normalises, registers and thresholds them itself. `data` changes only
    once the whole run has succeeded, and its counts and layers never do.

    Parameters
    ----------
    data
        A MuData, an AnnData with `var["feature_types"]`, an AnnData with protein in `obsm`, or an
        AnnData of genes or of antibodies alone. Its matrices may be on disk or Dask arrays. Or the path
        of an `.h5ad`, an `.h5mu` or a Zarr store, which is read in blocks and gains the results.
    hierarchy
        A `Hierarchy`, the path of its file, or the name of a preset.
    batch
        The column of `obs` that holds the unit of staining. By default `batch` or `orig.ident`, if there
        is one. False pools all cells.
    key_added
        The name of the label column, and the prefix of everything else that is written.
    seed
        The same seed gives the same labels, whatever the number of threads.
    rna, adt
        The modality, feature type or `obsm` key that holds the genes and the antibodies; "X" for a plain
        AnnData. By default they are found by name. False leaves one out.
    layer
        The layer to read, or a dict of one for each modality. By default `counts`, else `X`.
    input
        "counts" or "normalised", or a dict of one for each modality. By default the values decide.
    labels
        A column of subset names to train from in place of the gates. Cells without one are only predicted.
    external
        A column that is true for cells to keep out of every threshold, training and calibration.
    branch
        Rerun only the splits from this subset down, and keep the rest of the run stored under `key_added`.
    registration
        "landmark", "elastic" or "none".
    modalities, features
        What the forests may learn from, such as `modalities="rna"`. The gates are not limited.
    out
        If `data` is a path: leave it as it is, and write an annotated copy here.
    overwrite
        Whether to replace columns that no earlier run under `key_added` wrote, and an existing `out`.
    threads
        By default, all that are available.
    verbose
        Whether to print progress. Warnings are raised either way.
    options
        Any other option of a split, such as `trees=300`, as the default for every split. A split's own
        `options:` in the hierarchy take precedence.

    Returns
    -------
    The trained model. With the default key, these are written to `data`:

    `obs["celltype"]`
        The deepest subset that the evidence supports, or `Unassigned`.
    `obs["celltype_prob"]`
        Its probability, multiplied down the path; missing for `Unassigned`.
    `obs["celltype_status"]`
        `leaf`, or why the cell stopped above one.
    `obs["celltype_best"]`
        The likeliest leaf, whatever the doubt.
    `obs["celltype_l1"]`, `obs["celltype_l2"]`, ...
        The label at each depth; the last one repeats downward.
    `obs["celltype_gated"]`
        The deepest gate that the cell itself passed.
    `var["celltype_importance_<split>"]`
        Each feature's importance, in each modality that has a `var`.
    `obsm["celltype_probabilities"]`, `obsm["celltype_roles"]`
        Read them with :func:`gateforest.get.probabilities` and :func:`gateforest.get.roles`.
    `uns["gateforest"]["celltype"]`
        The model, its tables and the versions. Read the model with :func:`gateforest.get.model`.

    Examples
    --------
    >>> data = gf.datasets.simulate()
    >>> model = gf.tl.classify(data, gf.datasets.hierarchy(), batch="batch")
    """
    from ..io.stored.annotating import annotating

    limits = {"modalities": modalities, "features": features}
    options |= {name: value for name, value in limits.items() if value is not None}
    gates, selection = Hierarchy.load(hierarchy), Selection(batch, rna, adt, layer, input)
    with annotating(data, key_added, out, overwrite) as data:
        return workflow.classify(
            container(data),
            gates,
            selection,
            reporter(verbose),
            key=key_added,
            overwrite=overwrite,
            labels=labels,
            external=external,
            branch=branch,
            seed=seed,
            registration=registration,
            threads=threads,
            options=options,
        )
