"""Gates on arrays: in Kleene's logic, where a half is unknown, and as chances of each subset."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from math import prod
from typing import NamedTuple

import numpy as np

from ...hierarchy import And, AtLeast, Compare, First, Gate, Not, OptionalTerm, Sign

UNKNOWN = 0.5
Truth = Callable[[Sign | Compare], np.ndarray]
"""A term's value for each cell, NaN where its marker is unmeasured."""


class Verdict(NamedTuple):
    value: np.ndarray
    measured: np.ndarray
    """Whether the cell has every marker that the gate can't do without."""


def evaluate(gate: Gate, truth: Truth) -> Verdict:
    value, measured = _evaluate(gate, truth)
    if not (left_out := np.isnan(value)).any():
        return Verdict(value, measured)
    return Verdict(np.where(left_out, UNKNOWN, value), measured & ~left_out)


def _evaluate(gate: Gate, truth: Truth) -> Verdict:
    """Here NaN stands for a term that is left out."""
    if isinstance(gate, Sign | Compare):
        value = truth(gate)
        return Verdict(np.where(gaps, UNKNOWN, value) if (gaps := np.isnan(value)).any() else value, ~gaps)
    if isinstance(gate, Not | OptionalTerm):
        value, measured = _evaluate(gate.term, truth)
        if isinstance(gate, Not):
            return Verdict(1 - value, measured)
        return Verdict(value if measured.all() else np.where(measured, value, np.nan), np.ones_like(measured))
    values, known = zip(*(_evaluate(term, truth) for term in gate.terms), strict=True)
    if isinstance(gate, First):
        return Verdict(np.select(known, values, UNKNOWN), np.any(known, axis=0))
    if isinstance(gate, AtLeast):
        possible, certain = (sum(own >= least for own in values) >= gate.n for least in (UNKNOWN, 1))
        value = np.add(possible, certain, dtype=np.float32) * UNKNOWN
        return Verdict(np.where(np.isnan(values).all(axis=0), np.nan, value), np.all(known, axis=0))
    return Verdict(reduce(np.fmin if isinstance(gate, And) else np.fmax, values), np.all(known, axis=0))


Term = Sign | Compare
USUALLY_POSITIVE = 0.3
"""The chance that a population is positive for a marker about which its gate says nothing."""
TERMS_A_GATE = 5
"""Lacking every marker weighs as a gate of at most this many terms, since subsets lack most markers too."""
STRAYS = 0.2
"""The odds of a population that fits no gate, against any one subset. So few gates leave more room for it."""
BARE = 0.5
"""The same for one that lacks every marker, as most missing types do."""
TERM, NOT, ALL, AT_LEAST = range(4)


def _steps(gate: Gate | None, place: Callable[[Term], int]) -> Iterator[tuple[int, int, int]]:
    """Each has a kind, a term's place or the number needed, and how many earlier results it replaces."""
    if gate is None:
        yield AT_LEAST, 1, 0
    elif isinstance(gate, Sign | Compare):
        yield TERM, place(gate), 0
    elif isinstance(gate, Not | OptionalTerm | First):
        yield from _steps(gate.terms[0] if isinstance(gate, First) else gate.term, place)
    else:
        for term in gate.terms:
            yield from _steps(term, place)
        yield ALL if isinstance(gate, And) else AT_LEAST, getattr(gate, "n", 1), len(gate.terms)
    if isinstance(gate, Not) or (isinstance(gate, Sign) and gate.sign == "-"):
        yield NOT, 0, 1


class Terms:
    """`states` have the terms on their last axis, each the chance that the term is true.

    `place` gives a term's position there; a marker's `-` is the opposite of its `+`. A gate of None can't be
    judged on these cells.
    """

    def __init__(self, gates: Sequence[Gate | None], place: Callable[[Term], int], count: int) -> None:
        self.gates, self.count = gates, count
        self._steps = np.array([step for gate in gates for step in _steps(gate, place)], dtype=np.intp)
        self._usual = self.passing(np.full(count, USUALLY_POSITIVE))
        usually_bare = (1 - USUALLY_POSITIVE) ** min(count, TERMS_A_GATE)
        self._bare = (not self.passing(np.zeros(count)).any()) / usually_bare
        without, with_ = self.passing(self._each_way(np.full(count, 0.5)))
        wanted = np.where(np.isclose(without, with_, atol=0), np.nan, with_ > without).T
        self.wanted = np.vstack([wanted, np.full(count, np.nan)])
        """Gates, and last strays, by terms: 1 or 0 for the state that is wanted, NaN if there is no wish."""

    def passing(self, states: np.ndarray) -> np.ndarray:
        """The chance of passing each gate, if the terms are independent and all measured."""
        from .logic_kernel import chances

        by_term = np.require(states.T.reshape(self.count, prod(states.shape[:-1])), float, ["C", "W"])
        return (
            chances(self._steps, len(self.gates), by_term).reshape(len(self.gates), *states.shape[-2::-1]).T
        )

    def subsets(self, states: np.ndarray, *, whole: bool = False) -> np.ndarray:
        """The chance of each subset and, last, of none. `states` come from even odds.

        A group that is not known to be a `whole` population is given the chance to be a subset's dim edge.
        """
        weights = self._weights(states, BARE * whole)
        return weights / weights.sum(axis=-1, keepdims=True)

    def expected(self, states: np.ndarray) -> np.ndarray:
        """For each term, the chance that it is true as the gates and the other terms have it."""
        without, with_ = self._weights(self._each_way(states), BARE).sum(axis=-1)
        with_, without = with_ * USUALLY_POSITIVE, without * (1 - USUALLY_POSITIVE)
        return np.moveaxis(with_ / (with_ + without), 0, -1)

    def _each_way(self, states: np.ndarray) -> np.ndarray:
        """With each term in turn made false, and then true."""
        varied, each = np.tile(states, (2, self.count, *[1] * states.ndim)), np.arange(self.count)
        varied[0, each, ..., each], varied[1, each, ..., each] = 0, 1
        return varied

    def _weights(self, states: np.ndarray, bare: float) -> np.ndarray:
        positive = states * USUALLY_POSITIVE
        states = positive / (positive + (1 - states) * (1 - USUALLY_POSITIVE))
        passing = self.passing(states)
        total = passing.sum(axis=-1, keepdims=True)
        # Every subset is as likely beforehand, however much its gate asks.
        fits = passing / np.maximum(total, 1) / np.maximum(self._usual, 1e-9)
        strays = STRAYS * np.maximum(1 - total, 1e-9) / max(1 - self._usual.sum(), 0.1)
        strays += bare * self._bare * np.prod(1 - states, axis=-1, keepdims=True)
        return np.concatenate([fits, strays], axis=-1)
