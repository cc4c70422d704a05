"""What joining samples or modalities does to the data, found before it can pass for a measurement."""

from typing import Any

import numpy as np
import pandas as pd

from ..data import PROTEIN, RNA, Batches, Cells, Modality
from ..data.normalised import evenly
from ..errors import GateforestError
from .pieces import SUFFIX_ADVICE, restricted

LEAST_SHARED = 0.05
SAMPLE_CELLS, LEAST_SAMPLED, LEAST_CELLS = 4000, 30, 50


def joined_cells(
    modalities: dict[str, Modality], batches: Batches, metadata: pd.DataFrame, names: Any
) -> Cells:
    if RNA in modalities and PROTEIN in modalities:
        _require_shared_cells(modalities, batches, names)
    filled: tuple[str, ...] = ()
    if PROTEIN in modalities and (blocks := _filled_with_zeros(modalities[PROTEIN], batches)):
        filled = tuple(modalities[PROTEIN].features[column] for column in blocks)
        modalities = modalities | {PROTEIN: _without(modalities[PROTEIN], blocks)}
    return Cells(modalities, batches, metadata, names, filled)


def _require_shared_cells(modalities: dict[str, Modality], batches: Batches, names: Any) -> None:
    """Genes and antibodies with hardly a cell in common were misnamed, not measured apart."""
    genes, antibodies = (m.panels.any(axis=1)[m.panel] for m in (modalities[RNA], modalities[PROTEIN]))
    both = genes & antibodies
    if not genes.any() or not antibodies.any():
        return
    if not both.any():
        raise GateforestError(
            f"No cell has both genes and antibodies: the genes have '{names[genes.argmax()]}' where the "
            f"antibodies have '{names[antibodies.argmax()]}'. {SUFFIX_ADVICE}"
        )
    if (np.bincount(batches.codes, both) <= LEAST_SHARED * np.bincount(batches.codes, genes)).all():
        raise GateforestError(
            f"Only {both.sum():,} of the {genes.sum():,} barcodes with genes have antibodies too. Feature "
            "barcodes of TotalSeq-B differ from those of the genes until they are translated, as Cell Ranger "
            "does. If just a few samples were stained, name their column in `batch`."
        )


def _filled_with_zeros(protein: Modality, batches: Batches) -> dict[int, np.ndarray]:
    """By antibody, the cells of a batch that lie in a long run of zeros.

    Background gives even negative cells a count. So a run is a panel that lacks the antibody if most other
    cells have counts of it, and the run's cells have counts of most other antibodies.
    """
    found: dict[int, list[np.ndarray]] = {}
    stained = protein.panels.any(axis=1)[protein.panel]
    for batch in range(len(batches)):
        rows = np.flatnonzero(stained & (batches.codes == batch))
        if len(rows) < 2 * LEAST_CELLS:
            continue
        sample = evenly(rows, SAMPLE_CELLS)
        zero = protein.dense(sample) == 0
        runs = np.array([_in_runs(own, LEAST_SAMPLED) for own in zero.T.copy()]).T
        for column in np.flatnonzero(runs.any(axis=0) & ~runs.all(axis=0)).tolist():
            inside, others = runs[:, column], runs[runs[:, column]].mean(axis=0) < 0.9
            # Where the antibody is measured, chance must give no such run.
            rare = zero[~inside, column].mean() < 0.5 and (~inside).sum() >= LEAST_SAMPLED
            if rare and others.any() and np.median(zero[inside][:, others].mean(axis=0)) < 0.25:
                every = protein.dense(rows, np.array([column]))[:, 0] == 0
                found.setdefault(column, []).append(rows[_in_runs(every, LEAST_CELLS)])
    return {column: cells for column, parts in found.items() if len(cells := np.concatenate(parts))}


def _in_runs(mask: np.ndarray, least: int) -> np.ndarray:
    lengths = np.diff(np.flatnonzero(np.r_[True, mask[1:] != mask[:-1], True]))
    return mask & np.repeat(lengths >= least, lengths)


def _without(protein: Modality, blocks: dict[int, np.ndarray]) -> Modality:
    lacking = np.zeros((len(protein.panel), len(blocks)), dtype=bool)
    for i, cells in enumerate(blocks.values()):
        lacking[cells, i] = True
    patterns, pattern = np.unique(lacking, axis=0, return_inverse=True)
    names, pieces = np.array(protein.features)[list(blocks)], []
    for piece in protein.pieces:
        own = pattern.ravel()[slice(None) if piece.cells is None else piece.cells]
        pieces += [
            restricted(piece, own == i, ~np.isin(piece.features, names[patterns[i]])) for i in np.unique(own)
        ]
    return Modality(pieces, len(pattern), protein.values)
