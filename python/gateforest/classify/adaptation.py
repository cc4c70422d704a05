"""A hierarchy cut down to the markers that work in the data at hand."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from textwrap import wrap
from typing import Any, NamedTuple

import numpy as np

from ..data import PROTEIN, RNA
from ..data.channels import Channels, bare_modality
from ..data.screened import Screened
from ..errors import GateforestError
from ..hierarchy import (
    And,
    ByBatch,
    First,
    Gate,
    Hierarchy,
    Marker,
    Subset,
    edits,
    marker_terms,
)
from ..hierarchy.document import Node
from ..names.genes import identifier_type
from ..names.species import species_of
from ..progress import Progress, silent
from . import memory
from .antibodies import DEAD, SUSPECT, check_antibodies
from .contradictions import Contradiction, contradictions
from .gating import SplitGates
from .gating.failed_stains import estimate_failed_stains
from .gating.markers import MarkerValues
from .gating.reduction import Reducer, any_measured, optional, wanted_positive, with_markers, without
from .registration import Registration
from .run import Run

NEARLY_ALL, MANY = 0.9, 0.25
"""An antibody that fails in the first share of the cells is not used. From the second, it gives way to any
other marker that can tell the subset."""


class Adapted(NamedTuple):
    hierarchy: Hierarchy
    changes: dict[str, Any] | None = None
    """For the report: the `source`'s name, the antibodies `passed_over`, and the terms `dropped`."""


def adapt(data: Screened, hierarchy: Hierarchy, progress: Progress = silent) -> Adapted:
    """An ordinary hierarchy that names only markers that work. What changed heads its text as comments."""
    if gateless := [subset.name for subset in hierarchy.subsets if subset.gate is None]:
        raise GateforestError(f"The subset '{gateless[0]}' has no gate to adapt. Give it one.")
    if not data.usable.any():
        raise GateforestError("No cell has counts that could show which markers work.")
    panel, gates, left_out = _Panel(data, hierarchy), {}, {}
    for split in hierarchy.splits:
        for child in split.children if split is hierarchy.root or split.name in gates else ():
            if gate := panel.reduce(panel.choices(child)):
                gates[child.name] = gate
            else:
                left_out[child.name] = _names(panel.reduce.lacking(panel.choices(child)))
    title = hierarchy.name or "the hierarchy"
    notes = panel.notes(gates) + [
        f"Left out {_names(n for n in left_out if left_out[n] == lacking)}: no way to tell without {lacking}."
        for lacking in dict.fromkeys(left_out.values())
    ]
    if not gates:
        ids = identifier_type(panel.channels.features(RNA))
        advice = (
            f"The genes are named by {ids} ids: add their symbols." if ids else "Write gates for this panel."
        )
        raise GateforestError(" ".join([f"No subset of {title} fits the data.", *notes, advice]))

    def edit(top: Node) -> None:
        for name, gate in gates.items():
            edits.set_gate(top, hierarchy.path(name), gate)
        for marker, choice in panel.clones(gates).items():
            for batch, feature in choice.items():
                edits.set_by_marker(top, "markers", marker, feature, batch)
        edits.remove_subsets(top, hierarchy, [hierarchy.path(name) for name in left_out])

    dropped = []
    for found in _contradicted(data, hierarchy.edited(edit)):
        if shorter := without(gates[found.subset.name], found.term):
            gates[found.subset.name] = shorter
            dropped.append(f"{found.term} from '{found.subset.name}'")
            notes.append(f"Dropped {dropped[-1]}, since {found.reason}.")
    notes.insert(0, f"Adapted {title} to this panel: {len(gates)} of {len(hierarchy.subsets)} subsets.")
    for note in notes:
        progress(note)
    comments = [f"# {line}\n" for note in notes for line in wrap(note, 108, break_on_hyphens=False)]
    source = f"the preset {hierarchy.preset}" if hierarchy.preset else title
    changes = {"source": source, "passed_over": panel.passed_over(gates), "dropped": dropped}
    return Adapted(Hierarchy.from_text("".join(comments) + hierarchy.edited(edit).to_text()), changes)


