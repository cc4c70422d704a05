"""Weighted nearest neighbours."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .._data import container
from ..progress import reporter
from ..reference.graph import DEFAULT_K
from ..workflows.container import Choice, Selection, Setting
from ..workflows.wnn import DEFAULT_KEY, chosen_cells, find_network

if TYPE_CHECKING:
    from ..io.scverse import Data


def wnn(
    data: Data,
    embeddings: Mapping[str, Any] | None = None,
    k: int = DEFAULT_K,
    *,
    modalities: Sequence[str] | None = None,
    batch: str | bool | None = None,
    key_added: str = DEFAULT_KEY,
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
        As in :func:`classify`.
    embeddings
        For each modality's name, an array of cells by dimensions or a key of `obsm`. They are used as they
        are, and a row of NaN is a cell without that modality. By default they are computed from the counts:
        PCA for genes and antibodies and LSI for chromatin, with batches integrated.
    k
        The number of neighbours.
    modalities
        Those to embed. By default the genes, the antibodies and an assay called ATAC, peaks or chromatin.
    batch, rna, adt, layer, input
        As in :func:`classify`. Like `modalities`, they apply only without `embeddings`.
    key_added
        What scanpy's `neighbors_key` is to be. Any other than the default also prefixes the weights.
    overwrite, threads, verbose
        As in :func:`classify`.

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
