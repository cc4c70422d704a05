"""Where an AnnData or a MuData keeps each modality."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ...data import PROTEIN, RNA
from ...errors import GateforestError, listing
from ...workflows.container import Choice, Selection
from ..assays import choose_assays, is_antibody_assay
from ..features import feature_symbols, feature_types, flagged_hashtags, modality_of_features

type Data = AnnData | MuData
MAIN, RAW = "X", "raw"
IMPUTED = "predicted_protein"


@dataclass(frozen=True)
class VarAssay:
    """The features of an AnnData, or if they are `typed`, those whose type is the assay's name."""

    name: str
    owner: AnnData
    typed: bool = False

    @property
    def layers(self) -> list[str]:
        names = list(filter(None, self.owner.layers.keys()))
        # `X` of a view is a fresh copy on each access, so it is only touched when it must be.
        has_main = self.owner.is_view or self.owner.X is not None
        return [*[MAIN] * has_main, *names, *[RAW] * (self.owner.raw is not None and RAW not in names)]

    def matrix(self, layer: str) -> Any:
        if self._is_raw(layer):
            return self.owner.raw.X
        return self.owner.X if layer == MAIN else self.owner.layers[layer]

    def columns(self, layer: str = MAIN) -> np.ndarray | None:
        var = self._var(layer)
        if not self.typed:
            return np.flatnonzero(~tags) if (tags := flagged_hashtags(var, len(var))).any() else None
        if (types := feature_types(var.index, var)) is None:
            types = pd.Series(feature_types(self.owner.var_names, self.owner.var), self.owner.var_names)
            if not types.index.is_unique or not var.index.isin(types.index).all():
                raise GateforestError("`raw.var` has no 'feature_types' to tell genes from antibodies.")
            types = types[var.index].to_numpy()
        return np.flatnonzero(types == self.name)

    def features(self, layer: str = MAIN) -> list[str]:
        columns = self.columns(layer)
        var = self._var(layer) if columns is None else self._var(layer).iloc[columns]
        return feature_symbols(var.index, var)

    def _is_raw(self, layer: str) -> bool:
        return layer == RAW and RAW not in self.owner.layers

    def _var(self, layer: str) -> pd.DataFrame:
        return self.owner.raw.var if self._is_raw(layer) else self.owner.var


@dataclass(frozen=True)
class ObsmAssay:
    """A table in `obsm`. As MMoCHi has it, the counts behind a normalised table are in `<name>_counts`."""

    name: str
    owner: AnnData

    @property
    def layers(self) -> list[str]:
        return [MAIN, "counts"] if f"{self.name}_counts" in self.owner.obsm else [MAIN]

    def matrix(self, layer: str) -> Any:
        table = self._table(layer)
        if not isinstance(table, pd.DataFrame):
            return table
        if text := [name for name, kind in table.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]:
            raise GateforestError(
                f"obsm['{self.name}'] must hold numbers only. Move {listing(text)} to `obs`."
            )
        plain = all(isinstance(kind, np.dtype) and kind.kind != "b" for kind in table.dtypes)
        return table.to_numpy() if plain else table.to_numpy(dtype=np.float32, na_value=np.nan)

    def columns(self, layer: str = MAIN) -> None:
        return None

    def features(self, layer: str = MAIN) -> list[str]:
        table = self._table(layer)
        if isinstance(table, pd.DataFrame):
            return [str(name) for name in table.columns]
        keys = [f"{self.name}_names", *["protein_names"] * is_antibody_assay(self.name)]
        for key in keys:
            if np.shape(self.owner.uns.get(key, ())) == table.shape[1:]:
                return [str(name) for name in self.owner.uns[key]]
        raise GateforestError(
            f"obsm['{self.name}'] has no feature names. Make it a DataFrame, or set uns['{keys[0]}']."
        )

    def _table(self, layer: str) -> Any:
        return self.owner.obsm[self.name if layer == MAIN else f"{self.name}_counts"]


Assay = VarAssay | ObsmAssay


def checked_data(data: object) -> Data:
    if not isinstance(data, AnnData | MuData):
        raise GateforestError(
            f"The data must be a MuData or an AnnData, not a {type(data).__name__}. `gf.read` opens files."
        )
    return data


def find_assays(data: Data, selection: Selection, further: Iterable[str] = ()) -> dict[str, Assay]:
    """The assay behind each modality."""
    rna, adt, further = selection.rna, selection.adt, list(further)
    assays: dict[str, Assay]
    data = checked_data(data)
    if isinstance(data, MuData):
        if data.axis != 0 or not all(isinstance(part, AnnData) for part in data.mod.values()):
            raise GateforestError("The MuData must hold one AnnData for each modality of the same cells.")
        assays = {name: VarAssay(name, part) for name, part in data.mod.items()}
    else:
        assays = {**_in_var(data), **_in_obsm(data, [rna, adt, *further])}
        if MAIN in assays and MAIN not in (rna, adt):
            rna, adt = _place_main(assays, rna, adt)
    if not assays:
        raise GateforestError("The data has no features.")
    return {
        modality: assays[name] for modality, name in choose_assays(list(assays), rna, adt, further).items()
    }


def _in_var(data: AnnData) -> dict[str, Assay]:
    if (types := feature_types(data.var_names, data.var)) is None:
        return {MAIN: VarAssay(MAIN, data)} if data.n_vars else {}
    return {kind: VarAssay(kind, data, typed=True) for kind in map(str, pd.unique(types))}


def _in_obsm(data: AnnData, named: list[Any]) -> dict[str, Assay]:
    """The entries that may be a modality, among the embeddings and whatever else `obsm` holds."""
    wanted = {name.casefold() for name in named if isinstance(name, str)} - {RNA, PROTEIN}
    found: dict[str, Assay] = {}
    for key, table in data.obsm.items():
        is_layer = key.endswith("_counts") and key.removesuffix("_counts") in data.obsm
        looks_right = is_antibody_assay(key) or (
            isinstance(table, pd.DataFrame)
            and all(pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes)
            and modality_of_features([str(name) for name in table.columns]) == PROTEIN
            and key not in data.uns.get("gateforest_registration", ())
            and not key.startswith(IMPUTED)
        )
        if key.casefold() in wanted or (looks_right and not is_layer):
            found[key] = ObsmAssay(key, data)
    return found


def _place_main(assays: dict[str, Assay], rna: Choice, adt: Choice) -> tuple[Choice, Choice]:
    """Whether `X`, which no column or argument describes, holds the genes or the antibodies."""
    if adt is not None or any(map(is_antibody_assay, assays)):
        return MAIN if rna is None else rna, adt
    if rna is not None:
        return rna, MAIN if len(assays) == 1 else None
    features = assays[MAIN].features()
    kind = modality_of_features(features)
    if kind is None:
        raise GateforestError(
            f"Cannot tell whether `X` holds genes or antibodies: it has {listing(features, 5)}. "
            "Set `rna` or `adt` to 'X', or mark each feature in var['feature_types']."
        )
    return (MAIN, None) if kind == RNA else (None, MAIN)
