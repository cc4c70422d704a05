"""The benchmark's targets, on fewer seeds and trees where that is enough."""

from functools import partial

import numpy as np
import pytest

from benchmarks import accuracy, doubt, droplets, tasks

pytestmark = [
    pytest.mark.usefixtures("real_data"),
    pytest.mark.filterwarnings("ignore::gateforest.GateforestWarning"),
]
quickly = partial(tasks.classify, trees=20, genes=100)


@pytest.fixture(scope="module")
def pbmc(real_data):
    return tasks.pbmc()


@pytest.mark.parametrize(
    ("name", "least"),
    [("pbmc", 0.97), ("marrow", 0.90), ("studies", 0.88), ("asap", 0.80), ("hao", 0.97), ("sorted", 0.96)],
)
def test_agreement_and_calibration(name, least):
    data, hierarchy = tasks.SCORED[name](), tasks.hierarchy(name)
    seeds, trees = range(3 if name == "marrow" else 1), 30 if name == "studies" else 100
    runs = [tasks.classify(data, hierarchy, trees=trees, seed=seed) for seed in seeds]
    scores = np.mean([tasks.score_by_study(data.obs, labels) for labels in runs], axis=0)
    assert scores.mean() >= least
    assert scores.min() >= 0.75
    assert accuracy.calibration_error(data.obs, hierarchy) <= 0.05
    assert accuracy.confident_errors(data.obs) <= 0.04


def test_real_empty_droplets_and_cells_of_other_tissues_stay_unlabelled():
    assert droplets.empty_droplets()["empty droplets with a label"] <= 0.01
    assert max(droplets.uncovered().values()) <= 0.05


@pytest.mark.parametrize(
    ("situation", "least"),
    [
        (partial(doubt.left_out_of_hierarchy, "NK"), 0.8),
        (partial(doubt.left_out_of_hierarchy, "Treg"), 0.8),
        (doubt.red_cell_progenitors, 0.7),
        (doubt.doublets, 0.7),
        (partial(doubt.sorted_t_cells, 1), 0.97),
        (doubt.thinned_protein, 0.95),
        (partial(doubt.rare, "NK"), 0.8),
    ],
)
def test_doubt(pbmc, situation, least):
    assert situation(pbmc, quickly) >= least


@pytest.mark.parametrize(
    ("kept", "hierarchy"), [(["CD4 naive"], "pbmc"), (["CD4 naive", "CD4 memory", "Treg"], doubt.HIERARCHY)]
)
def test_sorted_cd4_t_cells(pbmc, kept, hierarchy):
    cells = pbmc[pbmc.obs["reference"].isin(kept) & (pbmc.obs["batch"] == pbmc.obs["batch"].iloc[-1])].copy()
    assert tasks.f1_table(cells.obs, quickly(cells, hierarchy)).min() > 0.8


def test_sorted_naive_cells_beside_whole_blood(pbmc):
    cells = pbmc[pbmc.obs["batch"] == pbmc.obs["batch"].iloc[-1]].copy()
    naive = cells.obs["reference"].isin(["CD4 naive", "CD8 naive"]) & (np.arange(cells.n_obs) % 2 == 0)
    cells.obs["batch"] = np.where(naive, "sorted", "whole")
    assert quickly(cells, doubt.HIERARCHY)[naive].str.endswith("memory").mean() < 0.03


def test_no_b_cells_are_invented(pbmc):
    assert doubt.called_b_without_b(pbmc, quickly) <= 0.005


@pytest.mark.parametrize(("rna_only", "least"), [(False, 0.95), (True, 0.88)])
def test_a_model_carries_over_to_another_run(rna_only, least):
    assert doubt.transfer(rna_only=rna_only) >= least
