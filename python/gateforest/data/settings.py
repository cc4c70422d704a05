"""Checks that a hierarchy's markers and hand-set values fit the data."""

from collections.abc import Mapping

from ..errors import GateforestError, listing, suggestion
from ..hierarchy import (
    And,
    AtLeast,
    ByBatch,
    First,
    Gate,
    Hierarchy,
    Marker,
    Not,
    OptionalTerm,
    Or,
    marker_terms,
)
from .channels import Channels


def absent_markers(gate: Gate, channels: Channels) -> list[Marker]:
    """The markers that a gate can't do without and no batch has."""
    if isinstance(gate, OptionalTerm):
        return []
    if isinstance(gate, Not):
        return absent_markers(gate.term, channels)
    if isinstance(gate, And | Or | AtLeast | First):
        absent = [absent_markers(term, channels) for term in gate.terms]
        if isinstance(gate, First) and not all(absent):
            return []
        return [marker for markers in absent for marker in markers]
    return [] if channels[gate.marker].found else [gate.marker]


def check_gates(channels: Channels, hierarchy: Hierarchy) -> None:
    for subset in hierarchy.subsets:
        where = f"'{subset.name}'" + (f" (line {subset.line})" if subset.line else "")
        if subset.gate is None:
            raise GateforestError(f"The subset {where} has no gate. Give it one, or train from `labels`.")
        if absent := absent_markers(subset.gate, channels):
            raise GateforestError(
                f"In the gate of {where}: {channels.missing(absent[0])} "
                "A marker that a panel may lack goes inside first() or optional()."
            )


def check_settings(channels: Channels, hierarchy: Hierarchy) -> None:
    """A setting for a batch or a marker that the data lacks would be ignored in silence."""
    batches = channels.data.cells.batches.names
    in_gates = {term.marker.name for subset in hierarchy.subsets for term in marker_terms(subset.gate)}
    sections: list[tuple[str, Mapping[Marker, ByBatch]]] = [
        ("markers", hierarchy.markers),
        ("landmarks", hierarchy.landmarks),
        ("thresholds", hierarchy.thresholds),
        *(("thresholds", split.thresholds) for split in hierarchy.splits),
    ]
    for section, settings in sections:
        for marker, given in settings.items():
            if unknown := [name for name in given.batches if name not in batches]:
                raise GateforestError(
                    f"The hierarchy's {section} for {marker} name the batch '{unknown[0]}', but the data's "
                    f"batches are {listing(batches)}.{suggestion(unknown[0], batches)}"
                )
            if (section == "markers" or marker.name not in in_gates) and not channels[marker].found:
                raise GateforestError(f"In the hierarchy's {section}: {channels.missing(marker)}")
