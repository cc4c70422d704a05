"""A further modality into an AnnData or a MuData, and the cells' places in space out of one."""

from typing import Any

import numpy as np
import pandas as pd
from mudata import MuData

from ...errors import GateforestError
from ...workflows.writer import require_free
from .creation import as_anndata, quiet_containers
from .layout import Data, checked_data
from .reading import cell_metadata

WRITERS = "gateforest_modalities"
CENTROID = ["x_centroid", "y_centroid"]


def require_free_modality(data: Data, name: str, writer: str, overwrite: bool, argument: str) -> None:
    """Only the function that wrote a modality replaces it unasked."""
    existing = [*checked_data(data).obsm, *(data.mod if isinstance(data, MuData) else ())]
    owned = [name] if data.uns.get(WRITERS, {}).get(name) == writer else []
    require_free([name], existing, owned, overwrite=overwrite, argument=argument)


def write_modality(data: Data, name: str, table: pd.DataFrame, writer: str) -> None:
    """`table` has one row for each cell, in their order."""
    if isinstance(data, MuData) and data.is_view:
        raise GateforestError(
            "A view of a MuData can't gain a modality. Make it a copy with `.copy()` first."
        )
    with quiet_containers():
        if isinstance(data, MuData):
            _add_to_mudata(data, name, table)
        else:
            data.obs = data.obs.copy()  # this turns a view into an object of its own, and spares its parent
            data.obsm[name] = table.set_axis(data.obs_names)
    data.uns = {**data.uns, WRITERS: {**data.uns.get(WRITERS, {}), name: writer}}


def coordinates(data: Data) -> np.ndarray:
    """Each cell's x and y."""
    holders: list[Any] = [checked_data(data), *(data.mod.values() if isinstance(data, MuData) else ())]
    for holder in holders:
        if "spatial" in holder.obsm and holder.obs_names.equals(data.obs_names):
            places = np.asarray(holder.obsm["spatial"], dtype=float)
            if places.ndim == 2 and places.shape[1] >= 2:
                return places[:, :2]
    metadata = cell_metadata(data)
    if not all(column in metadata for column in CENTROID):
        raise GateforestError("The cells have no places. Put their x and y into obsm['spatial'].")
    return metadata[CENTROID].to_numpy(dtype=float)


def _add_to_mudata(data: MuData, name: str, table: pd.DataFrame) -> None:
    obs, var = data.obs.copy(), pd.DataFrame(index=pd.Index(table.columns, dtype=object))
    data.mod[name] = as_anndata(table.to_numpy(copy=True), data.obs_names, var)
    data.update()
    if data.obs_names.equals(obs.index):  # `update` may rewrite the user's columns from the modalities'
        data.obs = obs
