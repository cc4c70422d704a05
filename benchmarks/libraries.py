"""Our own loops beside the libraries that they stand in for. umap-learn comes with scanpy."""

import gateforest as gf
import numpy as np
from gateforest.analysis.conditions.testing import moderated_t
from gateforest.classify.forest.trees import CELLS_A_TREE, WORK_A_TREE, grow
from gateforest.classify.scoring import auroc
from gateforest.diagnostics.ranking import rank_sum
from gateforest.hierarchy import SplitOptions
from gateforest.neighbours import nearest
from gateforest.reference import graph
from gateforest.reference.graph.layout import lay_out
from pylimma import e_bayes, lm_fit
from scipy.stats import mannwhitneyu
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

from . import tasks
from .peer import timed
from .wnn import embeddings_of


def main(_: list[str]) -> None:
    from umap import UMAP

    data = tasks.pbmc()
    data = data[data.obs["reference"].notna()].copy()
    values, labels = np.log1p(data.X[:, -400:].toarray("F")), data.obs["reference"].factorize()[0]
    draws, weights = min(CELLS_A_TREE, int(WORK_A_TREE / 20)), np.ones(len(labels))
    points = graph.side_by_side(embeddings_of(data))
    many = graph.side_by_side(embeddings_of(gf.datasets.simulate(60_000, batches=1)))
    indices, distances = nearest(points, 20)
    own, rest, first = values[:3000], values[3000:6000], labels == 0
    (means, precisions), design = np.random.default_rng(0).random((2, 12, 2000)), np.eye(2).repeat(6, axis=0)
    pairs = {
        "A forest, scikit-learn": (
            lambda: grow(
                values, labels, weights, [np.arange(len(labels))], SplitOptions(), seed=0, threads=2
            ),
            lambda: RandomForestClassifier(max_depth=25, max_samples=draws, n_jobs=2).fit(values, labels),
        ),
        "200 neighbours of 60,000 cells, scikit-learn": (
            lambda: nearest(many, 200, threads=2),
            lambda: NearestNeighbors(n_neighbors=200, n_jobs=2).fit(many).kneighbors(many),
        ),
        "A UMAP from neighbours, umap-learn": (
            lambda: lay_out(graph.fuzzy_graph(indices[:, 1:], distances[:, 1:]), points, 0),
            lambda: UMAP(20, n_epochs=200, random_state=0, precomputed_knn=(indices, distances)).fit(points),
        ),
        "400 rank-sum tests, SciPy": (lambda: rank_sum(own, rest), lambda: mannwhitneyu(own, rest)),
        "2,000 moderated t-tests, pylimma": (
            lambda: moderated_t(means, precisions, design),
            lambda: e_bayes(lm_fit(means.T, design, weights=precisions.T), robust=True),
        ),
        "400 AUROCs, scikit-learn": (
            lambda: [auroc(first, column) for column in values.T],
            lambda: [roc_auc_score(first, column) for column in values.T],
        ),
    }
    for name, works in pairs.items():
        ours, theirs = (", then ".join(f"{timed(work)[1]:.2f} s" for _ in range(2)) for work in works)
        print(f"{name}: ours {ours}; theirs {theirs}", flush=True)
