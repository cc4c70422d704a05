"""Training cells whose neighbours disagree with their label."""

import numpy as np

NEIGHBOURS, COMPONENTS, DANGER_WEIGHT = 5, 15, 5.0
CLUSTERS, SMALL_CLUSTER = 10, 0.05


def cleaning_weights(values: np.ndarray, labels: np.ndarray, seed: int) -> np.ndarray:
    """0 for noise, whose neighbours all disagree, and 5 for cells in danger. Otherwise 1.

    A cell is in danger if under half its neighbours agree, or it lies in a small cluster of its class.
    """
    from scipy.cluster.vq import vq
    from scipy.spatial import KDTree

    if len(labels) <= 2 * NEIGHBOURS:
        return np.ones(len(labels))
    embedding = _principal_components(values)
    neighbours = KDTree(embedding).query(embedding, NEIGHBOURS + 1)[1][:, 1:]
    agreeing = (labels[neighbours] == labels[:, None]).sum(axis=1)
    weights = np.where(agreeing < NEIGHBOURS / 2, DANGER_WEIGHT, 1.0)
    for label in np.unique(labels):
        own = np.flatnonzero(labels == label)
        if len(own) * SMALL_CLUSTER >= NEIGHBOURS:
            centres = np.random.default_rng(seed).choice(embedding[own], CLUSTERS, replace=False)
            for _ in range(10):
                cluster = vq(embedding[own], centres)[0]
                centres = np.array([embedding[own[cluster == c]].mean(axis=0) for c in np.unique(cluster)])
            weights[own[np.bincount(cluster)[cluster] < SMALL_CLUSTER * len(own)]] = DANGER_WEIGHT
        if agreeing[own].any():  # a class is never cleaned away whole
            weights[own[agreeing[own] == 0]] = 0
    return weights


def _principal_components(values: np.ndarray) -> np.ndarray:
    measured = ~np.isnan(values)
    mean = np.nansum(values, axis=0, dtype=float) / np.maximum(measured.sum(axis=0), 1)
    centred = np.where(measured, values - mean, 0)
    centred /= centred.std(axis=0) + 0.1
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, -COMPONENTS:]
