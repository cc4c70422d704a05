"""New AnnData and MuData objects."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pandas as pd
from anndata import AnnData, OldFormatWarning
from mudata import MuData


@contextmanager
def quiet_containers() -> Iterator[None]:
    """Silence what the user need not act on: repeated names, old files and the libraries' own plans."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r".*(not unique|[Dd]uplicated \w+_names|_names are intersecting)")
        warnings.filterwarnings("ignore", r"From 0\.4", FutureWarning)
        warnings.filterwarnings("ignore", "The inplace keyword", DeprecationWarning, r"mudata\.|anndata\.")
        warnings.filterwarnings("ignore", category=OldFormatWarning)
        yield


def as_mudata(modalities: Mapping[str, AnnData], obs: pd.DataFrame | None = None) -> MuData:
    """`obs`, if given, has one row for each cell of the result."""
    with quiet_containers():
        data = MuData(dict(modalities))
    if obs is not None:
        data.obs = obs.set_axis(data.obs_names)
    return data


def as_anndata(matrix: Any, cells: Iterable[str], var: pd.DataFrame) -> AnnData:
    with quiet_containers():
        return AnnData(matrix, obs=pd.DataFrame(index=pd.Index(cells, dtype=object)), var=var)


def storable(table: pd.DataFrame) -> pd.DataFrame:
    """A table that any anndata writes to HDF5: text is categorical, which allows for missing values."""
    columns: dict[str, Any] = {}
    for name, column in table.reset_index(drop=True).infer_objects().items():
        if not pd.api.types.is_numeric_dtype(column):
            codes, levels = pd.factorize(column.astype(object).map(str, na_action="ignore"))
            column = pd.Categorical.from_codes(codes, pd.Index(levels, dtype=object))
        columns[str(name)] = column
    return pd.DataFrame(columns)
