"""What the last run worked out, so that a rerun on the same values trains only the splits that changed.

It holds results, never the user's matrices, and each under a key of all that it depends on.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..data.channels import META
from ..data.normalised import digest_of
from ..data.screened import Screened
from ..hierarchy import Compare, Subset, marker_terms
from .gating import MarkerValues
from .gating.reading import Reading, read_split

MOST_CELLS = 2_000_000
"""Beyond this, memory matters more."""
_LAST: dict[str, dict[str, Any]] = {}


def recall(data: Screened) -> None:
    data.findings |= _LAST.get(_name(data), {})


def remember(data: Screened) -> None:
    _LAST.clear()
    if len(data.cells) <= MOST_CELLS:
        _LAST[_name(data)] = {key: data.findings[key] for key in data.asked}


def recalled[T](markers: MarkerValues, split: Subset, work: Callable[[], T], *key: Any) -> T:
    """What `work` gave before for this split. The `key` holds all else that it depends on."""
    if len(markers.data.cells) > MOST_CELLS:
        return work()
    return markers.data.recalled(work, *_split_key(markers, split), *key)


def reading(markers: MarkerValues, split: Subset, rows: np.ndarray) -> Reading:
    return recalled(markers, split, partial(read_split, markers, split, rows), "reading", rows)


def _split_key(markers: MarkerValues, split: Subset) -> list[Any]:
    """All of the hierarchy and the run that bears on one split, beside its cells and options."""
    hierarchy = markers.hierarchy
    terms = [term for child in split.children for term in marker_terms(child.gate)]
    channels = [markers.channels[term.marker] for term in terms]
    on_metadata = (
        t for t, own in zip(terms, channels, strict=True) if own.modality == META and isinstance(t, Compare)
    )
    return [
        (split.name, [(child.name, child.gate) for child in split.children], split.thresholds),
        [own for own in hierarchy.thresholds.items() if markers.channels[own[0]] in channels],
        (hierarchy.landmarks, hierarchy.markers, hierarchy.scale),
        (channels, sorted(str(key) for key in markers.estimated if key[0] in channels)),
        getattr(markers.registration, "method", None),
        markers.fitted,
        *(markers.compare(term, slice(None)) for term in on_metadata),  # type: ignore[arg-type]
    ]


def _name(data: Screened) -> str:
    return digest_of(data.digest, data.standard)
