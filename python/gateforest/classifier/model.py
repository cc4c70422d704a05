"""A trained hierarchy."""

import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, ClassVar

import pandas as pd

from ..forms import read_form, write_form
from ..hierarchy import Hierarchy
from ..version import __version__
from .split_model import SplitModel

_SCHEMA = {
    "importances": "node modality feature importance:f",
    "splits": "node method trained:b reason cells:i gated:i overlap:i strays:i doubt:i unmeasured:i "
    "balanced_accuracy:f check:f weakest_marker verdict trees:i max_depth max_features",
    "metrics": "node subset held_out gated:i trained:i evaluated:i precision:f recall:f f1:f check:f",
    "gate_counts": "node subset batch parent:i gated:i overlap:i",
    "thresholds": "node marker modality feature batch negative:f positive:f bright:f scale source shape",
    "matches": "marker modality batch feature exact:b",
    "landmarks": "feature batch negative:f positive:f peaks hand_set:b",
    "review": "feature batch in_gate:b severity:f problem",
}
_TYPES = {"": str, "f": float, "i": "int64", "b": bool}
COLUMNS = {
    table: {name: _TYPES[kind] for name, _, kind in (word.partition(":") for word in words.split())}
    for table, words in _SCHEMA.items()
}


def table_of(name: str, rows: Sequence[Sequence[Any]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(COLUMNS[name])).astype(COLUMNS[name])


def current_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "pandas", "scikit-learn", "numba")}
    return {"gateforest": __version__, "python": platform.python_version(), **libraries}


def _table(name: str, doc: str) -> Any:
    return property(lambda model: model.tables[name].copy(), doc=doc)


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """The hierarchy, with the thresholds, forests and calibration of each split. It is plain data."""

    hierarchy: Hierarchy
    split_models: dict[str, SplitModel]
    settings: dict[str, Any]
    versions: dict[str, str]
    tables: dict[str, pd.DataFrame]
    doublets: SplitModel | None = None
    """A first look at the top split, with the forest that finds doublets."""

    TABLES: ClassVar[tuple[str, ...]] = tuple(COLUMNS)
    importances = _table("importances", "Each split's features, the most important first. They sum to 1.")
    splits = _table(
        "splits", "Each split: whether it was trained or why not, where its cells went, its check."
    )
    metrics = _table(
        "metrics", "Each subset's precision, recall and F1 on held-out gated cells, and its check."
    )
    gate_counts = _table("gate_counts", "The cells that each gate caught in each batch.")
    thresholds = _table("thresholds", "Each marker's thresholds, by split and batch.")
    matches = _table("matches", "The feature that each marker was matched to.")
    landmarks = _table("landmarks", "Each antibody's negative and positive landmark in each batch.")
    review = _table("review", "The antibody and batch pairs that deserve a look, worst first.")

    def to_form(self) -> dict[str, Any]:
        """One text and flat arrays: the form in `uns`, in `Misc` and in a file."""
        from .form import to_form

        return to_form(self)

    @classmethod
    def from_form(cls, form: Mapping[str, Any]) -> "Model":
        from .form import from_form

        return from_form(form)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that Python and R both read. A failure leaves an earlier file whole."""
        from .form import KIND

        write_form(KIND, self.to_form(), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        """Read a file written by `save` or by R's `SaveModel`."""
        from .form import KIND

        return cls.from_form(read_form(KIND, path))

    def __repr__(self) -> str:
        splits = self.splits
        title = f"Model of {self.hierarchy.name or 'a hierarchy'} ({len(self.hierarchy.subsets)} subsets)"
        shown = splits[
            ["node", "trained", "cells", "gated", "strays", "doubt", "unmeasured", "check", "verdict"]
        ]
        reasons = [f"{row.node}: {row.reason}" for row in splits.itertuples() if row.reason]
        return "\n".join([title, shown.round(3).to_string(index=False), *reasons])
