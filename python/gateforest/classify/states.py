"""States: gates that cut across the subsets, judged once the cells have their labels."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from ..data import PROTEIN
from ..data.channels import META
from ..hierarchy import Hierarchy, Subset, marker_terms
from ..hierarchy.tree import State
from .gating import SplitGates
from .gating.joint import fit_split
from .gating.markers import MarkerValues
from .gating.thresholds import Cuts, hand_set
from .walk import Result


def state_cells(hierarchy: Hierarchy, state: State, members: Callable[[Subset], np.ndarray]) -> np.ndarray:
    """The cells that the state applies to."""
    within = [hierarchy.path(name)[-1] for name in state.within] or [hierarchy.root]
    return np.unique(np.concatenate([members(subset) for subset in within]))


def state_gates(
    markers: MarkerValues,
    split: Subset,
    rows: np.ndarray,
    known: Cuts | None = None,
    shared: Cuts | None = None,
) -> SplitGates:
    """Only antibodies get thresholds for each batch, since a whole batch may well be in the state.

    Other markers get one for all batches: from these cells, or else a model's, which are `shared`.
    """
    unstained = [markers.channels[term.marker] for term in marker_terms(split.children[0].gate)]
    unstained = [channel for channel in unstained if channel.modality not in (PROTEIN, META)]
    if shared is None:
        fitted = rows[markers.fitted[rows]]
        shared = fit_split(markers, split, fitted, pooled=True).cuts if unstained else {}
    cuts = {
        (channel, batch): cut
        for (channel, _), cut in shared.items()
        for batch, column in enumerate(channel.columns)
        if channel in unstained and column >= 0 and not hand_set(markers, split, channel, batch)
    }
    return SplitGates(markers, split, rows, cuts | (known or {}))


def with_states(
    hierarchy: Hierarchy, result: Result, gates_of: Callable[[Subset, np.ndarray], SplitGates]
) -> Result:
    """Adds a column for each state: true, false, or missing where it does not apply or is unmeasured."""
    columns = {}
    for state in hierarchy.states:
        rows, passed = state_cells(hierarchy, state, result.members), np.full(len(result.columns), np.nan)
        if not state.within:  # it asks nothing of the subset, so a doublet has it too
            rows = np.union1d(rows, np.flatnonzero(result.columns["_status"] == "doublet"))
        passed[rows] = gates_of(state.split, rows).passes(rows)
        columns[f"_is_{state.name}"] = pd.array(passed, dtype="Float64").astype("boolean")
    return replace(result, columns=result.columns.assign(**columns))
