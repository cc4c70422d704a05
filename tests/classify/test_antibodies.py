"""The one check of the antibodies, and what asks it."""

import gateforest as gf
import numpy as np
import pandas as pd
import pytest
from gateforest.classify.antibodies import check_antibodies
from gateforest.classify.antibodies.sample import best_groups
from gateforest.data.screened import Screened
from matplotlib import pyplot

from benchmarks import tasks
from tests.classify.blood import HIERARCHY, LEVELS, blood
from tests.tables import Trained, cells_of, stain

pytestmark = pytest.mark.filterwarnings("ignore::gateforest.GateforestWarning")


def checked(*tables, **modalities):
    return (
        check_antibodies(Screened(cells_of(*tables, **modalities))).table().set_index(["antibody", "batch"])
    )


def background(table, seed=0):
    return np.random.default_rng(seed).poisson(10 * np.random.default_rng(seed).gamma(8, 1 / 8, len(table)))


def genes_of(table):
    """CD3E on T cells and NCAM1 on NK cells, with dropouts."""
    means = pd.DataFrame(
        {"CD3E": table["truth"].str.endswith("T"), "NCAM1": table["truth"] == "NK", "ACTB": 20}
    )
    return pd.DataFrame(np.random.default_rng(0).poisson(means.astype(float)), columns=means.columns)


def test_clean_antibodies_work_and_blank_ones_have_no_positives():
    found = checked(blood(extra=["CD34", "IgG1 isotype"]))
    assert list(found.reset_index()) == ["antibody", "batch", "verdict", "contrast", "reason", "instead"]
    verdicts = found["verdict"].droplevel("batch")
    assert set(verdicts[["CD34", "IgG1 isotype"]]) == {"no positives"}
    assert set(verdicts.drop(["CD34", "IgG1 isotype"])) == {"works"}
    assert found["contrast"]["CD3", "a"] > found["contrast"]["CD27", "a"] > found["contrast"]["CD34", "a"]


@pytest.mark.parametrize("fault", ["zero", "noise"])
def test_dead_needs_evidence_that_positives_should_be_there(fault):
    table = blood()
    table["CD56"] = 0 if fault == "zero" else background(table)
    assert checked(table).loc[("CD56", "a"), "verdict"] == "no positives"
    by_gene = checked(table, rna=genes_of(table)).loc["CD56", "a"]
    assert (by_gene["verdict"], by_gene["instead"]) == ("dead", "rna:NCAM1")
    assert checked(table, blood(batch="b", seed=1))["verdict"]["CD56"].tolist() == ["dead", "works"]


def test_a_stand_in_is_a_working_antibody_and_then_the_gene():
    table = blood().assign(CD3=background)
    assert checked(table, rna=genes_of(table)).loc[("CD3", "a"), "instead"] == "CD5, rna:CD3E"
    assert checked(table.assign(CD5=0), rna=genes_of(table)).loc[("CD3", "a"), "instead"] == "rna:CD3E"


def test_sorted_cells_make_no_antibody_dead():
    verdicts = checked(blood(), stain({"CD4 T": 400}, LEVELS, batch="sorted", seed=1))["verdict"][:, "sorted"]
    assert set(verdicts[["CD3", "CD5"]]) == {"works"}
    assert set(verdicts[["CD19", "CD56", "CD8"]]) == {"no positives"}


def test_an_antibody_on_other_cells_than_its_gene_is_suspect():
    table = blood().rename(columns={"CD19": "CD56", "CD56": "CD19"})
    assert checked(table, rna=genes_of(table)).loc[("CD56", "a"), "verdict"] == "suspect"


def test_a_faint_batch_is_named_before_its_subsets():
    cells = cells_of(blood(), blood(strength=0.15, batch="weak", seed=1))
    assert check_antibodies(Screened(cells)).faint_batches == [1]
    assert Trained(cells, HIERARCHY).warnings.startswith("Batch 'weak' is faintly stained. So '")


def test_digestion_is_named_where_cd4_and_cd8_are_lost_together():
    digested = blood(batch="gut", seed=1).assign(CD4=background, CD8=lambda table: background(table, 1))
    warnings = Trained(cells_of(blood(), digested), HIERARCHY).warnings
    assert warnings.startswith("CD4 is dead: the T cells have lost both CD4 and CD8, as after digestion")
    assert "'CD4 T' in 'gut'" in warnings


