"""Terms that keep a subset's own cells out of its gate, as `CD14-` does where CD4 leaks into CD14.

Such a term is there to exclude some other kind of cell. It is contradicted if the many cells that it excludes
have none of the other markers of that kind. Doublets have them, and so do cells that are rightly excluded.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..data import PROTEIN
from ..data.channels import META, Channel
from ..hierarchy import Sign, Subset, marker_terms
from .antibodies import WORKS
from .gating import SplitGates
from .gating.markers import filled
from .gating.reduction import wanted_positive

MIN_CELLS, MIN_SHARE_OF_PARENT, MIN_SHARE_OF_SUBSET = 30, 0.02, 0.25
LOW, HIGH = 0.35, 0.6
"""Levels of a marker, from 0 for its negative cells to 1 for its brightest."""


class Contradiction(NamedTuple):
    subset: Subset
    term: Sign
    share: float
    """Of the parent's cells, those that the term keeps out."""
    lacking: list[str]
    """The markers that those cells would have if they were rightly excluded."""

    @property
    def reason(self) -> str:
        return (
            f"{self.term} alone keeps {self.share:.0%} of the cells out of '{self.subset.name}', "
            f"although they lack {', '.join(self.lacking[:3])}, which other {self.term.marker}+ cells have"
        )


def contradictions(gates: SplitGates, only_batch: int | None = None) -> list[Contradiction]:
    """Those that keep out most cells come first. Each batch is judged alone."""
    found: dict[tuple[str, Sign], Contradiction] = {}
    batches = [batch for batch in gates.reading().batches if only_batch in (None, batch.batch)]
    for batch in batches:
        weight = len(batch.rows) / sum(len(other.rows) for other in batches)
        for one in _in_batch(gates, batch.batch, batch.rows, batch.memberships.argmax(axis=1)):
            earlier = found.get((one.subset.name, one.term), one._replace(share=0))
            found[one.subset.name, one.term] = earlier._replace(share=earlier.share + weight * one.share)
    return sorted(found.values(), key=lambda one: (-one.share, one.subset.name))


def _in_batch(
    gates: SplitGates, batch: int, rows: np.ndarray, classes: np.ndarray
) -> Iterator[Contradiction]:
    """`classes` are the reader's subsets for the rows."""
    markers, subsets = gates.markers, gates.split.children
    is_stray = classes == len(subsets)
    if is_stray.sum() < (least := max(MIN_CELLS, MIN_SHARE_OF_PARENT * len(rows))):
        return
    passes = gates.passing_if_positive(rows, ())
    for k, subset in enumerate(subsets):
        for term in dict.fromkeys(marker_terms(subset.gate)):
            channel = gates.channel(term)
            if not isinstance(term, Sign) or term.sign != "-" or channel.modality != PROTEIN:
                continue
            lost = is_stray & ~passes[:, k] & gates.passing_if_positive(rows, [channel])[:, k]
            if lost.sum() >= max(least, MIN_SHARE_OF_SUBSET * (lost | (classes == k)).sum()):
                rightly_excluded = ~lost & (gates.truth(term, rows) == 0)
                rivals = [
                    s for s in subsets if channel in (markers.channels[m] for m in wanted_positive(s.gate))
                ]
                named = {
                    markers.channels[m]
                    for rival in rivals
                    for s in rival.walk()
                    for m in wanted_positive(s.gate)
                }
                ignored = {channel, *(markers.channels[marker] for marker in wanted_positive(subset.gate))}
                levels = _levels(gates, batch, rows, named, ignored)
                telling = {
                    name: np.nanmean(level[lost])
                    for name, (level, is_named) in levels.items()
                    if is_named or _marks(level, rightly_excluded, ~lost & ~rightly_excluded)
                }
                shown = [name for name in telling if _marks(levels[name][0], rightly_excluded, lost)]
                if shown and max(telling.values()) < LOW:
                    yield Contradiction(subset, term, float(lost.mean()), shown)


def _marks(level: np.ndarray, cells: np.ndarray, others: np.ndarray) -> bool:
    return (
        cells.sum() >= MIN_CELLS / 2
        and level[cells].mean() >= HIGH
        and level[others].sum() <= LOW * others.sum()
    )


def _levels(
    gates: SplitGates, batch: int, rows: np.ndarray, named: set[Channel], ignored: set[Channel]
) -> dict[str, tuple[np.ndarray, bool]]:
    """Of each working antibody and each `named` marker: the cells' levels, and whether it is named."""
    markers, columns = gates.markers, {}
    assert markers.antibodies is not None
    antibodies = {
        c.columns[batch]: c in named and c not in ignored for c in named | ignored if c.modality == PROTEIN
    }
    working = np.flatnonzero(markers.antibodies.verdicts[batch] == WORKS)
    for column, values in zip(
        working.tolist(), filled(markers.data.read(PROTEIN, rows, working)).T, strict=True
    ):
        if antibodies.get(column, True):
            columns[markers.antibodies.names[column]] = values, column in antibodies
    for channel in sorted(named - ignored, key=lambda channel: str(channel.marker)):
        if channel.modality not in (PROTEIN, META) and channel.found:
            columns[str(channel.marker)] = np.nan_to_num(markers.values[channel][rows]), True

    def level(values: np.ndarray) -> np.ndarray:
        low, high = np.quantile(values, [0.2, 0.99])
        return (values - low) / max(high - low, 1)

    return {name: (level(values), is_named) for name, (values, is_named) in columns.items()}
