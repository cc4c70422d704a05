"""A user's own tables, with the type of each column kept."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..seurat.tables import pack_table, unpack_table

_LARGEST_INTEGER = np.iinfo(np.int32).max


def unpack_typed(packed: Mapping[str, Any]) -> pd.DataFrame:
    table = unpack_table(packed)
    for name, kind in {column["name"]: column["type"] for column in reversed(packed["columns"])}.items():
        column, complete = table[name], table[name].notna().all()
        if name in packed["integer"] and kind == "double":
            table[name] = column.astype("int32" if complete else "Int32")
        elif name in packed["ordered"] and kind == "factor":
            table[name] = column.cat.as_ordered()
        elif kind == "logical" and complete:
            table[name] = column.astype(bool)
        elif kind == "character" and column.notna().any():  # HDF5 has no type for a column of nothing
            table[name] = column.astype(object)
    return table


def pack_typed(table: pd.DataFrame) -> dict[str, Any]:
    packed = pack_table(table)
    for column in packed["columns"]:
        if column["type"] == "integer" and (np.abs(column["numbers"]) > _LARGEST_INTEGER).any():
            column["type"] = "double"
    ordered = [str(name) for name, kind in table.dtypes.items() if getattr(kind, "ordered", False)]
    return {**packed, "ordered": ordered}
