"""Gates on arrays. In Kleene's logic, 1 is true, 0 is false and a half is unknown."""

from collections.abc import Callable
from functools import reduce
from itertools import pairwise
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
    left_out = np.isnan(value)
    return Verdict(np.where(left_out, UNKNOWN, value), measured & ~left_out)


def chance(gate: Gate, truth: Truth) -> np.ndarray:
    """The probability of passing, if the terms are independent and all measured."""
    if isinstance(gate, Sign | Compare):
        return truth(gate)
    if isinstance(gate, Not | OptionalTerm):
        return 1 - chance(gate.term, truth) if isinstance(gate, Not) else chance(gate.term, truth)
    terms = [chance(term, truth) for term in gate.terms]
    if isinstance(gate, And | First):
        return reduce(np.multiply, terms) if isinstance(gate, And) else terms[0]
    at_least = [1.0] + [0.0] * (gate.n if isinstance(gate, AtLeast) else 1)
    for term in terms:
        at_least[1:] = [own + (fewer - own) * term for fewer, own in pairwise(at_least)]
    return np.asarray(at_least[-1])


def _evaluate(gate: Gate, truth: Truth) -> Verdict:
    """Here NaN stands for a term that is left out."""
    if isinstance(gate, Sign | Compare):
        value = truth(gate)
        return Verdict(np.nan_to_num(value, nan=UNKNOWN), ~np.isnan(value))
    if isinstance(gate, Not | OptionalTerm):
        value, measured = _evaluate(gate.term, truth)
        if isinstance(gate, Not):
            return Verdict(1 - value, measured)
        return Verdict(np.where(measured, value, np.nan), np.ones_like(measured))
    values, known = zip(*(_evaluate(term, truth) for term in gate.terms), strict=True)
    if isinstance(gate, First):
        return Verdict(np.select(known, values, UNKNOWN), np.any(known, axis=0))
    if isinstance(gate, AtLeast):
        value = np.sort(np.nan_to_num(values), axis=0)[-gate.n]
        return Verdict(np.where(np.isnan(values).all(axis=0), np.nan, value), np.all(known, axis=0))
    return Verdict(reduce(np.fmin if isinstance(gate, And) else np.fmax, values), np.all(known, axis=0))
