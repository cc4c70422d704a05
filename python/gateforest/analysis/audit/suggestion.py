"""The markers of a cluster, and a gate for it that was tried in the hierarchy."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...classify.gating import MarkerValues, SplitGates
from ...classify.gating.thresholds import Cuts
from ...classify.run import Run
from ...data import PROTEIN, RNA
from ...data.channels import Channels
from ...data.modality import row_blocks
from ...data.normalised import Normalised, evenly
from ...diagnostics.ranking import column_means, rank_sum
from ...diagnostics.view import Gated
from ...hierarchy import And, Compare, Gate, Marker, Not, Sign, Subset, marker_terms
from ...reference.graph.features import shared_features
from ...tables import Row
from ..panels.boxes import Box, BoxSearch, as_gate, f_score, precision_recall
from ..panels.candidates import compared_values, usable_antibodies
from .clusters import Population

SCREENED, MOST_TERMS, RANKED_CELLS, FITTED_CELLS = 15, 4, 1000, 3000
SEARCHED_CELLS = 500, 2500
"""Of the cluster, and of the rest."""
TERM_GAIN, GENE_GAIN, NUMBER_GAIN = 0.015, 0.1, 0.1
"""What a further term, the use of genes, and numbers in place of signs must each add to the F score."""
PURE = 0.5
"""The beta that judges a gate. It only has to catch the clear cells, since a forest finds the rest."""


class Suggestion(NamedTuple):
    gate: str
    precision: float
    recall: float
    overlap: str
    """The siblings whose gates also catch many of the cluster's cells."""


