"""Landmark registration: each antibody's background goes to 1 and its positives to 3, in every batch."""

from copy import deepcopy
from functools import cache, cached_property, lru_cache, partial

import numpy as np
import pandas as pd

from ...data import PROTEIN, Cells
from ...data.channels import Channels, bare_modality, check_settings
from ...data.jobs import Job
from ...data.normalised import evenly
from ...data.screened import Screened
from ...errors import GateforestError, listing
from ...hierarchy import Hierarchy, marker_terms
from ...progress import Progress, silent
from .axis import Axis
from .landmarks import MIN_CELLS, Peaks, backgrounds, completed, find_peaks, place_lone_peaks
from .review import review_table
from .warp import Warp, elastic_warps, require_elastic, stacked, warped

SAMPLE_CELLS = 10_000
METHODS = ("landmark", "elastic", "none")


class Registration:
    """`fitted` marks the cells that may place landmarks. `known` is the table of an earlier run."""

    def __init__(
        self,
        channels: Channels,
        hierarchy: Hierarchy | None,
        *,
        method: str = "landmark",
        fitted: np.ndarray | None = None,
        known: pd.DataFrame | None = None,
    ) -> None:
        if method not in METHODS:
            raise GateforestError(f"The registration must be one of {listing(METHODS)}, not {method!r}.")
        if method == "elastic":
            require_elastic()
        self.channels, self.data, self.hierarchy, self.method = channels, channels.data, hierarchy, method
        self.counts = self.data.is_counts(PROTEIN)
        self.features = channels.features(PROTEIN)
        self._usable = self.data.present(PROTEIN) & (True if fitted is None else fitted)
        # No hand-set value bears on the peaks, so a preset, its run and every edit share them.
        self.peaks, self.units = deepcopy(self.data.recalled(self._find_peaks, "peaks", self._usable))
        # A model's batches join the others here, so that a new batch of one lineage can borrow from them.
        together, here = (
            self.peaks.followed_by(self._peaks_of_other_batches(known)),
            slice(len(self.peaks.depth)),
        )
        background = backgrounds(np.fmin(together.negative, together.positive))
        place_lone_peaks(together, background)
        self.peaks = Peaks(together.negative[here], together.positive[here], self.peaks.depth)
        self.negative, self.positive = (side[here] for side in completed(together, self.units))
        self.background = background[here]
        self.by_hand = np.zeros(self.peaks.negative.shape, dtype=bool)
        self._set_by_hand()
        if known is not None:
            self._reuse(known)
        self._warps = cache(
            lambda column: self.data.recalled(partial(self._build_warps, column), *self._warp_key(column))
        )
        self._pieces = lru_cache(8)(
            lambda *columns: stacked(list(map(self._warps, columns)), len(self.background))
        )

    def warp(self, batch: int, column: int) -> Warp:
        return self._warps(column)[batch]

    def registered(self, values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """`values` are those cells' and antibodies', as `Normalised.read` gives them."""
        return self.job(Job.of(values), rows, columns).here()

    def job(self, values: Job, rows: np.ndarray, columns: np.ndarray) -> Job:
        """`registered`, to be run later."""
        return Job(warped, values, batches=self.data.batch[rows], pieces=self._pieces(*columns.tolist()))

    def dense(self, rows: np.ndarray) -> np.ndarray:
        """Registered values of every antibody, NaN where unmeasured."""
        return self.registered(self.data.read(PROTEIN, rows), rows, np.arange(len(self.features)))

    @cached_property
    def landmarks(self) -> pd.DataFrame:
        """One row for each antibody and batch that measured it, with the values that go to 1 and 3."""
        column, batch = at = np.nonzero(self.data.measured(PROTEIN).T)
        seen = 1 * ~np.isnan(self.peaks.negative) + 2 * ~np.isnan(self.peaks.positive)
        return pd.DataFrame(
            {
                "feature": np.array(self.features, dtype=object)[column],
                "batch": np.array(self.data.cells.batches.names, dtype=object)[batch],
                "negative": self.negative.T[at],
                "positive": self.positive.T[at],
                "peaks": np.array(["none", "negative", "positive", "both"], dtype=object)[seen.T[at]],
                "hand_set": self.by_hand.T[at],
            }
        )

    @cached_property
    def review(self) -> pd.DataFrame:
        """The antibody and batch pairs that deserve a look, worst first."""
        gated = np.zeros(self.negative.shape, dtype=bool)
        for subset in self.hierarchy.subsets if self.hierarchy else ():
            for term in marker_terms(subset.gate):
                channel = self.channels[term.marker]
                for batch, column in enumerate(channel.columns):
                    if channel.modality == PROTEIN and column >= 0:
                        gated[batch, column] = True
        return review_table(self.data, self.peaks, self.by_hand, gated)

    def _sample(self, batch: int, columns: np.ndarray | None = None) -> np.ndarray:
        rows = np.flatnonzero(self._usable & (self.data.batch == batch))
        return self.data.read(PROTEIN, evenly(rows, SAMPLE_CELLS), columns)

    def _find_peaks(self) -> tuple[Peaks, np.ndarray]:
        """Also each antibody's unit."""
        found = np.full((4, len(self.data.cells.batches), len(self.features)), np.nan)
        sizes = np.bincount(self.data.batch[self._usable], minlength=found.shape[1])

        def fill(batch: int) -> None:
            for column, values in enumerate(self._sample(batch).T.copy()):
                if len(values := values[~np.isnan(values)]):
                    axis = Axis.of(values, counts=self.counts)
                    found[:, batch, column] = *find_peaks(values, axis), axis.unit

        self.data.side_by_side(fill, np.flatnonzero(sizes >= min(MIN_CELLS, int(sizes.max()))).tolist())
        units = np.ma.median(np.ma.masked_invalid(found[3]), axis=0).filled(1.0)
        return Peaks(*found[:3]), units

    def _set_by_hand(self) -> None:
        given = self.hierarchy.landmarks if self.hierarchy else {}
        for channel in dict.fromkeys(self.channels[marker] for marker in given):
            for batch, column in enumerate(channel.columns):
                pair = self.channels.setting([given], channel, batch)
                if pair is not None and column >= 0 and channel.modality == PROTEIN:
                    low, high = np.array(pair, dtype=float)
                    self.peaks.negative[batch, column], self.peaks.positive[batch, column] = low, high
                    at, distance = (batch, column), (self.positive - self.negative)[batch, column]
                    self.negative[at] = high - distance if np.isnan(low) else low
                    self.positive[at], self.by_hand[at] = low + distance if np.isnan(high) else high, True

    def _peaks_of_other_batches(self, known: pd.DataFrame | None) -> np.ndarray:
        """The negative and the positive peaks that the earlier run found in the batches that are not here."""
        if known is None:
            return np.empty((2, 0, len(self.features)))
        known = known[~known["batch"].isin(self.channels.setting_names) & ~known["hand_set"].astype(bool)]
        batch, batches = pd.factorize(known["batch"])
        columns = {
            name: max(self.channels.of_feature(PROTEIN, name, 0).columns) for name in set(known["feature"])
        }
        column = known["feature"].map(columns).to_numpy(int)
        peaks = np.full((2, len(batches), len(self.features)), np.nan)
        for side, name in zip(peaks, ("negative", "positive"), strict=True):
            seen = known["peaks"].isin([name, "both"]).to_numpy() & (column >= 0)
            side[batch[seen], column[seen]] = known[name][seen]
        return peaks

    def _reuse(self, known: pd.DataFrame) -> None:
        stored = {
            (row[0], row[1]): row[2:] for row in known[["feature", "batch", "negative", "positive"]].values
        }
        for batch, name in enumerate(self.channels.setting_names):
            for column, feature in enumerate(self.features):
                if (feature, name) in stored:
                    self.negative[batch, column], self.positive[batch, column] = stored[feature, name]

    def _warp_key(self, column: int) -> tuple:
        own = (part[:, column] for part in (self.negative, self.positive, self.by_hand, self.peaks.positive))
        return "warps", column, self.method, self._usable if self.method == "elastic" else None, *own

    def _build_warps(self, column: int) -> list[Warp]:
        pairs = zip(self.negative[:, column], self.positive[:, column], strict=True)
        warps = [Warp.through(low, high, counts=self.counts) for low, high in pairs]
        if self.method != "elastic" or not np.isnan(self.peaks.positive[:, column]).all():
            return warps
        samples = {
            b: self._sample(b, np.array([column]))[:, 0]
            for b in np.flatnonzero(~self.by_hand[:, column]).tolist()
        }
        samples = {b: v[~np.isnan(v)] for b, v in samples.items() if (~np.isnan(v)).sum() >= MIN_CELLS}
        if len(samples) > 1:
            refined = elastic_warps(list(samples.values()), [warps[batch] for batch in samples])
            for batch, warp in zip(samples, refined, strict=True):
                warps[batch] = warp
        return warps


def register(
    cells: Cells, hierarchy: Hierarchy | None = None, *, method: str = "landmark", progress: Progress = silent
) -> Registration:
    """Register every antibody, with the hand-set landmarks of `hierarchy` if there is one."""
    if method == "none":
        raise GateforestError("The method must be 'landmark' or 'elastic', not 'none'.")
    progress(f"Registering {len(cells.modalities[PROTEIN].features):,} antibodies")
    chosen = hierarchy.markers if hierarchy else {}
    channels = Channels(Screened(cells), chosen, cells.batches.names, bare_modality(list(cells.modalities)))
    if hierarchy is not None:
        check_settings(channels, hierarchy)
    return Registration(channels, hierarchy, method=method)
