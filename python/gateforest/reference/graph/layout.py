"""A UMAP (McInnes et al. 2018) that one seed fixes, and the place of new cells on it."""

import numpy as np
import scipy.sparse as sp

from .components import leading_vectors


def lay_out(graph: sp.csr_matrix, coordinates: np.ndarray, seed: int) -> np.ndarray:
    """Cells by 2, from the connectivities. It starts from the principal components of `coordinates`."""
    from .layout_kernel import run_epoch

    centred = coordinates - coordinates.mean(axis=0)
    start, random = centred @ leading_vectors(centred.T @ centred, 2), np.random.default_rng(seed)
    layout = 10 * start / (np.abs(start).max() or 1) + random.normal(scale=1e-3, size=start.shape)
    epochs, edges = 300 if len(layout) <= 10_000 else 200, graph.tocoo()
    for epoch in range(epochs):
        run_epoch(layout, edges.row, edges.col, edges.data, epoch, 1 - epoch / epochs, random.integers(2**31))
    return layout.astype(np.float32)


def place(around: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Where each cell's neighbours are densest. Their mean could fall between two islands."""
    pull, around = weights, np.ascontiguousarray(around.transpose(2, 0, 1))
    middle = [(weights.shape[1] - 1) // 2, weights.shape[1] // 2]  # sorting is faster than np.median
    for _ in range(15):
        position = np.einsum("ck,dck->dc", pull / pull.sum(axis=1, keepdims=True), around)
        distances = np.sqrt(((around - position[..., None]) ** 2).sum(axis=0))
        pull = (
            weights
            / (distances + 0.2 * np.sort(distances)[:, middle].mean(axis=1, keepdims=True) + 1e-9) ** 2
        )
    return position.T
