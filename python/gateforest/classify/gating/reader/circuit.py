"""A split's gates as matrices, so that the network can apply any gate with the same few operations."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ....hierarchy import And, AtLeast, Compare, First, Gate, Not, OptionalTerm, Sign


class Term(NamedTuple):
    subset: int
    marker: int
    positive: bool


class Junction(NamedTuple):
    """True if all of its parts are, or else if any is."""

    needs_all: bool
    parts: frozenset[Term | Junction]


class Circuit(NamedTuple):
    layers: list[np.ndarray]
    """From the terms up to the subsets. Layers of "or" and of "and" take turns, and the last is "and"."""
    subset: np.ndarray
    """Subsets by terms: 1 for the terms of each gate."""
    marker: np.ndarray
    """Terms by markers: 1 for the marker that each term names."""
    positive: np.ndarray
    needed: np.ndarray
    """For each term, 1 if its gate can't do without it, and less the more alternatives it has."""


def circuit_of(gates: Sequence[Gate], marker_of: Callable[[Sign | Compare], int], markers: int) -> Circuit:
    """`marker_of` gives the position of a term's marker. The gates hold measured markers only."""
    nodes = [_without_not(gate, subset, marker_of, negated=False) for subset, gate in enumerate(gates)]
    layers: list[np.ndarray] = []
    needed = np.ones(len(gates))
    while not layers or len(layers) % 2 or any(isinstance(node, Junction) for node in nodes):
        needs_all = len(layers) % 2 == 0
        parts = [n.parts if isinstance(n, Junction) and n.needs_all == needs_all else {n} for n in nodes]
        nodes = sorted(set().union(*parts), key=_in_order)
        layers.append(layer := np.array([[node in inputs for node in nodes] for inputs in parts], np.float32))
        needed = (layer * (needed if needs_all else needed / layer.sum(axis=1))[:, None]).max(axis=0)
    subset, marker, positive = np.array(nodes).T
    one_hot = np.eye(len(gates))[subset].T, np.eye(markers)[marker]
    return Circuit(layers[::-1], *(array.astype(np.float32) for array in (*one_hot, positive, needed)))


def _without_not(
    gate: Gate, subset: int, marker_of: Callable[[Sign | Compare], int], *, negated: bool
) -> Term | Junction:
    """The gate in "and" and "or" alone, by De Morgan's laws."""
    if isinstance(gate, Sign | Compare):
        return Term(subset, marker_of(gate), (isinstance(gate, Sign) and gate.sign == "-") == negated)
    if isinstance(gate, Not | OptionalTerm | First):
        inner = gate.terms[0] if isinstance(gate, First) else gate.term
        return _without_not(inner, subset, marker_of, negated=negated != isinstance(gate, Not))
    parts = tuple(_without_not(term, subset, marker_of, negated=negated) for term in gate.terms)
    least = gate.n if isinstance(gate, AtLeast) else len(parts) if isinstance(gate, And) else 1
    return _at_least(len(parts) + 1 - least if negated else least, parts)


def _at_least(least: int, parts: tuple[Term | Junction, ...]) -> Term | Junction:
    """Some of the parts come from the first half and the rest from the second, which keeps it small."""

    @cache
    def among(count: int, start: int, end: int) -> Term | Junction:
        if count in (1, end - start):
            return _joined(count > 1, parts[start:end])
        middle = (start + end) // 2
        ways = (
            [among(*half) for half in ((first, start, middle), (count - first, middle, end)) if half[0]]
            for first in range(max(count - (end - middle), 0), min(count, middle - start) + 1)
        )
        return _joined(False, [_joined(True, way) for way in ways])

    return among(least, 0, len(parts))


def _joined(needs_all: bool, parts: Sequence[Term | Junction]) -> Term | Junction:
    flat = [p.parts if isinstance(p, Junction) and p.needs_all == needs_all else {p} for p in parts]
    distinct = frozenset().union(*flat)
    return Junction(needs_all, distinct) if len(distinct) > 1 else next(iter(distinct))


def _in_order(node: Term | Junction) -> tuple:
    return (0, node) if isinstance(node, Term) else (1, node.needs_all, sorted(map(_in_order, node.parts)))
