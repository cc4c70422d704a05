"""One batch's cells, placed by the mixture, and the name that each of its components has earned."""

from itertools import compress

import numpy as np
from scipy.special import expit

from ...data import RNA
from ..registration.landmarks import MIN_CELLS
from .levels import Levels
from .markers import IMPURITY
from .mixture import Mixture
from .populations import renumbered
from .sample import SORTED, Signed
from .thresholds import Cut, Cuts

SURE, LIKELY, UNLIKELY = 0.9, 0.7, 0.1
"""The chance that a name needs: in a sorted sample, on few cells or beside other batches, and anywhere."""
STRAYS_APART, TAIL_APART = 4.0, 6.0
"""In standard deviations. Nearer components need a dip between them to count as two populations."""
CORE = 0.97
"""The chance of the populations that make a subset's core."""
EDGE = 4
"""Strays that don't stand apart go back to a subset, unless they outnumber it this many times."""
TAIL = 0.4
"""In a batch that may be sorted, a smaller component must stand apart, however sure its name."""
RARE_CELLS = 5


class Named:
    def __init__(self, levels: Levels) -> None:
        self.levels, self.sample = levels, levels.populations.sample
        terms, mixture = self.sample.terms, self._mixture()
        strays, everyone = len(terms.gates), np.ones(len(mixture.classes), dtype=bool)
        mixture.classes, before = self._renamed(mixture.shares, mixture.classes)
        shares = mixture.shares.mean(axis=0)
        self.is_sorted = False
        if self.sample.share >= SORTED:
            bright = terms.subsets(levels.judge(mixture.shares, shown=False), whole=True)
            plain = (bright[everyone, mixture.classes] >= SURE) & (shares > TAIL)
            host = mixture.joined(~plain, everyone, TAIL_APART, 1)
            self.is_sorted = np.bincount(host, shares).max() * self.sample.share >= SORTED
        if not self.is_sorted:
            host = mixture.joined(mixture.classes == strays, mixture.classes < strays, STRAYS_APART, EDGE)
            # No edge is so large and so dim that a sure subset would no longer fit its gate with it.
            each = np.arange(len(host))
            after = terms.subsets(levels.judge(mixture.shares @ (host[:, None] == each)), whole=True)
            host = np.where(((before >= SURE) & (after[each, mixture.classes] < LIKELY))[host], each, host)
        kept = np.unique(host)
        self.shares, self.outliers = mixture.shares @ (host[:, None] == kept), mixture.outliers
        classes, chances = self._renamed(self.shares, mixture.classes[kept])
        for k in np.flatnonzero((classes < strays) & (chances < 0.5) & (not self.is_sorted)):
            # It has grown far beyond a core that does fit the gate, and is cut back to that.
            if self.shares[:, k] @ (core := mixture.by_cell[:, classes[k]] >= CORE) >= MIN_CELLS:
                self.outliers = self.outliers + self.shares[:, k] * ~core
                self.shares[:, k] *= core
        self.names = np.eye(strays + 1)[classes]
        """Components by subsets, with a last column for strays."""
        # Some few cells of any population look like another by chance.
        self._unsure = (self.shares.sum(axis=0) < MIN_CELLS) & (chances < LIKELY)
        self._slight = (self.shares.mean(axis=0) < IMPURITY) & (chances < LIKELY)
        """Too small and too doubtful to say where a marker's positives lie."""

    def name_as_a_whole(self, shown: set[Signed]) -> None:
        """A sorted batch's tails are no second population. Other batches may have `shown` a term's levels."""
        known = np.array([term in shown for term in self.sample.signed], dtype=bool)
        self.names = self.sample.terms.subsets(self.levels.judge(self.shares, shown=known))
        self._unsure = self.names.max(axis=1) < (LIKELY if shown else SURE)

    def shown(self) -> set[Signed]:
        return set() if self.is_sorted else set(compress(self.sample.signed, self.levels.shown(self.shares)))

    @property
    def seen(self) -> np.ndarray:
        """The subsets that this batch holds for certain."""
        return self.shares.sum(axis=0) @ (self.names[:, :-1] >= SURE) >= MIN_CELLS

    def memberships(self, seen: np.ndarray) -> np.ndarray:
        """`seen` marks the subsets that some batch shows for certain."""
        unsure = self._unsure
        names = np.eye(self.names.shape[1])[np.where(unsure, -1, self.names.argmax(axis=1))]
        # The forest learns such a subset where it is certain, and then decides these cells.
        left_open = unsure & (self.names[:, :-1] @ seen > 0.5)
        memberships = self.shares[:, ~left_open] @ names[~left_open]
        memberships[:, -1] += self.outliers
        memberships[self.shares @ left_open > 0.5] = 0
        return memberships

    def cuts(self) -> Cuts:
        sample = self.sample
        cuts: Cuts = {}
        doubted = self.names.max(axis=1) < 0.5 if self.is_sorted else self._unsure | self._slight
        wanted = sample.terms.wanted[np.where(doubted, -1, self.names.argmax(axis=1))]
        # Where a gate has no wish, or no gate fits, each cell is as its population is. The
        # positive level is that of the subsets which want it, since the others may be merely dim.
        states, free = self.levels.states[self.levels.populations.groups], self.shares @ np.isnan(wanted)
        negative = self.shares @ (wanted == 0) + free * (states < 0.5)
        positive = self.shares @ (wanted == 1)
        positive += free * (states > SURE) * (positive.sum(axis=0) < RARE_CELLS)
        for i, ((channel, sign), levels) in enumerate(
            zip(sample.signed, self.levels.estimates().T, strict=True)
        ):
            cut = Cut.between(
                sample.markers.values[channel][sample.rows],
                (negative[:, i] * (positive[:, sample.dim[i]] if sign == "++" else 1), positive[:, i]),
                sample.as_values(channel, levels),
                sample.markers.unit(channel, sample.batch),
                gene=channel.modality == RNA,
            )
            key = channel, sample.batch
            cuts[key] = cuts[key].with_bright(cut) if sign == "++" else cut
        return cuts

    def _renamed(self, shares: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Components may have drifted from the populations that they began with. Also each name's chance."""
        terms, states, each = self.sample.terms, self.levels.judge(shares), np.arange(len(classes))
        chances, strays = terms.subsets(states, whole=True), len(terms.gates)
        # One that fills the parent has no sibling to compare with, and needs more.
        least = np.where(shares.mean(axis=0) < SORTED, UNLIKELY, 1 - LIKELY)
        classes = np.where(
            (chances[each, classes] < least) & (classes < strays), chances.argmax(axis=1), classes
        )
        # A little of a marker that no subset here is positive for is one lineage's higher background.
        unclaimed = ~(terms.wanted[classes] == 1).any(axis=0)
        cleared = terms.subsets(states * ~(unclaimed & self.levels.is_slight(shares)), whole=True)
        returns = (classes == strays) & (cleared.max(axis=1) >= SURE)
        return np.where(returns, cleared.argmax(axis=1), classes), np.where(
            returns, 1, chances[each, classes]
        )

    def _mixture(self) -> Mixture:
        terms, (groups, states) = self.sample.terms, self._with_rare_subsets()
        opinions = [
            terms.subsets(self.levels.judge(np.eye(other.max() + 1)[other], shown=True))[other]
            for other in self.levels.populations.redrawn
        ]
        self.redrawn = np.array([own.argmax(axis=1) for own in opinions])
        """Each cell's subset by each other draw of the populations."""
        return Mixture(
            self.sample, groups, states, np.mean([terms.subsets(states)[groups], *opinions], axis=0)
        )

    def _with_rare_subsets(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's population, and their states, with one more for each subset that lay in another."""
        sample, states, (low, high) = self.sample, self.levels.states, self.levels.estimates()
        heights = (sample.levels(sample.space.denoised)[0] - low) / (high - low)
        passed = sample.passing(expit(8 * (heights - 0.5)), sample.given) > 0.5
        passed &= ~np.isin(np.arange(passed.shape[1]), sample.terms.subsets(states).argmax(axis=1))
        judged, groups = self.levels.judge(passed * 1.0), self.levels.populations.groups.copy()
        sure = np.diag(sample.terms.subsets(judged)) >= SURE
        found = np.flatnonzero(sure & (passed.sum(axis=0) >= RARE_CELLS))
        for number, subset in enumerate(found, len(states)):
            groups[passed[:, subset]] = number
        return renumbered(groups), np.vstack([states, judged[found]])[np.unique(groups)]
