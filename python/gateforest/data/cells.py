"""Everything the methods know about the user's data: modalities, batches and metadata."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..errors import GateforestError
from .modality import Modality


@dataclass(frozen=True)
class Batches:
    """Batches are numbered by first appearance, so their names and type never change a result."""

    codes: np.ndarray
    names: tuple[str, ...]

    @classmethod
    def pooled(cls, n_cells: int) -> Batches:
        return cls(np.zeros(n_cells, dtype=np.intp), ("all",))

    @classmethod
    def from_values(cls, values: Any, column: str) -> Batches:
        """One value for each cell, of any type. `column` names their origin in messages."""
        codes, levels = pd.factorize(pd.Series(values))
        if missing := int((codes < 0).sum()):
            raise GateforestError(
                f"The batch column '{column}' is missing for {missing:,} of {len(codes):,} cells. "
                "Fill it in, or remove those cells."
            )
        return cls(codes, tuple(_name(level) for level in levels))

    def __len__(self) -> int:
        return len(self.names)


def _name(level: object) -> str:
    # R stores whole numbers as doubles, and a hierarchy calls that batch "1".
    return str(int(level)) if isinstance(level, float) and level.is_integer() else str(level)


@dataclass(frozen=True)
class Cells:
    """Modalities by name, the batch of each cell, and the metadata that `meta:` terms read.

    Genes are always called `RNA` and antibodies `PROTEIN`. `metadata` has one row for each cell.
    """

    modalities: dict[str, Modality]
    batches: Batches
    metadata: pd.DataFrame
    names: Sequence[str] = ()
    filled: tuple[str, ...] = ()
    """The antibodies whose blocks of zeros were taken as unmeasured."""

    def __len__(self) -> int:
        return len(self.batches.codes)

    @property
    def in_memory(self) -> bool:
        return all(modality.in_memory for modality in self.modalities.values())


def sampled(cells: Cells, rows: np.ndarray) -> Cells:
    """Features and batches keep their numbers, so a registration of the whole still applies."""
    return Cells(
        {name: modality.of(rows) for name, modality in cells.modalities.items()},
        Batches(cells.batches.codes[rows], cells.batches.names),
        cells.metadata.iloc[rows].reset_index(drop=True),
    )
