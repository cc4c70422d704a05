"""Reading one split's gates in every batch: each cell's probability of each subset, and the thresholds."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...data import RNA
from ...data.channels import META, Channel
from ...hierarchy import Compare, Gate, Sign, Subset, marker_terms
from ..registration.landmarks import MIN_CELLS
from .logic import UNKNOWN, evaluate
from .markers import MarkerValues, panels
from .reader import network
from .reader.circuit import circuit_of
from .reduction import without_markers
from .sample import Level, chosen_cells, sample_of
from .thresholds import FLAT, HIGH, Cut, Cuts, given_truth

SAMPLE_CELLS, CELLS_A_BATCH, MOST_CELLS_A_BATCH = 12_000, 1500, 8000
CELLS_TO_SHOW_A_LEVEL = 10
SURE, MOST_CELLS_A_SURE_ONE = 0.9, 10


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


class Reading(NamedTuple):
    cuts: Cuts
    """Of the batches that have enough cells."""
    batches: list[BatchReading]


def read_split(
    markers: MarkerValues,
    split: Subset,
    members: np.ndarray,
    trained: Sequence[tuple[Channel, Cut]] = (),
    *,
    pooled: bool = False,
) -> Reading:
    """`members` are the parent's cells. A model's `trained` cuts count as other batches' do."""
    named = {markers.channels[term.marker] for child in split.children for term in marker_terms(child.gate)}
    groups = _groups(markers, sorted(named, key=lambda channel: str(channel.marker)), members, pooled)
    most = int(np.clip(SAMPLE_CELLS // max(len(groups), 1), CELLS_A_BATCH, MOST_CELLS_A_BATCH))
    batches = markers.data.side_by_side(lambda rows: _Batch(markers, split, rows, most), groups)
    batches = [batch for batch in batches if batch.can_be_read]
    # Batches learn from the others' automatic levels, so what is set by hand in one moves no other.
    shown = [batch.shown_levels() for batch in batches]
    stored = [((c, False), cut.low, cut.high, 1.0) for c, cut in trained if cut.shape not in (FLAT, HIGH)]

    def finished(number: int) -> tuple[Cuts, BatchReading]:
        return batches[number].finish([*stored, *(row for i, own in enumerate(shown) if i != number for row in own)])

    results = markers.data.side_by_side(finished, range(len(batches)))
    return Reading({key: cut for cuts, _ in results for key, cut in cuts.items()}, [own for _, own in results])


@cache
def shipped_weights() -> dict[str, np.ndarray]:
    with np.load(Path(network.__file__).with_name("weights.npz")) as file:
        return dict(file)


Shown = tuple[Level, float, float, float]
"""A marker's negative and positive level in one batch, and how surely that batch shows both."""


class _Batch:
    """Cells of one batch that have the same markers. Making it runs the rounds that need no other batch."""

    def __init__(self, markers: MarkerValues, split: Subset, rows: np.ndarray, most: int) -> None:
        self.markers, self.split, self.number = markers, split, int(markers.data.batch[rows[0]])
        gates = [child.gate for child in split.children if child.gate is not None]
        terms = sorted({term for gate in gates for term in marker_terms(gate)}, key=str)
        terms = [term for term in terms if not markers.lacks(markers.channels[term.marker], rows[:1])[0]]
        usable = without_markers(gates, {term.marker for term in terms}, markers.is_dead)
        # The order of siblings must not even reach the rounding.
        self.subsets = sorted((k for k, gate in enumerate(usable) if gate), key=lambda k: str(usable[k]))
        self.gates: list[Gate] = [usable[k] for k in self.subsets]  # type: ignore[misc]
        plain = [(c, False) for term in terms if (c := markers.channels[term.marker]).modality != META]
        self.can_be_read = bool(self.gates and plain)
        if not self.can_be_read:
            return
        keys = list(dict.fromkeys([*plain, *map(self._key, terms)]))
        self.levels = [key for key in keys if not isinstance(key, Compare)]
        self.keys = [*self.levels, *(key for key in keys if isinstance(key, Compare))]
        self.circuit = circuit_of(self.gates, lambda term: self.keys.index(self._key(term)), len(self.keys))
        self.share = min(len(rows) / len(markers.usable_rows(self.number)), 1)
        if len(rows) > most:
            values = np.array([self._known(key, rows) if isinstance(key, Compare) else markers.values[key[0]][rows] for key in self.keys])
            rows = chosen_cells(markers.data, rows, values, self.circuit, most)
        self.rows, self.sample = rows, sample_of(markers, self.levels, rows, self.share)
        self.cells = self.sample.description
        for key in self.keys[len(self.levels) :]:
            self.cells = self.cells.with_given(self.keys.index(key), self._known(key, rows))
        self.beliefs = network.Beliefs(*(np.zeros((n, len(rows)), np.float32) for n in (len(self.gates) + 1, len(self.keys))))
        self.encoding = network.encoded(np, shipped_weights(), self.cells)
        self._run(network.ROUNDS_ALONE, np.zeros((4, len(self.keys)), np.float32))

    def shown_levels(self) -> list[Shown]:
        sides = _sides(self.beliefs.positive[: len(self.levels)])
        sizes, values = sides.sum(axis=2), self.sample.description.values * self.sample.units[:, None]
        low, high = (sides * values).sum(axis=2) / (sizes + 1e-9)
        fewer = sizes.min(axis=0)
        return list(zip(self.levels, low, high, fewer / (fewer + CELLS_TO_SHOW_A_LEVEL), strict=True))

    def finish(self, others: list[Shown]) -> tuple[Cuts, BatchReading]:
        elsewhere = np.zeros((4, len(self.keys)), np.float32)
        for i, (level, unit) in enumerate(zip(self.levels, self.sample.units, strict=True)):
            elsewhere[:, i] = _pooled(np.reshape([row[1:] for row in others if row[0] == level], (-1, 3)), unit)
        known = {key: truth for key in self.keys if (truth := self._known(key, self.rows)) is not None}
        for key in (key for key in known if key in self.levels):
            self.cells = self.cells.with_given(self.keys.index(key), known[key])
            elsewhere[:, self.keys.index(key)] = 0
        if known:
            self.encoding = network.encoded(np, shipped_weights(), self.cells)
        self._run(network.ROUNDS - network.ROUNDS_ALONE, elsewhere)

        memberships = np.zeros((len(self.rows), len(self.split.children) + 1), np.float32)
        memberships[:, [*self.subsets, -1]] = self._obeying(known).T
        plain = [i for i, (_, bright) in enumerate(self.levels) if not bright]
        channels = [self.levels[i][0] for i in plain]
        values = np.reshape([self.markers.values[channel][self.rows] for channel in channels], (-1, len(self.rows)))
        reading = BatchReading(self.number, self.share, self.rows, memberships, channels, values.T, self.sample.others.T)
        return self._cuts(elsewhere), reading

    def _run(self, rounds: int, elsewhere: np.ndarray) -> None:
        for _ in range(rounds):
            inputs = self.encoding, self.cells, self.circuit, elsewhere, self.beliefs
            self.beliefs = network.next_beliefs(np, shipped_weights(), *inputs)

    def _key(self, term: Sign | Compare) -> Level | Compare:
        return term if isinstance(term, Compare) else (self.markers.channels[term.marker], term.sign == "++")

    def _known(self, key: Level | Compare, rows: np.ndarray) -> np.ndarray:
        """The truth of a comparison, or of a marker with hand-set thresholds. None for any other."""
        if isinstance(key, Compare):
            return np.nan_to_num(self.markers.compare(key, rows), nan=UNKNOWN).astype(np.float32)
        return given_truth(self.markers, self.split, key[0], "++" if key[1] else "+", self.number, rows)

    def _obeying(self, known: dict[Level | Compare, np.ndarray]) -> np.ndarray:
        """The beliefs, bound by the terms that the user has decided."""

        def truth(term: Sign | Compare) -> np.ndarray:
            own = known.get(self._key(term), np.full(len(self.rows), UNKNOWN))
            return 1 - own if isinstance(term, Sign) and term.sign == "-" else own

        verdicts = np.array([evaluate(gate, truth).value for gate in self.gates])
        allowed = np.vstack([verdicts > 0, ~(verdicts == 1).any(axis=0)])
        beliefs = (self.beliefs.subsets + 1e-9) * allowed
        return beliefs / beliefs.sum(axis=0)

    def _cuts(self, elsewhere: np.ndarray) -> Cuts:
        cuts: Cuts = {}
        sides, (_, _, floor, contrast) = _sides(self.beliefs.positive), self.sample.description.scales
        for i, ((channel, bright), unit) in enumerate(zip(self.levels, self.sample.units, strict=True)):
            (low, high, known, _), own = elsewhere[:, i], sides[:, i].copy()
            if bright:  # it parts the bright cells from the dim ones
                own[0] *= sides[1, self.levels.index((channel, False))]
            expected = known * np.array([low, high]) + (1 - known) * (floor[i] + np.array([0, 0.7 * contrast[i]]))
            values, key = self.markers.values[channel][self.rows], (channel, self.number)
            cut = Cut.between(values, own, expected * unit, unit, gene=channel.modality == RNA)
            cuts[key] = cuts[key].with_bright(cut.centre) if bright else cut
        return cuts


def _sides(positive: np.ndarray) -> np.ndarray:
    """Each cell's weight as a negative and as a positive.

    Squares keep the many cells of one side from blurring the other. A side that has no sure cell has none.
    """
    sides = np.array([1 - positive, positive]) ** 2
    sides /= sides.sum(axis=0)
    sure_cells = np.maximum(sides - SURE, 0).sum(axis=-1, keepdims=True) / (1 - SURE)
    return sides * np.minimum(sure_cells * MOST_CELLS_A_SURE_ONE / (sides.sum(axis=-1, keepdims=True) + 1e-9), 1)


def _pooled(shown: np.ndarray, unit: float) -> list[float]:
    """One marker's levels in the other batches, as the network takes them."""
    low, high, sure = shown.T
    weights = sure**2 / ((sure**2).sum() + 1e-9)
    middle = (low + high) / 2
    disagreement = np.sqrt(weights @ (middle - weights @ middle) ** 2)
    return [weights @ low / unit, weights @ high / unit, sure.max(initial=0), disagreement / unit]


def _groups(markers: MarkerValues, channels: Sequence[Channel], members: np.ndarray, pooled: bool) -> list[np.ndarray]:
    """Cells of one batch that have the same markers. If every batch is too small, they are pooled."""
    missing = [markers.lacks(channel, members) for channel in channels]
    panel, has_marker = panels(missing), ~np.all(missing, axis=0)
    by_batch = panel * len(markers.data.cells.batches) + markers.data.batch[members]
    for keys, least in ((by_batch, MIN_CELLS), (panel, 1))[pooled:]:
        if len(large := np.flatnonzero(np.bincount(keys, has_marker) >= least)):
            return [members[keys == key] for key in large]
    return []
