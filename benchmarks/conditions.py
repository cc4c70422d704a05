"""Comparing conditions: a simulated response, simulated null experiments, and the donors of `covid`."""

import anndata as ad
import gateforest as gf
import numpy as np
import pandas as pd
import scipy.sparse as sp
from gateforest.analysis.conditions.abundance import share_change
from gateforest.analysis.conditions.design import Design
from scipy.stats import false_discovery_control

from . import tasks

RESPONDING, EXPANDING, GENES, FOLD = "Monocyte", "NK", 40, 2.5
DONOR_SPREAD, SAMPLE_SPREAD, MIX_SPREAD = 0.2, 0.1, 0.15
"""Standard deviations of logs: of a feature between donors and between samples, and of a subset's share."""


def experiment(
    source: ad.AnnData, seed: int, *, paired: bool, response: bool = True, samples: int = 8
) -> tuple[ad.AnnData, set[str]]:
    """Deals the cells out to samples with traits of their own. The treated are sequenced 30% less deeply.

    Counts and cells are only ever thinned: what rises with treatment is thinned in the controls.
    """
    rng = np.random.default_rng(seed)
    sample, subset = rng.integers(samples, size=source.n_obs), pd.factorize(source.obs["reference"])[0]
    donor, treated = np.arange(samples) // (2 if paired else 1), np.arange(samples) % 2 == 1
    labelled = {name: (source.obs["reference"] == name).to_numpy() for name in (RESPONDING, EXPANDING)}
    traits = rng.normal(0, DONOR_SPREAD, (samples, source.n_vars))[donor]
    kept = np.exp(traits + rng.normal(0, SAMPLE_SPREAD, traits.shape)) * np.where(treated, 0.42, 0.6)[:, None]
    is_gene = (source.var["feature_types"] == tasks.GENE).to_numpy()
    expressed = is_gene & (np.ravel(source.X[labelled[RESPONDING]].mean(axis=0)) > 0.3)
    expressed &= ~source.var_names.str.startswith("MT-")
    genes = rng.choice(np.flatnonzero(expressed), GENES * response, replace=False)
    counts = source.X.tocoo()
    lower = (labelled[RESPONDING] & ~treated[sample])[counts.row] & np.isin(counts.col, genes)
    chance = np.minimum(kept[sample[counts.row], counts.col], 1) / np.where(lower, FOLD, 1)
    thinned = rng.binomial(counts.data.astype(int), chance).astype(np.float32)
    obs = source.obs.assign(donor=donor[sample], condition=np.where(treated[sample], "treated", "control"))
    data = ad.AnnData(
        sp.csr_matrix((thinned, (counts.row, counts.col)), counts.shape), obs=obs, var=source.var
    )
    stays = 0.75 * np.exp(rng.normal(0, MIX_SPREAD, (samples, subset.max() + 1)))[sample, subset]
    stays[labelled[EXPANDING] & ~treated[sample] & response] /= FOLD
    return data[rng.random(len(stays)) < stays].copy(), set(source.var_names[genes])


def outcome(source: ad.AnnData, seed: int, *, paired: bool, response: bool) -> dict[str, float]:
    data, genes = experiment(source, seed, paired=paired, response=response)
    found = gf.tl.compare_conditions(data, "reference", condition="condition", sample="donor", verbose=False)
    subsets, called = found.subsets.set_index("subset"), found.features.query("differential")
    own = (called["subset"] == RESPONDING) & response
    shifted = subsets["abundance_p_adjusted"] < 0.05
    return {
        "planted genes found": called["feature"][own].isin(genes).sum(),
        "other features there": (~called["feature"][own].isin(genes)).sum(),
        "runs with a feature elsewhere": (~own).any(),
        "perturbation there": subsets["perturbation"][RESPONDING],
        "highest elsewhere": subsets["perturbation"].drop(RESPONDING).max(),
        "expansion found": shifted[EXPANDING] and response,
        "runs with another shift": shifted.drop([EXPANDING] * response).any(),
    }


def false_shifts(
    sizes: tuple[int, int], spreads: tuple[float, float], runs: int = 300, subsets: int = 8
) -> float:
    """The share of simulated experiments without a change in which some abundance is called changed."""
    rng, treated = np.random.default_rng(0), np.repeat([False, True], sizes)
    design, found = Design(np.arange(len(treated)), treated), 0
    for _ in range(runs):
        scatter = rng.normal(0, np.repeat(spreads, sizes)[:, None], (len(treated), subsets))
        counts = rng.poisson(800 * rng.dirichlet(np.full(subsets, 2)) * np.exp(scatter))
        totals = np.broadcast_to(counts.sum(axis=1, keepdims=True), counts.shape)
        found += false_discovery_control(share_change(counts, totals, design).p_value).min() < 0.05
    return found / runs


