"""Compare two conditions: which cells and samples take part."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.conditions.comparison import Comparison, Units, compare
from ..analysis.conditions.design import Design
from ..classify.trust.verdicts import DOUBTFUL
from ..data import Batches
from ..diagnostics.shares import PARENT, Tally, counted, state_columns
from ..errors import GateforestError, listing, suggestion
from ..progress import Progress
from .arguments import label_column, levels, metadata_column, names
from .container import Container, Selection
from .inspect import inspect, read_labelled
from .records import DEFAULT_KEY, recorded

CELLS_A_SAMPLE = 3
MAIN_BATCH = 0.25
"""A batch counts for a sample if it has this share of the cells that its largest has."""


def compare_conditions(
    data: Container,
    selection: Selection,
    progress: Progress,
    condition: str,
    sample: str,
    groupby: str = DEFAULT_KEY,
    conditions: Any = None,
    covariates: Any = None,
    of: str = PARENT,
) -> Comparison:
    cells, groups, model = read_labelled(data, groupby, selection, progress)
    metadata = cells.metadata
    states, samples = label_column(metadata, condition, "condition"), label_column(metadata, sample, "sample")
    first, second = _two(levels(metadata[condition], states), names(conditions, "conditions"), condition)
    used = np.flatnonzero(((states == first) | (states == second)) & (groups.codes >= 0))
    if missing := int(pd.isna(samples[used]).sum()):
        raise GateforestError(
            f"The sample column '{sample}' is missing for {missing:,} cells. Fill it in, or remove them."
        )
    donors = Batches.from_values(samples[used], sample)
    kinds, unit = np.unique(2 * donors.codes + (states[used] == second), return_inverse=True)
    design, of_cell = Design(kinds // 2, kinds % 2 == 1), np.full(len(states), -1)
    if 0 in design.sizes:
        raise GateforestError(f"No cell of '{(first, second)[design.sizes.index(0)]}' has a label.")
    if len(used) < CELLS_A_SAMPLE * len(donors):
        raise GateforestError(
            f"The column '{sample}' has {len(donors):,} values for {len(used):,} cells. `sample` must name "
            "the donor, animal or culture: cells are no replicates."
        )
    of_cell[used] = unit
    given = {name: _by_unit(metadata, name, used, unit) for name in names(covariates, "covariates") or ()}
    given = {f"column {name}" if name in ("sample", "batch") else name: own for name, own in given.items()}
    design = replace(design, batch=_batches_by_unit(cells.batches, used, unit), covariates=given)
    units = Units(of_cell, design, donors.names, (first, second))
    labels, hierarchy = (
        label_column(metadata, groupby, data.labels_argument),
        model.hierarchy if model else None,
    )
    key = next((key for key, run in data.runs.items() if groupby in recorded(run, "columns")), None)
    results = (
        metadata.filter(regex=f"^{re.escape(key)}_").rename(columns=lambda name: name[len(key) :])
        if key
        else metadata[[]]
    )
    tally = Tally(labels, counted(of_cell, results), len(kinds), hierarchy, list(groups.subsets))
    shares = [*tally.subsets(of), *tally.states(state_columns(results))]
    return compare(cells, groups, units, shares, _doubts(data, selection, key, used), progress)


def _batches_by_unit(batches: Batches, used: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """Units that were spread over the same lanes are in one batch."""
    sizes = pd.crosstab(unit, batches.codes[used])
    main = sizes.ge(sizes.max(axis=1) * MAIN_BATCH, axis=0).to_numpy()
    return np.array([" + ".join(batches.names[b] for b in sizes.columns[row]) for row in main], dtype=object)


def _by_unit(metadata: pd.DataFrame, name: str, used: np.ndarray, unit: np.ndarray) -> np.ndarray:
    column = metadata_column(metadata, name, "covariates").iloc[used]
    if missing := int(column.isna().sum()):
        raise GateforestError(
            f"The covariate '{name}' is missing for {missing:,} cells. Fill it in, or remove them."
        )
    if pd.api.types.is_numeric_dtype(column):
        if infinite := int(np.isinf(column.astype(float)).sum()):
            raise GateforestError(
                f"The covariate '{name}' is infinite for {infinite:,} cells. "
                "Replace those values, or remove the cells."
            )
        return column.astype(float).groupby(unit).mean().to_numpy()
    if column.groupby(unit).nunique().max() > 1:
        raise GateforestError(
            f"The covariate '{name}' differs within a sample. "
            "It must describe samples, or be a number to average."
        )
    return column.astype(str).groupby(unit).first().to_numpy(dtype=object)


def _doubts(data: Container, selection: Selection, key: str | None, used: np.ndarray) -> dict[str, str]:
    """For each subset of the run that wrote the labels, the batches of these cells where it is doubtful."""
    if key is None:
        return {}
    view = inspect(data, replace(selection, batch=None), key)
    batches = [view.cells.batches.names[code] for code in np.unique(view.cells.batches.codes[used])]
    trust = view.trust[view.trust["batch"].isin(batches)]
    return {str(s): ", ".join(own["batch"][own["verdict"] == DOUBTFUL]) for s, own in trust.groupby("subset")}


def _two(found: list[str], chosen: list[str] | None, column: str) -> list[str]:
    for name in chosen or ():
        if name not in found:
            raise GateforestError(
                f"The column '{column}' has no '{name}'.{suggestion(name, found)} It has {listing(found)}."
            )
    pair = found if chosen is None else chosen
    if len(pair) != 2 or pair[0] == pair[1]:
        raise GateforestError(
            f"Name two different `conditions` to compare, the control first. The column '{column}' has "
            f"{listing(found) or 'none'}."
        )
    return pair
