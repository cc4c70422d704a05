"""From a modality's values to a few dimensions: PCA for genes and antibodies, and LSI for chromatin."""

import re
from functools import partial

import numpy as np
import scipy.sparse as sp

from ...data import PROTEIN, RNA
from ...data.modality import row_blocks
from ...data.normalised import Normalised, evenly
from ...errors import GateforestError
from ...progress import Progress, Step, silent
from .anchors import integrate
from .components import FITTED_CELLS, Components
from .features import LEAST_CELLS, shared_features, variable_genes

DIMENSIONS, PROTEIN_DIMENSIONS, MOST_PEAKS = 30, 18, 50_000
CHROMATIN_NAMES = ("atac", "peaks", "chromatin")
_REGION = re.compile(r"[\w.]+[:_-]\d+[-_]\d+")
_GENE_NOISE = 0.2


def embed(
    data: Normalised, *, kinds: np.ndarray | None = None, threads: int = 1, progress: Progress = silent
) -> dict[str, np.ndarray]:
    """Cells by dimensions for each modality, with batches integrated and NaN for the cells that lack it.

    `kinds` numbers the cells' lineages where they are known, as `integrate` takes them.
    """
    embeddings: dict[str, np.ndarray] = {}
    for name, modality in data.cells.modalities.items():
        chromatin = name not in (RNA, PROTEIN) and _is_chromatin(name, modality.features)
        rows = np.flatnonzero(data.present(name) & (data.totals(name) > 0 if chromatin else ~data.empty))
        if len(rows) < LEAST_CELLS:
            raise GateforestError(f"Only {len(rows)} of {len(data.cells):,} cells have values of '{name}'.")
        share = 0.4 * len(embeddings) / len(data.cells.modalities)
        progress(Step(f"Embedding '{name}' by {'LSI' if chromatin else 'PCA'}", share))
        values = _lsi(data, name, rows) if chromatin else principal_components(data, name, rows, threads)
        embeddings[name] = np.full((len(data.cells), values.shape[1]), np.nan, dtype=np.float32)
        embeddings[name][rows] = integrate(
            values, data.batch[rows], threads, None if kinds is None else kinds[rows]
        )
    return embeddings


def gene_spread(values: np.ndarray) -> np.ndarray:
    """Scaling by the standard deviation alone would make a gene seen in a few cells as loud as a marker."""
    centred = values - values.mean(axis=0, dtype=float).astype(values.dtype)
    return np.sqrt(np.square(centred, out=centred).mean(axis=0, dtype=float)) + _GENE_NOISE


def log_ratios(data: Normalised, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Antibody counts as centred log-ratios within each cell, as Seurat has them. Other values as given."""
    values = data.read(PROTEIN, rows, columns)
    if not data.is_counts(PROTEIN):
        return values
    measured = np.maximum((~np.isnan(values)).sum(axis=1, keepdims=True, dtype=np.float32), 1)
    return np.log1p(np.expm1(values) / np.exp(np.nansum(values, axis=1, keepdims=True) / measured))


def principal_components(data: Normalised, name: str, rows: np.ndarray, threads: int = 1) -> np.ndarray:
    sample = evenly(rows, FITTED_CELLS)
    columns = shared_features(data, name) if name == PROTEIN else variable_genes(data, name, sample)
    _require_features(data, name, columns)
    read = (
        partial(log_ratios, data, columns) if name == PROTEIN else partial(data.read, name, columns=columns)
    )
    values = read(sample)
    if name == PROTEIN:  # already on one scale, on which an antibody that stains nothing stays quiet
        components = Components.principal(values, np.ones(len(columns)), PROTEIN_DIMENSIONS)
    else:
        spread = gene_spread(values) if name == RNA else values.std(axis=0, dtype=float)
        components = Components.principal(values, spread, DIMENSIONS, threads)
    return components.project(values) if len(sample) == len(rows) else components.project_rows(read, rows)


def _lsi(data: Normalised, name: str, rows: np.ndarray) -> np.ndarray:
    """TF-IDF and a truncated SVD, without the first component, which follows sequencing depth."""
    from sklearn.utils.extmath import randomized_svd

    modality, sample = data.cells.modalities[name], evenly(rows, FITTED_CELLS)
    columns = shared_features(data, name)
    totals = sum(
        np.ravel(abs(modality.sparse(sample[p], columns)).sum(axis=0)) for p in row_blocks(len(sample))
    )
    common = np.sort(
        np.argsort(-np.asarray(totals), kind="stable")[: min(MOST_PEAKS, np.count_nonzero(totals))]
    )
    columns, rarity = columns[common], len(sample) / np.asarray(totals)[common]
    _require_features(data, name, columns)

    stored = modality.sparse(evenly(sample, 256)).data
    counts = modality.values == "counts" or bool((stored == np.rint(stored)).all())

    def read(cells: np.ndarray) -> sp.csr_matrix:
        block = modality.sparse(cells, columns)
        if not counts:
            return block
        depth = np.repeat(data.totals(name)[cells], np.diff(block.indptr))
        weighted = np.log1p(1e4 * np.abs(block.data) / depth * rarity[block.indices]).astype(np.float32)
        return sp.csr_matrix((weighted, block.indices, block.indptr), shape=block.shape)

    count = min(DIMENSIONS + 1, len(sample), len(columns))
    loadings = randomized_svd(read(sample).sorted_indices(), count, random_state=0)[2][1:].T
    values = np.vstack([read(rows[part]).sorted_indices() @ loadings for part in row_blocks(len(rows))])
    return values - values.mean(axis=0)


def _is_chromatin(name: str, features: list[str]) -> bool:
    return name.casefold() in CHROMATIN_NAMES or all(map(_REGION.fullmatch, features[:100]))


def _require_features(data: Normalised, name: str, columns: np.ndarray) -> None:
    if len(columns) < 2:
        raise GateforestError(
            f"An embedding needs 2 or more features of '{name}' that vary, were measured in every batch "
            f"and are not controls. Of its {len(data.cells.modalities[name].features):,}, there are "
            f"{len(columns)}. Leave it out, or use the batches that share a panel."
        )