def with_ambient_rna(data: ad.AnnData, share: float, seed: int = 0) -> ad.AnnData:
    """Each treated cell gains that share of a usual cell's RNA, drawn from the sum of all cells."""
    is_gene = (data.var["feature_types"] == tasks.GENE).to_numpy()
    profile = np.ravel(data.X.sum(axis=0)) * is_gene
    added = share * np.median(data.X @ is_gene) * profile / profile.sum()
    is_treated = (data.obs["condition"] == "treated").to_numpy()
    gained = np.random.default_rng(seed).poisson(np.outer(is_treated, added))
    return ad.AnnData(data.X + sp.csr_matrix(gained, dtype=np.float32), obs=data.obs, var=data.var)


def with_few_cells(source: ad.AnnData, seed: int, sizes: tuple[int, int] = (250, 12)) -> ad.AnnData:
    """The monocytes, dealt out to five samples of each size."""
    donor = np.repeat(np.arange(10), np.repeat(sizes, 5))
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(source.obs["reference"] == RESPONDING))
    data = source[rows[: len(donor)]].copy()
    data.obs = data.obs.assign(donor=donor, condition=np.where(donor < 5, "control", "treated"))
    return data


def findings(data: ad.AnnData) -> pd.DataFrame:
    found = gf.tl.compare_conditions(data, "reference", condition="condition", sample="donor", verbose=False)
    return found.features.query("differential")


def covid() -> ad.AnnData:
    data = ad.read_h5ad(tasks.DATA / "tasks" / "covid.h5ad")
    gf.tl.classify(data, tasks.hierarchy("covid"), verbose=False)
    return data


def dealt_out(data: ad.AnnData, seed: int, most: int | None = None) -> dict[str, float]:
    """The donors, or that many of them, split in two at random."""
    donors = np.random.default_rng(seed).permutation(sorted(set(data.obs["donor"])))[:most]
    data = data[data.obs["donor"].isin(donors)].copy()
    data.obs["half"] = data.obs["donor"].isin(donors[::2])
    found = gf.tl.compare_conditions(data, condition="half", sample="donor", verbose=False)
    return {
        "runs with a feature": found.features["differential"].any(),
        "features a run": found.features["differential"].sum(),
        "runs with a shift": (found.subsets["abundance_p_adjusted"] < 0.05).any(),
    }


def main(_: list[str], runs: int = 10) -> None:
    source = tasks.read_folder("pbmc10k")
    means = {
        ("paired" if paired else "unpaired", "response" if response else "none"): pd.DataFrame(
            [outcome(source, seed, paired=paired, response=response) for seed in range(runs)], dtype=float
        ).mean()
        for paired in (True, False)
        for response in (True, False)
    }
    print(pd.DataFrame(means).round(2).to_string())
    nulls = (experiment(source, seed, paired=False, response=False)[0] for seed in range(runs))
    print("False features with 5% ambient RNA:", [len(findings(with_ambient_rna(n, 0.05))) for n in nulls])
    print("And with 250 cells against 12:", [len(findings(with_few_cells(source, s))) for s in range(runs)])
    for sizes, spreads in (
        ((12, 4), (0.3, 0.6)),
        ((8, 8), (0.3, 0.3)),
        ((4, 4), (0.3, 0.3)),
        ((6, 6), (0.3, 0.6)),
    ):
        print(f"{sizes} samples with spreads {spreads}: {false_shifts(sizes, spreads):.1%} false shifts")
    data = covid()
    print(gf.tl.compare_conditions(data, condition="condition", sample="donor", verbose=False))
    for name in ("HC", "Severe"):
        own = data[data.obs["condition"] == name].copy()
        print(
            name,
            pd.DataFrame([dealt_out(own, seed) for seed in range(2 * runs)], dtype=float).mean().to_dict(),
        )
    batches = [own[own.obs["batch"] == name] for name in sorted(set(own.obs["batch"]))]
    few = [dealt_out(batches[seed % len(batches)], seed, 4) for seed in range(4 * runs)]
    print("Severe, two against two", pd.DataFrame(few, dtype=float).mean().to_dict())
