"""Weighted nearest neighbours, and references for cells that have only RNA."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .._data import container
from ..hierarchy import HierarchyLike
from ..progress import reporter
from ..reference import Reference
from ..reference.graph import DEFAULT_K
from ..workflows import reference as workflow
from ..workflows.arguments import loaded
from ..workflows.container import Choice, Selection, Setting
from ..workflows.records import DEFAULT_KEY
from ..workflows.wnn import WNN_KEY, chosen_cells, find_network

if TYPE_CHECKING:
    from ..io.scverse import Data


def wnn(
    data: Data,
    embeddings: Mapping[str, Any] | None = None,
    k: int = DEFAULT_K,
    *,
    modalities: Sequence[str] | None = None,
    batch: str | bool | None = None,
    key_added: str = WNN_KEY,
    rna: Choice = None,
    adt: Choice = None,
    layer: Setting = None,
    input: Setting = None,
    overwrite: bool = False,
    threads: int | None = None,
    verbose: bool = True,
) -> None:
    """Find each cell's neighbours by several modalities, each weighted by how much it says about that cell.

    Parameters
    ----------
    data
        A MuData or an AnnData.
    embeddings
        For each modality's name, an array of cells by dimensions or a key of `obsm`. They are used as they
        are, and a row of NaN is a cell without that modality. By default they are computed from the counts:
        PCA for genes and antibodies and LSI for chromatin, with batches integrated.
    k
        The number of neighbours.
    modalities
        Those to embed. By default the genes, the antibodies and an assay called ATAC, peaks or chromatin.
    batch, rna, adt, layer, input
        As in `classify`. Like `modalities`, they apply only without `embeddings`.
    key_added
        What scanpy's `neighbors_key` is to be. Any other than the default also prefixes the weights.
    overwrite, threads, verbose
        As in `classify`.

    Returns
    -------
    Nothing. With the default key, these are written to `data`:

    `obs["rna_weight"]`, `obs["prot_weight"]`, ...
        Each modality's weight. A cell's weights sum to 1.
    `obsp["wnn_distances"]`
        In each row, the distances to the cell's `k` neighbours.
    `obsp["wnn_connectivities"]`, `uns["wnn"]`, `obsm["X_wnn"]`
        What scanpy's UMAP and Leiden read with `neighbors_key="wnn"`.
    `obsp["wnn_snn"]`
        The shared-neighbour graph, which Seurat calls `wsnn`.

    Examples
    --------
    >>> data = gf.datasets.simulate()
    >>> gf.tl.wnn(data)
    >>> data.obs.groupby("truth")["prot_weight"].median()
    """
    from ..io.scverse.wnn import free_fields, read_embeddings, write_network

    fields, progress = free_fields(data, key_added, overwrite), reporter(verbose)
    selection = Selection(batch, rna, adt, layer, input)
    source = (
        chosen_cells(container(data), selection, modalities, progress)
        if embeddings is None
        else read_embeddings(data, embeddings)
    )
    write_network(fields, find_network(source, k, threads, progress))


def build_reference(
    data: Data,
    labels: str = DEFAULT_KEY,
    *,
    hierarchy: HierarchyLike | None = None,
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
        A MuData or an AnnData. It needs genes.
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
        As in `classify`.

    Returns
    -------
    A `Reference`. `save` writes it to a file, and `cells` has its cells' labels and UMAP.
    """
    from ..io.scverse.wnn import read_embedding

    source = container(data)
    umap = None if umap is None else read_embedding(data, "umap", umap)
    selection = Selection(batch, rna, adt, layer, input)
    return workflow.build_reference(
        source, selection, reporter(verbose), labels, hierarchy, umap, seed, threads
    )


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
        As `data` in `classify`. Any antibodies are ignored.
    reference
        A `Reference`, or the path of its file.
    batch
        As in `classify`. Each batch is aligned with the reference by itself.
    key_added
        The name of the label column, by default `predicted_<labels>`. Any other also goes into the names of
        the other fields, so that two mappings can stand side by side.
    rna, layer, input, overwrite, threads, verbose
        As in `classify`.

    Returns
    -------
    Nothing. For a reference of `celltype`, these are written to `query`:

    `obs["predicted_celltype"]`
        The deepest subset that most of the votes support, or `Unassigned`. Beside it are `_prob`, `_status`,
        `_best`, `_l1`, `_l2`, ... as in `classify`.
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
    from ..io.scverse.fields import Destination

    known, selection = loaded(Reference, reference), Selection(batch, rna, False, layer, input)
    destination = Destination(query, known, key_added, overwrite)
    destination.write(workflow.map_query(container(query), known, selection, reporter(verbose), threads))
