"""Any container as a MuData whose genes are `rna` and whose antibodies are `prot`."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ...workflows.container import Selection
from ..features import feature_types
from ..scverse import Data
from ..scverse.creation import as_anndata, as_mudata, quiet_containers
from ..scverse.layout import MAIN, Assay, ObsmAssay, find_assays


def standardise(data: Data, selection: Selection) -> MuData:
    """For data just read from a file: the result takes over its matrices."""
    if isinstance(data, MuData):
        assays = find_assays(data, selection, further=data.mod)
        renamed = {assay.name: modality for modality, assay in assays.items()}
        if all(name == modality for name, modality in renamed.items()):
            return data
        result = as_mudata({renamed.get(name, name): part for name, part in data.mod.items()})
        rows = (
            slice(None)
            if result.obs_names.equals(data.obs_names)
            else data.obs_names.get_indexer(result.obs_names)
        )
        return _with_annotation(result, data, rows, skip=set(data.mod))
    types = feature_types(data.var_names, data.var)
    assays = find_assays(data, selection, further=[] if types is None else map(str, pd.unique(types)))
    with quiet_containers():
        result = as_mudata({name.replace("/", "_"): _as_modality(assay) for name, assay in assays.items()})
    moved = {assay.name + end for assay in assays.values() for end in ("", "_counts")}
    return _with_annotation(result, data, slice(None), skip=moved)


def _as_modality(assay: Assay) -> AnnData:
    owner = assay.owner
    if isinstance(assay, ObsmAssay):
        part = as_anndata(assay.matrix(MAIN), owner.obs_names, pd.DataFrame(index=assay.features()))
        if "counts" in assay.layers:
            counts = pd.DataFrame(assay.matrix("counts"), columns=assay.features("counts"))
            same = list(counts.columns) == assay.features()
            part.layers["counts"] = (counts if same else counts.reindex(columns=assay.features())).to_numpy()
        return part
    columns = assay.columns()
    source = owner if columns is None else owner[:, columns]

    def own(matrix: Any) -> Any:
        """Copying the view would copy each matrix twice."""
        if columns is None or matrix is None:
            return matrix
        return matrix.take(columns, axis=1) if isinstance(matrix, np.ndarray) else matrix[:, columns]

    part = as_anndata(own(owner.X), owner.obs_names, source.var.copy())
    part.layers.update({name: own(layer) for name, layer in owner.layers.items() if name is not None})
    part.varm.update(source.varm.copy())
    part.varp.update(source.varp.copy())
    if owner.raw is not None:
        raw = owner.raw.var
        kept = (
            slice(None) if columns is None or feature_types(raw.index, raw) is None else assay.columns("raw")
        )
        part.raw = as_anndata(owner.raw.X[:, kept], owner.obs_names, owner.raw.var.iloc[kept].copy())
    return part


def _with_annotation(result: MuData, data: Data, rows: slice | np.ndarray, skip: set[str]) -> MuData:
    result.obs = data.obs.iloc[rows].copy()
    for key, values in data.obsm.items():
        if key not in skip and key not in result.mod:
            result.obsm[key] = values.iloc[rows] if isinstance(values, pd.DataFrame) else values[rows]
    for key, graph in data.obsp.items():
        result.obsp[key] = graph[rows][:, rows]
    result.uns = dict(data.uns)
    return result
