"""States: gates that cut across the subsets, judged once the cells have their labels."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from ..data import PROTEIN
from ..data.channels import META
from ..errors import listing, warn
from ..hierarchy import And, Gate, Hierarchy, Not, Sign, Subset, marker_terms
from ..hierarchy.tree import State
from .gating import SplitGates
from .gating.markers import MarkerValues
from .gating.reading import read_split
from .gating.thresholds import Cuts, completed
from .walk import Result


def state_cells(hierarchy: Hierarchy, state: State, members: Callable[[Subset], np.ndarray]) -> np.ndarray:
    """The cells that the state applies to."""
    within = [hierarchy.path(name)[-1] for name in state.within] or [hierarchy.root]
    return np.unique(np.concatenate([members(subset) for subset in within]))


def state_gates(
    markers: MarkerValues, split: Subset, rows: np.ndarray, shared: Cuts, known: Cuts | None = None
) -> SplitGates:
    """A marker keeps the thresholds that the splits have `shared`, unless an earlier run's are `known`."""
    cuts: Cuts = {}
    shared = {key: replace(cut, centre=(cut.negative + cut.positive) / 2) for key, cut in shared.items()}
    for term in marker_terms(split.children[0].gate):
        channel = markers.channels[term.marker]
        if isinstance(term, Sign) and channel.modality != META:
            keys = [(channel, batch) for batch, column in enumerate(channel.columns) if column >= 0]
            found = {
                key: cut
                for key in keys
                if (cut := (known or {}).get(key) or cuts.get(key) or shared.get(key))
            }
            if len(found) < len(keys) or (
                term.sign == "++" and any(np.isnan(c.bright) for c in found.values())
            ):
                for key, cut in _read_alone(markers, term).items():
                    found[key] = found[key].with_bright(cut.bright) if key in found else cut
            cuts |= found
    return SplitGates(
        markers, split, rows, completed(markers, split, list({c: 0 for c, _ in cuts}), cuts) | (known or {})
    )


def _read_alone(markers: MarkerValues, term: Sign) -> Cuts:
    """From all cells, since a state's own may all be positive.

    Only antibodies get thresholds for each batch, since a whole batch may well be in the state.
    """
    channel, signs = markers.channels[term.marker], ("+", "-") if term.sign != "++" else ("++", "-")
    positive, negative = (Sign(term.marker, sign) for sign in signs)
    gates: list[Gate] = [
        positive,
        negative,
        *[And((Sign(term.marker, "+"), Not(positive)))] * (term.sign == "++"),
    ]
    split = Subset("", children=tuple(Subset(str(gate), gate) for gate in gates))
    pooled, batches = channel.modality != PROTEIN, range(len(channel.columns))
    cuts = read_split(markers, split, markers.usable_rows(None), pooled=pooled).cuts
    return {(channel, batch): cut for cut in cuts.values() for batch in batches} if pooled else cuts


def with_states(
    hierarchy: Hierarchy, result: Result, gates_of: Callable[[Subset, np.ndarray], SplitGates]
) -> Result:
    """Adds a column for each state: true, false, or missing where it does not apply or is unmeasured."""
    columns = {}
    for state in hierarchy.states:
        rows, passed = state_cells(hierarchy, state, result.members), np.full(len(result.columns), np.nan)
        if not state.within:  # it asks nothing of the subset, so a doublet has it too
            rows = np.union1d(rows, np.flatnonzero(result.columns["_status"] == "doublet"))
        gates = gates_of(state.split, rows)
        passed[rows] = gates.passes(rows)
        _warn_of_dead_antibodies(state, gates, rows[np.isnan(passed[rows])])
        columns[f"_is_{state.name}"] = pd.array(passed, dtype="Float64").astype("boolean")
    return replace(result, columns=result.columns.assign(**columns))


def _warn_of_dead_antibodies(state: State, gates: SplitGates, undecided: np.ndarray) -> None:
    data = gates.markers.data
    for marker in dict.fromkeys(term.marker for term in marker_terms(state.gate)):
        batches = np.intersect1d(gates.dead_batches(gates.markers.channels[marker]), data.batch[undecided])
        if names := [data.cells.batches.names[int(batch)] for batch in batches]:
            where = f" in {listing(names, 3)}" if len(data.cells.batches) > 1 else ""
            warn(
                f"{marker} is dead{where}, so the state '{state.name}' is missing for those cells. "
                f"Gate on another marker, or set the thresholds of {marker} by hand to use it anyway."
            )
