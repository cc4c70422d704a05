"""The unit of staining, when the user names a column and when they don't."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ..data import Batches
from ..progress import Progress
from ..workflows.arguments import metadata_column


def choose_batches(
    metadata: pd.DataFrame,
    batch: str | bool | None,
    progress: Progress,
    *,
    defaults: Sequence[str],
    layers: Any = None,
) -> Batches:
    """False pools. None takes `layers`, each cell's split layer, else the first of the `defaults` columns."""
    if batch is False:
        return Batches.pooled(len(metadata))
    if batch is not None:
        return Batches.from_values(metadata_column(metadata, batch, "batch"), str(batch))
    column = next((name for name in defaults if name in metadata.columns), None)
    if layers is not None:
        batches, origin = Batches.from_values(layers, "split layers"), "the split layers"
    elif column is not None:
        batches, origin = Batches.from_values(metadata[column], column), f"the column '{column}'"
    else:
        progress("Treating all cells as one batch. If they were stained apart, name the column in `batch`.")
        return Batches.pooled(len(metadata))
    count = "1 batch" if len(batches) == 1 else f"{len(batches):,} batches"
    progress(f"Using {origin} as the unit of staining: {count}. Set `batch` to change that.")
    return batches
