"""A column of labels as subsets of cells."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import GateforestError, listing, suggestion
from ..hierarchy import UNASSIGNED, Hierarchy


@dataclass(frozen=True)
class Groups:
    codes: np.ndarray
    """The number of each cell's label, or -1 where it has none."""
    subsets: dict[str, list[int]]
    """The labels that make up each subset that has cells. Those of a parent include all below it."""
    leaves: list[str]
    """The subsets with no labelled subset below them. No cell is in two."""

    @classmethod
    def of(cls, labels: np.ndarray, order: Sequence[str], hierarchy: Hierarchy | None) -> Groups:
        """`order` lists the labels that occur. `Unassigned` is a label, and no subset."""
        number = {name: i for i, name in enumerate(order)}
        below = {s.name: [node.name for node in s.walk()] for s in hierarchy.subsets} if hierarchy else {}
        below |= {name: [name] for name in order if name not in below and name != UNASSIGNED}
        found = {name: [number[n] for n in names if n in number] for name, names in below.items()}
        return cls(
            np.array([number.get(label, -1) for label in labels], dtype=np.intp),
            {name: own for name, own in found.items() if own},
            [name for name, own in found.items() if own == [number.get(name)]],
        )

    def holds(self, subset: str) -> np.ndarray:
        if subset not in self.subsets:
            raise GateforestError(
                f"No cell is labelled '{subset}'.{suggestion(subset, self.subsets)} "
                f"The subsets are {listing(self.subsets, 30)}."
            )
        return np.isin(self.codes, self.subsets[subset])