def _contradicted(data: Screened, hierarchy: Hierarchy) -> list[Contradiction]:
    """At the top split. If there is none, the run takes this reading over."""
    if PROTEIN not in data.cells.modalities:
        return []
    channels = Channels(
        data, hierarchy.markers, data.cells.batches.names, bare_modality(list(data.cells.modalities))
    )
    run = Run.start(channels, hierarchy, data.usable, registration="landmark")
    return contradictions(
        SplitGates(run.markers, hierarchy.root, np.flatnonzero(data.usable), read=memory.reading)
    )


def fitted_to(data: Screened, hierarchy: Hierarchy, progress: Progress = silent) -> Adapted:
    """Adapted if it is a preset or has `genes`."""
    if hierarchy.adapts:
        return adapt(data, hierarchy, progress)
    _check_species(data, hierarchy)
    return Adapted(hierarchy)


class _Panel:
    """Which markers the data has, and which of its antibodies are dead or faint."""

    def __init__(self, data: Screened, hierarchy: Hierarchy) -> None:
        _check_species(data, hierarchy)
        every = tuple(Subset(subset.name, _choices(subset)) for subset in hierarchy.subsets)
        self.given, whole = hierarchy, replace(hierarchy, root=Subset("", children=every), states=())
        self.chosen = _with_clones(data, whole)
        # A preset's CD4 is the antibody, also where there are only genes.
        bare = PROTEIN if hierarchy.adapts else bare_modality(list(data.cells.modalities))
        self.channels = Channels(data, self.chosen, data.cells.batches.names, bare)
        stains = (
            Registration(self.channels, whole, fitted=data.usable)
            if PROTEIN in data.cells.modalities
            else None
        )
        self.markers = MarkerValues(self.channels, whole, stains, data.usable)
        estimate_failed_stains(self.markers)
        # The user vouches for an antibody by setting its thresholds or landmarks.
        vouched = {self.channels[marker] for layer in hierarchy.by_hand for marker in layer}
        tested = [
            marker
            for marker in self.markers.markers
            if (channel := self.channels[marker]).found
            and channel.modality == PROTEIN
            and channel not in vouched
        ]
        self._measured = cache(self._share_measured)
        self.dead = [marker for marker in tested if self._share_failed(marker) > NEARLY_ALL]
        self.faint = [marker for marker in tested if self._share_failed(marker) > MANY]
        self.stand_ins = {marker: other for marker in self.faint if (other := self._stand_in(marker))}
        self.reduce = Reducer(
            lambda marker: marker not in self.dead and self._measured(marker) > 0,
            self.faint.__contains__,
            lambda marker: self._measured(marker) > 0.99,  # a few cells without a count are no panel
        )

    def clones(self, gates: dict[str, Gate]) -> dict[Marker, ByBatch[str]]:
        return {m: self.chosen[m] for m in _used(gates) if m in self.chosen and m not in self.given.markers}

    def passed_over(self, gates: dict[str, Gate]) -> list[str]:
        return [
            f"{marker} (replaced by {self.stand_ins[marker]})"
            if self.stand_ins.get(marker) in _used(gates)
            else str(marker)
            for marker in self.faint
            if marker not in _used(gates)
        ]

    def notes(self, gates: dict[str, Gate]) -> list[str]:
        lists: dict[str, Iterable[object]] = {
            "Of several antibodies to one antigen, the clearest is used": [
                f"{marker} is {' or '.join(dict.fromkeys(feature for _, feature in choice.items()))}"
                for marker, choice in self.clones(gates).items()
            ],
            "These antibodies are dead or suspect, and are passed over": self.passed_over(gates),
            "Gated on genes, for want of a working antibody": [
                name
                for name, gate in gates.items()
                if {self.channels.modality(marker) for marker in wanted_positive(gate)} == {RNA}
            ],
        }
        return [f"{title}: {_names(names)}." for title, names in lists.items() if names]

    def choices(self, subset: Subset) -> Gate:
        """With stand-ins only if the subset's antibody gate can't do without them."""
        working = replace(
            self.reduce, usable=lambda marker: self.reduce.usable(marker) and marker not in self.faint
        )
        is_enough = subset.gate and working(any_measured(subset.gate))
        return _choices(subset) if is_enough else with_markers(_choices(subset), self.stand_ins)

    def _stand_in(self, marker: Marker) -> Marker | None:
        """Another antibody, spelt as the hierarchy spells it if it names it."""
        found = self.markers.stand_ins(self.channels[marker], range(len(self.markers.data.cells.batches)))
        spelt = {self.channels[named]: named for named in self.markers.markers}
        return next(
            (spelt.get(self.channels[other], other) for other in found if other.modality is None), None
        )

    def _share_failed(self, marker: Marker) -> float:
        """Of the cells, those in batches where the antibody is dead or suspect, and has no estimate."""
        markers, channel = self.markers, self.channels[marker]
        batches = [b for b in range(len(channel.columns)) if markers.verdict(channel, b) in (DEAD, SUSPECT)]
        batches = [batch for batch in batches if (channel, batch) not in markers.estimated]
        has_values = markers.fitted & ~np.isnan(markers.values[channel])
        return np.isin(markers.data.batch[has_values], batches).sum() / max(has_values.sum(), 1)

    def _share_measured(self, marker: Marker) -> float:
        if (channel := self.channels[marker]) not in self.markers.values:
            return channel.found
        return np.mean(~np.isnan(self.markers.values[channel][self.markers.fitted]))


