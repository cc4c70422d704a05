"""The cells of one batch that stand for it at one split, with the gates as they apply to those cells."""

from collections.abc import Sequence
from copy import copy

import numpy as np
from scipy.special import expit

from ...data import RNA
from ...data.channels import META, Channel
from ...data.normalised import evenly
from ...hierarchy import Compare, Gate, Sign, Subset, marker_terms
from .logic import Term, Terms
from .markers import MarkerValues
from .reduction import Reducer
from .space import Space
from .stains import Stain
from .thresholds import given_truth

BEST_CELLS, RARE_IN = 20, 2
SORTED = 0.85
"""A batch is taken as sorted if one population holds this share of it."""
TRACE = 0.3
"""A gene's mean, in counts per 10,000, below which differences mean little."""

Signed = tuple[Channel, str]
"""A marker with `+` or `++`: a term that needs levels."""


class Sample:
    """At most about `most` of the `members`, which all have the same markers."""

    def __init__(self, markers: MarkerValues, split: Subset, members: np.ndarray, most: int) -> None:
        self.markers, sizes = markers, np.bincount(markers.data.batch[members])
        self.batch = int(sizes.argmax())
        self.share = (
            len(members) / (markers.fitted & np.isin(markers.data.batch, np.flatnonzero(sizes))).sum()
        )
        """Of the batch's cells, those that are the parent's."""
        self._bind([child.gate for child in split.children if child.gate is not None], int(members[0]))
        self.rows = members if len(members) <= most else self._chosen(members, most)
        self.space = Space.of(markers, self.channels, self.batch, self.rows)
        self._split = split
        self._read_settings(by_hand=True)

    def as_if_automatic(self) -> "Sample":
        """Without the thresholds and landmarks that were set by hand. If there are none, it is this one."""
        other = copy(self)
        other._read_settings(by_hand=False)
        same = other._staining == self._staining and np.array_equal(other.given, self.given, equal_nan=True)
        return self if same else other

    def _read_settings(self, *, by_hand: bool) -> None:
        stained = [channel for channel in self.channels if channel.modality != RNA]
        self._staining = {c: self.markers.staining(c, self.batch, by_hand=by_hand) for c in stained}
        self.mixed = self.share < SORTED or sum(not own.lone for own in self._staining.values()) > 1
        """Whether the batch plainly holds more than one kind of cell."""
        lowest = {c: own.lowest for c, own in self._staining.items() if self.share < SORTED}
        self.outside = np.array([lowest.get(channel, np.nan) for channel, _ in self.signed])
        """For each term with a sign, the batch's lowest peak if the parent is only a part of the batch."""
        self.given = np.column_stack([self._given(key, by_hand) for key in self.keys])
        """Cells by terms: the truth of those that need no levels, and NaN for the rest."""

    def passing(self, signed: np.ndarray, given: np.ndarray | float) -> np.ndarray:
        """Cells by gates. `signed` holds the chances of the terms with a sign, unless they are `given`."""
        states = np.full((len(signed), len(self.keys)), 0.5, order="F")
        states[:, : len(self.signed)] = signed
        np.copyto(states, given, where=~np.isnan(given))
        return self.terms.passing(states)

    def ranking(self, values: np.ndarray, given: np.ndarray | float) -> np.ndarray:
        """Cells by gates: a rough score, from where each marker lies in its own distribution."""
        own = values[:, self.columns]
        return self.passing(expit(1.5 * (own - own.mean(axis=0)) / (own.std(axis=0) + 1e-6)), given)

    def levels(self, means: np.ndarray, errors: np.ndarray | float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """From groups' means of the markers to levels of the terms with a sign. Errors are variances."""
        is_gene, space = np.array([channel.modality == RNA for channel in self.channels]), self.space
        logged = np.clip(means, 0, 30)
        counts = np.expm1(logged)
        # A gene scatters in proportion to its mean.
        scatter = (logged + TRACE / 2) / (np.abs(space.values.mean(axis=0)) + TRACE / 2)
        of_genes = errors * scatter * ((counts + 1) / (counts + TRACE)) ** 2
        # Populations were drawn along these values, so they differ by some of the noise that was left in.
        of_others = errors + space.noise * (1 - space.shrinkage) / 4
        levels = np.where(is_gene, np.log(counts + TRACE), means)
        return levels[:, self.columns], np.where(is_gene, of_genes, of_others)[:, self.columns]

    def as_values(self, channel: Channel, levels: np.ndarray) -> np.ndarray:
        if channel.modality == RNA:
            return np.log1p(np.maximum(np.exp(levels) - TRACE, 0))
        return levels * self.markers.unit(channel, self.batch)

    def stains(self, *, leaky: bool) -> list[Stain]:
        """One for each term with a sign."""
        stains = []
        for channel, sign in self.signed:
            if channel in self._staining:
                origin, reach, lowest, lone = self._staining[channel]
                stain = Stain.of_antibody(origin, reach, lowest, lone=lone, mixed=self.mixed)
            else:
                stain = Stain.of_gene(lowest := float(np.log(TRACE)), leaky=leaky)
            stains.append(stain.brighter(lowest) if sign == "++" else stain)
        return stains

    def _bind(self, gates: Sequence[Gate], cell: int) -> None:
        """Cuts the gates down to the markers that these cells have."""
        markers, every = self.markers, [term for gate in gates for term in marker_terms(gate)]
        channels = {term.marker: markers.channels[term.marker] for term in every}
        have = {
            m: c for m, c in channels.items() if c.modality == META or not np.isnan(markers.values[c][cell])
        }
        self.channels = list(dict.fromkeys(c for c in have.values() if c.modality != META))

        def key(term: Term) -> Signed | Compare:
            return term if isinstance(term, Compare) else (channels[term.marker], term.sign.replace("-", "+"))

        signs = [term for term in every if isinstance(term, Sign) and term.marker in have]
        bright = [(have[term.marker], "++") for term in signs if term.sign == "++"]
        self.signed = list(dict.fromkeys([*((have[term.marker], "+") for term in signs), *bright]))
        self.columns = np.array([self.channels.index(channel) for channel, _ in self.signed], dtype=int)
        self.dim = np.array(
            [self.signed.index((c, "+")) if s == "++" else -1 for c, s in self.signed], dtype=int
        )
        """For each `++` term, the position of its marker's `+` term, and -1 for the others."""
        strictly = Reducer(have.__contains__)
        or_dead = Reducer(lambda m: m in have or channels[m] in markers.dead)
        reduced = [strictly(gate) or or_dead(gate) for gate in gates]
        compared = [term for term in every if isinstance(term, Compare) and term.marker in have]
        used = [key(term) for gate in reduced for term in marker_terms(gate)]
        self.keys: list[Signed | Compare] = list(dict.fromkeys([*self.signed, *compared, *used]))
        self.terms = Terms(reduced, lambda term: self.keys.index(key(term)), len(self.keys))

    def _given(self, key: Signed | Compare, by_hand: bool) -> np.ndarray:
        if isinstance(key, Compare):
            return np.nan_to_num(self.markers.compare(key, self.rows), nan=0.5)
        if key not in self.signed:  # a dead antibody marks no cell
            return np.zeros(len(self.rows))
        truth = given_truth(self.markers, self._split, *key, self.batch, self.rows) if by_hand else None
        return np.full(len(self.rows), np.nan) if truth is None else truth

    def _chosen(self, members: np.ndarray, most: int) -> np.ndarray:
        """Of many cells, each gate brings its best, since an even sample could miss a rare subset."""
        if len(members) < RARE_IN * most:
            return evenly(members, most)
        values = np.column_stack([self.markers.values[channel][members] for channel in self.channels])
        best = np.argpartition(-self.ranking(values, np.nan), BEST_CELLS, axis=0)[:BEST_CELLS]
        return np.union1d(evenly(members, most), members[best.ravel()])
