"""Find each cell's neighbours by several modalities."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from ..data import Cells
from ..errors import GateforestError, listing, suggestion
from ..progress import DONE, Progress, Step
from ..reference import graph
from ..reference.staining import without_failed_stains
from .arguments import checked_threads, modality_name, whole_number
from .container import Container, Selection

WNN_KEY = "wnn"


class Network(NamedTuple):
    embeddings: dict[str, np.ndarray]
    neighbours: graph.WeightedNeighbours
    shared: sp.csr_matrix


def chosen_cells(
    data: Container, selection: Selection, modalities: str | Sequence[str] | None, progress: Progress
) -> Cells:
    """By default: genes, antibodies and chromatin."""
    selection = data.in_batches_of(data.usual_run, selection)
    if modalities is None:
        cells = data.read(selection, graph.CHROMATIN_NAMES, progress)
    else:
        names = [
            modality_name(str(name)) for name in ([modalities] if isinstance(modalities, str) else modalities)
        ]
        cells = data.read(selection, names, progress)
        if absent := [name for name in names if name not in cells.modalities]:
            raise GateforestError(
                f"`modalities` names {listing(absent)}, which the data lacks. Genes are 'rna', antibodies "
                f"'prot', and any other has its assay's name.{suggestion(absent[0], cells.modalities)}"
            )
        cells = replace(cells, modalities={name: cells.modalities[name] for name in names})
    if len(cells.modalities) < 2:
        raise GateforestError(
            f"WNN needs two or more modalities, and found only {listing(cells.modalities)}. "
            "If the data has others, name them all in `modalities`."
        )
    return cells


def find_network(
    source: Cells | Mapping[str, np.ndarray], k: Any, threads: Any, progress: Progress
) -> Network:
    """`source` is the cells to embed, or checked embeddings."""
    k = whole_number(k, "k", 2)
    with graph.repeatable(checked_threads(threads)) as threads:
        if isinstance(source, Cells):
            source = graph.embed(without_failed_stains(source, threads), threads=threads, progress=progress)
        progress(Step(f"Finding {k} weighted nearest neighbours by {listing(source)}", 0.4))
        neighbours = graph.weighted_neighbours(source, k, threads=threads)
        shared = graph.shared_graph(neighbours.indices, threads)
    progress(DONE)
    return Network(dict(source), neighbours, shared)
