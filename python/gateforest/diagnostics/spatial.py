"""Where the cells of each subset lie."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..data import Batches
from ..errors import GateforestError, listing, suggestion
from ..hierarchy import UNASSIGNED, Hierarchy
from .lineage import GREY, colours


def places(
    coordinates: np.ndarray,
    labels: np.ndarray,
    sections: Batches,
    hierarchy: Hierarchy,
    subsets: Sequence[str] | None = None,
    level: int | None = None,
) -> pd.DataFrame:
    """`section`, `x`, `y`, `subset` and `colour` of each cell. The last two are NaN outside `subsets`."""
    colour = dict(colours(hierarchy).to_numpy())
    paths = {subset.name: [step.name for step in hierarchy.path(subset.name)] for subset in hierarchy.subsets}
    named = pd.Series(labels, dtype=object).fillna(UNASSIGNED)
    # The user may have edited labels in, which the hierarchy lacks.
    paths |= {name: [name] for name in (*named.unique(), UNASSIGNED) if name not in paths}
    for name in subsets or ():
        if name not in paths:
            raise GateforestError(
                f"There is no subset '{name}'.{suggestion(name, paths)} There are {listing(paths)}."
            )
    shown = {
        name: path[:level][-1] for name, path in paths.items() if not subsets or set(path) & set(subsets)
    }
    subset = pd.Categorical(named.map(shown), list(dict.fromkeys(shown.values())))
    table = pd.DataFrame(
        {
            "section": np.array(sections.names, dtype=object)[sections.codes],
            "x": coordinates[:, 0],
            "y": coordinates[:, 1],
            "subset": subset,
            "colour": named.map({name: colour.get(label, GREY) for name, label in shown.items()}),
        }
    )
    return table[np.isfinite(coordinates).all(axis=1)]
