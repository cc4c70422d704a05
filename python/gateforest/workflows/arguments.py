"""Checks of arguments that several workflows take, as either language gives them."""

import os
import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..classify import Model
from ..classify.registration.registration import METHODS
from ..data import PROTEIN, RNA, Batches
from ..errors import GateforestError, listing, suggestion
from ..hierarchy import Hierarchy
from ..reference import Reference


def whole_number(value: Any, argument: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Real) or value < least or value % 1 != 0:
        raise GateforestError(f"`{argument}` must be a whole number from {least}, not {value!r}.")
    return int(value)  # type: ignore[call-overload]


def checked_threads(threads: Any) -> int | None:
    return None if threads is None else whole_number(threads, "threads", 1)


def checked_key(key: object, argument: str) -> str:
    if not isinstance(key, str) or not re.fullmatch(r"\w[\w .-]*", key):
        raise GateforestError(
            f"`{argument}` must be a name of letters, digits, spaces, '.', '-' and '_', not {key!r}."
        )
    return key


def metadata_column(metadata: pd.DataFrame, name: object, argument: str) -> pd.Series:
    """The column that an argument names."""
    if not isinstance(name, str):
        raise GateforestError(f"`{argument}` must be the name of a column, not a {type(name).__name__}.")
    if name not in metadata.columns:
        columns = [str(column) for column in metadata.columns]
        raise GateforestError(
            f"`{argument}` is '{name}', but the cells have no such column.{suggestion(name, columns)} "
            f"They have {listing(columns, 20) or 'none'}."
        )
    return metadata[name]


def label_column(metadata: pd.DataFrame, name: str, argument: str) -> np.ndarray:
    """A column of any type as subset names, with None where it is missing or empty."""
    column = metadata_column(metadata, name, argument).astype(object)
    given = (column.notna() & (column != "")).to_numpy()
    named = Batches.from_values(column[given], name)  # spells the number 1.0 as a hierarchy does
    labels = np.full(len(column), None, dtype=object)
    labels[given] = np.array(named.names, dtype=object)[named.codes]
    return labels


def flag_column(metadata: pd.DataFrame, name: str, argument: str) -> np.ndarray:
    column = metadata_column(metadata, name, argument).astype(object)
    flags = column.astype(str).str.casefold().map({"true": 1, "false": 0, "1": 1, "0": 0, "1.0": 1, "0.0": 0})
    if flags.isna().any():
        raise GateforestError(
            f"The column '{name}' must be true for each `{argument}` cell and false for the rest, "
            f"but it holds {listing(column[flags.isna().to_numpy()].unique(), 3)}."
        )
    return flags.to_numpy(dtype=bool)


def names(given: Any, argument: str) -> list[str] | None:
    """One name or several, spelled as `label_column` spells them."""
    if given is None:
        return None
    listed = pd.DataFrame({argument: list(given) if pd.api.types.is_list_like(given) else [given]})
    return [str(name) for name in label_column(listed, argument, argument)]


def levels(column: pd.Series, labels: np.ndarray) -> list[str]:
    """The labels that occur, in the order of a categorical, or else sorted."""
    keys = column.cat.codes if column.dtype == "category" else column
    first = {label: i for i, label in enumerate(labels) if label is not None}
    numeric = pd.api.types.is_numeric_dtype(keys)
    return sorted(first, key=lambda label: keys.iloc[first[label]] if numeric else label)


def checked_embedding(name: str, values: Any, cells: int) -> np.ndarray:
    try:
        array = np.asarray(values.toarray() if sp.issparse(values) else values, dtype=float)
    except (TypeError, ValueError) as error:
        raise GateforestError(f"The embedding '{name}' must hold numbers only ({error}).") from error
    if array.ndim != 2 or len(array) != cells:
        raise GateforestError(
            f"The embedding '{name}' must have one row for each of the {cells:,} cells and one column for "
            f"each dimension, but its shape is {array.shape}."
        )
    missing = np.isnan(array)
    if broken := int((np.isinf(array).any(axis=1) | (missing.any(axis=1) != missing.all(axis=1))).sum()):
        raise GateforestError(
            f"The embedding '{name}' has infinite or partly missing values in {broken:,} cells. "
            "Only a whole row may be missing, for a cell that lacks the modality."
        )
    return array


def modality_name(name: str) -> str:
    """Genes and antibodies go by one name each, however the user spells it."""
    return {"adt": PROTEIN, PROTEIN: PROTEIN, RNA: RNA}.get(name.casefold(), name)


def loaded[Saved: (Model, Reference)](kind: type[Saved], given: object) -> Saved:
    """`given` is a model or a reference, or the path of one."""
    if isinstance(given, str | os.PathLike):
        return kind.load(given)
    if not isinstance(given, kind):
        name = kind.__name__
        raise GateforestError(
            f"`{name.lower()}` must be a {name} or the path of one, not a {type(given).__name__}."
        )
    return given


def named_modalities(hierarchy: Hierarchy, options: Mapping[str, Any] | None = None) -> list[str]:
    """The modalities that a gate or an option names: the `further` of `Container.read`."""
    names = [term.marker.modality for term in hierarchy.terms]
    for settings in (options or {}, *(split.options for split in hierarchy.splits)):
        names += settings.get("modalities") or ()
        names += [name.partition(":")[0] for name in settings.get("features") or () if ":" in name]
    return [name for name in dict.fromkeys(names) if name not in (None, "meta")]


def model_modalities(model: Model) -> list[str]:
    """The modalities that a model reads."""
    return list(dict.fromkeys([*named_modalities(model.hierarchy), *model.importances["modality"].unique()]))


def checked_registration(method: str) -> str:
    if method not in METHODS:
        raise GateforestError(f"`registration` must be one of {listing(METHODS)}, not {method!r}.")
    return method
