"""A hierarchy's gates on some cells, before training or after it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, wraps

import numpy as np
import pandas as pd

from ..classify import Model, Result
from ..classify.gating import SplitGates
from ..classify.gating.logic import Verdict
from ..classify.gating.sharing import with_those_of
from ..classify.gating.thresholds import Cuts
from ..classify.model import COLUMNS
from ..classify.outcome import STATUSES, sole_gate
from ..classify.prediction import restart, split_gates, trained_state_gates
from ..classify.rerun import replay
from ..classify.run import Run
from ..classify.states import state_cells
from ..classify.trust import JudgedSplit, judge_set_aside, trust_table
from ..classify.trust.verdicts import ABSENT
from ..data import Cells
from ..data.channels import Channel
from ..data.normalised import Normalised
from ..errors import GateforestError, listing
from ..hierarchy import Hierarchy, Subset, marker_terms
from ..tables import Row, table
from ..threads import repeatable


@dataclass(frozen=True)
class Gated:
    """One split's gates, and what they say of the parent's cells."""

    gates: SplitGates
    rows: np.ndarray
    verdicts: Verdict
    sole: np.ndarray
    """For each of `rows`, the position of the one gate that it passes, or -1."""

    @classmethod
    def of(cls, gates: SplitGates, rows: np.ndarray) -> Gated:
        verdicts = gates.verdicts(rows)
        return cls(gates, rows, verdicts, sole_gate(verdicts.value))


class View(ABC):
    """Each split is gated when a table first needs it, and only once."""

    def __init__(self, cells: Cells, hierarchy: Hierarchy) -> None:
        self.cells, self.hierarchy = cells, hierarchy
        self._gated: dict[str, Gated | None] = {}
        self._own: dict[str, SplitGates | None] = {}
        self.rows_of: dict[tuple[str, str], list[Row]] = {}
        """The rows of each table and split that were computed so far."""

    @property
    @abstractmethod
    def run(self) -> Run: ...

    def members(self, subset: Subset) -> np.ndarray:
        """The ascending positions of the subset's cells, those of the subsets below it included."""
        for state in self.hierarchy.states:
            if subset == (split := state.split):
                return state_cells(self.hierarchy, state, self._members)
            if subset in split.children:
                rows, gated = self.members(split), self.gated(split)
                return rows[gated.gates.passes(rows) == (subset.gate == state.gate)] if gated else rows[:0]
        return self._members(subset)

    @abstractmethod
    def _members(self, subset: Subset) -> np.ndarray: ...

    @abstractmethod
    def _split_gates(self, split: Subset) -> SplitGates | None:
        """With the thresholds that the split finds on its own."""

    @abstractmethod
    def _state_gates(self, split: Subset, shared: Cuts) -> SplitGates | None: ...

    @abstractmethod
    def _judge(self) -> pd.DataFrame: ...

    @cached_property
    def judged(self) -> pd.DataFrame:
        """The verdicts as a model stores them."""
        with repeatable(None):
            return self._judge()

    @property
    def trust(self) -> pd.DataFrame:
        """As a model's `trust`, for these cells."""
        return trust_table(self.judged, self.hierarchy)

    def errors(self) -> list[str]:
        """The mistakes that would stop `classify`."""
        return []

    def gated(self, split: Subset) -> Gated | None:
        """None for a split without usable gates."""
        if split.name not in self._gated:
            with repeatable(None):
                if split in self.hierarchy.splits:
                    own = self.own_gates(split)
                    gates = (
                        own.with_thresholds(self._shared(split, len(self.hierarchy.path(split.name))))
                        if own
                        else None
                    )
                else:
                    gates = self._state_gates(split, self._shared(split, len(self.hierarchy.splits)))
                self._gated[split.name] = Gated.of(gates, self.members(split)) if gates else None
        return self._gated[split.name]

    def own_gates(self, split: Subset) -> SplitGates | None:
        if split.name not in self._own:
            with repeatable(None):
                self._own[split.name] = self._split_gates(split)
        return self._own[split.name]

    def _shared(self, split: Subset, deepest: int) -> Cuts:
        """The thresholds of the split's markers, from the highest splits that name them."""

        def channels(of: Subset) -> set[Channel]:
            return {self.run.channels[t.marker] for child in of.children for t in marker_terms(child.gate)}

        shared: Cuts = {}
        splits, wanted = [self.hierarchy.root], channels(split)
        for _ in range(deepest + 1):
            naming = [self.own_gates(other) for other in splits if channels(other) & wanted]
            shared = with_those_of(shared, filter(None, naming))
            splits = [child for other in splits for child in other.children if child.children]
        return shared

    def splits(self, name: str | None = None) -> list[Subset]:
        """The split below that subset, or all splits."""
        return splits_of(self.hierarchy, name)

    def splits_and_states(self, name: str | None = None) -> list[Subset]:
        """A state has thresholds and gate counts, as a split does."""
        states = [state.split for state in self.hierarchy.states if name in (None, state.name)]
        return states if name and states else [*self.splits(name), *states]

    def chosen(self, split: Subset) -> np.ndarray:
        """For each of the split's members, the position of the subset that holds it, or -1."""
        position = np.full(len(self.cells), -1)
        for k, child in enumerate(split.children):
            position[self.members(child)] = k
        return position[self.members(split)]


