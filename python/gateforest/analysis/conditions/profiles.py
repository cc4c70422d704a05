"""One subset's cells, summed by unit, and how well they tell the conditions apart."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from ...data import RNA
from ...data.modality import row_blocks
from ...data.normalised import LARGEST_LOG, Normalised
from ...diagnostics.ranking import rank_sum
from ...neighbours import membership
from .design import Design
from .testing import Change, count_change, mean_change

LEAST_COUNT, FOLDS, SCORED_FEATURES = 3, 5, 200
"""A feature is tested if a usual unit of each condition would have `LEAST_COUNT` independent counts."""


class Profiles:
    """`of_cell` gives each cell its place in `design`. Only the units that `rows` reach are kept."""

    def __init__(
        self,
        data: Normalised,
        name: str,
        columns: np.ndarray,
        rows: np.ndarray,
        of_cell: np.ndarray,
        design: Design,
    ) -> None:
        self.data, self.name, self.columns = data, name, columns
        self.units, self.unit = np.unique(of_cell[rows], return_inverse=True)
        self.rows, self.design = rows, design.of(self.units)

    @cached_property
    def _raw(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._moments(self.unit, scaled=False)

    @property
    def pseudobulk(self) -> np.ndarray:
        """Units by columns: the sum of counts, or the mean of normalised values."""
        sums, _, cells = self._raw
        return sums if self.data.is_counts(self.name) else sums / cells

    @cached_property
    def linear_sums(self) -> np.ndarray | None:
        """Units by columns: counts, or log-normalised values without their logarithm, or else None."""
        if self.data.is_counts(self.name):
            return self._raw[0]
        sums = np.zeros((len(self.units), len(self.columns)))
        for part, block in self._blocks(scaled=False):
            if block.min() < 0 or block.max() > LARGEST_LOG:
                return None
            sums += (membership(self.unit[part, None], len(sums)).T @ block.expm1()).toarray()
        return sums

    def changes(self) -> tuple[np.ndarray, Change]:
        """A mask of the columns that were tested, and their change: in log2 for counts, and else as given."""
        sums, squares, cells = self._raw
        if self.data.is_counts(self.name):
            counts = sums / self._bursts(sums, squares)
            if (tested := self._in_shallower_condition(counts) >= LEAST_COUNT).any():
                change = count_change(counts[:, tested], self.design, cells[:, 0], few=self.name != RNA)
                return tested, change
        else:
            noise = np.maximum((squares - sums**2 / cells).sum(axis=0), 0) / (cells.sum() - len(cells))
            # A mean of a few detections is far from normal.
            detections = self._in_shallower_condition(sums**2 / np.maximum(squares, 1e-12))
            if (tested := (noise > 1e-9) & ((detections >= LEAST_COUNT) | (sums < 0).any(axis=0))).any():
                return tested, mean_change((sums / cells)[:, tested], noise[tested] / cells, self.design)
        return np.zeros(len(self.columns), bool), Change(np.empty(0), np.empty(0))

    def perturbation(self) -> float:
        """Twice the AUROC less 1, along the mean difference that the other folds' cells show."""
        fold, treated = self._folds(), self.design.treated[self.unit]
        count = fold.max() + 1
        parts = [part.reshape(count, 2, -1) for part in self._moments(2 * fold + treated, scaled=True)]
        directions = np.array([_direction(*(p.sum(axis=0) - p[k] for p in parts)) for k in range(count)])
        along = np.vstack([block @ directions.T for _, block in self._blocks(scaled=True)])
        aurocs = [
            rank_sum(along[(fold == k) & treated, k, None], along[(fold == k) & ~treated, k, None])[0]
            for k in range(count)
        ]
        return max(2 * float(np.mean(aurocs)) - 1, 0.0)

    def _in_shallower_condition(self, counts: np.ndarray) -> np.ndarray:
        """What its usual unit would have of each feature. The logarithm of a count near zero is biased."""
        depth = counts.sum(axis=1) + 1e-9
        usual = min(np.median(depth[side]) for side in _sides(self.design.treated))
        return usual * (counts / depth[:, None]).mean(axis=0)

    def _bursts(self, sums: np.ndarray, squares: np.ndarray) -> np.ndarray:
        """How many counts come together, as variance over mean within units, net of depth.

        A thousand counts of IGHG1 from one plasma cell are a single observation.
        """
        products, depths = np.zeros(sums.shape), np.zeros((len(sums), 1))
        for part, block in self._blocks(scaled=False):
            depth = np.ravel(block.sum(axis=1))
            weighted = membership(self.unit[part, None], len(sums), depth).T
            products += (weighted @ block).toarray()
            depths[:, 0] += weighted @ depth
        rates = sums / (sums.sum(axis=1, keepdims=True) + 1)
        residual = (squares - 2 * rates * products + rates**2 * depths).sum(axis=0)
        return np.maximum(residual / np.maximum(sums.sum(axis=0), 1), 1)

    def _folds(self) -> np.ndarray:
        """Whole samples are held out, so that a donor's own traits can't pass for a response."""
        design = self.design
        if not design.replicated:
            return np.argsort(np.argsort(self.unit, kind="stable")) % 2
        both = np.isin(design.sample, np.intersect1d(*(design.sample[s] for s in _sides(design.treated))))
        order, fold = np.lexsort((design.sample, ~both)), np.empty(len(both), dtype=int)
        for side in _sides(design.treated[order]):
            fold[order[side]] = np.arange(side.sum()) % min(FOLDS, *design.sizes)
        return fold[self.unit]

    def _moments(self, groups: np.ndarray, *, scaled: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each group's sums, sums of squares and number of cells."""
        cells = np.bincount(groups)[:, None]
        sums, squares = np.zeros((2, len(cells), len(self.columns)))
        for part, block in self._blocks(scaled=scaled):
            members = membership(groups[part, None], len(cells)).T
            sums += (members @ block).toarray()
            squares += (members @ block.power(2)).toarray()
        return sums, squares, cells

    def _blocks(self, *, scaled: bool) -> Iterator[tuple[slice, sp.csr_matrix]]:
        """Scaled genes are not logged, because a mean of logarithms follows sequencing depth."""
        modality, counts = self.data.cells.modalities[self.name], self.data.is_counts(self.name)
        for part in row_blocks(len(self.rows)):
            block = modality.sparse(self.rows[part], self.columns).astype(float)
            if counts:
                block.data = np.maximum(block.data, 0)
            if counts and scaled and self.name == RNA:
                block = sp.diags(1e4 / self.data.totals(RNA)[self.rows[part]]) @ block
            elif counts and scaled:
                block = block.log1p()
            yield part, block


def _sides(treated: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return ~treated, treated


def _direction(sums: np.ndarray, squares: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The difference of the two conditions' means over its variance, for the features that differ most."""
    means = sums / cells
    variance = np.maximum((squares / cells - means**2).mean(axis=0), 0)
    variance += (np.median(variance[variance > 0]) if variance.any() else 1) / 10
    difference = means[1] - means[0]
    strength = difference**2 / variance
    return np.where(strength >= np.sort(strength)[-SCORED_FEATURES:][0], difference / variance, 0)
