"""Compare labels with a reference column."""

from collections.abc import Mapping

import pandas as pd

from ..classify import score_labels
from .arguments import label_column
from .records import Record, find_record, stored_model


def score(
    metadata: pd.DataFrame, runs: Mapping[str, Record], reference: str, key: str | None = None
) -> pd.DataFrame:
    """`key` names a run, whose hierarchy then applies, or any other column."""
    hierarchy = None
    if key is None or key in runs:
        key, run = find_record(runs, key)
        hierarchy = stored_model(run).hierarchy
    return score_labels(
        label_column(metadata, key, "key"), label_column(metadata, reference, "reference"), hierarchy
    )
