"""Build a reference from labelled cells, and map cells that have only RNA onto it."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from .._data import container
from ..hierarchy import Hierarchy
from ..progress import reporter
from ..reference import Reference
from ..workflows import reference as workflow
from ..workflows.arguments import loaded
from ..workflows.container import Choice, Selection, Setting
from ..workflows.records import DEFAULT_KEY

if TYPE_CHECKING:
    from ..io.scverse import Data


def build_reference(
    data: Data,
    labels: str = DEFAULT_KEY,
    *,
    hierarchy: Hierarchy | str | os.PathLike[str] | None = None,
    batch: str | bool | None = None,
    umap: Any = None,
    seed: int = 0,
    rna: Choice = None,
    adt: Choice = None,
    layer: Setting = None,
    input: Setting = None,
    threads: int | None = None,
    verbose: bool = True,
) -> Reference:
    """Turn labelled cells into a reference for data that has only RNA.

    Integrates the batches, finds weighted nearest neighbours from the counts, and learns by supervised PCA
    which combinations of genes predict them. `data` is not changed.

    Parameters
    ----------
    data
        As in :func:`classify`. It needs genes.
    labels
        The column of `obs` to transfer. A cell without a label has no vote.
    hierarchy
        The tree that the labels belong to; its gates are not used. By default that of the run which wrote
        `labels`. Without either, all labels are siblings.
    umap
        A layout to keep, as an array or a key of `obsm`. By default a UMAP of the neighbours is made.
    seed
        For that UMAP. Nothing else is random.
    batch, rna, adt, layer, input, threads, verbose
        As in :func:`classify`.

    Returns
    -------
    A `Reference`. `save` writes it to a file, and `cells` has its cells' labels and UMAP.
    """
    from ..io.scverse.wnn import read_embedding

    tree, source = None if hierarchy is None else Hierarchy.load(hierarchy), container(data)
    umap = None if umap is None else read_embedding(data, "umap", umap)
    selection = Selection(batch, rna, adt, layer, input)
    return workflow.build_reference(source, selection, reporter(verbose), labels, tree, umap, seed, threads)


def map_query(
    query: Data,
    reference: Reference | str | os.PathLike[str],
    *,
    batch: str | bool | None = None,
    key_added: str | None = None,
    rna: Choice = None,
    layer: Setting = None,
    input: Setting = None,
    overwrite: bool = False,
    threads: int | None = None,
    verbose: bool = True,
) -> None:
    """Transfer a reference's labels, protein and UMAP to other cells, by their genes alone.

    Parameters
    ----------
    query
        As `data` in :func:`classify`. Any antibodies are ignored.
    reference
        A `Reference`, or the path of its file.
    batch
        As in :func:`classify`. Each batch is aligned with the reference by itself.
    key_added
        The name of the label column, by default `predicted_<labels>`. Any other also goes into the names of
        the other fields, so that two mappings can stand side by side.
    rna, layer, input, overwrite, threads, verbose
        As in :func:`classify`.

    Returns
    -------
    Nothing. For a reference of `celltype`, these are written to `query`:

    `obs["predicted_celltype"]`
        The deepest subset that most of the votes support, or `Unassigned`. Beside it are `_prob`, `_status`,
        `_best`, `_l1`, `_l2`, ... as in :func:`classify`.
    `obs["mapping_score"]`
        From 0 to 1: how much the cell is like the reference cells that it lands on. Below 0.5 it is
        `Unassigned`, and its protein and coordinates mean little.
    `obsm["predicted_protein"]`
        A table of the reference's antibodies, as centred log-ratios.
    `obsm["X_ref_umap"]`, `obsm["X_ref_spca"]`
        The cell's place on the reference's UMAP, and among its supervised components.

    Examples
    --------
    >>> reference = gf.tl.build_reference(gf.datasets.simulate(), labels="truth")
    >>> query = gf.datasets.simulate(seed=1)["rna"]
    >>> gf.tl.map_query(query, reference)
    """
    from ..io.scverse.mapping import Destination

    known, selection = loaded(Reference, reference), Selection(batch, rna, False, layer, input)
    destination = Destination(query, known, key_added, overwrite)
    destination.write(workflow.map_query(container(query), known, selection, reporter(verbose), threads))
