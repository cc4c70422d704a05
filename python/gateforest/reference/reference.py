"""What a reference holds, and its versioned form."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .. import saved
from ..hierarchy import UNASSIGNED, Hierarchy
from .graph.components import Components
from .labels import finest_labels

KIND = saved.Kind(
    "reference", 1, ("codes", "groups", "projected"), "build it again", "Build it from fewer cells."
)
_PER_CELL = ("embedding", "umap", "protein")


@dataclass(frozen=True, repr=False, eq=False)
class Reference:
    """Labelled cells to map others onto. It holds no counts and no cell names."""

    labels: str
    """The name of the column that the labels came from."""
    hierarchy: Hierarchy
    genes: list[str]
    antibodies: list[str]
    version: str
    """Of the gateforest that built it."""
    projected: np.ndarray
    """The positions among `genes` of those that `components` reads."""
    components: Components
    codes: np.ndarray
    """Each cell's label: -1 for none, 0 for `Unassigned`, and from 1 the hierarchy's subsets."""
    embedding: np.ndarray
    umap: np.ndarray
    protein: np.ndarray
    """Cells by antibodies, NaN where unmeasured."""
    groups: np.ndarray
    """Each cell's row of `profiles`."""
    profiles: np.ndarray
    """The mean expression of every gene in small groups of similar cells."""
    coefficients: np.ndarray
    """Of the regression of the finest labels on the embedding."""

    @property
    def cells(self) -> pd.DataFrame:
        """Each reference cell's `label`, `umap_1` and `umap_2`."""
        names = [*(subset.name for subset in self.hierarchy.subsets), UNASSIGNED]
        codes = np.where(self.codes < 0, -1, (self.codes - 1) % len(names))
        label = pd.Categorical.from_codes(codes, names).remove_unused_categories()
        return pd.DataFrame({"label": label, "umap_1": self.umap[:, 0], "umap_2": self.umap[:, 1]})

    def to_form(self) -> dict[str, Any]:
        """One text and flat arrays: the form in R and in a file."""
        manifest = {name: getattr(self, name) for name in ("labels", "genes", "antibodies", "version")}
        arrays = {name: getattr(self, name) for name in (*KIND.whole, *_PER_CELL, "profiles", "coefficients")}
        return saved.sealed(
            KIND, manifest | {"hierarchy": self.hierarchy.to_text()}, arrays | vars(self.components)
        )

    @classmethod
    def from_form(cls, form: Mapping[str, Any]) -> Reference:
        with saved.opened(KIND, form) as (manifest, arrays):
            cells, width = len(arrays["codes"]), len(arrays["projected"])
            reference = cls(
                labels=str(manifest["labels"]),
                hierarchy=Hierarchy.from_text(manifest["hierarchy"]),
                genes=[str(name) for name in manifest["genes"]],
                antibodies=[str(name) for name in manifest["antibodies"]],
                version=str(manifest["version"]),
                components=Components(
                    arrays["centre"].reshape(width),
                    arrays["spread"].reshape(width),
                    arrays["loadings"].reshape(width, -1),
                ),
                coefficients=arrays["coefficients"].reshape(len(arrays["loadings"]) // width + 1, -1),
                profiles=arrays["profiles"].reshape(-1, len(manifest["genes"])),
                **{name: arrays[name] for name in KIND.whole},
                **{name: arrays[name].reshape(cells, -1) for name in _PER_CELL},
            )
            reference._check()
            return reference

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that Python and R both read. A failure leaves an earlier file whole."""
        saved.write_form(KIND, self.to_form(), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Reference:
        """Read a file written by `save` or by R's `SaveReference`."""
        return cls.from_form(saved.read_form(KIND, path))

    def __repr__(self) -> str:
        return (
            f"A gateforest reference for '{self.labels}': {len(self.codes):,} cells, "
            f"{len(np.unique(self.codes[self.codes > 0])):,} labels, {len(self.genes):,} genes "
            f"({len(self.projected):,} projected) and {len(self.antibodies):,} antibodies."
        )

    def _check(self) -> None:
        """Compiled loops and sparse matrices index with these, and check nothing."""
        for positions, low, end in (
            (self.codes, -1, len(self.hierarchy.subsets) + 1),
            (self.groups, 0, len(self.profiles)),
            (self.projected, 0, len(self.genes)),
        ):
            saved.require(low <= positions.min() and positions.max() < end, "its indices")
        widths = [getattr(self, name).shape[1] for name in _PER_CELL]
        expected = [self.components.loadings.shape[1], 2, len(self.antibodies)]
        saved.require(widths == expected and len(self.groups) == len(self.codes), "its shapes")
        saved.require(
            self.coefficients.shape[1] == len(finest_labels(self.hierarchy, self.codes)), "its labels"
        )
        numbers = (
            self.embedding,
            self.umap,
            self.profiles,
            self.coefficients,
            *vars(self.components).values(),
        )
        saved.require(
            all(np.isfinite(a).all() for a in numbers) and self.components.spread.min() > 0, "its values"
        )
