"""Edits of a hierarchy that the data gives a reason to try."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...classify.antibodies import DEAD, FAINT
from ...classify.contradictions import contradictions
from ...classify.gating.reduction import wanted_positive, without
from ...classify.trust.faults import replaced
from ...classify.trust.verdicts import DOUBTFUL
from ...diagnostics.view import Gated, Inspection
from ...errors import GateforestError, listing
from ...hierarchy import And, Gate, Hierarchy, Sign, marker_terms, parse_gate
from ..audit.clusters import DISTINCT, MIXED
from ..audit.findings import GATEABLE, audit
from ..panels.boxes import f_score

MIN_CELLS, MIN_SHARE = 20, 0.005
"""Of the cells, the fewest that an edit must concern."""


class Edit(NamedTuple):
    subset: str
    gate: Gate
    reason: str
    parent: str | None = None
    """Where to add the subset, if it is a new one."""

    def applied(self, hierarchy: Hierarchy) -> Hierarchy:
        if self.parent is None:
            return hierarchy.set_gate(self.subset, self.gate)
        return hierarchy.add_subset(self.subset, self.gate, parent=self.parent)


class Candidate(NamedTuple):
    """Edits that would mend one fault, of which at most one is kept."""

    fault: tuple[str, ...]
    """The same for the same fault in a later hierarchy."""
    cells: float
    edits: list[Edit]
    is_plain_fault: bool = False
    """Whether the gate is wrong on its face, so that an edit need only do no harm."""


def gate_edits(view: Inspection) -> list[Candidate]:
    """Plain faults first, and among equals those that concern most cells."""
    found: list[Candidate] = []
    for gated in filter(None, map(view.gated, view.splits())):
        if len(gated.rows):
            found += [*_contradicted(gated), *_weak_markers(view, gated), *_overlaps(gated)]
    least = max(MIN_CELLS, MIN_SHARE * len(view.cells))
    found = [candidate for candidate in found if candidate.edits and candidate.cells >= least]
    return sorted(
        found, key=lambda candidate: (not candidate.is_plain_fault, -candidate.cells, candidate.fault)
    )


def new_subsets(view: Inspection, threads: int | None) -> Iterator[Candidate]:
    """The audit's clusters of cells that lack a leaf and that a gate can catch."""
    try:
        findings = audit(view, threads=threads).findings
    except GateforestError:  # too few cells or features to cluster
        return
    for row in findings[~findings["problem"].isin([DISTINCT, MIXED]) & (findings["gate"] != "")].itertuples():
        gate = parse_gate(row.gate)
        name = f"{(row.antibodies or row.genes).split(', ')[0]}+ cells"
        is_new = name not in [subset.name for subset in view.hierarchy.gated]
        if is_new and not row.overlap and f_score(row.precision, row.recall) >= GATEABLE:
            reason = f"a cluster of cells has no subset, and is high in {row.antibodies or row.genes}"
            yield Candidate((name,), row.cells, [Edit(name, gate, reason, row.parent)])


def _contradicted(gated: Gated) -> Iterator[Candidate]:
    for found in contradictions(gated.gates):
        if found.subset.gate and (gate := without(found.subset.gate, found.term)):
            edit = Edit(found.subset.name, gate, found.reason)
            yield Candidate((edit.subset, str(found.term)), found.share * len(gated.rows), [edit], True)


def _weak_markers(view: Inspection, gated: Gated) -> Iterator[Candidate]:
    gates, names, trust = gated.gates, view.cells.batches.names, view.trust
    markers, doubtful = gates.markers, set(trust["subset"][trust["verdict"] == DOUBTFUL])
    for subset, gate in zip(gates.split.children, gates.gates, strict=True):
        named = {gates.channel(term): term for term in marker_terms(gate) if isinstance(term, Sign)}
        for channel, term in named.items():
            verdicts = {
                b: markers.verdict(channel, b)
                for b in range(len(names))
                if (channel, b) not in markers.estimated
            }
            verdict = DEAD if DEAD in verdicts.values() else FAINT
            batches = [batch for batch in verdicts if verdicts[batch] == verdict]
            if not batches or (verdict == FAINT and subset.name not in doubtful):
                continue
            where = f" in {listing([names[batch] for batch in batches], 3)}" * (len(names) > 1)
            fault = f"{term.marker} is {verdict}{where}"
            others = markers.stand_ins(channel, range(len(names)))
            others = [other for other in others if markers.channels[other] not in named]
            edits = [
                Edit(
                    subset.name,
                    replaced(gates, gate, term.marker, other),
                    f"{fault}, and {other} stands in for it",
                )
                for other in others[:1] + others[1:][-1:]
            ]
            if verdict == DEAD and not edits and wanted_positive(shorter := without(gate, term)) and shorter:
                edits = [
                    Edit(subset.name, shorter, f"{fault}, and the other terms find the cells without it")
                ]
            # Without a marker that it needs, the subset's present size says nothing of its true one.
            rows = gated.rows if verdict == DEAD and term.sign != "-" else view.members(subset)
            cells = int(np.isin(markers.data.batch[rows], batches).sum())
            yield Candidate((subset.name, str(term)), cells, [edit for edit in edits if edit.gate != gate])


def _overlaps(gated: Gated) -> Iterator[Candidate]:
    gates, passes = gated.gates, gated.verdicts.value == 1
    subsets = gates.split.children
    for pair in combinations(range(len(subsets)), 2):
        edits, shared = [], passes[:, pair].all(axis=1)
        if shared.sum() < max(MIN_CELLS, 0.1 * passes[:, pair].sum(axis=0).min()):
            continue
        for loser, winner in (pair, pair[::-1]):
            gate, rival = gates.gates[loser], subsets[winner].name
            named = {gates.channel(term) for term in marker_terms(gate)}
            terms = [
                t
                for t in marker_terms(gates.gates[winner])
                if isinstance(t, Sign) and gates.channel(t) not in named
            ]
            held = [t for t in terms if np.mean(gates.truth(t, gated.rows[shared]) == 1) > 0.9]
            for term in sorted(held, key=lambda term: term.sign == "-")[:1]:
                opposite = Sign(term.marker, "+" if term.sign == "-" else "-")
                reason = f"its gate also catches cells of '{rival}', which {opposite} keeps out"
                edits.append(
                    Edit(
                        subsets[loser].name,
                        And((*(gate.terms if isinstance(gate, And) else [gate]), opposite)),
                        reason,
                    )
                )
        yield Candidate(tuple(subsets[k].name for k in pair), shared.sum(), edits, True)
