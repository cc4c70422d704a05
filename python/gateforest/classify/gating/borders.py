"""A few steps of a mixture of t distributions, which move the reader's borders to where the cells are sparse.

The reader says which subsets are there and roughly where. Between subsets that shade into each other, its
border is less exact than that of a model fitted to these very cells.
"""

import numpy as np
from scipy.special import softmax

STEPS, DEGREES_OF_FREEDOM, PRIOR_CELLS = 5, 6, 20
MAX_WEIGHT, HALVING_NOISE, HALVING_CELLS = 0.85, 0.12, 500
"""The mixture's weight beside the reader's. It is halved at this variance from counting, or so few cells."""


def sharpened(probabilities: np.ndarray) -> np.ndarray:
    """Classes by cells, squared, so that slight doubt about the many cells of one class shifts no other."""
    return probabilities**2 / (probabilities**2).sum(axis=0)


def refined(probabilities: np.ndarray, values: np.ndarray, noise: float, zeros: float) -> np.ndarray:
    """`probabilities` are classes by cells, and `values` markers by cells. A zero stays zero.

    The mixture sees the markers alone, so it counts for little where they have much `noise`, as genes do.
    Nor does it fit markers with a large share of `zeros`, as in images.
    """
    markers, cells = values.shape
    weight = MAX_WEIGHT * (1 - zeros) ** 2 / (1 + (noise / HALVING_NOISE) ** 2) / (1 + HALVING_CELLS / cells)
    by_reader = np.where(probabilities > 0, (1 - weight) * np.log(probabilities + 1e-9), -np.inf)
    inliers = np.ones_like(probabilities)
    strays = sharpened(probabilities)[-1]
    for _ in range(STEPS):
        members = sharpened(probabilities)
        members[-1] = probabilities[-1]
        sizes, weights = members.sum(axis=1) + 1e-9, members * inliers + 1e-12
        offsets = values - (weights @ values.T / weights.sum(axis=1, keepdims=True))[..., None]
        scatter = (offsets * weights[:, None]) @ offsets.swapaxes(1, 2)
        covariance = (scatter + PRIOR_CELLS * scatter.sum(axis=0) / sizes.sum()) / (sizes + PRIOR_CELLS)[
            :, None, None
        ]
        covariance = covariance + 0.01 * np.eye(markers)
        distances = (np.linalg.inv(covariance).astype(np.float32) @ offsets * offsets).sum(axis=1)
        inliers = (DEGREES_OF_FREEDOM + markers) / (DEGREES_OF_FREEDOM + distances)
        likelihood = (DEGREES_OF_FREEDOM + markers) / 2 * np.log(inliers)
        likelihood += (np.log(sizes) - np.linalg.slogdet(covariance)[1] / 2)[:, None]
        probabilities = softmax(by_reader + weight * likelihood, axis=0).astype(np.float32)
        # Strays may be of many types, which one distribution fits badly. So it gives none of them a subset.
        probabilities[-1] = np.maximum(probabilities[-1], strays)
        probabilities[:-1] *= (1 - probabilities[-1]) / (probabilities[:-1].sum(axis=0) + 1e-30)
    return probabilities
