"""The search for a gate that a sorter can draw: one threshold on each of a few markers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...hierarchy import And, Compare, Gate, Marker

EVEN_CUTS, QUANTILE_CUTS, ROUNDS = 64, 32, 4
LEAST_GAIN = 0.003
"""What a further marker must add to the F score."""
WIDE = 3.0
"""The beta of a second search, which loses few cells early and so leaves later markers room."""


class Bound(NamedTuple):
    column: int
    above: bool
    cut: float


Box = tuple[Bound, ...]


def inside(box: Box, values: np.ndarray) -> np.ndarray:
    passing = np.ones(len(values), dtype=bool)
    for column, above, cut in box:
        passing &= values[:, column] > cut if above else values[:, column] <= cut
    return passing


def as_gate(box: Box, markers: Sequence[Marker]) -> Gate:
    terms = tuple(Compare(markers[column], ">" if above else "<=", cut) for column, above, cut in box)
    return And(terms) if len(terms) > 1 else terms[0]


def precision_recall(passing: np.ndarray, wanted: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """An empty gate has a precision of 0."""
    hits = weights[passing & wanted].sum()
    return hits / (weights[passing].sum() or 1), hits / (weights[wanted].sum() or 1)


def f_score(precision: float, recall: float, beta: float = 1.0) -> float:
    return (1 + beta**2) * precision * recall / ((beta**2 * precision + recall) or 1)


class BoxSearch:
    """Forward selection, after each step of which every marker and threshold is chosen anew in turn.

    `values` are cells by markers, without NaN. Thresholds have two decimals, so a gate's text is exact.
    """

    def __init__(self, values: np.ndarray, weights: np.ndarray) -> None:
        self.values, self.weights = np.asfortranarray(values), weights
        self.cuts = _cuts(self.values)
        bins = [np.searchsorted(cuts, column) for cuts, column in zip(self.cuts, self.values.T, strict=True)]
        self.bins = np.array(bins, dtype=np.uint8)

    def boxes(self, wanted: np.ndarray, most: int, gain: float = LEAST_GAIN) -> Iterator[Box]:
        """The box of highest F1 with at most 1, 2, ... markers. Where no more help, it stays the same."""
        best: Box = ()
        wide: Box = ()
        tried = None
        for size in range(1, min(most, len(self.cuts)) + 1):
            if tried != (best, wide):
                tried, wide = (best, wide), self._grown(wide, wanted, WIDE, gain)
                options = [self._grown(best, wanted, 1.0, gain), self._refined(wide, wanted, 1.0)]
                best = max(
                    options + [best] * (size > 1), key=lambda box: self.score(box, wanted) - gain * len(box)
                )
            yield best

    def score(self, box: Box, wanted: np.ndarray, beta: float = 1.0) -> float:
        return f_score(*precision_recall(inside(box, self.values), wanted, self.weights), beta)

    def _grown(self, box: Box, wanted: np.ndarray, beta: float, gain: float) -> Box:
        grown = self._refined((*box, self._next(box, wanted, beta)), wanted, beta)
        helps = not box or self.score(grown, wanted, beta) >= self.score(box, wanted, beta) + gain
        return grown if helps else box

    def _refined(self, box: Box, wanted: np.ndarray, beta: float) -> Box:
        for _ in range(ROUNDS):
            before = box
            for i in range(len(box)):
                box = (*box[:i], self._next(box[:i] + box[i + 1 :], wanted, beta), *box[i + 1 :])
            if box == before:
                break
        return box

    def _next(self, box: Box, wanted: np.ndarray, beta: float) -> Bound:
        """The best bound on a marker that the box lacks."""
        from .kernel import scores_of_cuts

        rows, offset = np.flatnonzero(inside(box, self.values)), beta**2 * self.weights[wanted].sum()
        cells = rows.astype(np.uint32), wanted[rows], self.weights[rows].astype(float)
        scores = scores_of_cuts(self.bins, self.cuts.shape[1], *cells, float(offset)).round(9)
        scores[:, [bound.column for bound in box]] = -1
        above, column, _ = np.unravel_index(scores.argmax(), scores.shape)
        # In an empty valley, the middle leaves most room for other cells.
        equal = np.flatnonzero(scores[above, column] == scores.max())
        return Bound(int(column), bool(above), float(self.cuts[column, equal[len(equal) // 2]]))


def _cuts(values: np.ndarray) -> np.ndarray:
    """Markers by thresholds."""
    levels = np.sort(values, axis=0)[(len(values) * np.linspace(0.001, 0.999, QUANTILE_CUTS)).astype(int)]
    return np.sort(np.vstack([levels, np.linspace(levels[0], levels[-1], EVEN_CUTS)]).T).round(2) + 0.0
