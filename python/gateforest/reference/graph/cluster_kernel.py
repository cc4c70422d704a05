"""The inner loop of `clusters`."""

import numpy as np

from ...compiled import compiled

SWEEPS = 30


@compiled
def moved(
    starts: np.ndarray, ends: np.ndarray, weights: np.ndarray, order: np.ndarray, resolution: float
) -> np.ndarray:
    """From one cluster a node, each goes to the neighbouring cluster that raises modularity most."""
    own, degree, links = np.arange(len(order)), np.zeros(len(order)), np.zeros(len(order))
    for node in order:
        for edge in range(starts[node], starts[node + 1]):
            degree[node] += weights[edge]
    volume, cost = degree.copy(), resolution / degree.sum()
    for _ in range(SWEEPS):
        moves = 0
        for node in order:
            for edge in range(starts[node], starts[node + 1]):
                if ends[edge] != node:
                    links[own[ends[edge]]] += weights[edge]
            best = own[node]
            volume[best] -= degree[node]
            most = links[best] - cost * degree[node] * volume[best] + 1e-9
            for edge in range(starts[node], starts[node + 1]):
                other = own[ends[edge]]
                gain = links[other] - cost * degree[node] * volume[other]
                if gain > most:
                    best, most = other, gain
                links[other] = 0
            volume[best] += degree[node]
            moves += best != own[node]
            own[node] = best
        if not moves:
            break
    return own
