"""What the data holds and the hierarchy lacks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data import PROTEIN
from ...data.cells import sampled
from ...data.normalised import Normalised, evenly
from ...diagnostics.view import Inspection
from ...errors import GateforestError
from ...reference import graph
from ...tables import Row, table
from ..panels.boxes import f_score
from .clusters import DISTINCT, MIXED, Accounts, Population, neighbour_graph, populations
from .suggestion import Suggester, Suggestion

MOST_CELLS, RESOLUTION, LEAST_CELLS = 12_000, 1.0, 50
MOST_FINDINGS, SHOWN_MARKERS, MARKING, GATEABLE = 12, 5, 0.7, 0.7
"""A marker has at least the AUROC `MARKING`. A cluster within a leaf counts if a gate's F1 is `GATEABLE`."""
DEFINING = 0.95
"""The AUROC from which an antibody stands for a lineage."""
FEW_MARKERS = 5
"""With fewer, clustering cuts even a single blob into pieces that a gate can tell apart."""
NOTHING = "No cluster suggests a missing subset."
_FINDINGS = (
    "finding:i cells:i problem unexplained:f labels antibodies genes parent gate precision:f recall:f overlap"
)


@dataclass(frozen=True)
class Audit:
    """Print it, or read its tables."""

    findings: pd.DataFrame
    markers: pd.DataFrame
    clusters: np.ndarray
    """For each cell, the number of its finding, 0 for none, or NaN if it was not among those clustered."""

    @property
    def scale(self) -> str:
        clustered, total = int((~np.isnan(self.clusters)).sum()), len(self.clusters)
        return (
            f"{clustered:,} cells were clustered without their labels. Sizes are among all {total:,} cells."
        )

    def __repr__(self) -> str:
        lines = [f"gateforest audit. {self.scale}"]
        for row in self.findings.itertuples():
            lines += [f"{row.finding}. {row.cells:,} cells, {row.problem}: {row.labels}"]
            lines += [f"   markers: {text}" for text in (row.antibodies, row.genes) if text]
            if row.gate:
                scores = f"precision {row.precision:.2f}, recall {row.recall:.2f}"
                shared = f"; overlaps {row.overlap}" * bool(row.overlap)
                lines += [f"   gate below {row.parent}: {row.gate}   ({scores}{shared})"]
                lines += [f"   and beside it, for the rest: not ({row.gate})"] * (row.problem == DISTINCT)
        return "\n".join(lines if len(self.findings) else [*lines, NOTHING])


def audit(
    view: Inspection,
    *,
    resolution: float = RESOLUTION,
    max_cells: int = MOST_CELLS,
    seed: int = 0,
    threads: int | None = None,
) -> Audit:
    rows, weights = _sample(view, max_cells)
    accounts = Accounts(view, rows, weights)
    clusters = np.full(len(view.cells), np.nan)
    clusters[rows] = 0
    findings: list[Row] = []
    markers: list[Row] = []
    with graph.repeatable(threads) as threads:
        data = Normalised(sampled(view.cells, rows), threads)
        found = populations(neighbour_graph(data, threads), accounts, resolution, seed)[:MOST_FINDINGS]
        suggester = Suggester(view.run, data, weights, found)
        if len(suggester.markers) < FEW_MARKERS:
            found = [own for own in found if own.problem != DISTINCT]
        found = _by_lineage(found, suggester, accounts)
        tried = data.side_by_side(lambda own: _described(own, suggester), found)
        for own, (ranked, gate) in zip(found, tried, strict=True):
            if gate is None:
                continue
            number = len(findings) + 1
            markers += [(number, *row) for row in ranked if abs(row[2] - 0.5) >= MARKING - 0.5]
            size = round(weights[own.cells].sum())
            described = own.problem, own.unexplained, _labels(view, rows, weights, own), *_names(ranked)
            findings.append((number, size, *described, own.parent.name, *gate))
            clusters[rows[own.cells]] = number
    columns = "finding:i modality feature auroc:f mean:f mean_rest:f"
    return Audit(table(_FINDINGS, findings), table(columns, markers), clusters)


def _described(found: Population, suggester: Suggester) -> tuple[list[Row], Suggestion | None]:
    """Its markers, and a gate unless it is not worth telling."""
    ranked, least = (
        sorted(suggester.ranked(found), key=lambda row: -row[2]),
        GATEABLE * (found.problem == DISTINCT),
    )
    gate = suggester.suggested(found, least) if any(_names(ranked)) else None
    return ranked, gate if gate and (not least or f_score(gate.precision, gate.recall) >= least) else None


def _by_lineage(found: list[Population], suggester: Suggester, accounts: Accounts) -> list[Population]:
    """Naive and memory B cells are two clusters, but one missing subset: one antibody marks both best."""
    joined: dict[object, Population] = {}
    for i, own in enumerate(found):
        antibodies = [(row[2], row[1]) for row in suggester.ranked(own, suggester.antibodies)]
        auroc, name = max(antibodies, default=(0, ""))
        key = (own.parent.name, name) if auroc >= DEFINING and own.problem not in (DISTINCT, MIXED) else i
        joined[key] = accounts.judged(joined[key].cells | own.cells) if key in joined else own
    return sorted(joined.values(), key=accounts.urgency, reverse=True)


def _sample(view: Inspection, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Cells, and how many each stands for. Those without a leaf matter most, and get up to a third."""
    members = view.members(view.hierarchy.root)
    members = members[~view.run.data.empty[members]]
    if len(members) < LEAST_CELLS:
        raise GateforestError(f"An audit needs {LEAST_CELLS} cells with counts, and has {len(members)}.")
    leaves = [subset.name for subset in view.hierarchy.subsets if not subset.children]
    placed, weights = view.labels.isin(leaves).to_numpy()[members], np.zeros(len(view.cells))
    unplaced = min((~placed).sum(), max(most // 3, most - placed.sum()))
    for part, quota in ((members[~placed], unplaced), (members[placed], most - unplaced)):
        batches = view.cells.batches.codes[part]
        for batch in np.unique(batches):
            own = part[batches == batch]
            drawn = evenly(own, int(np.ceil(quota * len(own) / len(part))))
            weights[drawn] = len(own) / len(drawn)
    return np.flatnonzero(weights), weights[weights > 0]


def _labels(view: Inspection, rows: np.ndarray, weights: np.ndarray, found: Population) -> str:
    sizes = pd.Series(weights[found.cells]).groupby(view.labels.to_numpy()[rows[found.cells]]).sum()
    shares = (sizes / sizes.sum()).nlargest(3)
    return ", ".join(f"{name} {share:.0%}" for name, share in shares.items() if share >= 0.05)


def _names(ranked: list[Row]) -> tuple[str, ...]:
    """The antibodies that are high in the cluster, and the other features that are."""
    high = [(modality == PROTEIN, name) for modality, name, auroc, *_ in ranked if auroc >= MARKING]
    return tuple(
        ", ".join([name for kind, name in high if kind == wanted][:SHOWN_MARKERS]) for wanted in (True, False)
    )
