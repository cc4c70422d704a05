"""Clusters of the cells, found without the labels, and how well the hierarchy accounts for each."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from ...data.normalised import Normalised
from ...diagnostics.view import Inspection
from ...errors import GateforestWarning
from ...hierarchy import Subset
from ...neighbours import nearest
from ...reference import graph
from ...reference.graph.graphs import between, clusters

FAILS_GATE, MIXED, DISTINCT = "fails its gate", "mixed labels", "distinct"
LEAST_CELLS, EXPLAINED, HELD = 15, 0.5, 0.75
"""A cluster is explained if one leaf accounts for that share. Its parent must hold the share `HELD`."""
JOINED = 0.02
"""Two clusters are one population if that share of the smaller one's edges runs between them."""


@dataclass(frozen=True)
class Population:
    """Masks are over the sample."""

    cells: np.ndarray
    problem: str
    parent: Subset
    among: np.ndarray
    """The cells that the parent's split sees."""
    unexplained: float


def neighbour_graph(data: Normalised, threads: int) -> sp.csr_matrix:
    """Shared neighbours: weighted ones, or plain ones if there is a single modality."""
    embeddings = graph.embed(data, threads=threads)
    if len(embeddings) == 1:
        points = graph.side_by_side(embeddings)
        return graph.shared_graph(nearest(points, graph.DEFAULT_K, threads=threads).indices, threads)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", GateforestWarning)  # the run has told of cells that lack a modality
        return graph.shared_graph(graph.weighted_neighbours(embeddings, threads=threads).indices, threads)


class Accounts:
    """For each sampled cell, the deepest subset on its label's path whose gates it doesn't fail."""

    def __init__(self, view: Inspection, rows: np.ndarray, weights: np.ndarray) -> None:
        self.root, self.weights, self.batch = view.hierarchy.root, weights, view.cells.batches.codes[rows]
        deepest = np.full(len(view.cells), self.root.name, dtype=object)
        self.reason = view.result.columns["_status"].to_numpy(dtype=object, copy=True)
        for split in view.splits():
            members, chosen, gated = view.members(split), view.chosen(split), view.gated(split)
            failed = gated.gates.fails(members) if gated else np.zeros((1, len(split.children)), dtype=bool)
            for k, child in enumerate(split.children):
                own = (chosen == k) & (deepest[members] == split.name)
                fails = own & failed[:, k]
                deepest[members[own & ~fails]], self.reason[members[fails]] = child.name, FAILS_GATE
        self.deepest, self.reason = pd.Series(deepest[rows]), self.reason[rows]
        self.held = {
            node.name: self.deepest.isin([below.name for below in node.walk()]).to_numpy()
            for node in self.root.walk()
        }
        self.labelled = {node.name: np.isin(rows, view.members(node)) for node in self.root.walk()}
        self.leaves = [node for node in self.root.walk() if not node.children]
        self.at_leaf = self.deepest.isin([leaf.name for leaf in self.leaves]).to_numpy()

    def share(self, part: np.ndarray, cells: np.ndarray) -> float:
        return float(np.average(part[cells], weights=self.weights[cells]))

    def judged(self, cells: np.ndarray) -> Population:
        """A cluster that a leaf accounts for has that leaf as its parent, and is `DISTINCT` at most."""
        shares = {name: self.share(held, cells) for name, held in self.held.items()}
        leaf = max(self.leaves, key=lambda node: shares[node.name])
        unplaced = self.share(~self.at_leaf, cells)
        if shares[leaf.name] > EXPLAINED:
            return Population(cells, DISTINCT, leaf, self.held[leaf.name], 1 - shares[leaf.name])
        problem = MIXED
        if unplaced >= (1 - shares[leaf.name]) / 2:
            problem = str(pd.Series(self.reason[cells & ~self.at_leaf]).mode()[0])
        return self.placed(Population(cells, problem, self.root, cells, 1 - shares[leaf.name]))

    def placed(self, found: Population) -> Population:
        """Under the deepest split that its cells reach, since a new gate sees no others."""
        reached = [n for n in self.root.walk() if self.share(self.labelled[n.name], found.cells) >= HELD]
        parent = [node for node in reached if node.children or found.problem == DISTINCT][-1]
        problem = MIXED if found.problem == DISTINCT and parent.children else found.problem
        return replace(found, problem=problem, parent=parent, among=self.labelled[parent.name])

    def urgency(self, found: Population) -> tuple[bool, float]:
        """Many cells without a leaf come first, and more so where they are the whole cluster."""
        size = self.weights[found.cells].sum()
        if found.problem == DISTINCT:
            return False, size
        return True, size * self.share(~self.at_leaf, found.cells) ** 2


def populations(edges: sp.csr_matrix, accounts: Accounts, resolution: float, seed: int) -> list[Population]:
    """The badly explained clusters, worst first, and then those that stand apart within a leaf."""
    found = [accounts.judged(cells) for cells in _joined(edges, clusters(edges, resolution, seed), accounts)]
    found = sorted((own for own in found if own.cells.sum() >= LEAST_CELLS), key=accounts.urgency)[::-1]
    largest = {own.parent.name: own for own in reversed(found) if own.problem == DISTINCT}
    return [
        accounts.placed(own)
        for own in found
        if own.problem != DISTINCT or not (own is largest[own.parent.name] or _is_a_batch(own, accounts))
    ]


def _joined(edges: sp.csr_matrix, numbers: np.ndarray, accounts: Accounts) -> Iterator[np.ndarray]:
    """Modularity cuts a large population into pieces. Touching ones with one verdict are rejoined."""
    large = np.flatnonzero(np.bincount(numbers) >= LEAST_CELLS)
    verdicts = [accounts.judged(numbers == number) for number in large]
    kinds = np.array([f"{own.problem == MIXED} {own.parent.name}" for own in verdicts])
    links = between(edges, numbers)[large][:, large].toarray()
    volume = links.sum(axis=1)
    touching = (links >= JOINED * np.minimum.outer(volume, volume)) & (kinds[:, None] == kinds)
    count, groups = connected_components(touching, directed=False)
    for group in range(count):
        yield np.isin(numbers, large[groups == group])


def _is_a_batch(found: Population, accounts: Accounts) -> bool:
    """Whether the cluster is just the leaf's cells of some batches, which integration left apart."""
    inside, leaf = accounts.batch[found.cells], accounts.batch[found.among]
    size = accounts.batch.max() + 1
    taken = np.bincount(inside, minlength=size) / np.maximum(np.bincount(leaf, minlength=size), 1)
    return bool(taken[inside].mean() > HELD)
