import gateforest as gf
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from gateforest.analysis.conditions.design import Design, count_change, mean_change, moderated
from scipy import stats

from benchmarks import conditions, tasks


def compare(data, **options):
    given = {"condition": "condition", "sample": "donor", "verbose": False} | options
    return gf.tl.compare_conditions(data, "reference", **given)


@pytest.fixture(scope="module")
def source():
    data = gf.datasets.simulate(cells=5000, seed=3, batches=1)
    obs = data.obs.assign(study="simulated", reference=data.obs["truth"])
    counts = sp.hstack([sp.csr_matrix(data[name].X) for name in ("rna", "prot")])
    return tasks.assemble(counts, data["rna"].var_names, data["prot"].var_names, obs)


@pytest.fixture(scope="module")
def responding(source):
    return conditions.experiment(source, 0, paired=True)[0]


@pytest.mark.parametrize("paired", [True, False])
def test_a_response_in_real_monocytes_is_found_there_and_nowhere_else(real_data, paired):
    found = conditions.outcome(tasks.read_folder("pbmc10k"), 0, paired=paired, response=True)
    assert found["planted genes found"] >= 25
    assert found["perturbation there"] > 0.7 > 0.35 > found["highest elsewhere"]
    assert found["expansion found"]
    assert not found["runs with a feature elsewhere"]
    assert not found["runs with another shift"]


def test_donors_traits_are_no_response(source):
    found = compare(conditions.experiment(source, 1, paired=False, response=False)[0])
    assert not found.paired
    assert found.subsets["differential"].sum() == 0
    assert found.subsets["abundance_p_adjusted"].min() > 0.05


@pytest.mark.parametrize("paired", [True, False])
def test_one_feature_gets_students_test(paired):
    values, treated = np.random.default_rng(0).normal(size=(8, 1)), np.arange(8) % 2 == 1
    change = mean_change(values, np.full((8, 1), 1e-6), Design(np.arange(8) // (1 + paired), treated))
    test = stats.ttest_rel if paired else stats.ttest_ind
    assert change.p_value == pytest.approx(test(values[treated], values[~treated]).pvalue)


def test_the_prior_of_the_variances_is_recovered():
    rng = np.random.default_rng(0)
    true = 2 * 8 / rng.chisquare(8, 20_000)
    variances, freedom = moderated(true * rng.chisquare(4, 20_000) / 4, 4)
    assert freedom == pytest.approx(12, abs=1)
    assert np.mean(true / variances) == pytest.approx(freedom / (freedom - 2), rel=0.03)


def test_abundance_keeps_its_error_rate_when_samples_vary():
    rng, design = np.random.default_rng(0), Design(np.arange(6), np.arange(6) % 2 == 1)
    draws = rng.poisson(rng.uniform(50, 2000, 10) * np.exp(rng.normal(0, 0.3, (200, 6, 10))))
    p_values = np.array([count_change(own, own.sum(axis=1), design).p_value for own in draws])
    assert (p_values < 0.05).mean() < 0.07


def test_the_order_of_the_conditions_sets_the_sign(responding):
    one, other = compare(responding), compare(responding, conditions=["treated", "control"])
    assert one.paired
    assert one.conditions == ("control", "treated")
    assert one.subsets.set_index("subset").loc["NK", "abundance_change"] > 1
    np.testing.assert_allclose(one.subsets["abundance_change"], -other.subsets["abundance_change"])
    assert one.abundance.groupby(["sample", "condition"])["share"].sum().to_numpy() == pytest.approx(1)
    assert "'treated' with 'control', paired" in str(one)


def test_normalised_values_show_the_response_too(responding):
    data = responding[:, responding.var["feature_types"] == tasks.GENE].copy()
    data.X = sp.csr_matrix(data.X.multiply(1e4 / data.X.sum(axis=1))).log1p()
    found = compare(data).subsets.set_index("subset")
    assert found["differential"].idxmax() == found["perturbation"].idxmax() == "Monocyte"


def test_one_sample_a_condition_is_not_tested(responding):
    with pytest.warns(gf.GateforestWarning, match="Nothing was tested"):
        found = compare(responding, sample="condition").subsets.set_index("subset")
    assert found[["differential", "abundance_p_value"]].isna().all(axis=None)
    assert found["perturbation"].idxmax() == "Monocyte"


def test_a_subset_of_one_condition_has_an_abundance_and_no_features(responding):
    data = responding[(responding.obs["reference"] != "B") | (responding.obs["condition"] == "treated")]
    with pytest.warns(gf.GateforestWarning, match="No features of 'B'"):
        found = compare(data.copy()).subsets.set_index("subset").loc["B"]
    assert found["abundance_p_adjusted"] < 0.01
    assert pd.isna(found["differential"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"condition": "donor"}, "Name two different"),
        ({"conditions": ["control", "treeted"]}, "Did you mean 'treated'"),
        ({"conditions": "control"}, "Name two different"),
        ({"sample": "barcode"}, "cells are no replicates"),
        ({"sample": "partly"}, "missing for 1 cells"),
    ],
)
def test_mistakes_are_named(responding, options, message):
    data = responding.copy()
    data.obs = data.obs.assign(barcode=data.obs_names, partly=[None, *data.obs["donor"][1:]])
    with pytest.raises(gf.GateforestError, match=message):
        compare(data, **options)
