"""A hierarchy's gates on the data, before any training."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ..classify.adaptation import fitted_to
from ..classify.gating import MarkerValues, SplitGates
from ..classify.gating.thresholds import HAND_SET, Cuts, hand_set
from ..classify.model import COLUMNS
from ..classify.outcome import STRAY, UNMEASURED, by_gates, set_aside
from ..classify.registration import Registration
from ..classify.run import Run
from ..classify.states import state_gates
from ..classify.trust import JudgedSplit, judge_set_aside
from ..data import Cells
from ..data.channels import bare_modality, check_settings
from ..data.screened import Screened
from ..errors import GateforestError
from ..hierarchy import Hierarchy, Marker, Subset, edits, marker_terms, parse_marker
from ..hierarchy.document import Node
from ..progress import Progress, silent
from ..tables import table
from ..threads import usable_cores
from . import counts
from .attention import attention
from .densities import separation, shown_numbers, thresholds
from .matching import ForgivingChannels, matches
from .summary import summary
from .view import Gated, View


class Check(View):
    """What the gates catch. Print it, read its tables, or give it to a plot.

    A split sees the cells that passed its parent's gate. In `classify` it also gets those that the forest
    above adds, so below the top split counts rise and automatic thresholds move a little.
    """

    def __init__(self, run: Run) -> None:
        super().__init__(run.data.cells, run.markers.hierarchy)
        self._run = run
        self._found: dict[str, tuple[tuple, Cuts]] = {}
        self._parents = {child.name: split for split in self.hierarchy.splits for child in split.children}
        self._errors: dict[str, str] = {}

    @classmethod
    def start(
        cls,
        cells: Cells,
        hierarchy: Hierarchy,
        *,
        registration: str = "landmark",
        progress: Progress = silent,
    ) -> Check:
        data = Screened(cells, threads=usable_cores())
        return cls(_start(data, fitted_to(data, hierarchy, progress).hierarchy, registration))

    @property
    def run(self) -> Run:
        return self._run

    matches = property(matches, doc="The feature that each marker was matched to, or the problem.")
    separation = property(separation, doc="How well each marker separates, by split and batch.")
    thresholds = property(thresholds, doc="Each marker's thresholds, by split and batch.")
    gate_counts = property(counts.gate_counts, doc="The cells that each gate catches in each batch.")
    term_losses = property(counts.term_losses, doc="The ungated cells that each term alone keeps out.")
    overlaps = property(counts.overlaps, doc="The pairs of sibling gates that share cells.")

    @property
    def attention(self) -> pd.DataFrame:
        """What deserves a look, worst first."""
        return attention(self)

    @property
    def ok(self) -> bool:
        """Whether every marker, gate and setting of the hierarchy can be used on this data."""
        return not self.errors()

    def errors(self) -> list[str]:
        found = [problem for problem in matches(self)["problem"].unique() if problem]
        found += [f"The subset '{s.name}' has no gate." for s in self.hierarchy.subsets if s.gate is None]
        try:
            check_settings(self.run.channels, self.hierarchy)
        except GateforestError as error:
            found.append(str(error))
        splits = [self.hierarchy.root]
        while splits:  # those of one depth don't bear on each other
            self.run.data.side_by_side(self.own_gates, splits, 2)
            self.run.data.side_by_side(self.gated, splits, 2)
            splits = [child for split in splits for child in split.children if child.children]
        unusable = [split.name for split in self.splits_and_states() if self.gated(split) is None]
        return list(dict.fromkeys([*found, *filter(None, map(self._errors.get, unusable))]))

    def errors_at(self, name: str) -> list[str]:
        """Those of one split's gates."""
        split = self.splits(name)[0]
        self.gated(split)
        found = [self.problem_of(child) for child in split.children]
        return [error for error in (*found, self._errors.get(split.name)) if error]

    def problem_of(self, subset: Subset) -> str:
        """Why its gate can't be used, or nothing."""
        if subset.gate is None:
            return f"The subset '{subset.name}' has no gate."
        problems = matches(self).set_index("marker")["problem"]
        named = [str(term.marker) for term in marker_terms(subset.gate)]
        return " ".join(dict.fromkeys(filter(None, problems[problems.index.isin(named)])))

    def _members(self, subset: Subset) -> np.ndarray:
        if (parent := self._parents.get(subset.name)) is None:
            return np.flatnonzero(~self.run.data.empty)
        if (gated := self.gated(parent)) is None:
            return np.empty(0, dtype=np.intp)
        return gated.rows[gated.sole == [child.name for child in parent.children].index(subset.name)]

    def edited(self, hierarchy: Hierarchy) -> Check:
        """The check of a changed hierarchy, on the data that is already read.

        While a split's gates stay the same, so do its automatic thresholds: moving one threshold moves no
        other. `classify` would find them anew, so save `pinned` to get what is shown.
        """
        earlier = self.run.markers
        markers = _for_hierarchy(self.run, hierarchy)
        check = Check(replace(self.run, markers=markers))
        if hierarchy.markers == self.hierarchy.markers and markers.estimated == earlier.estimated:
            check._found = dict(self._found)
        return check

    def pinned(self, split: str) -> Hierarchy:
        """The hierarchy with that split's thresholds set by hand as shown, except for failed stains."""
        hierarchy, gated = self.hierarchy, self.gated(self.splits(split)[0])
        return with_thresholds(hierarchy, split, shown_numbers(gated) if gated else ())

    def _split_gates(self, split: Subset) -> SplitGates | None:
        gates = self._checked(split, partial(SplitGates, self.run.markers, split, self.members(split)))
        if gates is not None:
            gates.final.clear()  # they were this split's own
        return gates

    def _state_gates(self, split: Subset, shared: Cuts) -> SplitGates | None:
        def gates_with(known: Cuts) -> SplitGates:
            return state_gates(self.run.markers, split, self.members(split), known | shared)

        return self._checked(split, gates_with)

    def _checked(self, split: Subset, gates_with: Callable[[Cuts], SplitGates]) -> SplitGates | None:
        """`gates_with` takes the cuts that were found before the last edit."""
        gates = tuple(child.gate for child in split.children)
        if None in gates:
            return None
        earlier, cuts = self._found.get(split.name, ((), {}))
        try:
            found = gates_with(_still_valid(self.run.markers, split, cuts) if earlier == gates else {})
        except GateforestError as error:
            self._errors[split.name] = str(error)
            return None
        self._found[split.name] = gates, found.cuts
        return found

    def _judge(self) -> pd.DataFrame:
        data, root = self.run.data, self.hierarchy.root
        found = list(judge_set_aside(data, root, set_aside(data, np.zeros(len(self.cells), dtype=bool))))
        parts = [table(COLUMNS["trust"], found)]
        usable = list(filter(None, map(self.gated, self.splits() if self.ok else ())))
        parts += data.side_by_side(lambda gated: _foreseen(gated, data), usable)
        return pd.concat(parts, ignore_index=True)

    def __repr__(self) -> str:
        return summary(self)


