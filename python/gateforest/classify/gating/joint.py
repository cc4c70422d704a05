"""One split's model, fitted to all batches: populations, levels, subsets and thresholds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...data.channels import META, Channel
from ...hierarchy import Subset, marker_terms
from ..registration.landmarks import MIN_CELLS
from .levels import Levels, settle
from .markers import MarkerValues
from .naming import Named
from .populations import Populations, renumbered
from .sample import Sample
from .thresholds import Cuts

SAMPLE_CELLS, CELLS_A_BATCH = 12_000, 1500


class Fit(NamedTuple):
    cuts: Cuts
    """Of the batches that have enough cells."""
    rows: np.ndarray
    memberships: np.ndarray
    """`rows` by subsets, with a last column for strays. A row of zeros is a cell that nothing speaks for."""
    batches: list[Named]


def fit_split(
    markers: MarkerValues,
    split: Subset,
    members: np.ndarray,
    *,
    pooled: bool = False,
) -> Fit:
    """`members` are the parent's cells that may shape the model. `pooled` takes them as one batch."""
    named = (markers.channels[term.marker] for child in split.children for term in marker_terms(child.gate))
    groups = _groups(
        markers, [channel for channel in dict.fromkeys(named) if channel.modality != META], members, pooled
    )
    most = max(CELLS_A_BATCH, SAMPLE_CELLS // max(len(groups), 1))

    def levels_of(rows: np.ndarray) -> tuple[Levels, Levels]:
        own = Levels.likeliest(Populations(sample := Sample(markers, split, rows, most)))
        automatic = sample.as_if_automatic() if len(groups) > 1 else sample
        return own, own if automatic is sample else Levels.likeliest(Populations(automatic))

    pairs = markers.data.side_by_side(levels_of, sorted(groups, key=len)[::-1])[::-1]
    levels = [own for own, _ in pairs]
    settle(levels, [automatic for _, automatic in pairs])
    batches = markers.data.side_by_side(Named, levels[::-1])[::-1]
    shown = set().union(*(batch.shown() for batch in batches))
    for batch in batches:
        if batch.is_sorted:
            batch.name_as_a_whole(shown)
    seen = np.any([batch.seen for batch in batches], axis=0)
    return Fit(
        {key: cut for batch in batches for key, cut in batch.cuts().items()},
        np.concatenate([members[:0], *(batch.sample.rows for batch in batches)]),
        np.vstack([np.empty((0, len(split.children) + 1)), *(batch.memberships(seen) for batch in batches)]),
        batches,
    )


def _groups(
    markers: MarkerValues, channels: Sequence[Channel], members: np.ndarray, pooled: bool
) -> list[np.ndarray]:
    """Cells of one batch that have the same markers. If every batch is too small, they are pooled."""
    panel, has_marker = np.zeros((2, len(members)), dtype=np.intp)
    for channel in channels:
        missing = np.isnan(markers.values[channel][members])
        panel, has_marker = renumbered(2 * panel + missing), has_marker | ~missing
    by_batch = panel * len(markers.data.cells.batches) + markers.data.batch[members]
    for keys, least in ((by_batch, MIN_CELLS), (panel, 1))[pooled:]:
        if len(large := np.flatnonzero(np.bincount(keys, has_marker) >= least)):
            return [members[keys == key] for key in large]
    return []
