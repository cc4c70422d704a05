"""Data frames in the plain form of the R package's seurat-columns.R, which keeps NA and single values."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd


def pack_table(table: pd.DataFrame) -> dict[str, Any]:
    columns = [{"name": str(name), **_pack_column(column)} for name, column in table.items()]
    return {"rows": len(table), "columns": columns}


def unpack_table(packed: Mapping[str, Any]) -> pd.DataFrame:
    # As in R, the first of two columns with one name is the one that the name finds.
    columns: dict[str, Any] = {}
    for column in packed["columns"]:
        columns.setdefault(column["name"], _unpack_column(column))
    return pd.DataFrame(columns, index=range(packed["rows"]))


def _pack_column(column: pd.Series) -> dict[str, Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _coded("factor", column.cat.codes, column.cat.categories)
    kind = {
        "boolean": "logical",
        "integer": "integer",
        "floating": "double",
        "mixed-integer-float": "double",
    }.get(pd.api.types.infer_dtype(column))
    if kind is None:
        return _coded("character", *pd.factorize(column))
    return {"type": kind, "numbers": column.to_numpy(dtype=float, na_value=np.nan)}


def _coded(kind: str, codes: Any, levels: Any) -> dict[str, Any]:
    return {"type": kind, "codes": np.asarray(codes, dtype=np.int32), "levels": [str(x) for x in levels]}


def _unpack_column(column: Mapping[str, Any]) -> Any:
    if "numbers" in column:
        return np.array(column["numbers"], dtype=float)
    values = pd.Categorical.from_codes(np.array(column["codes"]), pd.Index(column["levels"], dtype=object))
    if column["type"] == "logical":
        return pd.array([{"TRUE": True, "FALSE": False}.get(value) for value in values], dtype="boolean")
    return values
