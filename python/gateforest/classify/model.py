"""A trained hierarchy, and its versioned form: a JSON manifest, and flat arrays named by split."""

import os
import platform
from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass
from importlib.metadata import version
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..hierarchy import Hierarchy, SplitOptions
from ..saved import Kind, opened, read_form, require, sealed, write_form
from ..tables import table
from ..version import __version__
from .features import Feature
from .forest import Calibration, Forest, Projection
from .forest.calibration import GRID
from .gating import Cut
from .registration.registration import METHODS
from .split_model import Learner, SplitModel, columns_of
from .trust import findings, trust_table, worst

KIND = Kind(
    "model",
    3,
    ("roots", "feature", "children"),
    "train it again",
    "Train with fewer trees or a lower max_depth.",
)
COLUMNS = {
    "importances": "node modality feature importance:f",
    "splits": "node method trained:b reason cells:i gated:i overlap:i strays:i doubt:i unmeasured:i "
    "balanced_accuracy:f check:f weakest_marker verdict trees:i max_depth max_features",
    "metrics": "node subset held_out gated:i trained:i evaluated:i precision:f recall:f f1:f check:f",
    "gate_counts": "node subset batch parent:i gated:i overlap:i",
    "thresholds": "node marker modality feature batch negative:f positive:f bright:f scale source shape",
    "matches": "marker modality batch feature exact:b",
    "landmarks": "feature batch negative:f positive:f peaks hand_set:b",
    "review": "feature batch in_gate:b severity:f problem",
    "trust": "node subset batch cells:i verdict stake:i topic marker reason advice edit",
}


@dataclass(frozen=True, repr=False, eq=False)
class Parts:
    """What a model holds."""

    hierarchy: Hierarchy
    split_models: dict[str, SplitModel]
    settings: dict[str, Any]
    versions: dict[str, str]
    tables: dict[str, pd.DataFrame]
    states: dict[str, SplitModel]
    """Each state's thresholds."""
    doublets: SplitModel | None = None
    """A first look at the top split, with the forest that finds doublets."""


def to_form(model: Parts) -> dict[str, Any]:
    arrays: dict[str, np.ndarray] = {}
    splits = [
        _entry(model.split_models[node.name], f"split{number}_", arrays)
        for number, node in enumerate(model.hierarchy.splits)
    ]
    manifest = {
        "versions": model.versions,
        "hierarchy": model.hierarchy.to_text(),
        "settings": model.settings,
        "splits": splits,
        "states": {name: _entry(state, "", arrays) for name, state in model.states.items()},
        "doublets": model.doublets and _entry(model.doublets, "doublets_", arrays),
        "tables": {name: rows.to_dict("split")["data"] for name, rows in model.tables.items()},
    }
    return sealed(KIND, manifest, arrays)


def from_form(form: Mapping[str, Any]) -> Parts:
    """Anything but a sound model of a known format is a `GateforestError`."""
    with opened(KIND, form) as (manifest, arrays):
        return _model(manifest, arrays)