def splits_of(hierarchy: Hierarchy, name: str | None) -> list[Subset]:
    return hierarchy.splits if name is None else [(hierarchy.root, *hierarchy.split_path(name))[-1]]


def title_of(hierarchy: Hierarchy, name: str) -> str:
    """How a split's parent is called in text."""
    return "All cells" if name == hierarchy.root.name else name


def count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


def by_split(columns: str) -> Callable[[Callable[[Gated], Iterator[Row]]], Callable[..., pd.DataFrame]]:
    """Turns the rows of one split into the table of a view, with `node` as its first column."""

    def decorate(rows: Callable[[Gated], Iterator[Row]]) -> Callable[..., pd.DataFrame]:
        @wraps(rows, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
        def whole(view: View, split: str | None = None) -> pd.DataFrame:
            found = []
            for node in view.splits_and_states(split):
                if (key := (rows.__name__, node.name)) not in view.rows_of:
                    gated = view.gated(node)
                    view.rows_of[key] = [(node.name, *row) for row in rows(gated)] if gated else []
                found += view.rows_of[key]
            return table(f"node {columns}", found)

        return whole

    return decorate


class Inspection(View):
    """`result` is what `model` said of `cells`. They may have been subset since."""

    def __init__(self, cells: Cells, model: Model, result: Result) -> None:
        super().__init__(cells, model.hierarchy)
        self.model, self.result = model, result
        self._known: dict[str, np.ndarray] = {}
        self.labels = result.columns[""].astype("category")
        self.trained_here = result.has_training_cells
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

    def _members(self, subset: Subset) -> np.ndarray:
        if subset.name not in self._known:
            self._known[subset.name] = self.result.members(subset)
        return self._known[subset.name]

    def _split_gates(self, split: Subset) -> SplitGates | None:
        return split_gates(self.run, self.model, split, self.members(split))

    def _state_gates(self, split: Subset, shared: Cuts) -> SplitGates:
        return trained_state_gates(self.run, self.model, shared, split, self.members(split))

    def _judge(self) -> pd.DataFrame:
        if self.trained_here and len(self.model.tables["trust"]):
            return self._recounted(self.model.tables["trust"])
        codes = -pd.Index(STATUSES).get_indexer(self.result.columns["_status"].astype(object))
        codes[self.members(self.hierarchy.root)] = 0
        found = list(judge_set_aside(self.run.data, self.hierarchy.root, codes))
        for split in self.splits():
            rows, gated = self.members(split), self.gated(split)
            decided = replay(self.result, self.hierarchy, split.name, rows)
            found += JudgedSplit(
                self.run.markers, split, gated.gates if gated else None, rows, decided
            ).verdicts()
        return table(COLUMNS["trust"], found)

    def _recounted(self, stored: pd.DataFrame) -> pd.DataFrame:
        """The training's verdicts, for the batches and cells that are still here."""
        names, codes = self.cells.batches.names, self.cells.batches.codes
        sizes = {
            (subset.name, name): size
            for subset in self.hierarchy.subsets
            for name, size in zip(
                names, np.bincount(codes[self.members(subset)], minlength=len(names)), strict=True
            )
        }
        kept = stored[stored["batch"].isin(names)].reset_index(drop=True)
        cells = np.array([sizes.get(key, 0) for key in zip(kept["subset"], kept["batch"], strict=True)], int)
        is_removed = (cells == 0) & (kept["cells"] > 0)
        kept.loc[is_removed, ["verdict", "reason"]] = ABSENT, "its cells were removed after the run"
        kept.loc[is_removed, ["topic", "advice", "edit"]] = ""
        return kept.assign(cells=cells)

    def __repr__(self) -> str:
        return f"gateforest inspection of {len(self.cells):,} labelled cells"
