"""Labelled cells, with the model that labelled them."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..classify import Model, Result
from ..classify.prediction import restart, split_gates
from ..classify.run import Run
from ..data import Cells
from ..data.normalised import Normalised
from ..errors import GateforestError, listing
from ..hierarchy import Subset
from .view import Gated, View


class Inspection(View):
    """`result` is what `model` said of `cells`. They may have been subset since."""

    def __init__(self, cells: Cells, model: Model, result: Result) -> None:
        super().__init__(cells, model.hierarchy)
        self.model, self.result = model, result
        self.labels = result.columns[""].astype("category")
        self.trained_here = bool(result.roles.isin(["trained", "evaluation"]).to_numpy().any())
        """Whether these are the model's own training cells, as opposed to cells that it was applied to."""
        known = model.settings["batches"]
        if self.trained_here and (unknown := [name for name in cells.batches.names if name not in known]):
            raise GateforestError(
                f"These cells were classified in the batches {listing(known)}, and are now read as "
                f"{listing(unknown)}. Give the `batch` that they were classified with."
            )

    @cached_property
    def run(self) -> Run:
        model = self.model
        if self.trained_here:  # a training batch keeps its thresholds, even if cells were removed from it
            batches = dict(zip(self.cells.batches.names, Normalised(self.cells).fingerprints(), strict=True))
            model = replace(model, settings={**model.settings, "batches": batches})
        return restart(self.cells, model)

    def labels_at(self, level: int | None) -> np.ndarray:
        """Each cell's label at that depth, or its deepest."""
        if level is not None and f"_l{level}" not in self.result.columns:
            deepest = max(len(self.hierarchy.path(subset.name)) for subset in self.hierarchy.subsets)
            raise GateforestError(f"`level` must be a whole number from 1 to {deepest}, not {level!r}.")
        return self.result.columns["" if level is None else f"_l{level}"].to_numpy(dtype=object)

    def members(self, subset: Subset) -> np.ndarray:
        if subset.name == self.hierarchy.root.name:
            return np.flatnonzero(self.result.roles[subset.name].notna())
        return np.flatnonzero(self.labels.isin([below.name for below in subset.walk()]))

    def _gate(self, split: Subset) -> Gated | None:
        rows = self.members(split)
        gates = split_gates(self.run, self.model, split, rows)
        return None if gates is None else Gated.of(gates, rows)

    def __repr__(self) -> str:
        return f"gateforest inspection of {len(self.cells):,} labelled cells"
