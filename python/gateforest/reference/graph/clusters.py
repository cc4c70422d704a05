"""Clusters of a graph, by the Louvain method (Blondel et al. 2008)."""

import numpy as np
import scipy.sparse as sp

from .neighbours import membership


def clusters(graph: sp.csr_matrix, resolution: float = 1.0, seed: int = 0) -> np.ndarray:
    """Each cell's cluster, numbered from 0. Every cluster is connected."""
    from scipy.sparse.csgraph import connected_components

    from .cluster_kernel import moved

    rng, found = np.random.default_rng(seed), np.arange(graph.shape[0])
    graph = sp.csr_matrix(graph, dtype=float)
    while graph.nnz:
        nodes, edges = graph.shape[0], graph.tocoo()
        starts, ends = graph.indptr.astype(np.int64), graph.indices.astype(np.int64)
        own = moved(starts, ends, graph.data, rng.permutation(nodes), float(resolution))
        within = own[edges.row] == own[edges.col]
        kept = sp.coo_matrix((edges.data[within], (edges.row[within], edges.col[within])), graph.shape)
        count, own = connected_components(kept, directed=False)
        if count == nodes:
            break
        found, graph = own[found], between(graph, own)
    return found


def between(graph: sp.csr_matrix, groups: np.ndarray) -> sp.csr_matrix:
    """The summed weights between each two groups."""
    members = membership(groups[:, None], int(groups.max()) + 1)
    return (members.T @ graph @ members).tocsr().sorted_indices()
