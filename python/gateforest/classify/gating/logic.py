"""Gates on arrays: in Kleene's logic, where a half is unknown."""

from collections.abc import Callable
from functools import reduce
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
