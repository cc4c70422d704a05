"""The benchmark's data sets as AnnData objects, and its score.

Each has raw counts in `X`, unless `uns["input"]` says otherwise, 10x feature types in `var`, and the
columns `batch`, `study` and `reference`.
"""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import anndata as ad
import gateforest as gf
import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse as sp

from .published import PUBLISHED

HERE = Path(__file__).resolve().parent
DATA = Path(os.environ.get("GATEFOREST_DATA") or HERE.parents[1] / "shared" / "data")
GENE, ANTIBODY = "Gene Expression", "Antibody Capture"
MIN_CELLS = 20  # a published class with fewer cells in a study is not scored there
INTENSITIES = ("hipc", "mibi", "blood_flow", "flowsom")
WITH_REFERENCE = ("pbmc3k", "mibi", "blood_flow", "flowsom", "cbmc")
"""The stored tasks whose published labels already have the names of the subsets."""


def assemble(counts: Any, genes: Sequence[str], antibodies: Sequence[str], obs: pd.DataFrame) -> ad.AnnData:
    """From one cells-by-features matrix, genes first."""
    var = pd.DataFrame(
        {"feature_types": [GENE] * len(genes) + [ANTIBODY] * len(antibodies)}, index=[*genes, *antibodies]
    )
    obs = obs[["batch", "study", "reference"]].set_axis([f"cell{i}" for i in range(len(obs))])
    return ad.AnnData(sp.csr_matrix(counts, dtype=np.float32), obs=obs, var=var)


def read_folder(name: str, labels: str = "reference") -> ad.AnnData:
    features = pd.read_csv(DATA / name / "features.tsv.gz", sep="\t", header=None)
    is_gene, obs = features[2] == GENE, pd.read_csv(DATA / name / "cells.csv")
    counts = scipy.io.mmread(DATA / name / "matrix.mtx.gz", spmatrix=False).T
    return assemble(
        counts, features[1][is_gene], features[1][~is_gene], obs.assign(study=name, reference=obs[labels])
    )


def from_table(table: pd.DataFrame) -> ad.AnnData:
    counts = table.select_dtypes("number")
    return assemble(counts.to_numpy(), [], counts.columns, table)


def pbmc() -> ad.AnnData:
    """Two 10x runs on their shared features, scored as one study."""
    both = ad.concat([read_folder("pbmc10k"), read_folder("pbmc5k")], merge="same", index_unique="-")
    both.obs["study"] = "pbmc"
    return both


def studies() -> ad.AnnData:
    return from_table(pd.read_csv(DATA / "studies_adt.csv.gz"))


def marrow() -> ad.AnnData:
    table = pd.read_csv(DATA / "marrow_adt.csv.gz")
    data = from_table(table.assign(study="marrow"))
    data.obs["authors"] = table["label_authors"].to_numpy()
    return data


def asap() -> ad.AnnData:
    table = pd.read_csv(DATA / "asap_cite_adt.csv.gz").copy()  # joins its 216 columns into one block
    return from_table(table.assign(study="asap", reference=table["label_coarse"]))


def teaseq() -> ad.AnnData:
    return read_folder("teaseq1k", "label_matilda")


def malt() -> ad.AnnData:
    return read_folder("malt2k")


def stored(name: str) -> ad.AnnData:
    """A task that is kept as an AnnData file, with its published labels renamed to the subsets."""
    data = ad.read_h5ad(DATA / "tasks" / f"{name}.h5ad")
    data.obs["study"] = name
    if name in PUBLISHED:
        subset_of = {label: subset for subset, labels in PUBLISHED[name].items() for label in labels}
        data.obs["reference"] = data.obs["published"].astype(object).map(subset_of)
    if name in INTENSITIES:
        data.uns["input"] = {"prot": "normalised"}
    return data


def atlas(cells: int = 100_000, seed: int = 0) -> ad.AnnData:
    """A workload for timing only, classified with the `pbmc` hierarchy.

    Real PBMC are drawn with replacement, padded to a whole transcriptome and a 117-antibody panel with
    features of unrelated real cells, and thinned into four batches of different depth.
    """
    rng = np.random.default_rng(seed)
    base, other = pbmc(), malt()
    extra = (other.var["feature_types"] == GENE) & (np.asarray(other.X.sum(0)).ravel() > 0)
    other = other[:, extra & ~other.var_names.isin(base.var_names) & ~other.var_names.duplicated()].copy()
    panel = pd.read_csv(DATA / "asap_cite_adt.csv.gz").select_dtypes("number").to_numpy()[:, :100]
    is_gene = (base.var["feature_types"] == GENE).to_numpy()
    rows = rng.integers(base.n_obs, size=cells)
    blocks = [
        base.X[:, is_gene][rows],
        other.X[rng.integers(other.n_obs, size=cells)],
        base.X[:, ~is_gene][rows],
        sp.csr_matrix(panel[rng.integers(len(panel), size=cells)], dtype=np.float32),
    ]
    counts = sp.hstack(blocks, format="csr")
    lane = rng.integers(2, size=cells)
    keep = np.repeat(np.array([0.95, 0.7])[lane], np.diff(counts.indptr))
    counts.data = rng.binomial(counts.data.astype(np.int64), keep).astype(np.float32)
    counts.eliminate_zeros()
    obs = base.obs.iloc[rows].reset_index(drop=True)
    obs["batch"] = obs["batch"].astype(str) + "-lane" + lane.astype(str)
    antibodies = [*base.var_names[~is_gene], *(f"pad{i:03}x" for i in range(100))]
    return assemble(counts, [*base.var_names[is_gene], *other.var_names], antibodies, obs)


SCORED: dict[str, Callable[[], ad.AnnData]] = {
    task.__name__: task for task in (pbmc, marrow, studies, asap, teaseq, malt)
} | {name: partial(stored, name) for name in (*PUBLISHED, *WITH_REFERENCE)}


def hierarchy(task: str) -> gf.Hierarchy:
    return gf.Hierarchy.load(HERE / "hierarchies" / f"{task}.yaml")


def classify(data: ad.AnnData, gates: gf.Hierarchy, **options: Any) -> pd.Series:
    """The labels that gateforest writes to `data`."""
    gf.tl.classify(data, gates, batch="batch", verbose=False, **({"input": data.uns.get("input")} | options))
    return data.obs["celltype"].astype(object)


def without_a_hundredth(data: ad.AnnData, seed: int) -> ad.AnnData:
    """The cells in a random order, less a random 1% of them."""
    return data[np.random.default_rng(seed).permutation(data.n_obs)[: int(0.99 * data.n_obs)]].copy()


def f1_table(obs: pd.DataFrame, labels: Any) -> pd.Series:
    """F1 by study and published class, over the cells that have one. An abstention is a miss."""
    table = obs[["study", "reference"]].astype(object).assign(label=np.asarray(labels, dtype=object))
    scores = {}
    for study, cells in table.dropna(subset="reference").groupby("study"):
        for name, size in cells["reference"].value_counts().items():
            if size >= MIN_CELLS:
                called = cells["label"] == name
                scores[study, name] = (
                    2 * (called & (cells["reference"] == name)).sum() / (called.sum() + size)
                )
    return pd.Series(scores).sort_index()


def score_by_study(obs: pd.DataFrame, labels: Any) -> pd.Series:
    return f1_table(obs, labels).groupby(level=0).mean()


def score(obs: pd.DataFrame, labels: Any) -> float:
    """The headline figure: macro F1, averaged over studies."""
    return float(score_by_study(obs, labels).mean())
