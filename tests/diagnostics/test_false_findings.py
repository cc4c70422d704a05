"""Comparing conditions: shares of the parent, and faults of an experiment that must not become findings."""

import gateforest as gf
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from gateforest.analysis.conditions.abundance import abundance_columns
from gateforest.analysis.conditions.design import Design
from gateforest.diagnostics.shares import Share
from matplotlib import pyplot

from benchmarks import conditions, tasks

pytestmark = pytest.mark.filterwarnings("ignore::gateforest.GateforestWarning")

HIERARCHY = """
subsets:
  T:
    gate: CD3+
    subsets:
      CD4 T: CD4+ CD8-
      CD8 T: CD8+ CD4-
  B: CD19+ CD3-
  NK: CD56+ CD3-
  Monocyte: CD14+ CD3-
states:
  naive: CD45RA+
"""


def compare(data, *groupby, **options):
    return gf.tl.compare_conditions(data, *groupby, condition="condition", sample="donor", **options)


@pytest.fixture(scope="module")
def dealt():
    """Simulated cells in ten samples that don't differ."""
    data = gf.datasets.simulate(cells=5000, seed=4, batches=1)
    donor = np.arange(data.n_obs) % 10
    obs = data.obs.assign(study="simulated", reference=data.obs["truth"])
    counts = sp.hstack([sp.csr_matrix(data[name].X) for name in ("rna", "prot")])
    data = tasks.assemble(counts, data["rna"].var_names, data["prot"].var_names, obs)
    data.obs = data.obs.assign(donor=donor, condition=np.where(donor < 5, "control", "treated"))
    gf.tl.classify(data, gf.Hierarchy.from_text(HIERARCHY), trees=10, verbose=False)
    return data


@pytest.fixture(scope="module")
def fewer_t_cells(dealt):
    is_lost = (dealt.obs["celltype_l1"] == "T") & (dealt.obs["condition"] == "treated")
    data = dealt[~(is_lost & (np.random.default_rng(0).random(dealt.n_obs) < 2 / 3))].copy()
    return data, compare(data)


def test_when_t_cells_fall_their_subsets_and_states_keep_their_shares(fewer_t_cells):
    subsets = fewer_t_cells[1].subsets.set_index(["subset", "of"])
    assert subsets.loc[("T", "all"), "abundance_change"] < -0.5
    assert subsets.loc[("T", "all"), "abundance_p_adjusted"] < 0.001
    within = [("CD4 T", "T"), ("CD8 T", "T"), ("naive", "T"), ("naive", "CD4 T")]
    assert subsets.loc[within, "abundance_p_adjusted"].min() > 0.05


def test_the_table_the_composition_and_the_plot_show_one_number(fewer_t_cells):
    data, found = fewer_t_cells
    t_cells = data.obs[data.obs["celltype_l1"] == "T"]
    by_hand = (t_cells["celltype"] == "CD4 T").groupby(t_cells["donor"]).mean().to_numpy()
    composition = gf.tl.composition(data, "donor").query("subset == 'CD4 T'").sort_values("sample")
    assert composition["share"].to_numpy() == pytest.approx(by_hand)
    abundance = found.abundance.query("subset == 'CD4 T'").sort_values("sample")
    assert abundance["share"].to_numpy() == pytest.approx(by_hand)
    row = found.subsets.query("subset == 'CD4 T'").iloc[0]
    assert row["abundance_change"] == pytest.approx(np.log2(by_hand[5:].mean() / by_hand[:5].mean()))
    axes = gf.pl.abundance(found, "CD4 T").axes[0]
    drawn = np.concatenate([dots.get_offsets()[:, 1] for dots in axes.collections])
    assert all(np.isclose(drawn, share).any() for share in by_hand)
    pyplot.close("all")


def test_of_sets_the_denominator(fewer_t_cells):
    of_all = compare(fewer_t_cells[0], of="all").subsets.set_index("subset")
    assert of_all.loc["CD4 T", "abundance_change"] < -0.5
    with pytest.raises(gf.GateforestError, match="Did you mean 'CD4 T'"):
        compare(fewer_t_cells[0], of="CD4T")


def test_cells_that_stop_at_the_parent_are_no_change_in_its_children():
    rng, treated = np.random.default_rng(0), np.arange(10) >= 5
    children = rng.poisson(500, (2, 10))
    stopped = rng.binomial(children, np.where(treated, [[0.6], [0.2]], 0.02))
    shares = [
        Share(name, "T", cells, children.sum(axis=0), stopped.sum(axis=0))
        for name, cells in zip(("CD4 T", "CD8 T"), children - stopped, strict=True)
    ]
    with pytest.warns(gf.GateforestWarning, match="stopped above them"):
        assert abundance_columns(shares, Design(np.arange(10), treated))["abundance_p_value"].min() > 0.05


def test_ambient_rna_is_no_finding(real_data):
    data = conditions.experiment(tasks.read_folder("pbmc10k")[:4000], 0, paired=False, response=False)[0]
    features = compare(conditions.with_ambient_rna(data, 0.1), "reference").features
    assert features["differential"].sum() <= 2
    assert {"S100A9", "LYZ"} <= set(
        features.query("explained_by == 'ambient RNA' and p_value < 0.01")["feature"]
    )


def test_few_cells_in_one_condition_give_no_genes(real_data):
    source = tasks.read_folder("pbmc10k")
    assert sum(len(conditions.findings(conditions.with_few_cells(source, seed))) for seed in range(3)) <= 2


def test_an_antibody_that_is_dead_in_some_samples_is_no_finding(dealt):
    data, counts = dealt.copy(), dealt.X.toarray()
    is_treated = (data.obs["condition"] == "treated").to_numpy()
    column = np.flatnonzero((data.var_names == "CD14") & (data.var["feature_types"] != tasks.GENE))[0]
    counts[is_treated, column] = np.random.default_rng(0).poisson(3, is_treated.sum())
    data.X = sp.csr_matrix(counts)
    features = compare(data, "reference", batch="donor").features.set_index(["subset", "modality", "feature"])
    assert features.loc[("Monocyte", "prot", "CD14"), "explained_by"] == "failed antibody"
    assert not features["differential"].any()


def test_confounding_is_refused_despite_a_sample_in_a_batch_of_its_own(dealt):
    data = dealt.copy()
    data.obs["day"] = data.obs["condition"].mask(
        data.obs["donor"].isin([0, 9]), data.obs["donor"].astype(str)
    )
    with pytest.raises(gf.GateforestError, match="can't be told apart from the batch"):
        compare(data, "reference", batch="day")


def test_an_infinite_covariate_is_an_error(dealt):
    data = dealt.copy()
    data.obs["dose"] = pd.Series(np.inf, data.obs_names).where(data.obs["donor"] == 0, data.obs["donor"])
    with pytest.raises(gf.GateforestError, match="'dose' is infinite for 500 cells"):
        compare(data, covariates="dose")
