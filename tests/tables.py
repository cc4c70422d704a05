"""Small simulated data sets for the core, with every peak where a test puts it."""

import warnings

import numpy as np
import pandas as pd
from gateforest import GateforestWarning, Hierarchy
from gateforest.classify import fit
from gateforest.data import Batches, Cells, MatrixSource, Modality, Piece

LINEAGES = {"T": {"CD3": 400, "CD5": 200}, "B": {"CD19": 300, "CD20": 300}, "NK": {"CD56": 150, "CD16": 200}}
GATES = "subsets:\n  T: CD3+ CD19-\n  B: CD19+ CD3-\n  NK: CD56+ CD3- CD19-\n"


def stain(sizes, levels=LINEAGES, *, background=10, strength=1, seed=0, batch="a", extra=()):
    """Counts for `sizes` cells of each type. `levels` are each type's means above the background."""
    rng = np.random.default_rng(seed)
    truth = np.repeat(list(sizes), list(sizes.values()))
    means = pd.DataFrame(levels).T.reindex(columns=[*pd.DataFrame(levels).index, *extra]).fillna(0).loc[truth]
    counts = rng.poisson((background + strength * means.to_numpy()) * rng.gamma(8, 1 / 8, means.shape))
    return pd.DataFrame(counts, columns=means.columns).assign(truth=truth, batch=batch)


def cells_of(*tables, **others):
    """The tables' numeric columns as antibodies. `others` are further modalities, as tables."""
    table = pd.concat(tables, ignore_index=True)
    parts = {"prot": table.select_dtypes("number"), **others}
    modalities = {
        name: Modality(
            [Piece(MatrixSource(part.to_numpy()), list(part))],
            len(table),
            "counts" if name in ("prot", "rna") else "normalised",
        )
        for name, part in parts.items()
        if part.shape[1]
    }
    return Cells(
        modalities, Batches.from_values(table["batch"], "batch"), table.select_dtypes(exclude="number")
    )


class Trained:
    """A quick run, with what it warned of."""

    def __init__(self, cells, hierarchy=GATES, *, options=None, **arguments):
        hierarchy = Hierarchy.from_text(hierarchy) if isinstance(hierarchy, str) else hierarchy
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", GateforestWarning)
            self.model, self.result = fit(
                cells, hierarchy, options={"trees": 10} | (options or {}), **arguments
            )
        self.warnings = " ".join(str(warning.message) for warning in caught)
        self.cells, self.columns = cells, self.result.columns
        self.labels = self.columns[""].to_numpy(dtype=object)

    def share(self, label, of, batch=None, column=""):
        """The share of the cells of true type `of` that have this label."""
        known = self.cells.metadata
        chosen = (known["truth"] == of) & (True if batch is None else known["batch"] == batch)
        return np.mean(self.columns[column][chosen] == label)

    @property
    def accuracy(self):
        return np.mean(self.labels == self.cells.metadata["truth"])
