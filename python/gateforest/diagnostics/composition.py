"""How many cells of each subset each sample has."""

import numpy as np
import pandas as pd

from ..data import Batches
from ..hierarchy import UNASSIGNED, Hierarchy
from .lineage import GREY, colours
from .view import table


def composition(labels: np.ndarray, samples: Batches, hierarchy: Hierarchy) -> pd.DataFrame:
    """Every sample with every label that occurs, zeros included. A parent counts only cells left there."""
    colour = dict(colours(hierarchy).to_numpy())
    codes, names = pd.factorize(pd.Series(labels, dtype=object).fillna(UNASSIGNED))
    counts = np.zeros((len(samples), len(names)), dtype=int)
    np.add.at(counts, (samples.codes, codes), 1)
    order = [names.get_loc(name) for name in dict.fromkeys([*colour, *names]) if name in names]
    rows = (
        (sample, names[k], own[k], own[k] / own.sum(), colour.get(names[k], GREY))
        for sample, own in zip(samples.names, counts, strict=True)
        for k in order
    )
    return table("sample subset cells:i share:f colour", rows)