def _foreseen(gated: Gated, data: Screened) -> pd.DataFrame:
    """The verdicts on the cells that the reader saw, which a forest would learn from."""
    decided, shares = by_gates(gated.verdicts), gated.gates.memberships(gated.rows)
    placed = shares.any(axis=1) & (decided.choice != UNMEASURED)
    best = shares[placed].argmax(axis=1)
    decided.choice[placed] = np.where(best < len(gated.gates.gates), best, STRAY)
    decided.probabilities[placed] = shares[placed, :-1]
    batches = data.batch[gated.rows]
    drawn = shares.any(axis=1)
    drawn |= (decided.choice == UNMEASURED) | ~np.isin(batches, batches[drawn])
    rows = JudgedSplit(
        gated.gates.markers, gated.gates.split, gated.gates, gated.rows[drawn], decided.of(drawn)
    ).verdicts()
    found, names = table(COLUMNS["trust"], rows), data.cells.batches.names
    scales = (
        found["batch"].map({names[b]: 1 / drawn[batches == b].mean() for b in np.unique(batches)}).fillna(1)
    )
    return found.assign(
        **{name: (found[name] * scales).round().astype("int64") for name in ("cells", "stake")}
    )


def with_thresholds(
    hierarchy: Hierarchy, split: str, thresholds: Iterable[tuple[str, str, Sequence[float]]]
) -> Hierarchy:
    """Sets each (marker, batch, numbers) in one edit, since every edit checks and writes the whole file."""
    path, rows = hierarchy.split_path(split), list(thresholds)

    def edit(top: Node) -> None:
        for marker, batch, numbers in rows:
            edits.set_thresholds(top, path, parse_marker(marker), numbers, batch)

    return hierarchy.edited(edit) if rows else hierarchy


def _start(data: Screened, hierarchy: Hierarchy, registration: str) -> Run:
    if data.empty.all():
        raise GateforestError("No cell has any counts, so there is nothing to check.")
    names, bare = data.cells.batches.names, bare_modality(list(data.cells.modalities))
    channels = ForgivingChannels(data, hierarchy.markers, names, bare)
    return Run.start(channels, hierarchy, data.usable, registration=registration)


def _for_hierarchy(run: Run, hierarchy: Hierarchy) -> MarkerValues:
    """Reuses the values wherever an edit can't change them, so that dragging a line stays quick."""
    earlier = run.markers
    old, method = earlier.hierarchy, earlier.registration.method if earlier.registration else "none"
    named = list(dict.fromkeys(term.marker for term in hierarchy.terms))
    # A failed stain is estimated unless the marker has settings, and the estimate rests on the landmarks.
    before, now, moved = _set_by_hand(old), _set_by_hand(hierarchy), hierarchy.landmarks != old.landmarks
    estimates_change = before - now or (earlier.estimated and (moved or before != now))
    if hierarchy.markers != old.markers or set(named) - set(earlier.markers) or estimates_change:
        return _start(run.data, hierarchy, method).markers
    markers = copy(earlier)
    markers.hierarchy, markers.markers = hierarchy, named
    if moved and earlier.registration:
        markers.registration = Registration(earlier.channels, hierarchy, method=method, fitted=earlier.fitted)
    return markers


def _set_by_hand(hierarchy: Hierarchy) -> set[tuple[Marker, str | None]]:
    return {(m, batch) for layer in hierarchy.by_hand for m, own in layer.items() for batch, _ in own.items()}


def _still_valid(markers: MarkerValues, split: Subset, cuts: Cuts) -> Cuts:
    """Gating takes hand-set numbers from the hierarchy, so only a cut that is no longer hand-set is stale."""
    return {
        key: replace(cut, source=HAND_SET) if given else cut
        for key, cut in cuts.items()
        if (given := hand_set(markers, split, *key)) or cut.source != HAND_SET
    }
