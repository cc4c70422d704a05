"""The gates of one split, with their thresholds, applied to cells."""

from collections.abc import Callable, Collection, Iterator
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np

from ...data import PROTEIN, RNA
from ...data.channels import META, Channel
from ...data.modality import in_slabs
from ...data.normalised import evenly
from ...hierarchy import And, Compare, Gate, Sign, Subset, marker_terms
from ..antibodies import DEAD, WORKS
from .logic import UNKNOWN, Truth, Verdict, evaluate
from .markers import MarkerValues, panels, signed_channels
from .reading import Reading, read_split
from .reduction import Reducer, plain, without_markers
from .thresholds import FLAT, HAND_SET, VALLEY, Cut, Cuts, completed, given_truth, hand_set, sign_truth

CLEAR_DEPTH, CLEAR_SEPARATION, FLATLY = 0.7, 2.5, 0.6
"""A marker with a valley this deep, between populations this far apart, overrules the forest for a cell
that lies this share of the way from the cut to the wrong population."""
WITNESSES, MIN_WITNESSES, MAX_EXCLUDED = 20_000, 20, 0.1
"""A gate goes on without a marker only if that marker keeps out at most this share where it is measured."""


class SplitGates:
    """`members` are the parent's cells. `known` cuts, from an earlier run, are used as they are."""

    def __init__(
        self,
        markers: MarkerValues,
        split: Subset,
        members: np.ndarray,
        known: Cuts | None = None,
        read: Callable[[MarkerValues, Subset, np.ndarray], Reading] = read_split,
    ) -> None:
        self.markers, self.split = markers, split
        self.gates = [child.gate for child in split.children if child.gate is not None]
        self.terms = list(dict.fromkeys(term for gate in self.gates for term in marker_terms(gate)))
        self.channels = signed_channels(markers, self.terms)
        for term in (term for term in self.terms if isinstance(term, Compare)):
            markers.compare(term, members[:0])  # a faulty comparison is refused even if no cell is read
        members = members[markers.fitted[members]]
        self.sizes = np.bincount(markers.data.batch[members], minlength=len(markers.data.cells.batches))
        self._witnesses = evenly(members, WITNESSES)
        # A parent without cells gets its thresholds from the whole sample, so that they can be shown.
        self.reading = cache(
            partial(read, markers, split, members if len(members) else markers.usable_rows(None))
        )
        self._last: tuple[np.ndarray, Verdict] | None = None
        self.cuts: Cuts = dict(known or {})
        self.final = set(self.cuts)
        """The markers and batches whose thresholds no other split changes."""
        wanted = {(c, batch) for c in self.channels for batch, column in enumerate(c.columns) if column >= 0}
        if {key for key in wanted if key[0] not in markers.dead} - self.cuts.keys():
            self.cuts = completed(markers, split, self.channels, self.reading().cuts) | self.cuts

    def with_thresholds(self, shared: Cuts) -> SplitGates:
        """With the thresholds that all splits share. The levels that align its forest don't change."""
        cuts = {
            key: replace(
                cut,
                negative=given.negative,
                positive=given.positive,
                bright=cut.bright if np.isnan(cut.bright) else given.bright,
            )
            for key, cut in self.cuts.items()
            if (given := shared.get(key)) and cut.source != HAND_SET and key not in self.final
        }
        if all(repr(cut) == repr(self.cuts[key]) for key, cut in cuts.items()):
            return self
        other = copy(self)
        other.cuts, other._last = self.cuts | cuts, None
        return other

    def memberships(self, rows: np.ndarray) -> np.ndarray:
        """Ascending `rows` by subsets, with a last column for strays. Zeros are a cell that was not read."""
        memberships = np.zeros((len(rows), len(self.gates) + 1), dtype=np.float32)
        for batch in self.reading().batches:
            at = np.searchsorted(rows, batch.rows)
            among = np.append(rows, -1)[at] == batch.rows
            memberships[at[among]] = batch.memberships[among]
        if any(self.channel(term).modality == META for term in self.terms):
            # No feature tells what only metadata rules out, so such a stray would blur its look-alikes.
            granted = [channel for term in self.terms if (channel := self.channel(term)).modality == META]
            only_by_metadata = (self.ruled_out(rows, ()) & self.passing_if_positive(rows, granted)).any(
                axis=1
            )
            memberships[only_by_metadata & (memberships[:, -1] > 0.5)] = 0
        return memberships

    def channel(self, term: Sign | Compare) -> Channel:
        return self.markers.channels[term.marker]

    def truth(self, term: Sign | Compare, rows: np.ndarray) -> np.ndarray:
        """For each cell: 1, 0, a half between the thresholds, or NaN if the marker is unmeasured."""
        if isinstance(term, Compare):
            return self.markers.compare(term, rows)
        channel = self.channel(term)
        levels, by_hand = self._levels(channel)
        batches = self.markers.data.batch[rows]
        values = self.markers.values[channel][rows]
        if (uncut := np.isnan(levels[0])).any():
            values = np.where(uncut[batches], np.nan, values)
        truth = sign_truth(term.sign, values, *(own.take(batches) for own in levels))
        for batch in by_hand:
            own = np.flatnonzero(batches == batch)
            if (
                given := given_truth(self.markers, self.split, channel, term.sign, batch, rows[own])
            ) is not None:
                truth[own] = given
        return truth

    def _levels(self, channel: Channel) -> tuple[np.ndarray, list[int]]:
        """The three thresholds by batch, and the batches in which the hierarchy sets them."""
        levels, batches = np.full((3, len(channel.columns)), np.nan), []
        for batch in range(len(channel.columns)):
            if cut := self.cuts.get((channel, batch)):
                levels[:, batch] = cut.negative, cut.positive, cut.bright
                batches += [batch] * (hand_set(self.markers, self.split, channel, batch) is not None)
        return levels, batches

    def verdicts(self, rows: np.ndarray) -> Verdict:
        """Cells by gates. A gate that holds only because its markers show nothing is taken as unmeasured."""
        if self._last is None or self._last[0] is not rows:  # a split asks several times for the same cells
            self._last = rows, Verdict(*in_slabs(lambda slab: self._verdicts(rows[slab]), len(rows)))
        return self._last[1]

    def _verdicts(self, rows: np.ndarray) -> Verdict:
        truths = {term: self.truth(term, rows) for term in self.terms}
        value, measured = self._without_unmeasured(truths)
        if silent := [
            term for term in self.terms if isinstance(term, Sign) and self.channel(term) in self.silent
        ]:
            alone = {t: truth * 0 + UNKNOWN for t, truth in truths.items()}
            alone |= {t: truths[t] * 0 + (t.sign == "-") for t in silent}
            empty = self._evaluate(alone.__getitem__).value == 1
            value[empty], measured[empty.any(axis=1)] = UNKNOWN, False
        return Verdict(value.astype(np.float32), measured)

    def passes(self, rows: np.ndarray) -> np.ndarray:
        """1 or 0 for the first gate, with each gap cut in the middle, or NaN for want of a working marker."""

        def decided(term: Sign | Compare) -> np.ndarray:
            truth, channel = self.truth(term, rows), self.channel(term)
            if isinstance(term, Compare):
                return truth
            values = self.markers.values[channel]
            above = self._by_batch(channel, rows, lambda _, cut, part: values[part] > cut.centre) == 1
            truth = np.where(truth == UNKNOWN, above != (term.sign == "-"), truth)
            return np.where(np.isin(self.markers.data.batch[rows], self.dead_batches(channel)), np.nan, truth)

        value, measured = evaluate(self.gates[0], decided)
        return np.where(measured, value == 1, np.nan)

    def dead_batches(self, channel: Channel) -> list[int]:
        """Those in which the antibody is dead, unless the user has set its thresholds there."""
        return [
            batch
            for batch in range(len(channel.columns))
            if self.markers.verdict(channel, batch) == DEAD
            and (channel, batch) not in self.markers.estimated
            and hand_set(self.markers, self.split, channel, batch) is None
        ]

    def fails(self, rows: np.ndarray) -> np.ndarray:
        """Cells by gates: whether the gate is false for more than genes, which drop out and are ambient."""

        def but_genes(own: np.ndarray, term: Sign | Compare) -> np.ndarray:
            is_gene = isinstance(term, Sign) and self.channel(term).modality == RNA
            return np.full(len(own), UNKNOWN, np.float32) if is_gene else self.truth(term, own)

        return in_slabs(lambda slab: [self._evaluate(partial(but_genes, rows[slab])).value == 0], len(rows))[
            0
        ]

    def losses(self, rows: np.ndarray) -> Iterator[tuple[int, Gate, int, int, int]]:
        """For each gate's position and term: the cells that pass it, that it alone keeps out, and of those
        the ones in its gap. A cell that some gate catches is not kept out."""
        truth = cache(lambda term: self.truth(term, rows))
        open_ = ~(self._evaluate(truth).value == 1).any(axis=1)
        for k, gate in enumerate(self.gates):
            terms = gate.terms if isinstance(gate, And) else (gate,)
            for i, term in enumerate(terms):
                others, value = (*terms[:i], *terms[i + 1 :]), evaluate(term, truth).value
                lost = open_ & (value < 1) & (evaluate(And(others), truth).value == 1 if others else True)
                yield k, plain(term), (value == 1).sum(), lost.sum(), (lost & (value == UNKNOWN)).sum()

    def unproven(self, batch: int) -> set[Channel]:
        """The antibodies that the batch does not show to work."""
        return {channel for channel in self.channels if self.markers.verdict(channel, batch) != WORKS}

    def passing_if_positive(self, rows: np.ndarray, channels: Collection[Channel]) -> np.ndarray:
        """Cells by gates: who would pass if every wish for these markers came true."""
        granted = np.ones(len(rows), np.float32)
        return (
            self._evaluate(lambda t: granted if self.channel(t) in channels else self.truth(t, rows)).value
            == 1
        )

    def measurable(self, rows: np.ndarray, used: Collection[Channel]) -> np.ndarray:
        """Cells by gates: whether the cell has those of the gate's markers that a forest relies on."""
        if all(self.channel(term) in used for term in self.terms) and not self.markers.dead & set(used):
            return self.verdicts(rows).measured

        def in_slab(slab: slice) -> list[np.ndarray]:
            needed = {t: self.channel(t) in used or self.channel(t).modality == META for t in self.terms}
            truths = {
                t: self.truth(t, rows[slab]) if needed[t] else np.zeros(len(rows[slab])) for t in self.terms
            }
            return [self._without_unmeasured(truths).measured]

        return in_slabs(in_slab, len(rows))[0]

    def ruled_out(self, rows: np.ndarray, used: Collection[Channel]) -> np.ndarray:
        """Cells by gates: whether metadata, or a clear antibody among `used`, flatly contradicts the gate."""
        if not used and all(self.channel(term).modality != META for term in self.terms):
            return np.zeros((len(rows), len(self.gates)), dtype=bool)

        def certain(term: Sign | Compare) -> np.ndarray:
            channel = self.channel(term)
            if channel.modality == META:
                return self.truth(term, rows)
            if isinstance(term, Compare) or channel.modality != PROTEIN or channel not in used:
                return self.markers.values[channel][rows] * 0 + UNKNOWN
            return self._by_batch(
                channel, rows, lambda batch, cut, own: self._flat_truth(term, batch, cut, own)
            )

        return self._evaluate(certain).value == 0

    def aligned(self, channel: Channel, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The rows' `values` of the marker, with every batch's cut in the same place."""
        aligned = np.full(len(rows), np.nan)
        for _, cut, own in self._batches(channel, rows):
            aligned[own] = cut.aligned(values[own])
        return aligned

    def named_cuts(self) -> dict[tuple[str, str], Cut]:
        """By the names of marker and batch, as a model keeps them."""
        names = self.markers.data.cells.batches.names
        return {(str(channel.marker), names[batch]): cut for (channel, batch), cut in self.cuts.items()}

    def _evaluate(self, truth: Truth) -> Verdict:
        truth = cache(truth)
        values, measured = zip(*(evaluate(gate, truth) for gate in self.gates), strict=True)
        return Verdict(np.array(values).T, np.array(measured).T)

    def _without_unmeasured(self, truths: dict[Sign | Compare, np.ndarray]) -> Verdict:
        """Each gate as far as it can be used. An unusable gate fails, and is unmeasured unless it is dead."""
        value, measured = self._evaluate(truths.__getitem__)
        short = np.flatnonzero(~measured.all(axis=1))
        patterns = panels(np.isnan(truth[short]) for truth in truths.values())
        for pattern in range(patterns.max(initial=-1) + 1):
            at = short[patterns == pattern]
            have = {term.marker for term, truth in truths.items() if not np.isnan(truth[at[0]])}
            lacking = (m for gate in self.gates for m in Reducer(have.__contains__).lacking(gate))
            in_some_batch = all(self.markers.channels[marker].found for marker in lacking)
            if in_some_batch and any(usable := without_markers(self.gates, have, self.markers.is_dead)):
                only_dead = all(self.markers.is_dead(t.marker) for t in truths if t.marker not in have)
                for k, gate in enumerate(usable):
                    if gate and not only_dead and not self._is_enough(gate, self.gates[k]):
                        gate = None
                    value[at, k] = evaluate(gate, lambda term: truths[term][at]).value if gate else 0  # noqa: B023
                    measured[at, k] = bool(gate) or only_dead
        return Verdict(value, measured)

    def _is_enough(self, remainder: Gate, whole: Gate) -> bool:
        """Whether the cells that have all of the gate's markers show that it can do without some."""
        if Reducer({term.marker for term in marker_terms(remainder)}.__contains__)(whole):
            return True
        truth = cache(lambda term: self.truth(term, self._witnesses))
        value, measured = evaluate(whole, truth)
        passing = value[measured & (evaluate(remainder, truth).value == 1)]
        return len(passing) >= MIN_WITNESSES and bool(np.mean(passing == 0) <= MAX_EXCLUDED)

    def _by_batch(
        self, channel: Channel, rows: np.ndarray, compute: Callable[[int, Cut, np.ndarray], np.ndarray]
    ) -> np.ndarray:
        result = np.full(len(rows), np.nan, dtype=np.float32)
        for batch, cut, own in self._batches(channel, rows):
            result[own] = compute(batch, cut, rows[own])
        return result

    def _batches(self, channel: Channel, rows: np.ndarray) -> Iterator[tuple[int, Cut, np.ndarray]]:
        batches = self.markers.data.batch[rows]
        for batch in np.flatnonzero(np.bincount(batches)).tolist():
            if cut := self.cuts.get((channel, batch)):
                yield batch, cut, batches == batch

    def _flat_truth(self, term: Sign, batch: int, cut: Cut, rows: np.ndarray) -> np.ndarray:
        channel = self.channel(term)
        values = self.markers.values[channel][rows]
        apart = (cut.high - cut.low) / self.markers.unit(channel, batch)
        clear = cut.shape == VALLEY and cut.depth >= CLEAR_DEPTH and apart >= CLEAR_SEPARATION
        if not clear or term.sign == "++":
            return values * 0 + UNKNOWN
        return sign_truth(term.sign, cut.aligned(values), 2 - FLATLY, 2 + FLATLY, np.nan)

    @cached_property
    def silent(self) -> set[Channel]:
        """The markers, genes aside, that are positive on no cell of any batch, so that they may be dead."""
        shown = {c for (c, _), cut in self.cuts.items() if cut.shape != FLAT or cut.source == HAND_SET}
        shown |= {c for c, batch in self.cuts if c.modality == PROTEIN and c not in self.unproven(batch)}
        return {channel for channel in self.channels if channel.modality != RNA and channel.found} - shown
