"""Neighbour lists as symmetric graphs, and their clusters."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from ...neighbours import membership
from ...threads import in_blocks

PRUNE = 1 / 15


def neighbour_graph(indices: np.ndarray) -> sp.csr_matrix:
    """1 where either cell lists the other, and on the diagonal."""
    listed = membership(indices, len(indices))
    return ((listed + listed.T + sp.identity(len(indices))) > 0).astype(np.float32).tocsr()


def shared_graph(indices: np.ndarray, threads: int = 1) -> sp.csr_matrix:
    """The Jaccard index of each two cells' lists, without the values below 1/15."""
    from .wnn_kernel import sharing

    lists, k = np.ascontiguousarray(indices, dtype=np.int32), indices.shape[1]
    inverse, jaccard = membership(lists, len(lists)).tocsc(), np.arange(k + 1) / (2 * k - np.arange(k + 1))
    fewest = int((jaccard < PRUNE).sum())

    def task(block: slice) -> sp.csr_matrix:
        counts, *places = sharing(lists, inverse.indptr, inverse.indices, block.start, block.stop, fewest)
        shared = sp.csr_matrix((jaccard[counts], *places), shape=(block.stop - block.start, len(lists)))
        shared.sort_indices()
        return shared

    return sp.vstack(in_blocks(task, len(indices), threads), format="csr")


def distance_graph(indices: np.ndarray, distances: np.ndarray) -> sp.csr_matrix:
    """Row by row and not symmetric, as scanpy stores it. A sparse zero would read as no edge."""
    return _without_loops(indices, np.maximum(distances, np.float32(1e-6)))


def fuzzy_graph(indices: np.ndarray, distances: np.ndarray) -> sp.csr_matrix:
    """UMAP's connectivities (McInnes et al. 2018)."""
    strengths = _without_loops(indices, memberships(distances))
    return (strengths + strengths.T - strengths.multiply(strengths.T)).tocsr()


def memberships(distances: np.ndarray) -> np.ndarray:
    """1 for a row's nearest neighbour, and falling with distance so that the row sums to log2(k)."""
    beyond, wanted = distances - distances[:, :1], np.log2(distances.shape[1] + 1)
    scale = beyond.mean(axis=1, keepdims=True) + np.float32(1e-12)
    for step in range(14):  # bisection on the logarithm
        too_wide = np.exp(-beyond / scale).sum(axis=1, keepdims=True) > wanted
        scale *= np.exp2(np.where(too_wide, -4, 4) / 2**step).astype(np.float32)
    return np.exp(-beyond / scale)


def _without_loops(indices: np.ndarray, values: np.ndarray) -> sp.csr_matrix:
    graph = membership(indices, len(indices), values * (indices != np.arange(len(indices))[:, None]))
    graph.eliminate_zeros()
    return graph


def clusters(graph: sp.csr_matrix, resolution: float = 1.0, seed: int = 0) -> np.ndarray:
    """Each cell's cluster, numbered from 0. Every cluster is connected."""
    from sknetwork.clustering import Louvain

    edges = sp.coo_matrix(graph)
    if edges.nnz:
        found = Louvain(resolution, shuffle_nodes=True, return_probs=False, random_state=seed).fit_predict(
            graph
        )
        edges.data = 1.0 * (found[edges.row] == found[edges.col])
        edges.eliminate_zeros()
    return connected_components(edges, directed=False)[1]


def between(graph: sp.csr_matrix, groups: np.ndarray) -> sp.csr_matrix:
    """The summed weights between each two groups."""
    members = membership(groups[:, None], int(groups.max()) + 1)
    return (members.T @ graph @ members).tocsr().sorted_indices()
