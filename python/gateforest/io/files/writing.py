"""Labels and annotated objects as files."""

from pathlib import Path

import anndata
import pandas as pd
from mudata import MuData

from ..scverse import Data
from ..scverse.creation import quiet_containers


def write_labels(table: pd.DataFrame, path: Path) -> None:
    """A CSV in which no text is a formula to a spreadsheet."""
    safe = pd.DataFrame({_as_text(name): _text_column(column) for name, column in table.items()})
    text = safe.to_csv(index=False, lineterminator="\n", float_format="%.6g")
    # Excel reads accents as UTF-8 only after a byte-order mark, which other readers are better off without.
    path.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline="")


def write_object(data: Data, path: Path) -> None:
    with quiet_containers(), anndata.settings.override(allow_write_nullable_strings=True):
        if isinstance(data, MuData):
            data.write_h5mu(path)
        else:
            data.write_h5ad(path)


def _text_column(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column
    return column.astype(object).map(_as_text, na_action="ignore")


def _as_text(value: object) -> str:
    text = str(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
