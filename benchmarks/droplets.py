"""Real doublets, real empty droplets, and cells that a preset does not cover."""

from collections.abc import Sequence

import anndata as ad
import gateforest as gf
import numpy as np

from . import modalities, tasks

BOUND = 5
"""A hashtag is on a droplet at this many times its median count."""


def doublets() -> dict[str, float]:
    """Hashtags show doublets of two samples, whatever their types, and gateforest does not read them."""
    data = tasks.stored("doublets")
    tasks.classify(data, tasks.hierarchy("doublets"))
    status, tags = data.obs["celltype_status"], data.obs.filter(like="HTO_")
    gated = data.obs["published"].astype(str).str.startswith("Doublets")
    two_tags = (tags > BOUND * tags.median()).sum(axis=1) > 1
    return {
        "gated doublets with a leaf": (status[gated] == "leaf").mean(),
        "gated doublets with the status doublet": (status[gated] == "doublet").mean(),
        "gated single cells with the status doublet": (
            status[data.obs["reference"].notna()] == "doublet"
        ).mean(),
        "two hashtags, among the status doublet": two_tags[status == "doublet"].mean(),
        "two hashtags, among gated doublets": two_tags[gated].mean(),
        "two hashtags, among leaves": two_tags[status == "leaf"].mean(),
    }


def empty_droplets() -> dict[str, float]:
    data = ad.read_h5ad(tasks.DATA / "tasks" / "empty_droplets.h5ad")
    labelled, empty = (
        tasks.classify(data, tasks.hierarchy("studies")) != "Unassigned",
        data.obs["droplet"] == "empty",
    )
    low = data.obs["celltype_status"] == "low quality"
    return {
        "empty droplets with a label": labelled[empty].mean(),
        "empty droplets of low quality": low[empty].mean(),
        "cells of low quality": low[~empty].mean(),
    }


def uncovered() -> dict[str, float]:
    lung, tumour = ad.read_h5ad(tasks.DATA / "tasks" / "lung.h5ad"), modalities.oligodendroglioma(tasks.DATA)
    epithelial = lung[:, "EPCAM-CITE"].X.toarray().ravel() > 30
    return {
        "EPCAM+ lung cells with a label": _labelled(lung)[epithelial].mean(),
        "malignant cells with a label": _labelled(tumour, input="counts")[tumour.obs["malignant"]].mean(),
    }


def _labelled(data: ad.AnnData, **settings: str) -> np.ndarray:
    """By the preset `pbmc`, which refuses data in which it finds no subset."""
    try:
        gf.tl.classify(data, "pbmc", key_added="preset", verbose=False, **settings)
    except gf.GateforestError as error:
        if not str(error).startswith("No subset of pbmc fits"):
            raise
        return np.zeros(data.n_obs, dtype=bool)
    return (data.obs["preset"] != "Unassigned").to_numpy()


def main(_: Sequence[str]) -> None:
    for part in (doublets, empty_droplets, uncovered):
        for name, share in part().items():
            print(f"{name:45} {share:6.1%}", flush=True)
