"""The droplets that hold a cell, and the cells that took up the stain."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..names import PROTEIN, RNA
from .cells import Cells
from .jobs import Job, results
from .modality import row_blocks
from .normalised import Normalised, evenly

PANEL = 8
"""With this many antibodies, any one cell is negative for most, so the panel shows its own background."""
BROAD_PANEL = 60
"""With this many, every cell binds one."""
STANDS_OUT, BARE, AMBIENT = 4.0, 0.15, 0.5
"""An antibody is bound at this many times its background. A bare cell holds under the first share of a usual
cell's background, and an empty droplet under the second."""
CHANCE_COUNTS = 5
"""Added on both sides of that ratio, so that chance can't speak where the background is near zero."""
SMALL, FEWEST_GENE_COUNTS = 0.1, 100
"""A droplet is small below this share of a typical cell's counts. Genes alone must also be this few."""
LEAST_VARIATION = 0.05
"""The squared coefficient of variation that binding adds to at least one antibody, beyond count noise."""
SAMPLE_CELLS, FEWEST_CELLS, CLUMPS = 2000, 30, 20


class Binding(NamedTuple):
    """Masks of the droplets."""

    is_bare: np.ndarray
    """It took up no stain."""
    is_blank: np.ndarray
    """It is bare, or shows no more than an empty droplet."""
    is_weak: np.ndarray
    """It has few antibody counts, and plainly binds none."""


