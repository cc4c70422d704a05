import itertools

import anndata as ad
import gateforest as gf
import matplotlib
import numpy as np
import pandas as pd
import pytest
from gateforest.analysis.panels import panel_steps
from gateforest.analysis.panels.boxes import BoxSearch, inside
from sklearn.metrics import f1_score

from benchmarks import tasks

matplotlib.use("Agg")


def find(data, groupby="truth", **options):
    return gf.tl.find_panels(data, groupby, **{"size": 3, "verbose": False} | options)


@pytest.fixture(scope="module")
def simulated():
    return gf.datasets.simulate(cells=1500, seed=2)


@pytest.fixture(scope="module")
def panels(simulated):
    return find(simulated)


def antibodies(counts, names, labels):
    data = tasks.from_table(
        pd.DataFrame(counts, columns=names).assign(batch="a", study="a", reference=labels)
    )
    return ad.AnnData(data.X, obs=data.obs.rename(columns={"reference": "truth"}), var=data.var)


def gated(data, gate, **keys):
    hierarchy = gf.Hierarchy.from_dict({**keys, "subsets": {"sorted": gate}})
    check = gf.tl.check(data, hierarchy, verbose=False)
    return np.isin(np.arange(data.n_obs), check.members(hierarchy.subsets[0]))


@pytest.mark.parametrize("labels", ["reference", "authors"])
def test_marrow_has_the_known_markers_and_tenfold_enrichment(real_data, labels):
    found = find(tasks.marrow(), labels).set_index(["size", "subset"])
    assert found.loc[(1, "pDC"), "gate"].startswith("CD123 >")
    assert found.loc[(1, "MAIT"), "gate"].startswith("CD161 >")
    rare = found.loc[3].query("share < 0.05")
    assert len(rare) >= 6
    assert rare["enrichment"].min() >= 10


@pytest.mark.parametrize("seed", range(4))
def test_the_search_is_as_good_as_trying_every_pair(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(6, size=(600, 4)).astype(float)
    wanted = ((values[:, 1] > rng.integers(4)) & (values[:, 3] <= rng.integers(4))) ^ (rng.random(600) < 0.03)
    *_, box = BoxSearch(values, np.ones(600)).boxes(wanted, 2)
    sides = [(column > cut) == above for column in values.T for cut in range(5) for above in (True, False)]
    pairs = (a & b for a, b in itertools.combinations(sides, 2))
    best = max(2 * (both & wanted).sum() / (both.sum() + wanted.sum()) for both in pairs)
    assert f1_score(wanted, inside(box, values)) == pytest.approx(best)


def test_a_pasted_gate_catches_what_the_table_says(simulated, panels):
    assert list(panels["size"]) == [1, 2, 3] * 8
    assert not panels["antibodies"].str.contains("control").any()
    for row in panels.query("size == 3 and subset in ['NK', 'Treg', 'CD8 naive']").itertuples():
        wanted = (simulated.obs["truth"] == row.subset).to_numpy()
        assert f1_score(wanted, gated(simulated, row.gate)) == pytest.approx(row.f1, abs=0.08)
        assert row.f1 > 0.8
        assert row.enrichment == pytest.approx(row.precision / wanted.mean())


def test_scores_come_from_cells_that_the_search_never_saw():
    rng = np.random.default_rng(0)
    noise = antibodies(rng.poisson(50, (600, 40)), [f"CD{i}" for i in range(40)], ["a", "b", "b"] * 200)
    assert find(noise, size=10, subsets="a")["enrichment"].max() < 1.35


def test_a_run_lends_its_tree_batches_and_scale(simulated):
    data = simulated.copy()
    data.obs["donor"] = data.obs.pop("batch")
    gf.tl.classify(data, gf.datasets.hierarchy().set_scale("log1p"), batch="donor", trees=10, verbose=False)
    row = find(data, "celltype", subsets="T", size=1).iloc[0]
    assert (row["antibodies"], row["scale"]) == ("CD3", "log1p")
    stained = data.obs[np.asarray(data["prot"].X.sum(axis=1)).ravel() > 0]
    assert row["share"] == pytest.approx((stained["celltype_l1"] == "T").mean())
    assert f1_score(data.obs["celltype_l1"] == "T", gated(data, row["gate"], scale="log1p")) > 0.95


def test_odd_names_make_valid_gates_and_twins_are_left_out():
    rng, own = np.random.default_rng(0), np.arange(300) < 100
    counts = rng.poisson(10 + 300 * own[:, None], (300, 3))
    with pytest.warns(UserWarning, match="not unique"):
        data = antibodies(counts, ["PD-1 (CD279)", "a", "b"], np.where(own, "$x$", "y"))
        data.var_names = ["PD-1 (CD279)", "CD4", "CD4"]
        data = data.copy()
    found = find(data)
    assert set(found["antibodies"]) == {"PD-1 (CD279)"}
    text = f"subsets:\n  sorted: {found['gate'][0]}\n"
    assert (gated(data, str(gf.Hierarchy.from_text(text).subsets[0].gate)) == own).all()


def test_the_seed_alone_decides(simulated, panels):
    data = simulated.copy()
    data.mod["prot"] = data.mod["prot"][:, ::-1].copy()
    pd.testing.assert_frame_equal(find(data), panels)
    pd.testing.assert_frame_equal(
        find(data, subsets="B"), panels.query("subset == 'B'").reset_index(drop=True)
    )
    assert not find(simulated, seed=1).equals(panels)


def test_only_the_named_antibodies_are_used(simulated):
    found = find(simulated, antibodies=["CD8", "CD3"])
    assert set(found["antibodies"].str.split(", ").explode()) == {"CD3", "CD8a"}


def test_a_tiny_subset_is_skipped_with_its_size(simulated):
    data = simulated.copy()
    data.obs["truth"] = ["few"] * 4 + [None] * 5 + list(data.obs["truth"][9:])
    with pytest.warns(gf.GateforestWarning, match=r"'few' \(4 of 1,495\)"):
        assert "few" not in set(find(data, size=1)["subset"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 11}, "from 1 to 10"),
        ({"size": 0}, "whole number"),
        ({"groupby": "trueth"}, "Did you mean 'truth'"),
        ({"subsets": "Tregs"}, "Did you mean 'Treg'"),
        ({"antibodies": "CD999"}, "No antibody matches"),
        ({"antibodies": "IgG1_control"}, "No antibody is left"),
        ({"adt": False}, "has none"),
    ],
)
def test_mistakes_are_named(simulated, options, message):
    with pytest.raises(gf.GateforestError, match=message):
        find(simulated, **options)


def test_the_plot_shows_each_step(panels):
    figure = gf.pl.panels(panels)
    steps = panel_steps(panels).query("subset == 'Treg'")
    axes = next(axes for axes in figure.axes if axes.get_title("left").startswith("Treg"))
    assert list(axes.lines[0].get_xdata()) == list(steps["precision"])
    assert axes.get_yticklabels()[0].get_text() == "1: CD25+"
    matplotlib.pyplot.close(figure)
    with pytest.raises(gf.GateforestError, match="Find the panels first"):
        gf.pl.panels(panels[["subset"]])
