"""The droplets that hold a cell, and the cells that took up the stain."""

from functools import cached_property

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
STANDS_OUT, BARE = 4.0, 0.25
"""An antibody is bound at this many times its background. A bare cell holds under this share of that."""
CHANCE_COUNTS = 5
"""Added on both sides of that ratio, so that chance can't speak where the background is near zero."""
SMALL, FEWEST_GENE_COUNTS = 0.1, 100
"""A droplet is small below this share of a typical cell's counts. Genes alone must also be this few."""
LEAST_VARIATION = 0.05
"""The squared coefficient of variation that binding adds to at least one antibody, beyond count noise."""
SAMPLE_CELLS, FEWEST_CELLS, CLUMPS = 2000, 30, 20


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
        return [batch for batch, counts in self._typical_cells.items() if _is_unbound(counts)]

    @cached_property
    def empty(self) -> np.ndarray:
        faint = {name: self.totals(name) == 0 for name in self.cells.modalities}
        if self._has_counts(RNA):
            alone = self.totals(PROTEIN) == 0 if PROTEIN in faint else True
            faint[RNA] |= self._is_small(RNA) & ~(alone & (self.totals(RNA) >= FEWEST_GENE_COUNTS))
        if self._has_counts(PROTEIN):
            # Few counts on a small panel may be a cell that is negative for all of it. Its genes would tell.
            has_genes = self.totals(RNA) > 0 if RNA in faint else False
            faint[PROTEIN] |= self._binding[1] | (self._is_small(PROTEIN) & has_genes)
        return np.all(list(faint.values()), axis=0)

    @property
    def usable(self) -> np.ndarray:
        """The cells that may shape a model: neither empty nor external."""
        return self.standard & ~self.empty

    @cached_property
    def low_quality(self) -> np.ndarray:
        """The empty droplets, apart from cells that no measurement covers."""
        counted = [m for name, m in self.cells.modalities.items() if name in (RNA, PROTEIN)]
        return self.empty & np.any([m.panels.any(axis=1)[m.panel] for m in counted], axis=0)

    def _present(self, name: str) -> np.ndarray:
        present = super()._present(name)
        if name == PROTEIN and self._has_counts(PROTEIN):
            return present & ~self._binding[0] & ~np.isin(self.batch, self.failed)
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
    def _large(self) -> np.ndarray:
        return self.totals(PROTEIN) > self._typical_totals(PROTEIN)[self.batch] / 2

    @cached_property
    def _typical_cells(self) -> dict[int, np.ndarray]:
        """Antibody counts of the large droplets, in each batch that has enough of them and of antibodies."""
        if not self._has_counts(PROTEIN):
            return {}
        panels = np.flatnonzero(self.measured(PROTEIN).sum(axis=1) >= PANEL).tolist()
        rows = {
            batch: np.flatnonzero(self._large & self.standard & (self.batch == batch)) for batch in panels
        }
        modality = self.cells.modalities[PROTEIN]
        return {
            batch: np.nan_to_num(modality.dense(evenly(own, SAMPLE_CELLS))).clip(0)
            for batch, own in rows.items()
            if len(own) >= FEWEST_CELLS
        }

    @cached_property
    def _binding(self) -> tuple[np.ndarray, np.ndarray]:
        """The cells that are bare of antibody, and those that are bare or show no more than a droplet."""
        return self.recalled(self._find_binding, "binding")

    def _find_binding(self) -> tuple[np.ndarray, np.ndarray]:
        bare, blank = np.zeros((2, len(self.cells)), dtype=bool)
        small = self._is_small(PROTEIN)
        for batch, typical in self._typical_cells.items():
            background = np.sort(typical, axis=0)[: len(typical) // 2].mean(axis=0, dtype=float)
            usual = _depth(typical, background).mean()
            rows, modality = np.flatnonzero(~self._large & (self.batch == batch)), self.cells.modalities
            parts = [rows[part] for part in row_blocks(len(rows))]
            jobs = (
                Job(_depth_and_height, modality[PROTEIN].dense_job(own), background=background, usual=usual)
                for own in parts
            )
            broad = self.measured(PROTEIN)[batch].sum() >= BROAD_PANEL
            for own, (depth, height, for_its_depth) in zip(parts, results(jobs), strict=True):
                bare[own] = (height < STANDS_OUT) & (depth < BARE)
                nearly = small[own] & (height < STANDS_OUT) & (depth < 2 * BARE)
                blank[own] = (for_its_depth < STANDS_OUT) if broad else bare[own] | nearly
        return bare, blank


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