class Screened(Normalised):
    """Here a cell lacks protein if it bound none, and `empty` takes in the nearly empty droplets.

    `external` cells are judged, and take no part in setting the standard.
    """

    def __init__(self, cells: Cells, external: np.ndarray | None = None, threads: int = 1) -> None:
        super().__init__(cells, threads)
        self.standard = np.ones(len(cells), dtype=bool) if external is None else ~external

    @cached_property
    def failed(self) -> list[int]:
        """The batches that hold unbound antibody only."""
        return [
            batch
            for batch, counts in self._typical_cells.items()
            if self.measured(PROTEIN)[batch].sum() >= PANEL and _is_unbound(counts)
        ]

    @cached_property
    def empty(self) -> np.ndarray:
        faint = {name: self.totals(name) == 0 for name in self.cells.modalities}
        if self._has_counts(RNA):
            alone = self.totals(PROTEIN) == 0 if PROTEIN in faint else True
            faint[RNA] |= self._is_small(RNA) & ~(alone & (self.totals(RNA) >= FEWEST_GENE_COUNTS))
        if self._has_counts(PROTEIN):
            # Few counts on a small panel may be a cell that is negative for all of it. Its genes would tell.
            has_genes = self.totals(RNA) > 0 if RNA in faint else False
            faint[PROTEIN] |= self._binding.is_blank | (self._binding.is_weak & has_genes)
        return np.all(list(faint.values()), axis=0)

    @property
    def are_droplets(self) -> bool:
        """Whether the data is sequenced, as opposed to intensities from cytometry or imaging."""
        return RNA in self.cells.modalities or self._has_counts(PROTEIN)

    @property
    def usable(self) -> np.ndarray:
        """The cells that may shape a model: neither empty nor external."""
        return self.standard & ~self.empty

    @cached_property
    def low_quality(self) -> np.ndarray:
        """The empty droplets, apart from cells that no measurement covers."""
        if not self.are_droplets:
            return np.zeros(len(self.cells), dtype=bool)
        counted = [m for name, m in self.cells.modalities.items() if name in (RNA, PROTEIN)]
        return self.empty & np.any([m.panels.any(axis=1)[m.panel] for m in counted], axis=0)

    def _present(self, name: str) -> np.ndarray:
        present = super()._present(name)
        if name == PROTEIN and self._has_counts(PROTEIN):
            return present & ~self._binding.is_bare & ~np.isin(self.batch, self.failed)
        return present

    def _has_counts(self, name: str) -> bool:
        return name in self.cells.modalities and self.is_counts(name)

    def _typical_totals(self, name: str) -> np.ndarray:
        """For each batch, the droplet that holds its middle count. Empty ones are many, but hold few."""
        typical = np.zeros(len(self.cells.batches))
        for batch in np.unique(self.batch[self.standard]):
            totals = np.sort(self.totals(name)[self.standard & (self.batch == batch)])
            # A clump of antibody can hold more counts than hundreds of cells.
            totals = np.minimum(totals, totals[-min(len(totals), 1 + CLUMPS, 1 + len(totals) // 10)])
            for _ in range(2):  # the second time without the small ones
                totals = totals[totals >= 2 * SMALL * typical[batch]]
                typical[batch] = totals[np.searchsorted(np.cumsum(totals), totals.sum() / 2)]
        return typical

    def _is_small(self, name: str) -> np.ndarray:
        return self.totals(name) < SMALL * self._typical_totals(name)[self.batch]

    @cached_property
    def _typical_cells(self) -> dict[int, np.ndarray]:
        """Antibody counts of droplets that surely hold a cell, in each batch that has enough of them."""
        return self.recalled(self._find_typical_cells, "typical cells") if self._has_counts(PROTEIN) else {}

    def _find_typical_cells(self) -> dict[int, np.ndarray]:
        found, modality = {}, self.cells.modalities[PROTEIN]
        is_large = self.totals(PROTEIN) > self._typical_totals(PROTEIN)[self.batch] / 2
        for batch in range(len(self.cells.batches)):
            in_batch = self.standard & (self.batch == batch)
            large, others = (np.flatnonzero(in_batch & side) for side in (is_large, ~is_large))
            if len(large) < FEWEST_CELLS:
                continue
            others = evenly(others, min(SAMPLE_CELLS * len(others) // len(large), 5 * SAMPLE_CELLS))
            counts, smaller = (
                np.nan_to_num(modality.dense(rows)).clip(0) for rows in (evenly(large, SAMPLE_CELLS), others)
            )
            # Beside very large cells, ordinary ones are small, but they plainly bind their own antibodies.
            binds = _depth_and_height(smaller, *_background(counts))[2] >= 2 * STANDS_OUT
            found[batch] = np.vstack([counts, smaller[binds]])
        return found

    @cached_property
    def _binding(self) -> Binding:
        return self.recalled(self._find_binding, "binding")

    def _find_binding(self) -> Binding:
        found = Binding(
            np.zeros(len(self.cells), bool), np.zeros(len(self.cells), bool), self._is_small(PROTEIN)
        )
        modality, totals = self.cells.modalities[PROTEIN], self.totals(PROTEIN)
        for batch, typical in self._typical_cells.items():
            (background, usual), size = _background(typical), np.median(typical.sum(axis=1))
            rows = np.flatnonzero((totals <= size / 2) & (self.batch == batch))
            # Empty droplets are a population of their own. Small cells are the tail of a larger one.
            small, next_larger = np.histogram(totals[rows[self.standard[rows]]], np.arange(3) * SMALL * size)[
                0
            ]
            emptiest = AMBIENT * (small / (small + next_larger + 1)) ** 2
            found.is_weak[self.batch == batch] = False
            parts, panel = [rows[part] for part in row_blocks(len(rows))], self.measured(PROTEIN)[batch].sum()
            jobs = (
                Job(_depth_and_height, modality.dense_job(p), background=background, usual=usual)
                for p in parts
            )
            for part, (depth, height, for_its_depth) in zip(parts, results(jobs), strict=True):
                found.is_weak[part] = is_weak = (totals[part] < SMALL * size) & (height < STANDS_OUT)
                if panel >= PANEL:
                    found.is_bare[part] = is_bare = (height < STANDS_OUT) & (depth < BARE)
                    is_ambient = is_bare | (is_weak & (depth < emptiest))
                    found.is_blank[part] = for_its_depth < STANDS_OUT if panel >= BROAD_PANEL else is_ambient
        return found


def _background(counts: np.ndarray) -> tuple[np.ndarray, float]:
    """Each antibody's usual count on negative cells, and the cells' usual `_depth`."""
    background = np.sort(counts, axis=0)[: len(counts) // 2].mean(axis=0, dtype=float)
    return background, _depth(counts, background).mean()


def _depth(counts: np.ndarray, background: np.ndarray) -> np.ndarray:
    """What a droplet holds of antibodies in general. The cap keeps its own markers from counting for much."""
    return np.minimum(counts / (background + 0.5), 3).mean(axis=1)


def _depth_and_height(counts: np.ndarray, background: np.ndarray, usual: float) -> tuple[np.ndarray, ...]:
    """The depth as a share of the usual one, and the highest antibody in multiples of its background.

    The height is given twice: against the usual background, and against that of a droplet of this depth.
    """
    counts = np.nan_to_num(counts).clip(0)
    depth = _depth(counts, background) / usual
    backgrounds = (background, np.minimum(depth, 1)[:, None] * background)
    return depth, *(((counts + CHANCE_COUNTS) / (own + CHANCE_COUNTS)).max(axis=1) for own in backgrounds)


def _is_unbound(counts: np.ndarray) -> bool:
    """Whether every droplet is a draw from the same mix of antibodies, as no cells are, not even sorted."""
    counts = counts.astype(float)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())
    scale = (expected**2).sum(axis=0) + 1e-9
    variation, error = ((counts - expected) ** 2 - expected).sum(axis=0) / scale, np.sqrt(2 / scale)
    return bool((variation - 3 * error).max() < LEAST_VARIATION and np.sort(error)[2] < LEAST_VARIATION)
