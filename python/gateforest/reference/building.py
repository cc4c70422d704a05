"""From labelled cells to a reference."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import scipy.sparse as sp

from ..data import PROTEIN, RNA, Cells
from ..data.modality import row_blocks
from ..data.normalised import Normalised, evenly
from ..errors import GateforestError, listing, suggestion, warn
from ..hierarchy import UNASSIGNED, Hierarchy
from ..names.antibodies import is_control
from ..neighbours import nearest, unit_rows
from ..progress import DONE, Progress, Step, silent
from ..version import __version__
from . import graph
from .graph.anchors import integrate
from .graph.components import FITTED_CELLS, Components
from .graph.embedding import DIMENSIONS, gene_spread, log_ratios
from .graph.features import shared_features, variable_genes
from .graph.layout import lay_out
from .labels import finest_labels, fit_regression
from .profiles import group_means, small_groups
from .reference import Reference
from .staining import without_failed_stains

LEAST_CELLS, MOST_PROFILES = 50, 200


def build(
    cells: Cells,
    labels: np.ndarray,
    name: str,
    hierarchy: Hierarchy,
    *,
    umap: np.ndarray | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = silent,
) -> Reference:
    """`labels`, from the column `name`, has each cell's subset or None. `umap` is a layout to keep."""
    codes = _codes(labels, name, hierarchy)
    with graph.repeatable(threads) as threads, ThreadPoolExecutor(1) as aside:
        data = without_failed_stains(cells, threads)
        rows, kinds = _usable_rows(data, codes, umap), _lineages(hierarchy, codes)
        embeddings = {
            m: values[rows]
            for m, values in graph.embed(data, kinds=kinds, threads=threads, progress=progress).items()
        }
        progress(Step(f"Finding the neighbours of {len(rows):,} cells, and the genes that predict them", 0.4))
        indices, distances = _neighbours(embeddings, threads)
        if umap is None:
            edges, start = graph.fuzzy_graph(indices, distances), graph.side_by_side(embeddings)
            layout = aside.submit(lay_out, edges, start, seed)
            if threads == 1:
                layout.result()
        columns, components = _supervised(data, rows, graph.shared_graph(indices, threads), threads)
        projected = components.project_rows(partial(data.read, RNA, columns=columns), rows)
        embedding = integrate(projected, data.batch[rows], threads, kinds[rows])
        progress(Step("Laying out the UMAP" if umap is None else "Summing up the cells", 0.7))
        genes, groups = shared_features(data, RNA), small_groups(embedding, MOST_PROFILES, threads)
        antibodies, protein = _protein(data, rows, kinds, threads)
        coefficients = fit_regression(embedding, codes[rows], finest_labels(hierarchy, codes[rows]))
    progress(DONE)
    return Reference(
        labels=name,
        hierarchy=hierarchy,
        genes=[cells.modalities[RNA].features[i] for i in genes],
        antibodies=antibodies,
        version=__version__,
        projected=np.flatnonzero(np.isin(genes, columns)),
        components=components,
        codes=codes[rows],
        embedding=embedding,
        umap=layout.result() if umap is None else umap[rows].astype(np.float32),
        protein=protein,
        groups=groups,
        profiles=group_means(data, rows, groups, genes),
        coefficients=coefficients,
    )


def _codes(labels: np.ndarray, name: str, hierarchy: Hierarchy) -> np.ndarray:
    names = [UNASSIGNED, *(subset.name for subset in hierarchy.subsets)]
    place = {None: -1} | {subset: i for i, subset in enumerate(names)}
    if unknown := sorted(set(labels) - set(place)):
        raise GateforestError(
            f"The column '{name}' holds {listing(unknown)}, which the hierarchy lacks."
            f"{suggestion(unknown[0], names)} Give a `hierarchy` that has every label."
        )
    return np.array([place[label] for label in labels], dtype=np.int32)


def _lineages(hierarchy: Hierarchy, codes: np.ndarray) -> np.ndarray:
    """The number of each cell's subset at the top level, from 1, and 0 for none."""
    tops = [i for i, top in enumerate(hierarchy.root.children, start=1) for _ in top.walk()]
    return np.array([0, *tops])[np.maximum(codes, 0)]


def _usable_rows(data: Normalised, codes: np.ndarray, umap: np.ndarray | None) -> np.ndarray:
    if RNA not in data.cells.modalities:
        raise GateforestError(
            "A reference needs genes, because a query is mapped by them. Name them with `rna`."
        )
    rows = np.flatnonzero(data.present(RNA))
    if (labelled := int((codes[rows] > 0).sum())) < LEAST_CELLS:
        raise GateforestError(
            f"A reference needs {LEAST_CELLS} or more labelled cells with genes, and there are {labelled}."
        )
    if len(rows) < len(codes):
        warn(f"{len(codes) - len(rows):,} cells have no gene counts, and are left out of the reference.")
    if umap is not None and (umap.shape[1] != 2 or np.isnan(umap[rows]).any()):
        raise GateforestError(
            "`umap` must give two coordinates for every cell. Leave it out to have one made."
        )
    return rows


def _neighbours(embeddings: Mapping[str, np.ndarray], threads: int) -> tuple[np.ndarray, np.ndarray]:
    if len(embeddings) > 1:
        found = graph.weighted_neighbours(embeddings, threads=threads)
        return found.indices, found.distances
    indices, distances = nearest(unit_rows(embeddings[RNA]), graph.DEFAULT_K + 1, threads=threads)
    return indices[:, 1:], distances[:, 1:]


def _supervised(
    data: Normalised, rows: np.ndarray, shared: sp.csr_matrix, threads: int
) -> tuple[np.ndarray, Components]:
    sample = evenly(np.arange(len(rows)), FITTED_CELLS)
    columns = variable_genes(data, RNA, rows[sample])
    values = data.read(RNA, rows[sample], columns)
    # A cell always agrees with itself, noise included, so the diagonal is left out.
    edges = sp.triu(shared[sample][:, sample], k=1).astype(np.float32)
    edges = (edges + edges.T).tocsr()
    return columns, Components.supervised(values, gene_spread(values), DIMENSIONS, edges, threads)


def _protein(
    data: Normalised, rows: np.ndarray, kinds: np.ndarray, threads: int
) -> tuple[list[str], np.ndarray]:
    """Every antibody but the controls. Those that all batches have are integrated."""
    if PROTEIN not in data.cells.modalities:
        return [], np.empty((len(rows), 0), dtype=np.float32)
    features, measured = data.cells.modalities[PROTEIN].features, data.measured(PROTEIN).any(axis=0)
    columns = np.array([i for i, feature in enumerate(features) if measured[i] and not is_control(feature)])
    values = np.vstack([log_ratios(data, columns, rows[part]) for part in row_blocks(len(rows))])
    stained = data.present(PROTEIN)[rows]
    common = np.ix_(stained, np.isin(columns, shared_features(data, PROTEIN)))
    values[common] = integrate(values[common], data.batch[rows][stained], threads, kinds[rows][stained])
    return [features[i] for i in columns], values
