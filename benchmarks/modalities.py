"""Xenium, aneuploidy and AbSeq on public data. ./run bench modalities [FIGURE]"""

import time
from pathlib import Path

import anndata as ad
import gateforest as gf
import numpy as np
import pandas as pd
from mudata import MuData

from .tasks import DATA, HERE

HIERARCHIES = HERE / "hierarchies"
ARMS_HG19 = {"1p": "chr1:0-125000000", "19q": "chr19:26500000-"}
# One lost copy of two halves expression, and 0.75 lies midway.
FIXED_GATES = """subsets:
  Malignant: aneuploidy:1p/rest < 0.75 aneuploidy:19q/rest < 0.75
  Normal: aneuploidy:1p/rest > 0.85 aneuploidy:19q/rest > 0.85
"""
# Textbook markers that no gate of brain.yaml uses.
BRAIN_MARKERS = {
    "Excitatory": ["Neurod6", "Nrn1"],
    "Inhibitory": ["Gad2", "Pvalb"],
    "Astrocyte": ["Slc39a12", "Acsbg1"],
    "Oligodendrocyte": ["Sox10"],
    "OPC": ["Gpr17", "Cspg4"],
    "Microglia": ["Trem2", "Cd53"],
    "Endothelial": ["Pecam1", "Ly6a"],
    "Fibroblast": ["Fmod", "Aldh1a2"],
}
# The published labels that each leaf of abseq.yaml stands for. The rest have no leaf.
ABSEQ_LABELS = {
    "CD4 T": r"CD4\+.*T cells",
    "CD8 T": r"CD8\+.*T cells",
    "NK": r".*NK cells",
    "B": r".*B cells",
    "Plasma cell": "Plasma cells",
    "pDC": "Plasmacytoid dendritic cells",
    "Classical monocyte": "Classical Monocytes",
    "Non-classical monocyte": "Non-classical monocytes",
    "cDC": r"Conventional dendritic cell \d",
    "Progenitor": r"HSCs & MPPs|.* prog(enitors?)?",
}


def oligodendroglioma(root: Path, batch: str | bool = False) -> ad.AnnData:
    folder = root / "oligodendroglioma"
    obs = pd.read_csv(folder / "cells.csv", index_col=0)
    obs["reference"] = np.where(obs["malignant"], "Malignant", "Normal")
    data = ad.AnnData(pd.read_csv(folder / "expression.tsv.gz", sep="\t").T.loc[obs.index], obs=obs)
    settings = {"input": "counts", "verbose": False}  # scaled to a total, but not logged
    gf.pp.aneuploidy(data, folder / "gene_positions_hg19.csv", regions=ARMS_HG19, **settings)
    gf.tl.classify(data, HIERARCHIES / "oligodendroglioma.yaml", batch=batch, **settings)
    return data


def abseq(root: Path, batch: str | bool) -> tuple[MuData, gf.Model]:
    data = gf.read(root / "triana_abseq250")
    data.obs = pd.read_csv(root / "triana_abseq250" / "cells.csv", index_col=0).loc[data.obs_names]
    data.obs["reference"] = None
    for leaf, pattern in ABSEQ_LABELS.items():
        data.obs.loc[data.obs["label_authors"].str.fullmatch(pattern), "reference"] = leaf
    return data, gf.tl.classify(data, HIERARCHIES / "abseq.yaml", batch=batch, verbose=False)


def agreement(name: str, obs: pd.DataFrame) -> None:
    gated, final = ((obs[c].astype(str) == obs["reference"]).sum() for c in ("celltype_gated", "celltype"))
    other = obs["celltype"].isin(obs["reference"]).sum() - final
    print(f"{name}: {len(obs)} cells; agree: {gated} gated, {final} labelled; another leaf: {other}")


def against_microglia() -> None:
    data = oligodendroglioma(DATA)
    data.obs["microglia"] = data.obs["label_authors"] == "Microglia/Macrophage"
    positions = DATA / "oligodendroglioma" / "gene_positions_hg19.csv"
    gf.pp.aneuploidy(data, positions, regions=ARMS_HG19, normal="microglia", input="counts", verbose=False)
    gf.tl.classify(data, gf.Hierarchy.from_text(FIXED_GATES), input="counts", verbose=False)
    agreement("1p/19q against the microglia", data.obs[~data.obs["microglia"]])


def brain(figure: str | None) -> None:
    data = gf.read(DATA / "xenium_mouse_brain")
    for seed in range(3):
        whole = data.copy()
        gf.tl.classify(whole, HIERARCHIES / "brain.yaml", seed=seed, verbose=False)
        left = (whole.obs["celltype"] == "Unassigned").mean()
        print(f"Mouse brain, all genes, seed {seed}: {left:.1%} Unassigned")
    hidden = [gene for genes in BRAIN_MARKERS.values() for gene in genes]
    counts = data["rna"].to_df().sparse.to_dense()
    levels = 1000 * counts[hidden].div(counts.sum(axis=1), axis=0)
    # The forests don't see the markers either, or the check would be of their own choices.
    data.mod["rna"] = data["rna"][:, ~data["rna"].var_names.isin(hidden)].copy()
    data.update()
    start = time.perf_counter()
    gf.tl.classify(data, HIERARCHIES / "brain.yaml", verbose=False)
    labels = data.obs["celltype"]
    print(f"Mouse brain: {data.n_obs:,} cells in {time.perf_counter() - start:.0f} s")
    print(labels.value_counts(sort=False).to_dict())
    means = levels.groupby(labels, observed=True).mean().reindex(list(BRAIN_MARKERS))
    for subset, genes in BRAIN_MARKERS.items():
        for gene in genes:
            others = means[gene].drop(subset)
            print(
                f"  {subset:16}{gene:9}{means.loc[subset, gene]:5.1f} per 1,000 counts; "
                f"next {others.max():4.1f} in {others.idxmax()}"
            )
    if figure:
        gf.pl.spatial(data).savefig(figure, dpi=130)


def main(arguments: list[str]) -> None:
    toy = gf.read_xenium(DATA / "xenium_toy", image=False)
    for column, area in toy["morphology"].to_df()[["cell_area", "nucleus_area"]].items():
        low, middle, high = (area / toy.obs[column]).quantile([0.05, 0.5, 0.95])
        print(f"{column}/table: {middle:.3f} ({low:.3f} to {high:.3f}), r {area.corr(toy.obs[column]):.4f}")
    for batch in (False, "batch"):
        agreement(f"1p/19q, batch={batch}", oligodendroglioma(DATA, batch).obs)
        agreement(f"AbSeq, batch={batch}", abseq(DATA, batch)[0].obs.dropna(subset="reference"))
    against_microglia()
    brain(next(iter(arguments), None))
