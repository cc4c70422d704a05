"""Each subset as a share of its parent, and each state as a share of each subset, in each sample."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..classify.outcome import LOW_QUALITY, STATUSES
from ..errors import GateforestError, listing, suggestion
from ..hierarchy import UNASSIGNED, Hierarchy

PARENT, ALL = "parent", "all"


class Share(NamedTuple):
    """Arrays by sample."""

    subset: str
    of: str
    cells: np.ndarray
    total: np.ndarray
    """The cells of `of`. All zero if the subset does not lie within it."""
    stopped: np.ndarray
    """Those of them that stopped above the subset, and so may belong to it."""

    @property
    def shares(self) -> np.ndarray:
        return self.cells / np.where(self.total > 0, self.total, np.nan)


class Tally:
    """`labels` has a name or None for each cell, and `sample` its sample's number, or -1 to leave it out."""

    def __init__(
        self,
        labels: np.ndarray,
        sample: np.ndarray,
        samples: int,
        hierarchy: Hierarchy | None,
        order: Sequence[str] = (),
    ) -> None:
        self._codes, self._names = pd.factorize(pd.Series(labels, dtype=object))
        self._sample, self._samples, self.hierarchy = (
            np.where(self._codes < 0, -1, sample),
            samples,
            hierarchy,
        )
        known = hierarchy.subsets if hierarchy else []
        self.paths = {s.name: [above.name for above in hierarchy.path(s.name)] for s in known if hierarchy}
        self.paths |= {
            name: [name] for name in (*order, *self._names) if name not in self.paths and name != UNASSIGNED
        }
        self._below = {
            name: [other for other, path in self.paths.items() if name in path] for name in self.paths
        }
        self._counts = self._counted(np.ones(len(labels), bool))

    def subsets(self, of: str = PARENT) -> Iterator[Share]:
        """Those below a subset whose cells all stop there are left out, as with coarse labels."""
        if not isinstance(of, str) or of not in (PARENT, ALL, *self.paths):
            raise GateforestError(
                f"`of` must be '{PARENT}', '{ALL}' or a subset, not {of!r}.{suggestion(str(of), self.paths)} "
                f"The subsets are {listing(self.paths, 30)}."
            )
        for name, path in self.paths.items():
            if path[1:] and not self._sum(self._below[path[-2]][1:]).any():
                continue
            above = path[:-1]
            start = len(above) - 1 if of == PARENT else above.index(of) if of in above else -1
            total = self._sum(self._below[above[start]]) if start >= 0 else self._counts.sum(axis=0)
            # Beside an only child, the cells that stop at the parent are simply the rest.
            stops = [
                step
                for step, child in zip([UNASSIGNED, *above], path, strict=True)
                if self._has_sibling(child)
            ]
            stopped = self._sum([step for step in stops if start < 0 or step in above[start:]])
            is_within = of in (PARENT, ALL, *above)
            named = of if of != PARENT else above[-1] if above else ALL
            yield Share(name, named, self._sum(self._below[name]), total * is_within, stopped * is_within)

    def states(self, passed: Mapping[str, pd.Series]) -> Iterator[Share]:
        """`passed` has each state's column. Cells in which it is unmeasured are left out."""
        for state in (
            state for state in (self.hierarchy.states if self.hierarchy else ()) if state.name in passed
        ):
            values = passed[state.name].astype("Float64").to_numpy(float, na_value=np.nan)
            tables = self._counted(values == 1), self._counted(~np.isnan(values))
            for name, path in self.paths.items():
                cells, total = (self._sum(self._below[name], table) for table in tables)
                if total.any() and (not state.within or set(state.within) & set(path)):
                    yield Share(state.name, name, cells, total, 0 * total)

    def unassigned(self) -> Share:
        return Share(UNASSIGNED, ALL, self._sum([UNASSIGNED]), total := self._counts.sum(axis=0), 0 * total)

    def _has_sibling(self, name: str) -> bool:
        parent = self.paths[name][:-1]
        return any(
            path[:-1] == parent and self._sum(self._below[other]).any()
            for other, path in self.paths.items()
            if other != name
        )

    def _counted(self, cells: np.ndarray) -> np.ndarray:
        """Labels by samples."""
        cells, shape = cells & (self._sample >= 0), (len(self._names), self._samples)
        return np.bincount(
            self._codes[cells] * shape[1] + self._sample[cells], minlength=shape[0] * shape[1]
        ).reshape(shape)

    def _sum(self, labels: Sequence[str], counts: np.ndarray | None = None) -> np.ndarray:
        return (self._counts if counts is None else counts)[self._names.isin(labels)].sum(axis=0)


def counted(sample: np.ndarray, results: pd.DataFrame) -> np.ndarray:
    """The cells' samples, with -1 for empty droplets. `results` has a run's columns, without its key."""
    return (
        np.where(results["_status"] == STATUSES[-LOW_QUALITY], -1, sample) if "_status" in results else sample
    )


def state_columns(results: pd.DataFrame) -> dict[str, pd.Series]:
    return {name.removeprefix("_is_"): results[name] for name in results if name.startswith("_is_")}
