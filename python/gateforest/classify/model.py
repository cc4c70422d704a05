"""A trained hierarchy."""

import os
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, ClassVar

from ..saved import read_form, write_form
from ..version import __version__
from .form import COLUMNS, KIND, Parts, from_form, to_form


def current_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "pandas", "scikit-learn", "numba")}
    return {"gateforest": __version__, "python": platform.python_version(), **libraries}


def _table(name: str, doc: str) -> Any:
    return property(lambda model: model.tables[name].copy(), doc=doc)


@dataclass(frozen=True, repr=False, eq=False)
class Model(Parts):
    """The hierarchy, with the thresholds, forests and calibration of each split. It is plain data."""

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
        return to_form(self)

    @classmethod
    def from_form(cls, form: Mapping[str, Any]) -> "Model":
        return cls(**vars(from_form(form)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that Python and R both read. A failure leaves an earlier file whole."""
        write_form(KIND, self.to_form(), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        """Read a file written by `save` or by R's `SaveModel`."""
        return cls.from_form(read_form(KIND, path))

    def __repr__(self) -> str:
        splits = self.splits
        title = f"Model of {self.hierarchy.name or 'a hierarchy'} ({len(self.hierarchy.subsets)} subsets)"
        shown = splits[
            ["node", "trained", "cells", "gated", "strays", "doubt", "unmeasured", "check", "verdict"]
        ]
        reasons = [f"{row.node}: {row.reason}" for row in splits.itertuples() if row.reason]
        return "\n".join([title, shown.round(3).to_string(index=False), *reasons])
