"""A YAML document as text values with their lines and comments, so that `NO` and `01` stay as typed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any

from ..errors import GateforestError

# docs/hierarchy.md states these limits.
MAX_CHARACTERS = 500_000
"""In the file, and in its text once aliases are expanded."""
MAX_VALUES = 50_000
"""Keys, values, lists and mappings, once aliases are expanded."""
MAX_SUBSETS = 1_000
MAX_LEVELS = 20
MAX_YAML_DEPTH = 2 * MAX_LEVELS + 6
"""Two mappings for each level, and room for thresholds per batch at the bottom."""
MAX_NAME = 200
MAX_GATE_CHARACTERS = 5_000
MAX_GATE_DEPTH = 20


@dataclass
class Node:
    """One value. In a mapping, the line and the comments are those of its key."""

    value: str | list[Node] | dict[str, Node]
    line: int | None = None
    literal: bool = False
    """Quoted, and so text even if it reads like a number or null."""
    above: list[str] = field(default_factory=list)
    """The comment lines and blank lines before it."""
    beside: str = ""
    below: list[str] = field(default_factory=list)
    """The comments that end the file, on the top node."""

    @property
    def is_null(self) -> bool:
        return not self.literal and self.value in ("", "~", "null", "Null", "NULL")

    @property
    def entries(self) -> dict[str, Node]:
        """The entries of a mapping, and none for another value."""
        return self.value if isinstance(self.value, dict) else {}

    def copy(self) -> Node:
        value = self.value
        if isinstance(value, dict):
            value = {key: node.copy() for key, node in value.items()}
        elif isinstance(value, list):
            value = [node.copy() for node in value]
        return replace(self, value=value, above=list(self.above), below=list(self.below))

    def walk(self) -> Iterator[Node]:
        yield self
        for node in self.value if isinstance(self.value, list) else self.entries.values():
            yield from node.walk()


class Mistake(GateforestError):
    """A mistake at a line of the document."""

    def __init__(self, problem: str, line: int | None = None, subset: str | None = None) -> None:
        super().__init__(problem)
        self.line, self.subset = line, subset

    def placed(self, source: str | None) -> GateforestError:
        """The error for the user, which starts with the file, the line and the subset."""
        parts = (source, self.line and f"line {self.line}", self.subset and f"subset '{self.subset}'")
        place = ", ".join(part for part in parts if part)
        return GateforestError(f"In {place}: {self}" if place else str(self))


def node_from(value: Any) -> Node:
    """The node for nested mappings, sequences, numbers and text."""
    budget = iter(range(MAX_VALUES))

    def convert(item: Any, depth: int) -> Node:
        if depth > MAX_YAML_DEPTH or next(budget, None) is None:
            raise Mistake(f"A hierarchy may hold {MAX_VALUES:,} values, nested {MAX_YAML_DEPTH} deep.")
        item = item.tolist() if hasattr(item, "tolist") else item
        item = sorted(item) if isinstance(item, set | frozenset) else item
        if isinstance(item, Mapping):
            entries = {str(key): convert(inner, depth + 1) for key, inner in item.items()}
            if len(entries) < len(item):
                raise Mistake("Two keys read the same as text, such as 1 and '1'. Rename one.")
            return Node(entries)
        if isinstance(item, list | tuple):
            return Node([convert(inner, depth + 1) for inner in item])
        return _scalar(item)

    return convert(value, 0)


def _scalar(item: Any) -> Node:
    if item is None or (isinstance(item, float) and item != item):
        return Node("null")
    if isinstance(item, bool):
        return Node(str(item).lower())
    if isinstance(item, Integral | Real):
        return Node(str(item))
    return Node(str(item), literal=True)
