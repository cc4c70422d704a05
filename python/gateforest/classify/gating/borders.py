"""A few steps of a mixture of t distributions, which move the reader's borders to where the cells are sparse.

The reader says which subsets are there and roughly where. Between subsets that shade into each other, its
border is less exact than that of a model fitted to these very cells.
"""

import numpy as np
from scipy.special import softmax

STEPS, DEGREES_OF_FREEDOM, PRIOR_CELLS = 5, 6, 20
MAX_WEIGHT, HALVING_NOISE = 0.75, 0.12
"""The mixture's weight beside the reader's, and the variance from counting at which that is halved."""


def refined(probabilities: np.ndarray, values: np.ndarray, noise: float, zeros: float) -> np.ndarray:
    """`probabilities` are classes by cells, and `values` markers by cells. A zero stays zero.

    The mixture sees the markers alone, so it counts for little where they have much `noise`, as genes do.
    Nor does it fit markers with a large share of `zeros`, as in images.
    """
    weight, markers = MAX_WEIGHT * (1 - zeros) ** 2 / (1 + (noise / HALVING_NOISE) ** 2), len(values)
    by_reader = np.where(probabilities > 0, (1 - weight) * np.log(probabilities + 1e-9), -np.inf)
    inliers, certainty = np.ones_like(probabilities), probabilities.max(axis=0).mean()
    for _ in range(STEPS):
        sizes, weights = probabilities.sum(axis=1) + 1e-9, probabilities * inliers + 1e-12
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
    # The mixture is fitted to the cells that it places, so it may move the borders but add no certainty.
    powers = np.linspace(0.4, 1, 4, dtype=np.float32)
    softer = [probabilities**power for power in powers]
    certainties = [(table.max(axis=0) / table.sum(axis=0)).mean() for table in softer]
    probabilities **= np.float32(np.interp(certainty, certainties, powers))
    return probabilities / probabilities.sum(axis=0)
