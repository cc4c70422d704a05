"""Readable feature names, where a container is indexed by database ids."""

import re
from collections.abc import Sequence

import pandas as pd

from ..names.genes import identifier_type

# By preference, and without case or punctuation.
_COLUMNS = (
    "genesymbols", "genesymbol", "symbol", "symbols", "hgncsymbol", "mgisymbol", "featurename", "genename",
    "genenames", "geneshortname", "externalgenename", "featuresymbol", "gene", "genes", "name",
)  # fmt: skip


def feature_symbols(features: Sequence[str], table: pd.DataFrame | None) -> list[str]:
    """`features`, or their symbols if they are ids and `table`, with one row for each, has a column of them.

    Ids without symbols are returned as they are: they matter only once a gate names a gene.
    """
    names = [str(name) for name in features]
    if table is None or identifier_type(names) is None:
        return names
    columns = {re.sub(r"[^a-z]", "", str(column).casefold()): column for column in table.columns}
    for column in (columns[name] for name in _COLUMNS if name in columns):
        symbols = [
            symbol if isinstance(symbol, str) and symbol else name
            for symbol, name in zip(table[column], names, strict=True)
        ]
        if identifier_type(symbols) is None:
            return symbols
    return names
