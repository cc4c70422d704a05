"""Tables that become modalities, in either language."""

import csv
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import GateforestError, listing
from .assays import is_main_assay
from .pieces import align_cells

MORPHOLOGY = "morphology"
type Positions = pd.DataFrame | str | os.PathLike[str]


def checked_name(name: object, argument: str) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise GateforestError(f"`{argument}` must be a letter and then letters, digits or '_', not {name!r}.")
    if is_main_assay(name) or name.casefold() in ("meta", "x"):
        raise GateforestError(
            f"'{name}' stands for genes, antibodies or metadata. Choose another `{argument}`."
        )
    return name


def aligned_table(table: Any, cells: Sequence[str]) -> pd.DataFrame:
    """One row for each of `cells`, matched by name, with NaN for those that the table lacks."""
    if not isinstance(table, pd.DataFrame) or table.empty:
        raise GateforestError(
            "`table` must be a data frame with a row for each cell and a column of numbers."
        )
    if isinstance(table.index, pd.RangeIndex) and table.index.start == 0:
        raise GateforestError("The rows of `table` must be named after the cells, and are only numbered.")
    if text := [name for name, kind in table.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]:
        raise GateforestError(
            f"`table` must hold numbers only. Move {listing(text)} to the metadata, which `meta:` gates read."
        )
    features = pd.Index(map(str, table.columns), dtype=object)
    if not features.is_unique:
        raise GateforestError(
            f"`table` has several columns called {listing(features[features.duplicated()])}."
        )
    with np.errstate(over="ignore"):
        values = table.to_numpy(dtype=np.float32, na_value=np.nan)
    if len(endless := features[np.isinf(values).any(axis=0)]):
        raise GateforestError(f"{listing(endless)} of `table` holds infinite values. Set them to missing.")
    if (rows := align_cells(table.index.map(str), cells, "table")) is not None:
        given, values = values, np.full((len(cells), len(features)), np.nan, dtype=np.float32)
        values[rows[rows >= 0]] = given[rows >= 0]
    return pd.DataFrame(values, columns=features)


def gene_positions(positions: Positions) -> pd.DataFrame:
    if isinstance(positions, pd.DataFrame):
        return positions
    if not isinstance(positions, str | os.PathLike):
        raise GateforestError("`positions` must be a data frame, or the path of a .csv or .tsv file.")
    path = Path(positions).expanduser()
    try:
        table = pd.read_csv(path, sep=None, engine="python", dtype=object, encoding="utf-8-sig")
    except (OSError, ValueError, EOFError, csv.Error) as error:
        raise GateforestError(
            f"Cannot read '{path}': {error}. Save it as UTF-8 text, with a line of column names."
        ) from error
    # R and pandas leave the column of row names without a name.
    return table.set_index("Unnamed: 0") if "Unnamed: 0" in table else table
