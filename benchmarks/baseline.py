"""The published MMoCHi recipe (Caron et al. 2025) with automatic thresholds, in plain SciPy and scikit-learn.

It shares only the hierarchy, name matching and gate logic with gateforest. It leaves out the paper's
weighting of small Leiden clusters, which would need another library and only add to its time.
"""

from typing import Any

import gateforest as gf
import numpy as np
import scipy.sparse as sp
from anndata import AnnData
from gateforest.classify.gating.logic import evaluate
from gateforest.hierarchy import ByBatch, Subset
from gateforest.names.antibodies import is_control
from gateforest.names.matching import match_feature
from scipy.interpolate import PchipInterpolator
from scipy.signal import find_peaks
from scipy.stats import gaussian_kde
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.isotonic import IsotonicRegression
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestNeighbors

from .tasks import ANTIBODY, GENE

TREES, DEPTH, MOST_CELLS, BORROW_BELOW, VARIABLE_GENES = 100, 25, 20_000, 100, 5000


def classify(data: AnnData, hierarchy: gf.Hierarchy, seed: int = 0) -> np.ndarray:
    rng, batches = np.random.default_rng(seed), data.obs["batch"].factorize()[0]
    antibodies = (data.var["feature_types"] == ANTIBODY) & ~data.var_names.map(is_control).to_numpy(
        dtype=bool
    )
    names = list(data.var_names[antibodies])
    protein = _log_normalised(data.X[:, antibodies.to_numpy()], 1e3).toarray()
    for batch in np.unique(batches):
        protein[batches == batch] = np.apply_along_axis(_registered, 0, protein[batches == batch])
    genes = _log_normalised(data.X[:, (data.var["feature_types"] == GENE).to_numpy()], 1e4)
    features = sp.hstack([genes, protein], format="csr", dtype=np.float32)
    states: dict[str, np.ndarray] = {}

    def truth(term: Any) -> np.ndarray:
        name = hierarchy.markers.get(term.marker, ByBatch()).default or term.marker.name
        if name not in states:
            states[name] = _state(protein[:, match_feature(name, names, kind="antibody").positions[0]], seed)
        return 1 - states[name] if term.sign == "-" else states[name]

    def descend(split: Subset, rows: np.ndarray) -> None:
        passed = np.column_stack([evaluate(child.gate, truth).value[rows] == 1 for child in split.children])
        gated = passed.sum(axis=1) == 1
        if not gated.any():
            return
        vote = _train(features, genes.shape[1], rows[gated], passed[gated].argmax(axis=1), batches, rng)
        called = vote(features[rows])
        for k, child in enumerate(split.children):
            labels[rows[called == k]] = child.name
            if child.children:
                descend(child, rows[called == k])

    labels = np.full(data.n_obs, "Unassigned", dtype=object)
    descend(hierarchy.root, np.arange(data.n_obs))
    return labels


def _log_normalised(counts: sp.csr_matrix, total: float) -> sp.csr_matrix:
    return (sp.diags(total / np.maximum(np.asarray(counts.sum(axis=1)).ravel(), 1)) @ counts).log1p()


def _registered(values: np.ndarray) -> np.ndarray:
    if np.ptp(values) == 0:
        return values
    grid = np.linspace(-1, 8, 200)
    density = gaussian_kde(values, bw_method=0.2 / values.std())(grid)
    peaks = grid[find_peaks(density, prominence=0.01 * density.max())[0]]
    landmarks = np.unique(peaks[[0, -1]])
    return PchipInterpolator([-1, *landmarks, 8], [-1, *(1, 3)[: len(landmarks)], 8])(values)


def _state(values: np.ndarray, seed: int) -> np.ndarray:
    """1, 0 or a half in the gap, from the better of one and two normal components."""
    column = values[:, None].astype(float)
    mixture = min(
        (GaussianMixture(n, random_state=seed).fit(column) for n in (1, 2)), key=lambda m: m.bic(column)
    )
    order = np.argsort(mixture.means_.ravel())
    means, widths = mixture.means_.ravel()[order], np.sqrt(mixture.covariances_.ravel()[order])
    cuts = sorted(
        [means[0] + widths[0], means[1] - widths[1] if len(means) > 1 else means[0] + 4 * widths[0]]
    )
    return np.select([values <= cuts[0], values >= cuts[1]], [0.0, 1.0], 0.5)


def _train(
    features: Any, n_genes: int, rows: np.ndarray, labels: np.ndarray, batches: np.ndarray, rng: Any
) -> Any:
    """A function from features to the positions of subsets."""
    held = rng.random(len(rows)) < 0.2
    classes = np.unique(labels[~held])
    if len(classes) < 2 or not held.any():
        return lambda block: np.full(block.shape[0], labels[0])
    forests = []
    for batch in np.unique(batches[rows]):
        chosen = _batch_cells(labels, ~held & (batches[rows] == batch), ~held & (batches[rows] != batch), rng)
        values = features[rows[chosen]]
        weights = _cleaning_weights(values, n_genes, labels[chosen])
        weights /= np.bincount(labels[chosen], weights)[labels[chosen]] + 1e-9
        trees = max(TREES // len(np.unique(batches[rows])), 1)
        forest = RandomForestClassifier(trees, max_depth=DEPTH, n_jobs=-1, random_state=rng.integers(2**31))
        forests.append(forest.fit(values, labels[chosen], sample_weight=weights))

    def votes(block: Any) -> np.ndarray:
        return np.mean([forest.predict_proba(block) for forest in forests], axis=0).T

    curves = [
        IsotonicRegression(out_of_bounds="clip").fit(vote, labels[held] == k)
        for k, vote in zip(classes, votes(features[rows[held]]), strict=True)
    ]
    return lambda block: classes[
        np.argmax([c.predict(v) for c, v in zip(curves, votes(block), strict=True)], axis=0)
    ]


def _batch_cells(labels: np.ndarray, own: np.ndarray, other: np.ndarray, rng: Any) -> np.ndarray:
    chosen = list(rng.permutation(np.flatnonzero(own))[:MOST_CELLS])
    for k in np.unique(labels[own | other]):
        lacking = max(BORROW_BELOW - (labels[own] == k).sum(), 0)
        chosen += list(rng.permutation(np.flatnonzero(other & (labels == k)))[:lacking])
    return np.sort(chosen)


def _cleaning_weights(values: sp.csr_matrix, n_genes: int, labels: np.ndarray) -> np.ndarray:
    if len(labels) <= 6:
        return np.ones(len(labels))
    genes = values[:, :n_genes]
    mean = np.asarray(genes.sum(axis=0)).ravel() / len(labels)
    dispersion = (np.asarray(genes.power(2).sum(axis=0)).ravel() / len(labels) - mean**2) / (mean + 1e-9)
    dense = values[:, [*np.argsort(-dispersion)[:VARIABLE_GENES], *range(n_genes, values.shape[1])]].toarray()
    dense = np.clip((dense - dense.mean(axis=0)) / (dense.std(axis=0) + 1e-9), -10, 10)
    embedding = PCA(min(15, *dense.shape), random_state=0).fit_transform(dense)
    neighbours = NearestNeighbors(n_neighbors=5).fit(embedding).kneighbors(return_distance=False)
    agreeing = (labels[neighbours] == labels[:, None]).sum(axis=1)
    return np.select([agreeing == 0, agreeing < 3], [0.0, 5.0], 1.0)
