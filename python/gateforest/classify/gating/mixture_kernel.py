"""The compiled steps of the mixture that visit every cell.

`centred` is cells by markers, with a last column of ones. Every other array has the cells on its last axis.
"""

import numpy as np

from ...compiled import compiled

ABREAST, NEGLIGIBLE = 256, 1e-7


@compiled
def weighted_moments(centred: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Components by columns by columns. Most cells weigh nothing in any one component, and are skipped."""
    width, rooted = centred.shape[1], np.zeros((len(centred) + 1, centred.shape[1]))
    moments = np.empty((len(weights), width, width))
    for k, own in enumerate(weights):
        least, count = NEGLIGIBLE * own.max(), 1
        for cell in range(len(centred)):
            if own[cell] > least:
                root = np.sqrt(own[cell])
                for j in range(width):
                    rooted[count, j] = centred[cell, j] * root
                count += 1
        np.dot(rooted[:count].T, rooted[:count], moments[k])
    return moments


@compiled
def residuals(centred: np.ndarray, shares: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Cells by markers: from the mean of each cell's likeliest component."""
    found = np.empty((len(centred), means.shape[1]))
    for cell in range(len(centred)):
        best = 0
        for k in range(1, len(shares)):
            best = k if shares[k, cell] > shares[best, cell] else best
        for j in range(means.shape[1]):
            found[cell, j] = centred[cell, j] - means[best, j]
    return found


@compiled
def squared_distances(centred: np.ndarray, whitening: np.ndarray) -> np.ndarray:
    """Components by cells. `whitening` is components by markers by the columns of `centred`."""
    components, markers, width = whitening.shape
    squared = np.zeros((components, len(centred)))
    for start in range(0, len(centred), ABREAST):
        white = np.dot(whitening.reshape(components * markers, width), centred[start : start + ABREAST].T)
        for row, along in enumerate(white):
            own = squared[row // markers, start : start + ABREAST]
            for cell in range(len(along)):
                own[cell] += along[cell] * along[cell]
    return squared


@compiled
def fill_states(values: np.ndarray, sides: np.ndarray, given: np.ndarray, states: np.ndarray) -> None:
    """Each term's chance of being positive, where it is not `given`, from a normal curve for each side.

    A row of `sides` has both means, both half precisions, the log odds' offset, and their slope beyond the
    means. They run straight on there, so that the wider side can't win far out on the other.
    """
    for j in range(len(values)):
        low, high, lower, upper = sides[j, 0], sides[j, 1], sides[j, 2], sides[j, 3]
        for cell in range(values.shape[1]):
            if np.isnan(given[j, cell]):
                inside = min(max(values[j, cell], min(low, high)), max(low, high))
                curve = (inside - low) ** 2 * lower - (inside - high) ** 2 * upper
                odds = curve + sides[j, 4] + (values[j, cell] - inside) * sides[j, 5]
                states[j, cell] = 1 / (1 + np.exp(-odds))


@compiled
def placed(
    likelihood: np.ndarray, context: np.ndarray, passing: np.ndarray, classes: np.ndarray, floor: float
) -> np.ndarray:
    """Each cell's share in each component, from two logarithms and the chance of passing its class's gate.

    A class that is past the last gate passes none.
    """
    shares = np.empty(likelihood.shape)
    for cell in range(shares.shape[1]):
        highest, none, total = -np.inf, 1.0, 0.0
        for gate in range(len(passing)):
            none -= passing[gate, cell]
        for k in range(len(shares)):
            highest = max(highest, likelihood[k, cell] + context[k, cell])
        for k, own in enumerate(classes):
            chance = floor + (passing[own, cell] if own < len(passing) else max(none, 0))
            shares[k, cell] = chance * np.exp(likelihood[k, cell] + context[k, cell] - highest)
            total += shares[k, cell]
        for k in range(len(shares)):
            shares[k, cell] /= total
    return shares
