"""One split's model, fitted to all batches: populations, levels, subsets and thresholds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ..cells import RNA
from ..cells.channels import META, Channel
from ..cells.normalised import evenly
from ..hierarchy import Compare, Gate, Sign, Subset, marker_terms
from ..protein.landmarks import MIN_CELLS
from .cuts import Cut
from .levels import Levels, Stain, settle
from .markers import MarkerValues
from .mixture import Mixture
from .populations import group_means, populations, renumbered
from .reduction import Reducer
from .space import Space
from .terms import Term, Terms
from .thresholds import Cuts, given_truth

SAMPLE_CELLS, CELLS_A_BATCH, BEST_CELLS = 24_000, 1500, 100
SORTED = 0.85
"""A batch is taken as sorted if one population holds this share of it."""
SURE = 0.9
"""How likely its name must be before such a population gets it."""
STRAYS_APART, SUBSETS_APART = 4.0, 6.0
"""In standard deviations. Nearer populations need a dip between them to count as two."""
TRACE = 0.1
"""A gene's mean, in counts per 10,000, below which differences mean nothing."""


class Fit(NamedTuple):
    cuts: Cuts
    """Of the batches that have enough cells."""
    rows: np.ndarray
    memberships: np.ndarray
    """`rows` by subsets, with a last column for strays. A row of zeros is a cell that nothing speaks for."""


