"""The hierarchy that users load, build, print and save."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..atomic import atomic_path
from ..errors import GateforestError
from . import edits, files, mmochi
from .document import MAX_CHARACTERS, MAX_VALUES, Mistake, Node, node_from
from .gates import Gate, Marker
from .mmochi_thresholds import import_thresholds
from .parser import parse_marker
from .schema import read_tree
from .tree import Subset, Tree
from .yaml_reader import read_yaml, tidy
from .yaml_writer import write_yaml

GateLike = str | Gate | Mapping[str, Any] | None


@dataclass(frozen=True, repr=False)
class Hierarchy(Tree):
    """Subsets and their gates. It never changes: each editing method returns a new one, comments kept."""

    preset: str | None = field(compare=False)
    """The name of the preset that this was loaded or edited from."""
    _document: Node = field(compare=False)
    _text: str = field(compare=False)

    @classmethod
    def load(cls, source: str | os.PathLike[str] | Hierarchy) -> Hierarchy:
        """Read a YAML file, or the preset of that name. A `Hierarchy` is returned as it is."""
        if isinstance(source, Hierarchy):
            hierarchy = source
        elif not isinstance(source, str | os.PathLike):
            raise GateforestError(
                f"A hierarchy is a Hierarchy, a path or a preset's name, not {type(source).__name__}. "
                "Hierarchy.from_dict() builds one from nested names and gates."
            )
        elif isinstance(source, str) and source in files.preset_names():
            hierarchy = cls.from_text(files.read_preset(source), source=source, preset=source)
        else:
            hierarchy = cls.from_text(files.read_hierarchy(source), source=os.fspath(source))
        if not hierarchy.root.children:
            raise GateforestError(
                "The hierarchy has no subsets. Add some, like 'B: CD19+ CD3-' under 'subsets:'."
            )
        return hierarchy

    @classmethod
    def from_text(cls, text: str, *, source: str | None = None, preset: str | None = None) -> Hierarchy:
        """Read YAML text. `source` names it in errors."""
        try:
            text = tidy(text)
            document = read_yaml(text)
            return cls(**vars(read_tree(document)), preset=preset, _document=document, _text=text)
        except Mistake as mistake:
            raise mistake.placed(source) from None

    @classmethod
    def from_dict(cls, contents: Mapping[str, Any]) -> Hierarchy:
        """Build from nested mappings with the keys of the file, such as `{"subsets": {"B": "CD19+"}}`."""
        return cls._from_document(node_from(contents))

    @classmethod
    def empty(cls, name: str | None = None) -> Hierarchy:
        """A hierarchy without subsets, to build on with `add_subset`."""
        return cls.from_dict({"subsets": {}} if name is None else {"name": name, "subsets": {}})

    @classmethod
    def _from_document(cls, document: Node, preset: str | None = None) -> Hierarchy:
        nodes = list(document.walk())
        for node in nodes:
            node.line = None
        try:
            tree = read_tree(document)
        except Mistake as mistake:
            raise mistake.placed(None) from None
        text = write_yaml(document)
        if len(text) > MAX_CHARACTERS or sum(1 + len(node.entries) for node in nodes) > MAX_VALUES:
            raise GateforestError(
                f"A hierarchy may hold {MAX_VALUES:,} values and {MAX_CHARACTERS:,} characters."
            )
        return cls(**vars(tree), preset=preset, _document=document, _text=text)

    def edited(self, edit: Callable[[Node], None]) -> Hierarchy:
        """With a function of `edits` applied to a copy of the document."""
        document = self._document.copy()
        edit(document)
        return self._from_document(document, self.preset)

    @property
    def adapts(self) -> bool:
        """Whether it is cut down to the data before use, as a preset is."""
        return bool(self.preset) or any(subset.genes for subset in self.subsets)

    def to_text(self) -> str:
        """The YAML text. Until it is edited, this is the text that was read."""
        return self._text

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the YAML file. A failure leaves an existing file as it was."""
        with atomic_path(path) as temporary:
            temporary.write_text(self._text, encoding="utf-8", newline="\n")

    def add_subset(
        self, name: str, gate: GateLike = None, *, parent: str | None = None, ontology: str | None = None
    ) -> Hierarchy:
        """Add a subset below `parent`, or at the top. `gate` is text, or a mapping for `mmochi_gate`."""
        path = () if parent is None else self.path(parent)
        if any(subset.name == str(name) for subset in self.subsets):
            raise GateforestError(
                f"There is already a subset '{name}'. Choose another name, or set its gate."
            )
        value = _gate(gate) if ontology is None else {"gate": _gate(gate), "ontology": ontology}
        return self.edited(lambda top: edits.add_subset(top, path, str(name), value))

    def set_gate(self, name: str, gate: GateLike) -> Hierarchy:
        """Replace a subset's gate, and its `genes` with it."""
        return self.edited(lambda top: edits.set_gate(top, self._subset_path(name), _gate(gate)))

    def remove_subsets(self, names: str | Iterable[str]) -> Hierarchy:
        """Remove subsets and all below them. A parent left with none loses the settings of its split."""
        paths = [self._subset_path(name) for name in ([names] if isinstance(names, str) else set(names))]
        return self.edited(lambda top: edits.remove_subsets(top, self, paths))

    def set_thresholds(
        self,
        marker: str | Marker,
        cuts: float | Sequence[float] | None,
        *,
        split: str | None = None,
        batch: str | None = None,
    ) -> Hierarchy:
        """Set (negative up to, positive from[, bright from]) on `scale`, or remove them with None.

        `split` is the parent of the subsets whose gates they are for, or `root.name` for the top ones.
        """
        path = None if split is None else self.split_path(split)
        return self.edited(lambda top: edits.set_thresholds(top, path, _marker(marker), cuts, batch))

    def set_landmarks(
        self, marker: str | Marker, peaks: Sequence[float | None] | None, *, batch: str | None = None
    ) -> Hierarchy:
        """Set the negative and positive peak in log(1 + counts), with None or NaN for an absent one."""
        return self.edited(lambda top: edits.set_by_marker(top, "landmarks", _marker(marker), peaks, batch))

    def set_marker(self, marker: str | Marker, feature: str | None, *, batch: str | None = None) -> Hierarchy:
        """Say which feature a marker means, or remove that choice with None."""
        return self.edited(lambda top: edits.set_by_marker(top, "markers", _marker(marker), feature, batch))

    def set_options(self, options: Mapping[str, Any], *, split: str | None = None) -> Hierarchy:
        """Set options of the split below the subset `split`, or of the top split."""
        path = () if split is None else self.split_path(split)
        return self.edited(lambda top: edits.set_options(top, path, options))

    def set_scale(self, scale: str) -> Hierarchy:
        """Declare the scale of the protein thresholds and comparisons. No number is converted."""
        return self.edited(lambda top: edits.put(top, "scale", scale))

    def set_name(self, name: str) -> Hierarchy:
        return self.edited(lambda top: edits.put(top, "name", name))

    def graft(
        self, other: str | os.PathLike[str] | Hierarchy, *, under: str, replace: bool = False
    ) -> Hierarchy:
        """Put another hierarchy's subsets below `under`. Those it has go only if `replace` is true."""
        guest, path = self.load(other), self._subset_path(under)
        if path[-1].children and not replace:
            raise GateforestError(f"'{under}' already has subsets. Set 'replace' to graft in their place.")
        return self.edited(lambda top: edits.graft(top, self, path, guest._document.copy(), guest))

    def branch(self, name: str) -> Hierarchy:
        """The subsets below `name` as a hierarchy of their own, with the settings that apply to them."""
        return self.edited(lambda top: edits.keep_branch(top, self, self.split_path(name)))

    def import_thresholds(
        self,
        table: Any,
        *,
        scale: str | None = None,
        splits: Mapping[str, str] | None = None,
        genes: str | Sequence[str] | None = None,
    ) -> Hierarchy:
        """Take thresholds from MMoCHi: the path of its CSV file, or that table as a DataFrame.

        `scale` is the one its protein thresholds were set on: "registered", "cp1k", "log1p" or "asis".
        `splits` maps each of its classification names to the subset that it divides, or to "All".
        `genes` lists the markers without `_gex` that were genes.
        """
        return self.edited(lambda top: import_thresholds(top, self, table, scale, splits or {}, genes))

    def _subset_path(self, name: str) -> tuple[Subset, ...]:
        if not (path := self.path(name)):
            raise GateforestError(f"'{name}' stands for all cells. Name one of the subsets.")
        return path

    def __repr__(self) -> str:
        return str(self)


def _marker(marker: str | Marker) -> Marker:
    return marker if isinstance(marker, Marker) else parse_marker(str(marker))


def _gate(gate: GateLike) -> Any:
    return mmochi.gate_from_mapping(gate) if isinstance(gate, Mapping) else gate


HierarchyLike = Hierarchy | str | os.PathLike[str]
"""A hierarchy, the path of its file or the name of a preset."""
