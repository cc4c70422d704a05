"""Doublets, empty droplets and cells that took up no stain."""

import gateforest as gf
import numpy as np
import pandas as pd
import pytest
from gateforest import Model
from gateforest.classify import apply, doublets, refit
from gateforest.classify.forest.calibration import GRID
from gateforest.classify.registration import register
from pandas.testing import assert_frame_equal

from benchmarks import tasks, trials
from tests.classify.blood import HIERARCHY, blood
from tests.entry_points.running import LINEAGES
from tests.tables import Trained, cells_of, stain


def droplets(counts, truth, batch="a"):
    return pd.DataFrame(counts, columns=blood().columns[:-2]).assign(truth=truth, batch=batch)


def sums(one, other, count=25, seed=3):
    table = blood(seed=seed)
    return droplets(
        sum(table[table["truth"] == t].iloc[:count, :-2].to_numpy() for t in (one, other)), "doublet"
    )


def soup(count, share, batch="a"):
    rng = np.random.default_rng(0)
    mean = share * blood().iloc[:, :-2].mean().to_numpy() * rng.lognormal(0, 0.5, (count, 1))
    return droplets(rng.poisson(mean), "empty", batch)


@pytest.fixture(scope="module")
def with_doublets():
    # The gate of T says nothing of CD56, so a T cell with an NK cell passes it.
    return Trained(cells_of(blood(), sums("CD4 T", "NK"), sums("CD8 T", "naive B")), HIERARCHY)


def test_doublets_get_their_status_and_shape_nothing(with_doublets):
    run = with_doublets
    called = (run.columns["_status"] == "doublet").to_numpy()
    assert called[-50:-25].mean() > 0.9 < called[-25:].mean()
    assert called[:-50].mean() < 0.01
    assert set(run.labels[called]) == {"Unassigned"}
    assert run.result.roles[called].isna().all(axis=None)
    without = Trained(run.cells, HIERARCHY, external=called).model.thresholds
    np.testing.assert_allclose(run.model.thresholds["positive"], without["positive"], atol=0.1)


def test_the_seed_changes_no_doublet_and_no_threshold(with_doublets):
    other = Trained(with_doublets.cells, HIERARCHY, seed=5)
    assert (other.columns["_status"] == "doublet").equals(with_doublets.columns["_status"] == "doublet")
    assert_frame_equal(*(run.model.thresholds.query("node == 'root'") for run in (other, with_doublets)))


def test_many_doublets_are_believed_only_if_some_break_the_gates():
    votes, of_sums = np.repeat([0.0, 1.0], [800, 200]), np.ones(len(GRID))
    assert doublets.threshold(votes, 0.15, of_sums) < 1 < doublets.threshold(votes, 0.0, of_sums)
    assert doublets.threshold(votes[:830], 0.0, of_sums) < 1


def test_a_saved_model_finds_doublets_again_and_in_new_data(with_doublets):
    run = with_doublets
    model = Model.from_form(run.model.to_form())
    assert_frame_equal(apply(run.cells, model).columns, run.columns)
    status = apply(cells_of(blood(seed=8), sums("CD8 T", "NK", seed=9)), model).columns["_status"]
    assert (status[-25:] == "doublet").mean() > 0.9
    again, result = refit(run.cells, model, run.result, HIERARCHY, "T", options={"trees": 10})
    assert result.columns["_status"].equals(run.columns["_status"])
    assert apply(run.cells, again).columns["_status"].equals(run.columns["_status"])


def test_a_subset_that_looks_like_its_own_sums_is_not_called_doublets():
    values = pd.DataFrame({"size": np.random.default_rng(0).normal(np.repeat([0, 10], [400, 100]))})
    run = Trained(cells_of(stain({"T": 500}), shape=values), "subsets:\n  a: shape:size-\n  b: shape:size+\n")
    assert (run.labels == np.repeat(["a", "b"], [400, 100])).mean() > 0.98


def test_empty_droplets_are_of_low_quality_and_change_no_label():
    alone, among = (Trained(cells_of(blood(), *more), HIERARCHY) for more in ([], [soup(7000, 0.01)]))
    assert among.share("low quality", "empty", column="_status") > 0.995
    assert (among.labels[:700] == alone.labels).mean() > 0.99


def test_few_genes_and_few_antibodies_make_an_empty_droplet_and_either_alone_does_not():
    table = pd.concat([stain({"T": 200, "B": 200}), stain({"T": 40}, background=0.2, strength=0.01)])
    genes = np.random.default_rng(0).poisson(np.repeat([50, 1, 1, 50], [380, 20, 20, 20])[:, None], (440, 20))
    status = Trained(cells_of(table, rna=pd.DataFrame(genes).add_prefix("G"))).columns["_status"]
    assert np.flatnonzero(status == "low quality").tolist() == list(range(400, 420))


def test_cells_that_bind_nothing_are_not_the_negative_landmark():
    table = blood(background=60)
    mixed = cells_of(table, soup(100, 0.02))
    assert_frame_equal(register(mixed).landmarks, register(cells_of(table)).landmarks)
    assert Trained(mixed, HIERARCHY).share("Unassigned", "empty") == 1


def test_a_batch_of_unbound_antibody_gets_no_label_and_is_named():
    run = Trained(cells_of(blood(), soup(300, 0.3, "second")), HIERARCHY)
    assert run.share("unmeasured", "empty", column="_status") > 0.95
    assert run.share("Unassigned", "empty") == 1
    assert "staining failed in 'second'" in run.warnings
    assert run.share("NK", "NK") > 0.97


@pytest.mark.filterwarnings("ignore::gateforest.GateforestWarning")
@pytest.mark.parametrize("trial", ["small_cells", "large_cells"])
def test_cells_that_plainly_bind_an_antibody_are_cells_whatever_their_size(trial):
    simulated = gf.datasets.simulate(800, batches=1)
    genes, antibodies = (simulated[name].to_df().astype(float) for name in ("rna", "prot"))
    data = tasks.assemble(
        np.c_[genes, antibodies],
        genes.columns,
        antibodies.columns,
        simulated.obs.assign(study="", reference=""),
    )
    gates = gf.Hierarchy.from_text(LINEAGES)
    holds, figure = trials.TRIALS[trial](data, gates)
    assert holds, figure


@pytest.mark.filterwarnings("ignore::gateforest.GateforestWarning")
@pytest.mark.parametrize(("task", "subset"), [("marrow", "Prog_RBC"), ("flowsom", "NK T"), ("mibi", None)])
def test_real_cells_are_neither_empty_nor_doublets(real_data, task, subset):
    data = tasks.SCORED[task]()[:4000].copy()
    gates = tasks.hierarchy(task)
    tasks.classify(
        data, gates.remove_subsets(s.name for top in gates.root.children for s in top.children), trees=10
    )
    chosen = data.obs.get("authors", data.obs["reference"]) == subset if subset else slice(None)
    assert data.obs["celltype_status"][chosen].isin(["low quality", "doublet"]).mean() <= 0.03