def _choices(subset: Subset) -> Gate:
    """Either gate will do, and takes in the other's terms, so that the model can weigh them all."""
    gates = [any_measured(gate) for gate in (subset.gate, subset.genes) if gate]
    if len(gates) == 1:
        return First(tuple(gates))
    terms = [gate.terms if isinstance(gate, And) else (gate,) for gate in gates]
    return First(tuple(And((*own, *map(optional, other))) for own, other in (terms, terms[::-1])))


def _used(gates: dict[str, Gate]) -> list[Marker]:
    return [term.marker for gate in gates.values() for term in marker_terms(gate)]


def _check_species(data: Screened, hierarchy: Hierarchy) -> None:
    if hierarchy.species:
        found = species_of(
            *(getattr(data.cells.modalities.get(name), "features", []) for name in (RNA, PROTEIN))
        )
        if found not in (None, hierarchy.species):
            raise GateforestError(
                f"{hierarchy.name or 'The hierarchy'} is for {hierarchy.species} cells, but the features "
                f"are {found} ones. Use the preset '{'mouse' if found == 'mouse' else 'pbmc'}', "
                "or save the hierarchy and remove its line `species:`."
            )


def _with_clones(data: Screened, hierarchy: Hierarchy) -> dict[Marker, ByBatch[str]]:
    """The hierarchy's `markers`, with a choice for each antigen that has several antibodies."""
    chosen = dict(hierarchy.markers)
    for marker in dict.fromkeys(term.marker for term in hierarchy.terms if PROTEIN in data.cells.modalities):
        if marker.explicit.modality == PROTEIN and marker.explicit not in {own.explicit for own in chosen}:
            clones = check_antibodies(data).best_clones(marker.name)
            if usual := next(filter(None, clones), None):
                pairs = zip(data.cells.batches.names, clones, strict=True)
                chosen[marker] = ByBatch(usual, {batch: own for batch, own in pairs if own and own != usual})
    return chosen


def _names(names: Iterable[object]) -> str:
    return ", ".join(dict.fromkeys(map(str, names)))