def fit_split(markers: MarkerValues, split: Subset, members: np.ndarray) -> Fit:
    """`members` are the parent's cells that may shape the model."""
    gates = [child.gate for child in split.children if child.gate is not None]
    channels = list(dict.fromkeys(markers.channels[t.marker] for gate in gates for t in marker_terms(gate)))
    groups = _groups(markers, [channel for channel in channels if channel.modality != META], members)
    most = max(CELLS_A_BATCH, SAMPLE_CELLS // max(len(groups), 1))
    batches = [_Batch(markers, split, gates, rows, most) for rows in groups]
    settle([batch.levels for batch in batches], [batch.signed for batch in batches])
    for batch in batches:
        batch.place_cells()
    seen = np.any([batch.seen for batch in batches], axis=0)
    return Fit(
        {key: cut for batch in sorted(batches, key=lambda b: len(b.rows)) for key, cut in batch.cuts().items()},
        np.concatenate([members[:0], *(batch.rows for batch in batches)]),
        np.vstack([np.empty((0, len(gates) + 1)), *(batch.memberships(seen) for batch in batches)]),
    )


def _groups(markers: MarkerValues, channels: Sequence[Channel], members: np.ndarray) -> list[np.ndarray]:
    """Cells of one batch that have the same markers. If every batch is too small, they are pooled."""
    panel = np.zeros(len(members), dtype=np.intp)
    for channel in channels:
        panel = renumbered(2 * panel + np.isnan(markers.values[channel][members]))
    has_marker = np.any([~np.isnan(markers.values[channel][members]) for channel in channels], axis=0)
    by_batch = panel * len(markers.data.cells.batches) + markers.data.batch[members]
    for keys, least in ((by_batch, MIN_CELLS), (panel, 1)):
        if len(large := np.flatnonzero(np.bincount(keys, has_marker * np.ones(len(keys))) >= least)):
            return [members[keys == key] for key in large]
    return []


class _Batch:
    def __init__(
        self, markers: MarkerValues, split: Subset, gates: Sequence[Gate], members: np.ndarray, most: int
    ) -> None:
        self.markers, batches = markers, np.bincount(markers.data.batch[members])
        self.batch = int(batches.argmax())
        self.share = len(members) / (markers.fitted & np.isin(markers.data.batch, np.flatnonzero(batches))).sum()
        self._bind(gates, int(members[0]))
        self.rows = self._sample(members, most)
        self.space = Space.of(markers, self.channels, self.batch, self.rows)
        self.given = np.column_stack([self._given(split, key) for key in self.keys])
        groups = populations(self.space.positions(), self._scores(self.space.denoised, self.given))
        for truth in self.given.T[~np.isnan(self.given[0])]:
            groups = renumbered(3 * groups + (2 * truth).astype(int))
        self.groups, sizes = groups, np.bincount(groups)
        means = group_means(self.space.values, groups)
        errors = (self.space.values - means[groups]).var(axis=0) / sizes[:, None]
        dim = np.array([self.signed.index((c, "+")) if sign == "++" else -1 for c, sign in self.signed], dtype=int)
        stains = [self._stain(*key) for key in self.signed]
        given = group_means(self.given, groups)
        self.levels = Levels(self.terms, stains, *self._levels(means, errors), sizes, given, dim)

    def place_cells(self) -> None:
        mixture = Mixture(self.space, self.terms, self.columns, self.groups, self.levels.states, self.given)
        is_stray, everyone = mixture.classes == len(self.terms.gates), np.ones(len(mixture.classes), dtype=bool)
        host = mixture.joined(everyone, everyone, SUBSETS_APART, 1) if self.share >= SORTED else None
        self.sorted = host is not None and np.bincount(host, mixture.shares.mean(axis=0)).max() * self.share >= SORTED
        if host is None or not self.sorted:
            host = mixture.joined(is_stray, ~is_stray, STRAYS_APART, 2)
        kept = np.unique(host)
        self.shares = mixture.shares @ (host[:, None] == kept)
        self.names = np.eye(len(self.terms.gates) + 1)[mixture.classes[kept]]
        self.positive, self.outliers = mixture.positive(), mixture.outliers
        if self.sorted:  # the tails of one population are no evidence of two, so it is judged as a whole
            weights = self.shares / (self.shares.sum(axis=0) + 1e-9)
            made_of = (group_means(weights, self.groups) * np.bincount(self.groups)[:, None]).T
            means = weights.T @ self.space.values
            states = self.levels.judge(*self._levels(means, np.zeros_like(means)), made_of)
            self.names = self.terms.subsets(states)
            wanted = self.terms.wanted[self.names[:, :-1].argmax(axis=1)]
            follows_gate = ~np.isnan(wanted) & (self.names[:, :-1].max(axis=1, keepdims=True) > 0.5)
            self.positive = self.shares @ np.where(follows_gate, wanted, states > 0.5)
        self.seen = self.shares.sum(axis=0) @ (self.names[:, :-1] >= SURE) >= MIN_CELLS

    def memberships(self, seen: np.ndarray) -> np.ndarray:
        """`seen` marks the subsets that some batch shows for certain."""
        unsure = self.names.max(axis=1) < SURE
        names = np.eye(self.names.shape[1])[np.where(unsure, -1, self.names.argmax(axis=1))]
        # The forest learns such a subset where it is certain, and then decides these cells.
        left_open = unsure & (self.names[:, :-1] @ seen > 0.5)
        memberships = self.shares[:, ~left_open] @ names[~left_open]
        memberships[:, -1] += self.outliers
        memberships[self.shares @ left_open > 0.5] = 0
        return memberships

    def cuts(self) -> Cuts:
        cuts: dict[tuple[Channel, str], Cut] = {}
        for i, ((channel, sign), *levels) in enumerate(zip(self.signed, *self.levels.estimates(), strict=True)):
            if channel.modality == RNA:
                levels = np.log1p(np.maximum(np.exp(levels) - TRACE, 0)).tolist()
            unit, positive = self.markers.unit(channel, self.batch), self.positive[:, i]
            among = self.positive[:, self.signed.index((channel, "+"))] if sign == "++" else 1 - self.outliers
            values, sides = self.markers.values[channel][self.rows], (np.maximum(among - positive, 0), positive)
            gene = channel.modality == RNA
            cuts[channel, sign] = Cut.between(values, sides, np.multiply(levels, unit), unit, gene=gene)
        return {
            (channel, self.batch): cut.with_bright(cuts.get((channel, "++")))
            for (channel, sign), cut in cuts.items()
            if sign == "+"
        }

    def _bind(self, gates: Sequence[Gate], cell: int) -> None:
        """Cuts the gates down to the markers that these cells have."""
        markers, every = self.markers, [term for gate in gates for term in marker_terms(gate)]
        channel_of = {term.marker: markers.channels[term.marker] for term in every}
        have = {m: c for m, c in channel_of.items() if c.modality == META or not np.isnan(markers.values[c][cell])}
        self.channels = list(dict.fromkeys(c for c in have.values() if c.modality != META))

        def key(term: Term) -> tuple[Channel, str] | Compare:
            return term if isinstance(term, Compare) else (channel_of[term.marker], term.sign.replace("-", "+"))

        signs = [(have[t.marker], s) for t in every if isinstance(t, Sign) and t.marker in have for s in ("+", t.sign)]
        self.signed = list(dict.fromkeys(pair for pair in signs if pair[1] != "-"))
        self.columns = np.array([self.channels.index(channel) for channel, _ in self.signed], dtype=int)
        usable = (have.__contains__, lambda m: m in have or channel_of[m] in markers.dead)
        strictly, or_dead = (Reducer(test) for test in usable)
        reduced = [strictly(gate) or or_dead(gate) for gate in gates]
        self.keys = list(dict.fromkeys([*self.signed, *(key(t) for gate in reduced for t in marker_terms(gate))]))
        self.terms = Terms(reduced, lambda term: self.keys.index(key(term)), len(self.keys))

    def _given(self, split: Subset, key: tuple[Channel, str] | Compare) -> np.ndarray:
        """The truth of a term that needs no levels, or NaN."""
        if isinstance(key, Compare):
            return np.nan_to_num(self.markers.compare(key, self.rows), nan=0.5)
        if key not in self.signed:  # a dead antibody marks no cell
            return np.zeros(len(self.rows))
        truth = given_truth(self.markers, split, *key, self.batch, self.rows)
        return np.full(len(self.rows), np.nan) if truth is None else truth

    def _scores(self, values: np.ndarray, given: np.ndarray) -> np.ndarray:
        """Cells by gates: a rough ranking, from where each marker lies in its own distribution."""
        states = np.full(given.shape, 0.5)
        own = values[:, self.columns]
        states[:, : len(self.columns)] = expit(1.5 * (own - own.mean(axis=0)) / (own.std(axis=0) + 1e-6))
        return self.terms.passing(np.where(np.isnan(given), states, given))

    def _sample(self, members: np.ndarray, most: int) -> np.ndarray:
        """Each gate brings its best cells, since an even sample would miss a rare subset."""
        if len(members) <= most:
            return members
        values = np.column_stack([self.markers.values[channel][members] for channel in self.channels])
        scores = self._scores(values, np.full((len(members), len(self.keys)), np.nan, dtype=np.float32))
        best = np.argpartition(-scores, BEST_CELLS, axis=0)[: min(BEST_CELLS, most // 100)]
        return np.union1d(evenly(members, most), members[best.ravel()])

    def _levels(self, means: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the markers' means to the terms' levels, with their variances."""
        is_gene, space = np.array([channel.modality == RNA for channel in self.channels]), self.space
        own = np.clip(means, 0, 30)
        counts = np.expm1(own)
        scatter = (own + TRACE / 2) / (np.abs(space.values.mean(axis=0)) + TRACE / 2)
        of_genes = errors * scatter * ((counts + 1) / (counts + TRACE)) ** 2
        # Populations were drawn along these values, so they differ by some of the noise that was left in.
        of_others = errors + space.noise * (1 - space.shrinkage) / 4
        levels = np.where(is_gene, np.log(counts + TRACE), means)
        return levels[:, self.columns], np.where(is_gene, of_genes, of_others)[:, self.columns]

    def _stain(self, channel: Channel, sign: str) -> Stain:
        if channel.modality == RNA:
            lowest = float(np.log(TRACE))
            stain = Stain.of_gene(lowest)
        else:
            origin, reach, lowest = self.markers.staining(channel, self.batch)
            stain = Stain.of_antibody(origin, reach, lowest)
        return stain.brighter(lowest) if sign == "++" else stain
