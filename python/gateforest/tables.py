"""Tables whose columns have their types even when there is no row."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

Row = tuple[Any, ...]


def table(columns: str, rows: Iterable[Row]) -> pd.DataFrame:
    """`columns` are names, each with `:i`, `:f` or `:b` unless it is text, so an empty table has types."""
    types: dict[str, Any] = {"": str, "f": float, "i": "int64", "b": bool}
    schema = {name: types[kind] for name, _, kind in (word.partition(":") for word in columns.split())}
    values = list(zip(*rows, strict=True)) or [()] * len(schema)
    pairs = zip(schema.items(), values, strict=True)
    arrays = {
        name: pd.Series(own, dtype=str) if kind is str else np.array(own, kind) for (name, kind), own in pairs
    }
    return pd.DataFrame(arrays, copy=False)
