"""Agreement of labels with a reference."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._data import container
from ..workflows import score as workflow
from ..workflows.records import DEFAULT_KEY

if TYPE_CHECKING:
    import pandas as pd

    from ..io.scverse import Data


def score(data: Data, reference: str, *, key: str = DEFAULT_KEY) -> pd.DataFrame:
    """Compare labels with a reference column, subset by subset.

    Parameters
    ----------
    data
        A MuData or an AnnData. Subset it first to score only some cells, such as an external hold-out.
    reference
        The column of `obs` to compare with. Cells where it is missing are not scored.
    key
        The column of labels. If gateforest wrote it, the reference may also name subsets above the leaves.

    Returns
    -------
    A table with `subset`, `cells`, `precision`, `recall` and `f1`.
    """
    scored = container(data)
    return workflow.score(scored.metadata, scored.runs, reference, key)
