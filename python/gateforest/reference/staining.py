"""The cells' values without the antibody counts that would mislead an embedding."""

from dataclasses import replace

import numpy as np

from ..classify.antibodies import DEAD, SUSPECT, WORKS, check_antibodies
from ..data import PROTEIN, Cells
from ..data.normalised import Normalised
from ..data.screened import Screened
from ..errors import listing, warn


class _Stained(Normalised):
    """An antibody counts as unmeasured where it `has_failed`, and a batch lacks protein if all have."""

    def __init__(self, cells: Cells, has_failed: np.ndarray) -> None:
        super().__init__(cells)
        self._has_failed = has_failed

    def _present(self, name: str) -> np.ndarray:
        return super()._present(name) & (name != PROTEIN or ~self._has_failed.all(axis=1)[self.batch])

    def _measured(self, name: str) -> np.ndarray:
        return super()._measured(name) & (name != PROTEIN or ~self._has_failed)


def without_failed_stains(cells: Cells, threads: int) -> Normalised:
    """An antibody that fails in every batch is mere noise. One that fails in some would set those apart."""
    if PROTEIN not in cells.modalities:
        return Normalised(cells)
    verdicts = check_antibodies(data := Screened(cells, threads=threads)).verdicts
    has_failed = np.isin(verdicts, [DEAD, SUSPECT]) & (verdicts == WORKS).any(axis=0) & data.measured(PROTEIN)
    has_failed[data.failed] = False
    if names := [cells.modalities[PROTEIN].features[i] for i in np.flatnonzero(has_failed.any(axis=0))]:
        warn(f"These antibodies fail in some batches, and get no weight in any: {listing(names)}.")
    if data.failed:
        batches = listing(cells.batches.names[batch] for batch in data.failed)
        warn(f"The staining failed in {batches}: it left unbound antibody only, which gets no weight.")
        has_failed[data.failed] = True
    if has_failed.all():
        return Normalised(
            replace(cells, modalities={m: v for m, v in cells.modalities.items() if m != PROTEIN})
        )
    return _Stained(cells, has_failed)
