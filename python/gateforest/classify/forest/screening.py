"""Picking the few features that differ most between classes, so that trees need not search them all."""

import numpy as np

NOISE_FLOOR = 0.25


def screen(moments: np.ndarray, measured: np.ndarray, most: int) -> np.ndarray:
    """Up to `most` columns, taken in turns from each class's ranking by standardised mean difference.

    `moments` are the classes' `block_moments`, and `measured` counts their cells that have each feature.
    The order depends on the values alone, never on a feature's name or place.
    """
    sums, squares, signature = moments[..., 0], moments[..., 1], moments[..., 2].sum(axis=0)
    seen = measured > 0
    mean = sums / np.maximum(measured, 1)
    variance = np.maximum(squares / np.maximum(measured, 1) - mean**2, 0)
    others = np.maximum(seen.sum(axis=0) - 1, 1)
    rest_mean, rest_variance = (mean.sum(axis=0) - mean) / others, (variance.sum(axis=0) - variance) / others
    # A mean over few cells is partly chance, so two standard errors are taken off.
    chance = 2 * np.sqrt(variance / np.maximum(measured, 1))
    score = (np.abs(mean - rest_mean) - chance) / (np.sqrt((variance + rest_variance) / 2) + NOISE_FLOOR)
    usable = np.flatnonzero((seen.sum(axis=0) >= min(2, len(seen))) & (squares.sum(axis=0) > 0))
    rankings = [
        usable[highest(row[usable], signature[usable], most)] for row in np.where(seen, score, -np.inf)
    ]
    in_turns = np.array(rankings).T.ravel()
    return in_turns[np.sort(np.unique(in_turns, return_index=True)[1])][:most]


def highest(scores: np.ndarray, signature: np.ndarray, most: int) -> np.ndarray:
    """The places of the `most` highest scores, in their order. The signature settles ties."""
    enough = np.flatnonzero(scores >= (np.partition(scores, -most)[-most] if most < len(scores) else -np.inf))
    return enough[np.lexsort((signature[enough], -scores[enough]))[:most]]