def test_an_antibody_that_a_panel_lacks_has_no_row_there():
    data = gf.datasets.simulate(600)
    counts = data["prot"].to_df().astype(float)
    counts.loc[(data.obs["batch"] == "batch2").to_numpy(), "CD19"] = np.nan
    data["prot"].X = counts.to_numpy()
    found = gf.tl.check_antibodies(data, verbose=False)
    assert found.query("antibody == 'CD19'")["batch"].tolist() == ["batch1"]
    assert len(gf.pl.antibodies(found).axes[0].collections[0].get_paths()) == len(found)
    pyplot.close("all")
    with pytest.raises(gf.GateforestError, match="no antibodies"):
        gf.tl.check_antibodies(data, adt=False, verbose=False)


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_the_cells_changes_no_verdict_or_contrast(seed):
    table = pd.concat([blood(seed=seed), blood(strength=0.1, batch="b", seed=9)], ignore_index=True)
    shuffled = checked(table.sample(frac=1, random_state=seed))
    pd.testing.assert_frame_equal(checked(table).sort_index(), shuffled.sort_index())


def test_the_best_groups_differ_by_what_was_put_in_and_noise_by_nothing():
    rng, is_positive = np.random.default_rng(0), np.arange(4000) < 320
    values = rng.normal(np.c_[2 * is_positive, 0 * is_positive], 0.4)
    high, _, rise = best_groups(is_positive[:, None] + rng.normal(0, 0.01, values.shape), values)
    assert np.array_equal(high[:, 0], is_positive)
    assert 1.85 < rise[0] < 2 and rise[1] == 0  # less what chance could add


def test_unbound_antibody_gets_no_weight_in_wnn_or_a_reference():
    data, rng = gf.datasets.simulate(600), np.random.default_rng(0)
    counts, failed = data["prot"].to_df().to_numpy().copy(), (data.obs["batch"] == "batch2").to_numpy()
    counts[failed] = rng.poisson(0.3 * counts.mean(axis=0) * rng.lognormal(0, 0.5, (failed.sum(), 1)))
    data["prot"].X = counts
    with pytest.warns(gf.GateforestWarning, match="staining failed in 'batch2'"):
        gf.tl.wnn(data, verbose=False)
    assert (data.obs["prot_weight"][failed] == 0).all() and data.obs["prot_weight"][~failed].mean() > 0.2
    with pytest.warns(gf.GateforestWarning, match="staining failed in 'batch2'"):
        reference = gf.tl.build_reference(data, "truth", umap=np.zeros((600, 2)), verbose=False)
    assert np.isnan(reference.protein[failed]).all() and not np.isnan(reference.protein[~failed]).any()


@pytest.fixture(scope="module")
def covid(real_data):
    data = tasks.stored("covid")
    return data[::3].copy()


def test_a_gate_on_covids_cd3_is_called_dead_and_offered_cd5(covid):
    gates = gf.Hierarchy.from_text("subsets: {T: CD3+ CD20-, B: CD20+, Monocyte: CD33+}")
    line = 'hierarchy = hierarchy.set_gate("T", "CD5+ CD20-")'
    message = gf.tl.check(covid, gates, verbose=False).attention["message"][0]
    assert message.startswith("CD3 is dead") and "rna:CD3E" in message and message.endswith(line)
    with pytest.warns(gf.GateforestWarning, match="CD3 is dead.*CD5"):
        gf.tl.classify(covid.copy(), gates, trees=10, verbose=False)


def test_quadrants_on_a_blank_ccr7_give_no_sound_effector_cells(covid):
    quadrants = "{naive: CD45RA+ CCR7+, TCM: CD45RA- CCR7+, TEM: CD45RA- CCR7-, TEMRA: CD45RA+ CCR7-}"
    gates = gf.Hierarchy.from_text(f"subsets: {{B: CD20+, T: {{gate: CD5+ CD20-, subsets: {quadrants}}}}}")
    trust = gf.tl.classify(covid.copy(), gates, trees=10, verbose=False).trust.set_index(["subset", "batch"])
    assert set(trust.loc[[("TEM", "B2"), ("TEMRA", "B2")], "verdict"]) == {"doubtful"}
    assert "CD62L" in trust.loc[("TEMRA", "B2"), "advice"]


def test_presets_keep_the_antibodies_that_work(covid):
    def markers(data, preset):
        return {str(term.marker) for term in gf.tl.adapt(data, preset, verbose=False).terms}

    assert {"CD4", "TCRVd2", "CD5"} <= markers(covid, "t-cells") - {"CD3"} == markers(covid, "t-cells")
    assert "CD4" in markers(tasks.stored("reapseq")[::3].copy(), "pbmc")


def test_a_small_batch_shows_its_own_dead_antibody_and_says_what_it_borrows():
    large = blood()
    small = blood(seed=1).sample(50, random_state=0).assign(batch="b")
    small["CD3"] = background(small)
    found = checked(large, small)
    assert found["verdict"]["CD3"].tolist() == ["works", "dead"]
    assert "too small to judge alone" in found["reason"]["CD19", "b"]
