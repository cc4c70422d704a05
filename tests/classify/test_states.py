import anndata as ad
import gateforest as gf
import numpy as np
import pandas as pd
import pytest
from gateforest.cli import main
from gateforest.names.antibodies import is_isotype
from matplotlib import pyplot

from benchmarks import states as benchmark
from tests.io import layouts

pytestmark = pytest.mark.filterwarnings("ignore::gateforest.GateforestWarning")
LINEAGES = "subsets: {Monocyte: CD14+ CD3-, B: CD19+ CD3-, NK: CD56+ CD3-, T: CD3+ CD14-}\n"
GATES = gf.Hierarchy.from_text(
    LINEAGES + "states: {memory: {gate: CD45RO+, within: [T]}, lysozyme: rna:LYZ+}"
)
QUICK = {"trees": 10, "verbose": False}


@pytest.fixture(scope="module")
def data():
    data = layouts.typed(gf.datasets.simulate(800))
    gf.tl.classify(data, GATES, **QUICK)
    return data


def test_a_state_is_true_false_or_missing_and_changes_no_label(data):
    obs, plain = data.obs, data.copy()
    assert obs["celltype_is_memory"].isna().equals(obs["celltype"] != "T")
    memory = obs["truth"].astype(str).str.contains("memory|Treg")
    assert (obs["celltype_is_memory"] == memory).mean() > 0.9
    assert (obs["celltype_is_lysozyme"] == (obs["truth"] == "Monocyte")).mean() > 0.97
    gf.tl.classify(plain, gf.Hierarchy.from_text(LINEAGES), **QUICK)
    assert plain.obs["celltype_prob"].equals(obs["celltype_prob"])
    assert "celltype_is_memory" not in plain.obs


def test_a_state_is_missing_where_its_marker_is_unmeasured():
    data = gf.datasets.simulate(600)
    second, counts = (data.obs["batch"] == "batch2").to_numpy(), data["prot"].to_df().astype(float)
    counts.loc[second, "CD45RO"] = np.nan
    data["prot"].X = counts.to_numpy()
    gf.tl.classify(data, GATES, **QUICK)
    assert data.obs["celltype_is_memory"][second].isna().all()
    assert data.obs["celltype_is_memory"][~second].any()


def test_a_saved_model_gives_the_same_states_on_disk_and_on_the_command_line(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gf.get.model(data).save("model")
    data.write_h5ad("cells.h5ad")
    gf.tl.predict("cells.h5ad", "model", key_added="again", verbose=False)
    assert ad.read_h5ad("cells.h5ad").obs["again_is_memory"].equals(data.obs["celltype_is_memory"])
    command = "predict cells.h5ad --model model --key k -o out --no-report --quiet"
    assert main(command.split()) == 0
    written = pd.read_csv("out/labels.csv")["k_is_memory"].astype("boolean")
    assert written.array.equals(data.obs["celltype_is_memory"].array)


def test_states_are_checked_plotted_and_reported(data, tmp_path):
    assert "CD45RO" in set(
        gf.tl.check(data, GATES, verbose=False).thresholds.query("node == 'memory'")["marker"]
    )
    shares = gf.diagnostics.state_shares(run := gf.tl.inspect(data)).set_index(["state", "subset"])
    assert shares.loc[("memory", "T"), "share"].item() == pytest.approx(data.obs["celltype_is_memory"].mean())
    assert "lysozyme" in [label.get_text() for label in gf.pl.states(run).axes[0].get_xticklabels()]
    pyplot.close("all")
    gf.write_report(run, None, tmp_path / "report.html")
    assert "measured cells of T pass" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("states", "message"),
    [
        ("{on: {gate: CD25+, within: [Tee]}}", "Tee"),
        ("{T: CD25+}", "'T'"),
        ("{on: {within: [T]}}", "gate"),
        ("[CD25+]", "names with values"),
    ],
)
def test_a_mistake_in_a_state_is_named_with_its_line(states, message):
    with pytest.raises(gf.GateforestError, match=f"ine 2.*{message}"):
        gf.Hierarchy.from_text(f"{LINEAGES}states: {states}")


def test_interferon_genes_find_the_stimulated_cells(real_data):
    assert benchmark.agreement() >= 0.95


def test_a_state_holds_wherever_the_same_term_passed_and_a_control_is_hardly_ever_positive():
    data = gf.datasets.simulate(800)
    control = next(name for name in data["prot"].var_names if is_isotype(name))
    states = f"states: {{cd3: {{gate: CD3+, within: [T]}}, control: '\"{control}\"+'}}"
    gf.tl.classify(data, gf.Hierarchy.from_text(LINEAGES + states), **QUICK)
    assert data.obs["celltype_is_cd3"][
        (data.obs["celltype_gated"] == "T") & (data.obs["celltype"] == "T")
    ].all()
    assert data.obs["celltype_is_control"].mean() <= 0.02


def test_a_state_is_missing_where_its_antibody_is_dead_unless_its_thresholds_are_set():
    data = gf.datasets.simulate(1500)
    is_dead, column = (data.obs["batch"] == "batch2").to_numpy(), data["prot"].var_names.get_loc("CD20")
    data["prot"].X[is_dead, column] = np.random.default_rng(0).poisson(5, is_dead.sum())
    hierarchy = gf.Hierarchy.from_text(LINEAGES + "states: {mature: CD20+}")
    with pytest.warns(
        gf.GateforestWarning, match="CD20 is dead in 'batch2', so the state 'mature' is missing"
    ):
        gf.tl.classify(data, hierarchy, batch="batch", **QUICK)
    assert data.obs["celltype_is_mature"].isna().groupby(is_dead).mean().tolist() == pytest.approx(
        [0, 1], abs=0.01
    )
    gf.tl.classify(data, hierarchy.set_thresholds("CD20", (3, 3), batch="batch2"), batch="batch", **QUICK)
    assert data.obs["celltype_is_mature"].notna().mean() > 0.99
