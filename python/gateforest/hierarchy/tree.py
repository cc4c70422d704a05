"""What a hierarchy says, once it is read and checked."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import GateforestError, listing, suggestion
from .gates import Compare, Gate, Marker, Not, Sign, marker_terms

UNASSIGNED = "Unassigned"
SCALES = ("registered", "log1p", "cp1k", "asis")


@dataclass(frozen=True)
class ByBatch[T]:
    """A setting for all batches, and the batches that have their own."""

    default: T | None = None
    batches: dict[str, T] = field(default_factory=dict)

    def items(self) -> list[tuple[str | None, T]]:
        """Each batch with its value, after None with the default if there is one."""
        default: list[tuple[str | None, T]] = [] if self.default is None else [(None, self.default)]
        return [*default, *self.batches.items()]


Thresholds = dict[Marker, ByBatch[tuple[float, ...]]]


@dataclass(frozen=True)
class Subset:
    """A population. `options` and `thresholds` belong to the split into its `children`."""

    name: str
    gate: Gate | None = None
    children: tuple[Subset, ...] = ()
    ontology: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    thresholds: Thresholds = field(default_factory=dict)
    line: int | None = field(default=None, compare=False)
    genes: Gate | None = None
    """The gate for data in which the antibodies of `gate` don't work."""

    def walk(self) -> Iterator[Subset]:
        """This subset and all below it, parents first."""
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True)
class State:
    """A gate that cuts across the subsets that it is `within`, or across all cells if it names none."""

    name: str
    gate: Gate
    within: tuple[str, ...] = ()

    @property
    def split(self) -> Subset:
        """Its cells and the rest, as a split whose thresholds can be found and shown."""
        halves = Subset(f"is {self.name}", self.gate), Subset(f"not {self.name}", Not(self.gate))
        return Subset(self.name, children=halves)


@dataclass(frozen=True, repr=False)
class Tree:
    """The subsets, and the settings that hold throughout."""

    name: str | None
    scale: str
    root: Subset
    markers: dict[Marker, ByBatch[str]]
    thresholds: Thresholds
    landmarks: dict[Marker, ByBatch[tuple[float | None, float | None]]]
    species: str | None
    skips_absent_batches: bool
    states: tuple[State, ...]

    @property
    def gated(self) -> list[Subset]:
        """Every subset, and then each state as one."""
        return [*self.subsets, *(Subset(state.name, state.gate) for state in self.states)]

    @property
    def terms(self) -> list[Sign | Compare]:
        """Of every gate, those of the states included."""
        return [term for subset in self.gated for term in marker_terms(subset.gate)]

    @property
    def subsets(self) -> list[Subset]:
        """Every subset but the root, parents first."""
        return list(self.root.walk())[1:]

    @property
    def splits(self) -> list[Subset]:
        """The subsets that have children, the root first."""
        return [subset for subset in self.root.walk() if subset.children]

    @property
    def by_hand(self) -> list[Mapping[Marker, ByBatch]]:
        """Every section of hand-set landmarks and thresholds."""
        return [self.landmarks, self.thresholds, *(split.thresholds for split in self.splits)]

    @property
    def uses_scale(self) -> bool:
        """Whether any threshold or comparison is a protein value, and so depends on `scale`."""
        numbered = [
            *self.thresholds,
            *(marker for subset in self.root.walk() for marker in subset.thresholds),
        ]
        numbered += [term.marker for term in self.terms if isinstance(term, Compare)]
        return any(marker.modality in (None, "prot") for marker in numbered)

    def split_path(self, name: str) -> tuple[Subset, ...]:
        """Like `path`, for a subset that must have children."""
        path = self.path(name)
        if path and not path[-1].children:
            raise GateforestError(
                f"'{name}' has no subsets, so there is no split below it. "
                f"The splits are {listing(split.name for split in self.splits)}."
            )
        return path

    def path(self, name: str) -> tuple[Subset, ...]:
        """The subsets from the top down to `name`. The root's path is empty."""
        paths: list[tuple[Subset, ...]] = [(self.root,)]
        for path in paths:
            if path[-1].name == name:
                return path[1:]
            paths.extend((*path, child) for child in path[-1].children)
        names = [subset.name for subset in self.subsets]
        advice = suggestion(str(name), names) or (f" The subsets are {listing(names)}." if names else "")
        raise GateforestError(f"The hierarchy has no subset '{name}'.{advice}")

    def __str__(self) -> str:
        rows = list(_rows(self.root, ""))
        width = max((len(branch) for branch, _ in rows), default=0)
        title = f"{self.name or 'Hierarchy'} ({len(rows)} subset{'' if len(rows) == 1 else 's'})"
        lines = [f"{title}  {_settings(self.root)}"]
        lines += [
            f"{branch:<{width}}  {subset.gate or '(no gate)'}  {_settings(subset)}" for branch, subset in rows
        ]
        lines += [
            f"State {s.name}: {s.gate}" + f"  [within {', '.join(s.within)}]" * bool(s.within)
            for s in self.states
        ]
        for label, given in (
            ("Features chosen for", self.markers),
            (f"Thresholds ({self.scale}) set for", self.thresholds),
            ("Landmarks set for", self.landmarks),
        ):
            if given:
                lines.append(f"{label} {', '.join(map(str, given))}")
        return "\n".join(line.rstrip() for line in lines)


def _rows(parent: Subset, indent: str) -> Iterator[tuple[str, Subset]]:
    for child in parent.children:
        last = child is parent.children[-1]
        yield f"{indent}{'└─' if last else '├─'} {child.name}", child
        yield from _rows(child, indent + ("   " if last else "│  "))


def _settings(subset: Subset) -> str:
    notes = [
        f"{name}: {', '.join(value) if isinstance(value, tuple) else value}"
        for name, value in subset.options.items()
    ]
    if subset.genes:
        notes.append(f"genes: {str(subset.genes).replace('rna:', '')}")
    if subset.thresholds:
        notes.append(f"thresholds: {', '.join(map(str, subset.thresholds))}")
    return f"[{'; '.join(notes)}]" if notes else ""