class Suggester:
    """Works on a sample, with the registration of the whole run."""

    def __init__(self, run: Run, data: Normalised, weights: np.ndarray, found: Sequence[Population]) -> None:
        self.hierarchy, self.registration = run.markers.hierarchy, run.markers.registration
        self.channels = Channels(data, self.hierarchy.markers, run.channels.setting_names, run.channels.bare)
        self.weights = weights
        self.markers = usable_antibodies(self.channels)
        self.antibodies = len(self.markers)
        for name in data.cells.modalities:
            if name != PROTEIN and found:
                self.markers += _screened(data, name, found)
        self.values = compared_values(self.channels, self.hierarchy, self.registration, self.markers)

    def ranked(self, found: Population, most: int | None = None) -> Iterator[Row]:
        """Modality, feature, AUROC and the two means, against the parent's other cells. Antibodies lead."""
        masks = found.cells, found.among & ~found.cells
        sides = [self.values[evenly(np.flatnonzero(mask), RANKED_CELLS), :most] for mask in masks]
        inside = np.arange(sum(map(len, sides))) < len(sides[0])
        numbers = rank_sum(*sides)[0], *column_means(np.vstack(sides), np.array([inside, ~inside]))
        for marker, auroc, own, rest in zip(self.markers[:most], *numbers, strict=True):
            if not np.isnan(auroc):
                yield self.channels.modality(marker), marker.name, auroc, own, rest

    def suggested(self, found: Population, least: float) -> Suggestion | None:
        """Signs, whose thresholds follow each batch, unless they fail where numbers work.

        None if a subset of the parent asks for all of those markers already, or if not even the best numbers
        reach the F1 `least`.
        """
        box, best = self._box(found)
        if best < least:
            return None
        if not box:
            return Suggestion("", np.nan, np.nan, "")
        box = tuple(sorted(box, key=lambda bound: not bound.above))
        signs = tuple(Sign(self.markers[bound.column], "+" if bound.above else "-") for bound in box)
        if any(self._wishes(signs) <= self._wishes(marker_terms(own.gate)) for own in found.parent.children):
            return None
        plain, cuts = self._tried(found, And(signs) if len(signs) > 1 else signs[0], {})
        if (score := f_score(plain.precision, plain.recall, PURE) + NUMBER_GAIN) >= 1:
            return plain
        exact, _ = self._tried(found, as_gate(box, self.markers), cuts)
        return exact if f_score(exact.precision, exact.recall, PURE) > score else plain

    def _wishes(self, terms: Iterable[Sign | Compare]) -> set[tuple[str, tuple[int, ...], bool]]:
        signs = [(self.channels[term.marker], term.sign) for term in terms if isinstance(term, Sign)]
        return {(channel.modality, channel.columns, sign == "-") for channel, sign in signs}

    def _box(self, found: Population) -> tuple[Box, float]:
        """Of antibodies alone, unless other features do much better. And its F1."""
        best: Box = ()
        most = -np.inf
        for width in dict.fromkeys([self.antibodies, len(self.markers)]):
            usable = found.among & ~np.isnan(self.values[:, :width]).any(axis=1)
            sides = [np.flatnonzero(usable & side) for side in (found.cells, ~found.cells)]
            if width and all(map(len, sides)) and most + GENE_GAIN < 1:
                drawn = [evenly(side, cap) for side, cap in zip(sides, SEARCHED_CELLS, strict=True)]
                rows, sizes = np.concatenate(drawn), [len(own) for own in drawn]
                stands_for = np.repeat(np.divide([len(side) for side in sides], sizes), sizes)
                search = BoxSearch(self.values[rows, :width], self.weights[rows] * stands_for)
                *_, box = search.boxes(found.cells[rows], MOST_TERMS, TERM_GAIN)
                if (score := search.score(box, found.cells[rows])) >= most + GENE_GAIN:
                    best, most = box, score
        return best, max(most, 0)

    def _tried(self, found: Population, gate: Gate, known: Cuts) -> tuple[Suggestion, Cuts]:
        """As the last subset of its parent. Below a leaf it needs a sibling, for the rest of the leaf."""
        siblings = [child for child in found.parent.children if child.gate is not None]
        new = [replace(found.parent, gate=own, children=()) for own in [Not(gate)] * (not siblings) + [gate]]
        split = replace(found.parent, children=(*(replace(own, children=()) for own in siblings), *new))
        hierarchy = replace(self.hierarchy, root=replace(split, gate=None), states=())
        markers = MarkerValues(self.channels, hierarchy, self.registration, ~self.channels.data.empty)
        rows = np.flatnonzero(found.among)
        gated, wanted = (
            Gated.of(SplitGates(markers, split, evenly(rows, FITTED_CELLS), known), rows),
            found.cells[rows],
        )
        scores = precision_recall(gated.verdicts.value[:, -1] == 1, wanted, self.weights[rows])
        return Suggestion(
            str(gate), *scores, _overlapping(siblings, gated.verdicts.value[wanted])
        ), gated.gates.cuts


def _overlapping(siblings: Sequence[Subset], verdicts: np.ndarray) -> str:
    passing = verdicts[verdicts[:, -1] == 1] == 1
    return ", ".join(own.name for k, own in enumerate(siblings) if passing[:, k].sum() > len(passing) / 5)


def _screened(data: Normalised, name: str, found: Sequence[Population]) -> list[Marker]:
    """For each cluster, the features of a wide modality whose mean stands out most."""
    sides = np.array([[own.cells, own.among & ~own.cells] for own in found]) & data.present(name)
    shares = (sides / np.maximum(sides.sum(axis=2, keepdims=True), 1)).reshape(-1, len(data.cells))
    everyone, columns = np.arange(len(data.cells)), shared_features(data, name)
    means = sum(
        shares[:, part] @ data.read_sparse(name, everyone[part]) for part in row_blocks(len(everyone))
    )
    own, rest = np.asarray(means)[::2, columns], np.asarray(means)[1::2, columns]
    excess = (own - rest) / np.sqrt(np.abs(own) + np.abs(rest) + 0.1) if name == RNA else own - rest
    best = np.unique(np.argsort(-excess, axis=1, kind="stable")[:, :SCREENED])
    return [Marker(data.cells.modalities[name].features[i], name) for i in columns[best]]
