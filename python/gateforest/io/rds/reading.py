"""A Seurat object or a SingleCellExperiment in an .rds file as a MuData."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from anndata import AnnData
from mudata import MuData

from ...data import PROTEIN, RNA, Modality
from ...errors import GateforestError, listing
from ...workflows.records import recorded
from ..assays import is_antibody_assay
from ..scverse.container import RUNS, cell_slots
from ..scverse.creation import as_anndata, as_mudata
from ..scverse.reading import MEASURED, PANEL
from ..seurat.container import SeuratData
from .session import call, from_r
from .tables import unpack_typed

ASSAY, FROM_R = "assay", "read_from_r"
"""In a modality's `uns`, its name in R. In a run's record, that Python has not run it since."""
BATCH_FROM_LAYERS = "batch_from_layers"


class RObject(SeuratData):
    """An object in R's memory, with the description that the R package would give of it."""

    def __init__(self, value: Any) -> None:
        self.value, self.description = value, from_r(call("describe", value))
        super().__init__(self.description)

    @classmethod
    def load(cls, path: Path) -> RObject:
        try:
            return cls(call("read_object", str(path)))
        except GateforestError as error:
            raise GateforestError(f"Cannot read '{path}'. {error}") from error


class _Converter(SeuratData):
    def __init__(self, description: Mapping[str, Any]) -> None:
        super().__init__(description)
        self.description = description
        self.split: dict[str, Any] = {}

    def mudata(self) -> MuData:
        parts = {name: part for name in self.assays if (part := self._assay(name)) is not None}
        if not parts:
            raise GateforestError(
                f"None of the assays {listing(self.assays)} has counts or normalised values."
            )
        data = as_mudata(parts)
        rows = pd.Index(self.names).get_indexer(data.obs_names)
        obs = unpack_typed(self.description["metadata"])
        if "batch" not in obs and (samples := self._samples(self.split)) is not None:
            obs["batch"] = pd.Categorical(samples)
            data.uns[BATCH_FROM_LAYERS] = True
        data.obs = obs.iloc[rows].set_axis(data.obs_names)
        of_runs = {name for run in self.runs.values() for name in recorded(run, "reductions")}
        for name, values in dict(self.description["reductions"]).items():
            if name not in of_runs:
                data.obsm[f"X_{name}"] = values[rows]
        for key, run in self.runs.items():
            _add_run(data, key, run, rows)
        return data

    def _assay(self, assay: str) -> AnnData | None:
        """`X` is `data`, else `counts`. Layers of other features or cells stay behind."""
        joined = [name for name in self._layer_names(assay) if name != "scale.data"]
        joined = [
            name for name in joined if "." not in name or name.partition(".")[0] not in (*joined, "scale")
        ]
        if not (main := next((name for name in ("counts", "data", *joined) if name in joined), None)):
            return None
        names = self.assays[assay]["features"]  # as R has them; symbols stay in `var`
        pieces = {name: self._pieces(assay, name, names, np.ones(len(names), dtype=bool)) for name in joined}
        if len(pieces[main]) > 1:
            self.split[PROTEIN if is_antibody_assay(assay) else RNA] = pieces[main]
        layers = {name: Modality(list(own.values()), len(self.names)) for name, own in pieces.items() if own}
        base, described = layers[main], self.assays[assay]
        rows = _cells_of(base)
        has_gaps = not base.panels[:-1].all()
        dense = (has_gaps and is_antibody_assay(assay)) or self._is_dense(assay, next(iter(pieces[main])))
        matrices = {
            name: _matrix(layer, rows, base.features, dense)
            for name, layer in layers.items()
            if sorted(layer.features) == sorted(base.features) and np.array_equal(_cells_of(layer), rows)
        }
        var = unpack_typed(described["feature_metadata"])
        var = var.reindex(range(len(described["features"]))).set_axis(
            pd.Index(described["features"], dtype=object)
        )
        var = var if described["features"] == base.features else var.loc[base.features]
        values = matrices.pop("data") if "data" in matrices else matrices[main].copy()
        part = as_anndata(values, np.array(self.names, dtype=object)[rows], var)
        part.layers.update(matrices)
        part.uns[ASSAY] = assay
        if has_gaps and not dense:
            part.obs[PANEL], part.varm[MEASURED] = base.panel[rows], base.panels[:-1].T.copy()
        return part

    def _is_dense(self, assay: str, layer: str) -> bool:
        return "dense" in self.assays[assay]["layers"][layer]["read"](np.ones(1, dtype=np.int32))


def read_rds(path: Path) -> MuData:
    loaded = RObject.load(path)
    return _Converter(loaded.description).mudata()


def _cells_of(layer: Modality) -> np.ndarray:
    return np.flatnonzero(layer.panels.any(axis=1)[layer.panel])


def _matrix(
    layer: Modality, rows: np.ndarray, features: list[str], dense: bool
) -> np.ndarray | sp.csr_matrix:
    columns = None if layer.features == features else pd.Index(layer.features).get_indexer(features)
    return layer.dense(rows, columns) if dense else layer.sparse(rows, columns).sorted_indices()


def _add_run(data: MuData, key: str, run: Mapping[str, Any], rows: np.ndarray) -> None:
    """A run made in R, where `gf.get` and a rerun look for it."""
    entry = {name: recorded(run, name) for name in run if name not in ("model", "cell_arrays", "reductions")}
    data.uns.setdefault(RUNS, {})[key] = {**entry, "model": run["model"], FROM_R: True}
    for slot, values in zip(cell_slots(key), run["cell_arrays"], strict=True):
        if values is not None:
            data.obsm[slot] = values[rows].astype(np.float32)
