"""The network applied to one batch at one split. It gives the cells' probabilities and the thresholds."""

from typing import NamedTuple

import numpy as np

from ...data import PROTEIN, RNA
from ...data.channels import META, Channel
from ...hierarchy import Compare, Sign, Subset, marker_terms
from .borders import refined, sharpened
from .logic import UNKNOWN, evaluate
from .markers import MarkerValues
from .reader import network
from .reader.circuit import circuit_of
from .reduction import without_markers
from .sample import Stain, chosen_cells, sample_of
from .thresholds import Cut, Cuts, given_truth

CELLS_TO_TRUST_A_LEVEL = 10
SURE_STATE, MAX_CELLS_PER_SURE_CELL = 0.9, 10
Input = Stain | Compare
"""What the network takes for a marker."""


class BatchReading(NamedTuple):
    batch: int
    share: float
    """The parent's share of the batch."""
    rows: np.ndarray
    memberships: np.ndarray
    """`rows` by subsets, with a last column for strays."""
    channels: list[Channel]
    values: np.ndarray
    """`rows` by `channels`."""
    others: np.ndarray
    """`rows` by the principal components of the features that no gate names."""


class Levels(NamedTuple):
    """Where a marker's negative and positive cells lie in one batch."""

    stain: Stain
    negative: float
    positive: float
    certainty: float = 1.0
    """That the batch has cells of both kinds."""
    share: float = 0.0
    """Of the cells that are positive, or 0 if it is not known."""
    likeness: float = 1.0
    """How much the batch's staining is like that of the batch that is being read."""

    def moved(self, shift: float, likeness: float) -> Levels:
        """For a batch whose antibodies have `shift` more background."""
        if self.stain[0].modality != PROTEIN:
            return self
        return self._replace(
            negative=self.negative + shift, positive=self.positive + shift, likeness=likeness
        )


