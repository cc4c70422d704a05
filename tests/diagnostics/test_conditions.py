import gateforest as gf
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from gateforest.analysis.conditions.abundance import share_change
from gateforest.analysis.conditions.design import Design
from gateforest.analysis.conditions.testing import mean_change
from matplotlib import pyplot
from scipy import stats
from sklearn.linear_model import LinearRegression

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


@pytest.mark.parametrize(
    ("sizes", "spreads", "most"),
    [((12, 4), (0.3, 0.6), 0.1), ((8, 8), (0.3, 0.3), 0.05), ((4, 4), (0.2, 0.2), 0.05)],
)
def test_few_null_experiments_find_a_change_in_abundance(sizes, spreads, most):
    assert conditions.false_shifts(sizes, spreads) <= most


def test_an_adjusted_change_is_the_coefficient_of_least_squares():
    rng, treated = np.random.default_rng(0), np.arange(12) % 2 == 1
    batch, age = np.repeat(["a", "b", "c"], 4), rng.normal(size=12)
    values = rng.normal(size=(12, 1))
    change = mean_change(values, np.full((12, 1), 1e-6), Design(np.arange(12), treated, batch, {"age": age}))
    fit = LinearRegression().fit(np.c_[treated, batch == "b", batch == "c", age], values)
    assert change.difference == pytest.approx(fit.coef_[:, 0])


def test_abundance_keeps_its_error_rate_when_samples_vary():
    rng, design = np.random.default_rng(0), Design(np.arange(6), np.arange(6) % 2 == 1)
    draws = rng.poisson(rng.uniform(50, 2000, 10) * np.exp(rng.normal(0, 0.3, (200, 6, 10))))
    p_values = np.array(
        [share_change(own, own.sum(axis=1, keepdims=True) + 0 * own, design).p_value for own in draws]
    )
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


@pytest.fixture(scope="module")
def in_two_batches(source):
    """No response. The second batch has most of the treated samples, and a tenth of 10 genes' counts."""
    data = conditions.experiment(source, 2, paired=False, response=False, samples=12)[0]
    second = data.obs["donor"].isin([0, 2, 1, 3, 5, 7]).to_numpy()
    counts = data.X.toarray()
    counts[second, 100:110] = np.random.default_rng(0).binomial(counts[second, 100:110].astype(int), 0.1)
    data.X, data.obs["batch"] = sp.csr_matrix(counts), np.where(second, "second", "first")
    return data


def test_the_batch_is_adjusted_for_and_a_covariate_can_do_the_same(in_two_batches):
    data = in_two_batches.copy()
    data.obs["site"] = data.obs["batch"]
    found, by_covariate = compare(data), compare(data, batch=False, covariates="site")
    assert (found.adjusted_for, by_covariate.adjusted_for) == (("batch",), ("site",))
    hit = f"feature in {list(data.var_names[100:110])}"
    assert found.features.query(hit)["change"].mean() == pytest.approx(0, abs=0.15)
    assert compare(data, batch=False).features.query(hit)["change"].mean() < -0.6
    np.testing.assert_allclose(found.features["p_value"], by_covariate.features["p_value"], rtol=1e-6)


def test_a_condition_that_is_the_batch_or_a_covariate_is_an_error(in_two_batches):
    with pytest.raises(gf.GateforestError, match="can't be told apart from the batch"):
        compare(in_two_batches, condition="batch")
    with pytest.raises(gf.GateforestError, match="can't be told apart from 'condition'"):
        compare(in_two_batches, covariates=["condition"])
    with pytest.raises(gf.GateforestError, match="'reference' differs within a sample"):
        compare(in_two_batches, covariates=["reference"])


def test_samples_that_are_each_their_own_batch_are_compared(in_two_batches):
    assert compare(in_two_batches, batch="donor").adjusted_for == ()


def test_one_halved_antibody_is_found_among_the_genes(source):
    data = conditions.experiment(source, 0, paired=False, response=False, samples=12)[0]
    counts, treated = data.X.toarray(), (data.obs["condition"] == "treated").to_numpy()
    at = data.var_names.get_loc("CD45RA")
    counts[treated, at] = np.random.default_rng(0).binomial(counts[treated, at].astype(int), 0.5)
    data.X = sp.csr_matrix(counts)
    found = compare(data).features.query("differential")
    assert set(found["feature"]) == {"CD45RA"}
    assert len(found) >= 4


def test_the_pseudobulk_table_holds_the_sums(responding):
    found = compare(responding)
    column = found.pseudobulk_samples.query("subset == 'B'").iloc[0]
    obs = responding.obs.astype(str)
    own = (obs[["reference", "donor", "condition"]] == ["B", column["sample"], column["condition"]]).all(
        axis=1
    )
    assert column["cells"] == own.sum()
    sums = found.pseudobulk.set_index("feature")[column["column"]]
    assert (
        sums["MS4A1"]
        == responding[own.to_numpy()][:, np.flatnonzero(responding.var_names == "MS4A1")].X.sum()
    )


@pytest.mark.filterwarnings("ignore::gateforest.GateforestWarning")
def test_a_doubtful_subset_is_marked_in_the_tables_and_the_plots(responding):
    data = responding.copy()
    gates = {"T": "CD3+", "B": "CD19+", "Monocyte": "CD14+ CD3-"}
    data.obs["batch"] = np.where(data.obs["donor"] < 2, "a", "b")
    kept = (data.obs["reference"] != "B") | (data.obs["batch"] == "a") | (np.arange(data.n_obs) % 25 == 0)
    gf.tl.classify(
        data := data[kept].copy(), gf.Hierarchy.from_dict({"subsets": gates}), trees=10, verbose=False
    )
    found = gf.tl.compare_conditions(data, condition="condition", sample="donor", verbose=False)
    assert found.subsets.set_index("subset")["doubtful_in"].to_dict() == {"T": "", "B": "b", "Monocyte": ""}
    assert (
        gf.pl.abundance(found, "B")
        .axes[0]
        .get_title("left")
        .startswith("B (doubtful)\nof all cells\nadjusted p")
    )
    named = {text.get_text().strip() for text in gf.pl.volcano(found, "Monocyte", top=3).axes[0].texts}
    assert named == set(found.features.query("subset == 'Monocyte' and differential")["feature"][:3])
    pyplot.close("all")
