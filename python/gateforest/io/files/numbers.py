"""The fields of a table as numbers, refusing those that could be read in two ways."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import GateforestError

MISSING = {"", "NA", "N/A", "#N/A", "n/a", "NaN", "nan", "NULL", "null", "None"}
_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")


def holds_numbers(column: np.ndarray) -> bool:
    """Whether most of what a column holds is a number. One with nothing in it is an unmeasured antibody."""
    fields = [field for field in column[:: max(1, len(column) // 1000)] if field not in MISSING]
    return 2 * sum(bool(_NUMBER.fullmatch(field)) for field in fields) >= len(fields)


def to_numbers(fields: np.ndarray, names: np.ndarray, lines: np.ndarray, path: Path) -> np.ndarray:
    """float32, with NaN for a missing value. `names` and `lines` place a field in a message."""
    codes, spellings = pd.factorize(fields.ravel())

    def refuse(field: str, reason: str) -> GateforestError:
        row, column = np.argwhere(fields == field)[0]
        return GateforestError(
            f"Line {lines[row, column]} of '{path}' has '{field}' for {names[column]}, {reason}"
        )

    given = [field for field in spellings if field not in MISSING]
    for field in given:
        if not _NUMBER.fullmatch(field):
            raise refuse(field, "which is not a plain number. Correct it, or leave it empty if unmeasured.")
    # Were a mark decimal, some value below 1 or with other than three digits after it would show that.
    for mark in ".,":
        marked = [field for field in given if mark in field]
        if marked and all(map(_GROUPED.fullmatch, marked)):
            raise refuse(marked[0], f"in which '{mark}' may mark thousands. Save it without such separators.")
    return np.array(
        [np.nan if field in MISSING else float(field.replace(",", ".")) for field in spellings],
        dtype=np.float32,
    )[codes].reshape(fields.shape)