class BatchReader:
    """For cells of one batch with the same markers. Making it runs the rounds that need no other batch."""

    def __init__(self, markers: MarkerValues, split: Subset, rows: np.ndarray, sample_size: int) -> None:
        self.markers, self.split = markers, split
        # Cells that are pooled from small batches are read as if they were all in the largest.
        sizes, names = np.bincount(markers.data.batch[rows]), markers.data.cells.batches.names
        self.batch = min(range(len(sizes)), key=lambda batch: (-sizes[batch], names[batch]))
        gates = [child.gate for child in split.children if child.gate is not None]
        terms = sorted({term for gate in gates for term in marker_terms(gate)}, key=str)
        terms = [term for term in terms if not markers.lacks(markers.channels[term.marker], rows[:1])[0]]
        usable = enumerate(without_markers(gates, {term.marker for term in terms}, markers.is_dead))
        # Sorted, so that the order of siblings can't affect even the rounding.
        self.gates = dict(sorted(((k, gate) for k, gate in usable if gate), key=lambda pair: str(pair[1])))
        channels = dict.fromkeys(markers.channels[term.marker] for term in terms)
        self.channels = [channel for channel in channels if channel.modality != META]
        self.can_read = bool(self.gates and self.channels)
        if not self.can_read:
            return
        named = list(dict.fromkeys(map(self._input, terms)))
        self.stains = [(channel, False) for channel in self.channels]
        self.stains += [key for key in named if not isinstance(key, Compare) and key[1]]
        comparisons = [key for key in named if isinstance(key, Compare)]
        self.inputs: list[Input] = [*self.stains, *comparisons]
        places = {term: self.inputs.index(self._input(term)) for term in terms}
        self.circuit = circuit_of(list(self.gates.values()), places.__getitem__, len(self.inputs))
        batch_sizes = (len(markers.usable_rows(batch)) for batch in np.flatnonzero(sizes).tolist())
        self.share = min(len(rows) / sum(batch_sizes), 1)
        if len(rows) > sample_size:
            values = [markers.values[channel][rows] for channel, _ in self.stains]
            values += [self._compared(term, rows) for term in comparisons]
            rows = chosen_cells(markers.data, rows, np.array(values), self.circuit, sample_size)
        self.rows, self.sample = rows, sample_of(markers, self.stains, rows, self.batch, self.share)
        self.cells = self.sample.description
        for term in comparisons:
            self.cells = self.cells.with_given(self.inputs.index(term), self._compared(term, rows))
        self.encodings = network.encoded(np, network.shipped_networks(), self.cells)
        self.beliefs = network.Beliefs.none(len(self.gates), len(self.inputs), len(rows))
        self._run(network.ROUNDS_ALONE, np.zeros((5, len(self.inputs)), np.float32))

    def levels(self) -> list[Levels]:
        sides = _sides(self.beliefs.positive[: len(self.stains)])
        sizes, values = sides.sum(axis=2), self.sample.description.values * self.sample.units[:, None]
        negative, positive = (sides * values).sum(axis=2) / (sizes + 1e-9)
        certainty = sizes.min(axis=0) / (sizes.min(axis=0) + CELLS_TO_TRUST_A_LEVEL)
        shares = sizes[1] / len(self.rows)
        return list(map(Levels, self.stains, negative, positive, certainty, shares, strict=True))

    def finish(self, others: list[Levels]) -> tuple[Cuts, BatchReading]:
        """Runs the other rounds, with the other batches' levels and with the thresholds set by hand."""
        elsewhere, cells = np.zeros((5, len(self.inputs)), np.float32), self.cells
        given: dict[Input, np.ndarray] = {
            term: self._compared(term, self.rows) for term in self.inputs if isinstance(term, Compare)
        }
        for i, (stain, unit) in enumerate(zip(self.stains, self.sample.units, strict=True)):
            sign = "++" if stain[1] else "+"
            truth = given_truth(self.markers, self.split, stain[0], sign, self.batch, self.rows)
            if truth is None:
                elsewhere[:, i] = _pooled([levels for levels in others if levels.stain == stain], unit)
            else:
                given[stain], cells = truth, cells.with_given(i, truth)
        if cells is not self.cells:
            self.cells, self.encodings = cells, network.encoded(np, network.shipped_networks(), cells)
        self._run(network.ROUNDS - network.ROUNDS_ALONE, elsewhere)

        memberships = np.zeros((len(self.split.children) + 1, len(self.rows)), np.float32)
        memberships[[*self.gates, -1]] = refined(
            self._obeying(given), self.cells.values, self.sample.noise, self.sample.zeros
        )
        values = np.array([self.markers.values[channel][self.rows] for channel in self.channels])
        parts = self.rows, memberships.T, self.channels, values.T, self.sample.others.T
        return self._cuts(elsewhere), BatchReading(self.batch, self.share, *parts)

    def _run(self, rounds: int, elsewhere: np.ndarray) -> None:
        for _ in range(rounds):
            inputs = self.encodings, self.cells, self.circuit, elsewhere, self.beliefs
            self.beliefs = network.next_beliefs(np, network.shipped_networks(), *inputs)

    def _input(self, term: Sign | Compare) -> Input:
        return term if isinstance(term, Compare) else (self.markers.channels[term.marker], term.sign == "++")

    def _compared(self, term: Compare, rows: np.ndarray) -> np.ndarray:
        return np.nan_to_num(self.markers.compare(term, rows), nan=UNKNOWN).astype(np.float32)

    def _obeying(self, given: dict[Input, np.ndarray]) -> np.ndarray:
        """The subsets' probabilities, without any that the user's comparisons and thresholds rule out."""

        def truth(term: Sign | Compare) -> np.ndarray:
            positive = given.get(self._input(term), np.full(len(self.rows), UNKNOWN))
            return 1 - positive if isinstance(term, Sign) and term.sign == "-" else positive

        verdicts = np.array([evaluate(gate, truth).value for gate in self.gates.values()])
        beliefs = (self.beliefs.subsets + 1e-9) * np.vstack([verdicts > 0, ~(verdicts == 1).any(axis=0)])
        return beliefs / beliefs.sum(axis=0)

    def _cuts(self, elsewhere: np.ndarray) -> Cuts:
        cuts: Cuts = {}
        all_sides, (_, _, floor, contrast) = _sides(self.beliefs.positive), self.sample.description.scales
        for i, ((channel, bright), unit) in enumerate(zip(self.stains, self.sample.units, strict=True)):
            sides, certainty = all_sides[:, i].copy(), elsewhere[2, i]
            if bright:  # its threshold lies between the dim cells and the bright ones
                sides[0] *= all_sides[1, self.channels.index(channel)]
            by_panel = floor[i] + np.array([0, 0.7 * contrast[i]])
            expected = certainty * elsewhere[:2, i] + (1 - certainty) * by_panel
            values, key = self.markers.as_in_batch(channel, self.rows, self.batch), (channel, self.batch)
            cut = Cut.between(values, sides, expected * unit, unit, gene=channel.modality == RNA)
            cuts[key] = cuts[key].with_bright(cut.centre) if bright else cut
        return cuts


def _sides(positive: np.ndarray) -> np.ndarray:
    """Each cell's weight as a negative and as a positive. A side without a sure cell is empty."""
    sides = sharpened(np.array([1 - positive, positive]))
    sure_cells = np.maximum(sides - SURE_STATE, 0).sum(axis=-1, keepdims=True) / (1 - SURE_STATE)
    sizes = sides.sum(axis=-1, keepdims=True) + 1e-9
    return sides * np.minimum(sure_cells * MAX_CELLS_PER_SURE_CELL / sizes, 1)


def _pooled(batches: list[Levels], unit: float) -> list[float]:
    """One marker's levels in the other batches, as the network takes them."""
    low, high, certainty, share, likeness = np.reshape([levels[1:] for levels in batches], (-1, 5)).T
    weights, middle = certainty**2 * likeness, (low + high) / 2
    weights /= weights.sum() + 1e-12
    disagreement = np.sqrt(weights @ (middle - weights @ middle) ** 2)
    share = weights @ share / (weights @ (share > 0) + 1e-9)
    return [weights @ low / unit, weights @ high / unit, certainty.max(initial=0), disagreement / unit, share]
