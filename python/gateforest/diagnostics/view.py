"""A hierarchy's gates on some cells: what the tables before and after training have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import wraps
from typing import Any

import numpy as np
import pandas as pd

from ..classify.gating import SplitGates
from ..classify.gating.logic import Verdict
from ..classify.outcome import sole_gate
from ..classify.run import Run
from ..data import Cells
from ..hierarchy import Hierarchy, Subset

Row = tuple[Any, ...]


@dataclass(frozen=True)
class Gated:
    """One split's gates, and what they say of the parent's cells."""

    gates: SplitGates
    rows: np.ndarray
    verdicts: Verdict
    sole: np.ndarray
    """For each of `rows`, the position of the one gate that it passes, or -1."""

    @classmethod
    def of(cls, gates: SplitGates, rows: np.ndarray) -> "Gated":
        verdicts = gates.verdicts(rows)
        return cls(gates, rows, verdicts, sole_gate(verdicts.value))


class View(ABC):
    """Each split is gated when a table first needs it, and only once."""

    def __init__(self, cells: Cells, hierarchy: Hierarchy) -> None:
        self.cells, self.hierarchy = cells, hierarchy
        self._gated: dict[str, Gated | None] = {}
        self.rows_of: dict[tuple[str, str], list[Row]] = {}
        """The rows of each table and split that were computed so far."""

    @property
    @abstractmethod
    def run(self) -> Run: ...

    @abstractmethod
    def members(self, subset: Subset) -> np.ndarray:
        """The ascending positions of the subset's cells, those of the subsets below it included."""

    @abstractmethod
    def _gate(self, split: Subset) -> Gated | None: ...

    def errors(self) -> list[str]:
        """The mistakes that would stop `classify`."""
        return []

    def gated(self, split: Subset) -> Gated | None:
        """None for a split without usable gates."""
        if split.name not in self._gated:
            self._gated[split.name] = self._gate(split)
        return self._gated[split.name]

    def splits(self, name: str | None = None) -> list[Subset]:
        """The split below that subset, or all splits."""
        return splits_of(self.hierarchy, name)

    def chosen(self, split: Subset) -> np.ndarray:
        """For each of the split's members, the position of the subset that holds it, or -1."""
        position = np.full(len(self.cells), -1)
        for k, child in enumerate(split.children):
            position[self.members(child)] = k
        return position[self.members(split)]


def splits_of(hierarchy: Hierarchy, name: str | None) -> list[Subset]:
    return hierarchy.splits if name is None else [(hierarchy.root, *hierarchy.split_path(name))[-1]]


def title_of(hierarchy: Hierarchy, name: str) -> str:
    """How a split's parent is called in text."""
    return "All cells" if name == hierarchy.root.name else name


def count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


def table(columns: str, rows: Iterable[Row]) -> pd.DataFrame:
    """`columns` are names, each with `:i`, `:f` or `:b` unless it is text, so an empty table has types."""
    types = {"": str, "f": float, "i": "int64", "b": bool}
    schema = {name: types[kind] for name, _, kind in (word.partition(":") for word in columns.split())}
    return pd.DataFrame(list(rows), columns=list(schema)).astype(schema)


def by_split(columns: str) -> Callable[[Callable[[Gated], Iterator[Row]]], Callable[..., pd.DataFrame]]:
    """Turns the rows of one split into the table of a view, with `node` as its first column."""

    def decorate(rows: Callable[[Gated], Iterator[Row]]) -> Callable[..., pd.DataFrame]:
        @wraps(rows, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
        def whole(view: View, split: str | None = None) -> pd.DataFrame:
            found = []
            for node in view.splits(split):
                if (key := (rows.__name__, node.name)) not in view.rows_of:
                    gated = view.gated(node)
                    view.rows_of[key] = [(node.name, *row) for row in rows(gated)] if gated else []
                found += view.rows_of[key]
            return table(f"node {columns}", found)

        return whole

    return decorate
