"""The compiled scores of every threshold on every marker."""

import numpy as np

from ...compiled import compiled


@compiled
def scores_of_cuts(
    bins: np.ndarray, cuts: int, rows: np.ndarray, wanted: np.ndarray, weights: np.ndarray, offset: float
) -> np.ndarray:
    """Below and above, by markers, by cuts: the weight of the wanted cells over that of all and the `offset`.

    `bins` is markers by cells. `wanted` and `weights` are those of the `rows`.
    """
    scores, below = np.empty((2, len(bins), cuts)), np.empty((cuts + 1, 2))
    for marker, own in enumerate(bins):
        below[:] = 0
        for i, row in enumerate(rows):
            below[own[row], np.uint8(wanted[i])] += weights[i]
        for cut in range(cuts):
            below[cut + 1, 0] += below[cut, 0]
            below[cut + 1, 1] += below[cut, 1]
        for cut in range(cuts):
            others, hits = below[cut, 0], below[cut, 1]
            scores[0, marker, cut] = hits / (hits + others + offset)
            others, hits = below[cuts, 0] - others, below[cuts, 1] - hits
            scores[1, marker, cut] = hits / (hits + others + offset)
    return scores
