"""Which genes and antibodies differ in each subset, unless ambient RNA or a failed antibody explains it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...data import RNA
from ...diagnostics.ranking import adjusted
from ...tables import Row, table
from .ambient import ambient_change
from .profiles import Profiles

FDR, LEAST_CHANGE = 0.05, 0.25
AMBIENT, FAILED = "ambient RNA", "failed antibody"
EXPLAINED, LEAST_AMBIENT = 1 / 3, 0.05
"""Ambient RNA explains a change if it alone would give this share of it, and this much in log2."""


def feature_table(
    profiles: Mapping[str, list[Profiles]], soup: np.ndarray | None, failed: np.ndarray
) -> pd.DataFrame:
    """`soup` is units by genes, summed over all cells. `failed` are the failed antibodies' columns.

    Subsets are tested first, as wholes. Else one that responds would lend others its false discoveries.
    """
    rows: list[Row] = []
    for subset, parts in profiles.items():
        for part in (part for part in parts if part.design.testable):
            (tested, change), names = part.changes(), part.data.cells.modalities[part.name].features
            if part.name != RNA:
                causes = np.where(np.isin(part.columns[tested], failed), FAILED, "")
            else:
                causes = np.where(_is_ambient(part, soup, tested, change.difference), AMBIENT, "")
            is_large = np.abs(change.difference) >= LEAST_CHANGE * part.data.is_counts(part.name)
            columns = zip(part.columns[tested], *change, is_large, causes, strict=True)
            rows += [(subset, part.name, names[column], *rest) for column, *rest in columns]
    found = table("subset modality feature change:f p_value:f differential:b explained_by", rows)
    found.insert(5, "p_adjusted", np.nan)
    # What is explained must not lower the bar for the other features.
    p_values = found["p_value"].where(found["explained_by"] == "", 1)
    for _, features in found.groupby("modality"):  # a few antibodies would drown among thousands of genes
        subsets = features["subset"]
        within = p_values[features.index].groupby(subsets).transform(lambda p: adjusted(p.to_numpy(), len(p)))
        simes = within.groupby(subsets).min().sort_values()
        holm = (simes * np.arange(len(simes), 0, -1)).cummax().clip(upper=1)
        found.loc[features.index, "p_adjusted"] = np.maximum(within, subsets.map(holm))
    found["differential"] &= found["p_adjusted"] < FDR
    return found.iloc[np.lexsort((p_values, pd.factorize(found["subset"])[0]))].reset_index(drop=True)


def _is_ambient(
    genes: Profiles, soup: np.ndarray | None, tested: np.ndarray, change: np.ndarray
) -> np.ndarray:
    if soup is None or (counts := genes.linear_sums) is None:
        return np.zeros(len(tested), bool)
    by_ambient = ambient_change(counts, soup[genes.units], genes.design)[tested]
    if not genes.data.is_counts(RNA):  # their change is a difference of means, and not in log2
        rates = (counts + 0.5) / counts.sum(axis=1, keepdims=True)
        change = np.linalg.pinv(genes.design.matrix)[-1] @ np.log2(rates[:, tested])
    return by_ambient * np.sign(change) >= np.maximum(EXPLAINED * np.abs(change), LEAST_AMBIENT)
