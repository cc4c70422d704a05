"""Simulated splits cut to a few cells and padded to a few sizes, so that JAX can run many at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from gateforest.classify.gating.reader.circuit import Circuit
from gateforest.classify.gating.reader.description import Description
from gateforest.threads import repeatable

from .simulate import Split, simulated_split

CELLS = 256
SIZES = [(2, 4, 2), (4, 8, 4), (6, 14, 5), (9, 24, 8), (18, 44, 8)]
"""The most markers, terms and subsets of each size."""


class Example(NamedTuple):
    cells: Description
    gates: Circuit
    elsewhere: np.ndarray
    truth: np.ndarray
    """Subsets by cells, with a last row for strays."""
    positive: np.ndarray


def examples(seed: int, hard_cases: Sequence[str | None], numbers: range) -> list[list[Example]]:
    """The splits with these numbers, by size. The few that are too large for any are passed over."""
    by_size: list[list[Example]] = [[] for _ in SIZES]
    with repeatable(1):
        for number in numbers:
            rng = np.random.default_rng([seed, number])
            split = simulated_split(rng, hard_cases[number % len(hard_cases)])
            needed = (*split.gates.marker.shape[::-1], len(split.gates.subset))
            if fitting := [i for i, size in enumerate(SIZES) if all(np.less_equal(needed, size))]:
                by_size[fitting[0]].append(example_of(rng, split, *SIZES[fitting[0]])[0])
    return by_size


def example_of(
    rng: np.random.Generator, split: Split, markers: int, terms: int, subsets: int
) -> tuple[Example, np.ndarray]:
    """Also the positions of the cells that it kept."""
    # Rare subsets keep more of their cells, and each kept cell stands for those that were dropped.
    sizes = np.bincount(split.subset)
    quota = np.minimum(np.ceil(sizes**0.5 / (sizes**0.5).sum() * (CELLS - len(sizes))), sizes).astype(int)
    quota[sizes.argmax()] = min(sizes.max(), quota[sizes.argmax()] + CELLS - quota.sum())
    kept = np.concatenate(
        [rng.permutation(np.flatnonzero(split.subset == k))[:n] for k, n in enumerate(quota)]
    )
    subset = split.subset[kept]
    weights = sizes[subset] / quota[subset]

    def padded(array: np.ndarray, *shape: int, kind: type = np.float32) -> np.ndarray:
        """`shape` is for the last axes."""
        larger = np.zeros((*array.shape[: array.ndim - len(shape)], *shape), kind)
        larger[tuple(map(slice, array.shape))] = array
        return larger

    cells, gates, (ors, ands) = split.cells, split.gates, split.gates.layers
    description = Description(
        padded(cells.of_cells[..., kept], markers, CELLS, kind=np.float16),
        padded(cells.of_markers, markers),
        padded(cells.values[:, kept], markers, CELLS),
        padded(cells.scales - 1, markers) + 1,
        padded(cells.components[:, kept], CELLS, kind=np.float16),
        padded(weights, CELLS),
    )
    circuit = Circuit(
        [padded(ors, terms, terms, kind=bool), padded(ands, subsets, terms, kind=bool)],
        padded(gates.subset, subsets, terms, kind=bool),
        padded(gates.marker, terms, markers, kind=bool),
        padded(gates.positive, terms),
        padded(gates.needed, terms),
    )
    truth = np.eye(subsets + 1)[:, np.where(subset == len(gates.subset), subsets, subset)]
    return Example(
        description,
        circuit,
        padded(split.elsewhere, markers),
        padded(truth, CELLS, kind=bool),
        padded(split.positive[:, kept], markers, CELLS, kind=bool),
    ), kept
