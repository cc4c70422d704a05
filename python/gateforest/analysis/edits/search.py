"""Trying edits one after another, each on top of those that were kept."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...diagnostics.view import Inspection
from ...errors import GateforestError
from ...hierarchy import Hierarchy, marker_terms
from ...language import edit_line
from ...progress import DONE, Progress, Step
from ...tables import Row, table
from ...threads import repeatable
from .candidates import MIN_CELLS, Candidate, Edit, gate_edits, new_subsets
from .trial import Trials, best_agreement

MOST_TRIALS, MOST_NEW_SUBSETS = 12, 3
MIN_GAIN, MIN_GAIN_A_CHANGE = 0.005, 0.3
"""In agreement with the other features: for each cell, and for each label that changes."""
DISTINCTNESS, MAX_LOSS = 0.6, 0.05
"""A new subset needs the first share of the best agreement, and may take the second of another's cells."""


@dataclass(frozen=True, repr=False)
class Suggestions:
    """Print it, read `edits`, or `apply` them."""

    edits: pd.DataFrame
    hierarchies: list[Hierarchy]
    """With none of the edits, with the first, with the first two, and so on."""
    tried: int
    """How many edits were tried."""

    def apply(self, n: int | None = None) -> Hierarchy:
        """The hierarchy with the first `n` edits, or with all."""
        if n is not None and (isinstance(n, bool) or not isinstance(n, int | np.integer) or n < 0):
            raise GateforestError(f"`n` must be a whole number from 0, not {n!r}.")
        return self.hierarchies[: None if n is None else n + 1][-1]

    def __repr__(self) -> str:
        lines = []
        for number, row in enumerate(self.edits.itertuples(), 1):
            lines.append(f"{number}. '{row.subset}', about {row.cells:,} labels change: {row.reason}.")
            lines.append(f"   {edit_line(row.subset, row.gate, row.parent or None)}")
        if not self.tried and not lines:
            return "No edit of the gates was tried, since the data points to none."
        nothing = f"No edit of the gates helped ({self.tried} tried). Report a doubtful subset as its parent."
        return "\n".join(lines) or nothing


def suggest(view: Inspection, threads: int | None, progress: Progress) -> Suggestions:
    if view.model.settings.get("from_labels"):
        raise GateforestError(
            "This run was trained from `labels`, so no edit of a gate would change it. "
            "To mend the gates, classify without `labels`, and ask again."
        )
    with repeatable(threads) as cores:
        search = _Search(Trials(view, cores), view.hierarchy, progress)
        while search.trials_made < MOST_TRIALS and (candidate := search.next_candidate()):
            search.try_out(candidate)
        progress(Step("Looking for missing subsets", 0.8))
        for candidate in list(new_subsets(search.current, threads))[:MOST_NEW_SUBSETS]:
            search.try_out(candidate)
    progress(DONE)
    edits = table("subset gate cells:i reason parent", search.kept)
    return Suggestions(edits, search.hierarchies, search.trials_made)


class _Search:
    def __init__(self, trials: Trials, hierarchy: Hierarchy, progress: Progress) -> None:
        self.trials, self.progress, self.hierarchies = trials, progress, [hierarchy]
        self.current, self.trials_made = trials.run(hierarchy), 0
        self.kept: list[Row] = []
        self._tried: set[tuple[str, ...]] = set()

    def next_candidate(self) -> Candidate | None:
        return next((found for found in gate_edits(self.current) if found.fault not in self._tried), None)

    def try_out(self, candidate: Candidate) -> None:
        """Keeps the best of its edits, if that helps."""
        if candidate.fault in self._tried:
            return
        self._tried.add(candidate.fault)
        self.trials_made += len(candidate.edits)
        hierarchy, subsets = self.hierarchies[-1], {edit.subset for edit in candidate.edits}
        gates = [
            *(edit.gate for edit in candidate.edits),
            *(s.gate for s in hierarchy.subsets if s.name in subsets),
        ]
        ignored, helpful = [term.marker for gate in gates for term in marker_terms(gate)], []
        for edit in candidate.edits:
            self.progress(
                Step(f"Trying {edit.gate} for '{edit.subset}'", 0.8 * min(self.trials_made / MOST_TRIALS, 1))
            )
            tried = self.trials.run(edit.applied(hierarchy))
            changed = int((tried.labels.astype(object) != self.current.labels.astype(object)).sum())
            gain = self.trials.gain(self.current, tried, ignored)
            if self._helps(candidate, edit, tried, gain, changed):
                helpful.append((gain, edit, tried, changed))
        if helpful:
            _, edit, self.current, changed = max(helpful, key=lambda trial: trial[0])
            self.hierarchies.append(edit.applied(hierarchy))
            self.kept.append(
                (
                    edit.subset,
                    str(edit.gate),
                    round(changed * self.trials.scale),
                    edit.reason,
                    edit.parent or "",
                )
            )

    def _helps(self, candidate: Candidate, edit: Edit, tried: Inspection, gain: float, changed: int) -> bool:
        by_chance = max(MIN_GAIN * len(tried.cells), MIN_CELLS / 2)
        if edit.parent is None:
            return gain >= (
                -by_chance if candidate.is_plain_fault else max(by_chance, MIN_GAIN_A_CHANGE * changed)
            )
        size = len(tried.members(tried.hierarchy.path(edit.subset)[-1]))
        leaves = [subset for subset in self.current.hierarchy.subsets if not subset.children]
        return gain >= max(by_chance, DISTINCTNESS * size * best_agreement(size / len(tried.cells))) and all(
            len(tried.members(leaf)) >= (1 - MAX_LOSS) * len(self.current.members(leaf)) - 2
            for leaf in leaves
        )