def _entry(split: SplitModel, prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """Adds the split's arrays, and gives its part of the manifest."""
    entry = {
        "options": asdict(split.options),
        "uses_gates": split.uses_gates,
        "cuts": [[*key, *astuple(cut)] for key, cut in split.cuts.items()],
    }
    if (learner := split.learner) is None:
        return entry
    own = vars(learner.forest) | {"calibration": learner.calibration.curves, "reliance": learner.reliance}
    for i, projection in enumerate(learner.projections.values()):
        own |= {f"centre{i}": projection.centre, f"weights{i}": projection.weights}
    arrays |= {prefix + name: array.ravel() for name, array in own.items()}
    return entry | {
        "features": learner.features,
        "classes": learner.classes.tolist(),
        "projected": list(learner.projections),
    }


def _model(manifest: dict[str, Any], arrays: dict[str, np.ndarray]) -> Parts:
    hierarchy, settings, splits = Hierarchy.from_text(manifest["hierarchy"]), manifest["settings"], {}
    require(
        settings["registration"] in METHODS and isinstance(settings["bare_modality"], str), "its settings"
    )
    require(all(isinstance(settings[name], dict) for name in ("values", "batches")), "its settings")
    for number, (node, entry) in enumerate(zip(hierarchy.splits, manifest["splits"], strict=True)):
        splits[node.name] = _split(entry, f"split{number}_", arrays, len(node.children) + 1)
    stored = {"trust": []} | manifest["tables"]  # format 1 has none
    if manifest["format"] < 3:
        stored["trust"] = [[*row, ""] for row in stored["trust"]]  # they have no edits
    tables = {name: table(columns, stored[name]) for name, columns in COLUMNS.items()}
    entry = manifest["doublets"] if manifest["format"] > 1 else None
    doublets = entry and _split(entry, "doublets_", arrays, len(hierarchy.root.children) + 2)
    states = {state.name: _split(manifest["states"][state.name], "", {}, 0) for state in hierarchy.states}
    return Parts(hierarchy, splits, settings, dict(manifest["versions"]), tables, states, doublets)


def _split(entry: dict[str, Any], prefix: str, arrays: dict[str, np.ndarray], most: int) -> SplitModel:
    """`most` is the number of classes that its forest may have."""
    own = {name.removeprefix(prefix): array for name, array in arrays.items()}
    learner = _learner(entry, own, most) if "features" in entry else None
    cuts = {(marker, batch): Cut(*levels) for marker, batch, *levels in entry["cuts"]}
    return SplitModel(SplitOptions().updated(entry["options"]), learner, bool(entry["uses_gates"]), cuts)


def _learner(entry: dict[str, Any], arrays: dict[str, np.ndarray], most: int) -> Learner:
    features = [Feature(*feature) for feature in entry["features"]]
    classes = np.array(entry["classes"], dtype=int)
    require(classes.ndim == 1 and set(classes.tolist()) <= set(range(most)), "a split's classes")
    projections = {}
    for i, modality in enumerate(entry["projected"]):
        width = len(columns_of(features, modality))
        centre = arrays[f"centre{i}"].reshape(width)
        weights = arrays[f"weights{i}"].reshape(width, len(classes))
        projections[modality] = Projection(centre, weights)
    forest = Forest(
        arrays["roots"],
        arrays["feature"],
        arrays["threshold"],
        arrays["children"].reshape(-1, 2),
        arrays["left_share"],
        arrays["leaves"].reshape(-1, len(classes)),
    )
    require(forest.is_sound(len(features) + len(projections) * len(classes)), "a forest")
    calibration = Calibration(arrays["calibration"].reshape(len(classes), len(GRID)))
    return Learner(
        features, classes, projections, forest, calibration, arrays["reliance"].reshape(len(features))
    )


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

    @property
    def trust(self) -> pd.DataFrame:
        """For each `subset` and `batch` that it trained on: `cells`, `verdict`, `reason` and `advice`.

        The verdict is `sound`, `doubtful`, or `absent` where the data shows that the subset is not there.
        For cells that the model was applied to, use `gateforest.get.trust`.
        """
        return trust_table(self.tables["trust"], self.hierarchy)

    def to_form(self) -> dict[str, Any]:
        """One text and flat arrays: the form in `uns`, in `Misc` and in a file."""
        return to_form(self)

    @classmethod
    def from_form(cls, form: Mapping[str, Any]) -> Model:
        return cls(**vars(from_form(form)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that Python and R both read. A failure leaves an earlier file whole."""
        write_form(KIND, self.to_form(), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Model:
        """Read a file written by `save` or by R's `SaveModel`."""
        return cls.from_form(read_form(KIND, path))

    def __repr__(self) -> str:
        title = f"Model of {self.hierarchy.name or 'a hierarchy'} ({len(self.hierarchy.subsets)} subsets)"
        shown = self.splits[["node", "trained", "cells", "gated", "strays", "doubt", "unmeasured"]]
        found = findings(self.tables["trust"], self.hierarchy)
        return "\n".join([title, shown.to_string(index=False), *found["message"][worst(found)]])
