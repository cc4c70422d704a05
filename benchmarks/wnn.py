"""Weighted nearest neighbours: agreement with Seurat, speed, growth, recall and noise."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

import gateforest as gf
import numpy as np
from anndata import AnnData
from gateforest.data.normalised import Normalised, evenly
from gateforest.io.scverse import ScverseData
from gateforest.neighbours import nearest, unit_rows
from gateforest.reference import graph
from gateforest.reference.graph.wnn import CANDIDATES
from gateforest.workflows.container import Selection
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from . import tasks
from .peer import run_seurat, timed

Embeddings = dict[str, np.ndarray]


def embeddings_of(data: object, batch: str | bool = "batch") -> Embeddings:
    with graph.repeatable(None) as threads:
        return graph.embed(Normalised(ScverseData(data).read(Selection(batch))), threads=threads)


def pbmc() -> Embeddings:
    folder = Path(os.environ["GATEFOREST_DATA"])
    return embeddings_of(gf.read([folder / "pbmc10k", folder / "pbmc5k"]))


def conventional_pbmc() -> Embeddings:
    """As Seurat's vignette makes them: PCA of scaled genes and of scaled log-ratios, without integration."""
    task = tasks.pbmc()
    is_gene = (task.var["feature_types"] == tasks.GENE).to_numpy()
    genes, antibodies = task.X[:, is_gene].toarray(), task.X[:, ~is_gene].toarray()
    genes = np.log1p(1e4 * genes / genes.sum(axis=1, keepdims=True))
    variable = np.argsort(-genes.var(axis=0) / (genes.mean(axis=0) + 1e-9))[:2000]
    ratios = np.log1p(antibodies / np.exp(np.log1p(antibodies).mean(axis=1, keepdims=True)))
    return {
        name: PCA(dimensions, random_state=0).fit_transform(scale(values.astype(float)).clip(-10, 10))
        for name, values, dimensions in (("rna", genes[:, variable], 30), ("prot", ratios, 15))
    }


def agreement() -> None:
    beside_seurat("pbmc, conventional embeddings", conventional_pbmc())
    embeddings = pbmc()
    weights = beside_seurat("pbmc, gateforest's embeddings", embeddings)
    turned = run_seurat("wnn", {name: values[::-1] for name, values in embeddings.items()})["weights"]["rna"]
    print(f"  Seurat with itself, the cells in reverse order: {np.corrcoef(weights, turned[::-1])[0, 1]:.4f}")


def run(embeddings: Embeddings) -> tuple[AnnData, float, float]:
    """The whole public call, with all its graphs."""
    data = AnnData(shape=(len(embeddings["rna"]), 0))
    _, wall, cpu = timed(gf.tl.wnn, data, embeddings, verbose=False)
    return data, wall, cpu


def shared(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.mean([np.isin(a, b).mean() for a, b in zip(one, other, strict=True)]))


def beside_seurat(name: str, embeddings: Embeddings) -> np.ndarray:
    """Returns Seurat's RNA weights."""
    data, wall, cpu = run(embeddings)
    seurat = run_seurat("wnn", embeddings)
    correlation = np.corrcoef(data.obs["rna_weight"], seurat["weights"]["rna"])[0, 1]
    ours = data.obsp["wnn_distances"].indices.reshape(data.n_obs, -1)
    their_wall, their_cpu = seurat["time"].iloc[0]
    print(
        f"{name}, {data.n_obs:,} cells: weights correlate at {correlation:.4f}, "
        f"{shared(ours, seurat['neighbours'].to_numpy()):.1%} of neighbours shared\n"
        f"  gateforest {wall:.1f} s ({cpu:.1f} s CPU), Seurat {their_wall:.1f} s ({their_cpu:.1f} s CPU): "
        f"{their_wall / wall:.1f} times faster ({their_cpu / cpu:.1f} by CPU)"
    )
    return seurat["weights"]["rna"].to_numpy()


def recall(embedding: np.ndarray) -> str:
    """Against a full comparison, on 500 cells."""
    points, rows = unit_rows(embedding), evenly(np.arange(len(embedding)), 500)
    exact = np.array([np.argsort(-(points @ points[row]))[:CANDIDATES] for row in rows])
    found = nearest(points, CANDIDATES, points[rows]).indices
    return ", ".join(
        f"{shared(exact[:, :k], found[:, :k]):.3f} of {k}" for k in (graph.DEFAULT_K, CANDIDATES)
    )


def growth(sizes: Sequence[int]) -> None:
    largest = embeddings_of(gf.datasets.simulate(max(sizes), batches=1))
    parts = {cells: {name: values[:cells] for name, values in largest.items()} for cells in sizes}
    # In turns, so that a slow spell of the machine falls on every size.
    times = np.median([[run(own)[1:] for own in parts.values()] for _ in range(3)], axis=0)
    for (cells, embeddings), (wall, cpu) in zip(parts.items(), times, strict=True):
        print(f"{cells:,} simulated cells: {wall:.1f} s ({cpu:.1f} s CPU, {cpu / cells * 1e6:.0f} us a cell)")
        print("  recall:", "; ".join(f"{name} {recall(values)}" for name, values in embeddings.items()))


def noise(embeddings: Embeddings) -> None:
    protein = embeddings["prot"]
    random = np.random.default_rng(0).normal(scale=protein.std(), size=protein.shape)
    for level in (0, 0.5, 1, 2, 4, 16):
        weights = run({**embeddings, "prot": protein + level * random})[0].obs["prot_weight"]
        print(
            f"pbmc, noise of {level} times the protein's spread: median protein weight {weights.median():.3f}"
        )


def main(argv: Sequence[str] | None = None) -> None:
    parts = {
        "agreement": agreement,
        "noise": lambda: noise(pbmc()),
        "speed": lambda: beside_seurat("simulated", embeddings_of(gf.datasets.simulate(30_000, batches=1))),
        "growth": lambda: growth(arguments.cells),
    }
    parser = argparse.ArgumentParser(prog="bench wnn", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument("--cells", nargs="+", type=int, default=[30_000, 100_000, 300_000], help="for growth")
    arguments = parser.parse_args(argv)
    run(embeddings_of(gf.datasets.simulate(300)))  # loads the compiled loops
    for part in arguments.parts:
        parts[part]()


if __name__ == "__main__":
    main()
