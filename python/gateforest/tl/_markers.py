"""What tells the subsets apart, and how common they are."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import diagnostics
from .._data import inspection
from ..workflows.inspect import composition_by

if TYPE_CHECKING:
    import pandas as pd

    from ..diagnostics import Inspection
    from ..io.scverse import Data


def rank_markers(
    data: Data | Inspection, split: str | None = None, *, top: int | None = None, key: str | None = None
) -> pd.DataFrame:
    """Compare each subset with its siblings, on the features that their forest relies on.

    Parameters
    ----------
    data
        Labelled data, or what :func:`inspect` made of it.
    split
        The parent of the subsets, or "root" for the top ones. By default, every split.
    top
        How many of each split's most important features to keep. By default, all.
    key
        As in :func:`inspect`.

    Returns
    -------
    One row for each subset and feature, the most important first: `node`, `subset`, `rank`, `modality`,
    `feature`, `importance`, `in_gate`, `direction`, `auroc`, `log2_fold_change`, `mean`, `mean_rest`,
    `detected`, `detected_rest`, `detection_change`, and Wilcoxon's `p_value` and `p_adjusted`. The labels
    were learnt from these same features, so the p-values rank them and are no independent evidence.
    """
    return diagnostics.rank_markers(inspection(data, key), split, top)


def composition(
    data: Data | Inspection, sample: str | None = None, *, level: int | None = None, key: str | None = None
) -> pd.DataFrame:
    """Count the cells of each subset in each sample.

    Parameters
    ----------
    data, key
        As in :func:`rank_markers`.
    sample
        A column of `obs`. By default, the run's batches.
    level
        Count the labels at this depth of the hierarchy, from 1. By default, the deepest.

    Returns
    -------
    `sample`, `subset`, `cells`, `share` of the sample and `colour`, with a row for each zero too.
    """
    return composition_by(inspection(data, key), sample, level)
