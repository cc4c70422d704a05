"""Matching the cells of an assay to those of its container, by name."""

from typing import Any

import numpy as np
import pandas as pd

from ..data import PROTEIN, RNA, Modality
from ..errors import GateforestError, listing

_SUFFIX = "Check for a suffix such as '-1', or a sample prefix, that only one of them has."


def align_cells(names: Any, among: Any, assay: str) -> np.ndarray | None:
    """`Piece.cells` for a matrix whose rows are called `names`, in a container with the cells `among`."""
    own, container = pd.Index(names, dtype=object), pd.Index(among, dtype=object)
    if own.equals(container):
        return None
    repeated = own[own.duplicated()].union(container[container.duplicated()])
    if len(unclear := repeated.intersection(own).intersection(container)):
        raise GateforestError(
            f"The cells of '{assay}' must be matched by name, but some names repeat: {listing(unclear, 3)}. "
            "Make the names unique within each sample before joining, for example with a sample prefix."
        )
    first = np.flatnonzero(~container.duplicated())
    found = container[first].get_indexer(own)
    if len(own) and (found < 0).all():
        raise GateforestError(
            f"'{assay}' shares no cell with the rest of the data: it has {listing(own[:1])} where the rest "
            f"has {listing(container[:1])}. {_SUFFIX}"
        )
    return np.where(found < 0, -1, first[found])


def require_shared_cells(modalities: dict[str, Modality], names: Any) -> None:
    """Genes and antibodies with no cell in common were misnamed, not measured apart."""
    if RNA not in modalities or PROTEIN not in modalities:
        return
    genes, antibodies = (m.panels.any(axis=1)[m.panel] for m in (modalities[RNA], modalities[PROTEIN]))
    if genes.any() and antibodies.any() and not (genes & antibodies).any():
        raise GateforestError(
            f"No cell has both genes and antibodies: the genes have '{names[genes.argmax()]}' where the "
            f"antibodies have '{names[antibodies.argmax()]}'. {_SUFFIX}"
        )
