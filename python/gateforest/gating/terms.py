"""A split's gates as chances: how likely a cell or a population is to belong to each subset, or to none."""

from collections.abc import Callable, Sequence

import numpy as np

from ..hierarchy import Compare, Gate, Sign, marker_terms
from .logic import chance

Term = Sign | Compare
USUALLY_POSITIVE = 0.3
"""The chance that a population is positive for a marker about which its gate says nothing."""
STRAYS = 0.05
"""The odds of a population that fits no gate, against one that fits."""


class Terms:
    """`states` have the terms on their last axis, each the chance that the term is true.

    `place` gives a term's position there; a marker's `-` is the opposite of its `+`. A gate of None can't be
    judged on these cells.
    """

    def __init__(self, gates: Sequence[Gate | None], place: Callable[[Term], int], count: int) -> None:
        self.gates, self.count = gates, count
        self._places = {term: place(term) for gate in gates for term in marker_terms(gate)}
        self._usual = self.passing(np.full(count, USUALLY_POSITIVE))
        without, with_ = self.passing(self._each_way(np.full(count, 0.5)))
        self.wanted = np.where(np.isclose(without, with_), np.nan, with_ > without).T
        """Gates by terms: 1 or 0 for the state that the gate wants, NaN if it has no wish."""

    def passing(self, states: np.ndarray) -> np.ndarray:
        """The chance of passing each gate."""

        def truth(term: Term) -> np.ndarray:
            state = states[..., self._places[term]]
            return 1 - state if isinstance(term, Sign) and term.sign == "-" else state

        never = np.zeros(states.shape[:-1])
        return np.stack([never if gate is None else chance(gate, truth) for gate in self.gates], axis=-1)

    def subsets(self, states: np.ndarray) -> np.ndarray:
        """The chance of each subset and, last, of none. `states` come from even odds."""
        weights = self._weights(states)
        return weights / weights.sum(axis=-1, keepdims=True)

    def expected(self, states: np.ndarray) -> np.ndarray:
        """For each term, the chance that it is true as the gates and the other terms have it."""
        without, with_ = self._weights(self._each_way(states)).sum(axis=-1)
        with_, without = with_ * USUALLY_POSITIVE, without * (1 - USUALLY_POSITIVE)
        return np.moveaxis(with_ / (with_ + without), 0, -1)

    def _each_way(self, states: np.ndarray) -> np.ndarray:
        """With each term in turn made false, and then true."""
        varied, each = np.tile(states, (2, self.count, *[1] * states.ndim)), np.arange(self.count)
        varied[0, each, ..., each], varied[1, each, ..., each] = 0, 1
        return varied

    def _weights(self, states: np.ndarray) -> np.ndarray:
        positive = states * USUALLY_POSITIVE
        passing = self.passing(positive / (positive + (1 - states) * (1 - USUALLY_POSITIVE)))
        total = passing.sum(axis=-1, keepdims=True)
        # Every subset is as likely beforehand, however much its gate asks.
        fits = passing / np.maximum(total, 1) / np.maximum(self._usual, 1e-9) / len(self.gates)
        strays = STRAYS * np.maximum(1 - total, 1e-9) / max(1 - self._usual.sum(), 0.1)
        return np.concatenate([fits, strays], axis=-1)
