"""Values on the scales that the methods use, with NaN where nothing was measured."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from pandas.util import hash_array

from ..names import PROTEIN, RNA
from .cells import Cells
from .jobs import Job, results
from .modality import row_blocks

CELLS_TO_CALL_CONSTANT = 10
COUNTS_TO_CALL_UNSTAINED = 50
LARGEST_LOG = 15
"""Normalised values above this are no logarithms."""
Ranges = dict[int, tuple[np.ndarray, np.ndarray]]


class Normalised:
    """Genes as log(1 + counts per 10,000), antibodies as log(1 + counts), anything else as given."""

    def __init__(self, cells: Cells, threads: int = 1) -> None:
        self.cells, self.threads = cells, threads
        self.batch = cells.batches.codes
        self._survey = cache(self._scan)
        self.present = cache(self._present)
        self.measured = cache(self._measured)
        self.findings: dict[str, Any] = {}
        """What is slow to work out from these values, kept for the next step that reads them."""
        self.asked: set[str] = set()

    def side_by_side[A, B](
        self, work: Callable[[A], B], items: Sequence[A], most: int | None = None
    ) -> list[B]:
        """`work` on each item, in threads if the values may be read from any."""
        if self.threads == 1 or len(items) < 2 or not self.cells.in_memory:
            return list(map(work, items))
        with ThreadPoolExecutor(most or self.threads) as pool:
            return list(pool.map(work, items))

    def recalled[B](self, work: Callable[[], B], *key: Any) -> B:
        """What `work` gave before for this key, which must hold all that it depends on beside the values."""
        if (digest := digest_of(*key)) not in self.findings:
            self.findings[digest] = work()
        self.asked.add(digest)
        return self.findings[digest]

    def is_counts(self, name: str) -> bool:
        return name in (RNA, PROTEIN) and self.cells.modalities[name].values == "counts"

    def totals(self, name: str) -> np.ndarray:
        """The sum of each cell's values, without their signs."""
        return self._survey(name)[0][:, 0]

    @property
    def antibody_squares(self) -> np.ndarray:
        """The sum of each cell's squared values, which tells apart the cells that have the same total."""
        return self._survey(PROTEIN)[0][:, 2]

    @cached_property
    def digest(self) -> str:
        """Of every value, feature and batch, in their order."""
        parts: list[Any] = [self.batch, self.cells.batches.names]
        for name, own in self.cells.modalities.items():
            parts += [name, own.values, own.features, own.panel, own.panels, self._survey(name)[0]]
        return digest_of(*parts)

    @cached_property
    def empty(self) -> np.ndarray:
        """The cells with no value in any modality."""
        return np.all([self.totals(name) == 0 for name in self.cells.modalities], axis=0)

    def read(self, name: str, rows: np.ndarray, columns: np.ndarray | None = None) -> np.ndarray:
        return self.job(name, rows, columns).result()

    def job(self, name: str, rows: np.ndarray, columns: np.ndarray | None = None) -> Job:
        """`read`, to be run later."""
        job, present = self.cells.modalities[name].dense_job(rows, columns), self.present(name)[rows]
        if self.is_counts(name):
            factors = self.size_factors(rows) if name == RNA else None
            job = Job(_logged, job, factors=factors, shared=job.reads_storage)
        if name != PROTEIN:
            return Job(_blanked, job, gaps=~present)
        measured = self.measured(name) if columns is None else self.measured(name)[:, columns]
        gaps = ~present if measured.all() else ~(measured[self.batch[rows]] & present[:, None])
        return Job(_blanked, job, gaps=gaps)

    def read_sparse(self, name: str, rows: np.ndarray) -> sp.csr_matrix:
        """Every feature of a modality too wide to hold densely. Unmeasured reads as zero."""
        from .kernel import scaled_rows

        block = self.cells.modalities[name].sparse(rows)
        if not self.is_counts(name):
            block.data = np.nan_to_num(block.data)
            return block
        values = scaled_rows(block.data, block.indptr, self._factors(name, rows))
        return sp.csr_matrix((np.log1p(values, out=values), block.indices, block.indptr), shape=block.shape)

    def moments(self, name: str, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """The `block_moments` of what `read_sparse` gives."""
        return self.cells.modalities[name].moments(
            rows, groups, self._factors(name, rows) * self.is_counts(name)
        )

    def in_panel(self, name: str) -> np.ndarray:
        """Batches by features: whether any cell of the batch has a value stored."""
        modality = self.cells.modalities[name]
        used = np.zeros((len(self.cells.batches), len(modality.panels)), dtype=bool)
        used[self.batch, modality.panel] = True
        return used @ modality.panels

    def fingerprints(self) -> list[str]:
        """A digest of each batch's values, whatever the order and names of its cells and features."""
        name = PROTEIN if PROTEIN in self.cells.modalities else min(self.cells.modalities)
        totals = self.totals(name).astype(np.float32)
        return [
            hashlib.sha256(np.sort(totals[self.batch == batch]).tobytes()).hexdigest()[:16]
            for batch in range(len(self.cells.batches))
        ]

    def scattered(self, rows: np.ndarray, features: Iterable[np.ndarray], seed: int = 0) -> np.ndarray:
        """A number from 0 to 1 for each cell that looks random, and depends on its values but not its place.

        The `features` tell apart the cells that have the same totals. Equal cells go by their order.
        """
        totals = (self.totals(name)[rows] for name in sorted(self.cells.modalities))
        keys = np.full(len(rows), np.random.default_rng(seed).integers(2**63), np.uint64)
        for values in chain(totals, features):
            keys = hash_array(keys ^ np.nan_to_num(values.astype(np.float32)).view(np.uint32))
        repeats = pd.Series(keys).groupby(keys, sort=False).cumcount().to_numpy(np.uint64)
        return (hash_array(keys + repeats) >> np.uint64(11)) / 2**53

    def size_factors(self, rows: np.ndarray) -> np.ndarray:
        totals = self.totals(RNA)[rows]
        return (1e4 / np.where(totals > 0, totals, 1)).astype(np.float32)

    def _factors(self, name: str, rows: np.ndarray) -> np.ndarray:
        return self.size_factors(rows) if name == RNA else np.ones(len(rows), dtype=np.float32)

    def _scan(self, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each cell's total, checksum and `antibody_squares`, and each antibody's range in each batch."""
        modality, everyone = self.cells.modalities[name], np.arange(len(self.cells))
        totals, parts = (
            np.zeros((len(everyone), 2 + (name == PROTEIN)), order="F"),
            list(row_blocks(len(everyone))),
        )
        weights = np.random.default_rng(0).uniform(1, 2, len(modality.features))
        shape = (len(self.cells.batches), len(modality.features) if name == PROTEIN else 0)
        low, high = np.full(shape, np.inf), np.full(shape, -np.inf)
        jobs = (
            Job(
                _sums_and_ranges,
                modality.dense_job(everyone[part]),
                batches=self.batch[part],
                weights=weights,
            )
            if name == PROTEIN
            else Job(_no_ranges, modality.sums_job(everyone[part], weights))
            for part in parts
        )
        for part, (sums, ranges) in zip(parts, results(jobs, self.threads), strict=True):
            totals[part] = sums
            for batch, (least, most) in ranges.items():
                low[batch], high[batch] = np.fmin(low[batch], least), np.fmax(high[batch], most)
        return totals, low, high

    def _present(self, name: str) -> np.ndarray:
        """The cells that have this modality. Joining objects fills in zeros for those that lack it."""
        modality, totals = self.cells.modalities[name], self.totals(name)
        present = modality.panels.any(axis=1)[modality.panel]
        if name == RNA:
            return present & (totals > 0)
        if name == PROTEIN:
            for batch in range(len(self.cells.batches)):
                own = self.batch == batch
                stained = totals[own & (totals > 0)]
                # In a small or faint panel, no counts at all is how a negative cell can look.
                faint = (
                    self.is_counts(name) and len(stained) and np.median(stained) < COUNTS_TO_CALL_UNSTAINED
                )
                if not faint:
                    present[own] &= totals[own] > 0
        return present

    def _measured(self, name: str) -> np.ndarray:
        """Batches by features. An antibody with one value throughout a batch was not measured there."""
        if name != PROTEIN:
            return self.in_panel(name)
        _, low, high = self._survey(name)
        few = np.bincount(self.batch, minlength=len(low)) < CELLS_TO_CALL_CONSTANT
        return (high > low) | (few[:, None] & (high > 0))


def _logged(counts: np.ndarray, factors: np.ndarray | None, shared: bool) -> np.ndarray:
    block = np.maximum(counts, 0, out=None if shared else counts)  # a worker may keep its input
    if factors is not None:
        block *= factors[:, None]
    return np.log1p(block, out=block)


def _blanked(block: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    if gaps.any():
        block = block.copy()  # a worker may keep its input, or have it read-only
        block[gaps] = np.nan
    return block


def _no_ranges(sums: np.ndarray) -> tuple[np.ndarray, Ranges]:
    return sums, {}


def _sums_and_ranges(
    block: np.ndarray, batches: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, Ranges]:
    parts = ((batch, block[batches == batch]) for batch in np.unique(batches).tolist())
    ranges = {batch: (np.fmin.reduce(own), np.fmax.reduce(own)) for batch, own in parts}
    block = np.where(np.isnan(block), 0, block).astype(float)
    return np.c_[np.abs(block).sum(axis=1), block @ weights, np.einsum("ij,ij->i", block, block)], ranges


def digest_of(*parts: Any) -> str:
    """Of arrays by their bytes, and of anything else by its `repr`."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return digest.hexdigest()


def evenly(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of the rows, evenly spaced, for estimates that must not depend on a seed."""
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).astype(np.intp)]
