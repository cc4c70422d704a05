"""What the last run worked out, so that a rerun on the same values trains only the splits that changed.

It holds results, never the user's matrices, and each under a key of all that it depends on.
"""

from typing import Any

from ..data.channels import META
from ..data.normalised import digest_of
from ..data.screened import Screened
from ..hierarchy import Compare, Subset, marker_terms
from .run import Run

MOST_CELLS = 2_000_000
"""Beyond this, memory matters more."""
_LAST: dict[str, dict[str, Any]] = {}


def recall(data: Screened) -> None:
    data.findings |= _LAST.get(_name(data), {})


def remember(data: Screened) -> None:
    _LAST.clear()
    if len(data.cells) <= MOST_CELLS:
        _LAST[_name(data)] = {key: data.findings[key] for key in data.asked}


def split_key(run: Run, split: Subset) -> list[Any]:
    """All of the hierarchy and the run that bears on one split, beside its cells and options."""
    markers, hierarchy = run.markers, run.markers.hierarchy
    terms = [term for child in split.children for term in marker_terms(child.gate)]
    channels = [run.channels[term.marker] for term in terms]
    on_metadata = (
        t for t, own in zip(terms, channels, strict=True) if own.modality == META and isinstance(t, Compare)
    )
    return [
        (split.name, [(child.name, child.gate) for child in split.children], split.thresholds),
        [own for own in hierarchy.thresholds.items() if run.channels[own[0]] in channels],
        (hierarchy.landmarks, hierarchy.markers, hierarchy.scale),
        (channels, sorted(str(key) for key in markers.estimated if key[0] in channels)),
        getattr(markers.registration, "method", None),
        markers.fitted,
        *(markers.compare(term, slice(None)) for term in on_metadata),  # type: ignore[arg-type]
    ]


def _name(data: Screened) -> str:
    return digest_of(data.digest, data.standard)
