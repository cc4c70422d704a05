"""The simulated cells and their hierarchy, for R."""

from typing import Any

import scipy.sparse as sp

from .. import datasets
from ..io.seurat.tables import pack_table
from .hierarchies import pack_hierarchy


def simulate(**settings: Any) -> dict[str, Any]:
    data = datasets.simulate(**settings)
    counts = {
        # reticulate converts no other sparse class or type.
        name: {"counts": sp.csc_matrix(modality.X.T, dtype=float), "features": list(modality.var_names)}
        for name, modality in data.mod.items()
    }
    return {**counts, "cells": list(data.obs_names), "metadata": pack_table(data.obs)}


def hierarchy() -> dict[str, Any]:
    return pack_hierarchy(datasets.hierarchy())
