"""Reading cells to gate, with a word on samples that were stained apart and are not taken as batches."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from ..data import PROTEIN, Cells
from ..data.normalised import evenly
from ..errors import listing, warn
from ..progress import Progress
from .container import Container, Selection
from .records import recorded

SAMPLE_CELLS, MIN_GROUP_SIZE, MOST_SAMPLES, MIN_ANTIBODIES = 4000, 40, 100, 4
FOLD, AGREEING = 2.5, 0.8
"""A stain differs if it is this many times brighter or dimmer, and this share of the antibodies agrees."""
ALIKE = 0.6
_FROM_THE_COUNTS = re.compile(r"n_?(features?|counts?|genes)|total_counts|detected|'sum'", re.IGNORECASE)
"""What Seurat, scanpy and scater call the columns in which they sum up a cell's counts."""


def read_for_gates(
    data: Container, selection: Selection, further: Iterable[str], progress: Progress
) -> Cells:
    cells = data.read(selection, further, progress)
    if cells.filled:
        warn(
            f"{listing(cells.filled)} {'are' if cells.filled[1:] else 'is'} zero in a whole block of cells, "
            "as when panels are joined, and taken as unmeasured there. Name the samples' column in `batch`."
        )
    protein = cells.modalities.get(PROTEIN)
    if selection.batch is not False and protein is not None and protein.values == "counts":
        written = [column for run in data.runs.values() for column in recorded(run, "columns")]
        if found := max(_stained_apart(cells, written), default=None):
            fold, what, name, brighter = found
            warn(
                f"The antibody counts of '{name}' {what} are about {fold:.0f} times "
                f"{'higher' if brighter else 'lower'} than those of the rest of their batch. "
                "If these cells were stained apart, name a column that says so in `batch`: "
                "pooled, many may get wrong labels."
            )
    return cells


def _stained_apart(cells: Cells, skipped: list[str]) -> Iterator[tuple[float, str, str, bool]]:
    """A cell type moves some antibodies up and others down. A stain moves the dim and bright cells of all."""
    protein = cells.modalities[PROTEIN]
    rows = evenly(np.flatnonzero(protein.panels.any(axis=1)[protein.panel]), SAMPLE_CELLS)
    counts = None
    for what, groups in _groupings(cells, rows, skipped):
        for batch in np.unique(cells.batches.codes[rows]):
            in_batch = np.flatnonzero(cells.batches.codes[rows] == batch)
            sizes = groups.iloc[in_batch].value_counts()
            for name in sizes.index[(sizes >= MIN_GROUP_SIZE) & (len(in_batch) - sizes >= MIN_GROUP_SIZE)]:
                counts = protein.dense(rows) if counts is None else counts
                inside = (groups.iloc[in_batch] == name).to_numpy(dtype=bool, na_value=False)
                group, rest = (counts[evenly(in_batch[side], 400)] for side in (inside, ~inside))
                if (shift := _shift(group, rest)) and _are_same_cells(group, rest):
                    yield float(np.exp(abs(shift))), what, str(name), shift > 0


def _groupings(cells: Cells, rows: np.ndarray, skipped: list[str]) -> Iterator[tuple[str, pd.Series]]:
    table = cells.metadata.iloc[rows].drop(columns=skipped, errors="ignore")
    groupings = {f"in the column '{name}'": values for name, values in table.items()}
    if len(cells.names):
        names = pd.Series([str(cells.names[i]) for i in rows], dtype=object)
        groupings["in the barcodes"] = names.str.replace(r"[ACGT]{8,}", "...", regex=True)
    for what, values in groupings.items():
        is_count = pd.api.types.is_numeric_dtype(values) and _FROM_THE_COUNTS.search(what)
        if pd.api.types.is_scalar(values.iloc[0]) and 1 < values.nunique() <= MOST_SAMPLES and not is_count:
            yield what, values


def _are_same_cells(group: np.ndarray, rest: np.ndarray) -> bool:
    """Samples hold the same mix of cell types, and so their antibodies vary together in the same way. One
    cell type that binds much or little of everything does not."""
    shared = ~np.isnan(group[0]) & ~np.isnan(rest[0])
    logs = (np.log1p(np.fmax(side[:, shared], 0)) for side in (group, rest))
    one, other = (np.cov((side - np.median(side, axis=1, keepdims=True)).T) for side in logs)
    pairs = np.triu_indices(len(one), 1)
    one, other = one[pairs] - one[pairs].mean(), other[pairs] - other[pairs].mean()
    return bool(one @ other > ALIKE * np.sqrt((one @ one) * (other @ other)))


def _shift(group: np.ndarray, rest: np.ndarray) -> float:
    """In logs, or 0 unless it is plain."""
    shared = ~np.isnan(group[0]) & ~np.isnan(rest[0])
    ranked = (np.sort(np.fmax(side.T[shared], 0)) for side in (group, rest))  # quicker than partitioning
    one, other = (np.quantile(side, [0.2, 0.95], axis=1) for side in ranked)
    shifts, readable = np.log((one + 0.5) / (other + 0.5)), np.maximum(one, other) >= 3
    if readable[1].sum() < MIN_ANTIBODIES:
        return 0.0
    typical = float(np.median(shifts[1][readable[1]]))
    agree = (
        np.mean(np.sign(typical) * s[r] > np.log(1.5))
        for s, r in zip(shifts, readable, strict=True)
        if r.any()
    )
    return typical if abs(typical) >= np.log(FOLD) and min(agree) >= AGREEING else 0.0
