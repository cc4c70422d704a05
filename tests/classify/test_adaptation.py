import itertools
import re

import gateforest as gf
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from anndata import AnnData
from gateforest.classify.gating.logic import evaluate
from gateforest.classify.gating.reduction import Reducer
from gateforest.hierarchy import marker_terms, parse_gate, preset_names
from mudata import MuData

from benchmarks import presets, tasks

pytestmark = pytest.mark.filterwarnings("ignore::gateforest.GateforestWarning")


@pytest.fixture(scope="module")
def blood():
    return gf.datasets.simulate(1000, batches=1)


def antibodies(blood):
    return pd.DataFrame(sp.csr_matrix(blood["prot"].X).toarray(), blood.obs_names, blood["prot"].var_names)


def panel(blood, table, genes=True):
    return MuData({"prot": AnnData(table.astype(float)), **({"rna": blood["rna"].copy()} if genes else {})})


def gates(hierarchy):
    return {subset.name: str(subset.gate) for subset in hierarchy.subsets}


def test_the_presets_have_ontology_ids():
    assert preset_names() == ["bone-marrow", "mouse", "pbmc", "t-cells"]
    assert len(gf.Hierarchy.load("pbmc").subsets) >= 15
    assert all(
        s.ontology.startswith("CL:") for name in preset_names() for s in gf.Hierarchy.load(name).subsets
    )


@pytest.mark.parametrize(
    ("gate", "expected"),
    [
        ("first(X+, A+, B+) optional(Y-)", "A+"),
        ("A+ X-", "None"),
        ("first(optional(X+) | optional(Y+), B+)", "B+"),
        ("atleast(2, optional(A+), optional(X+), optional(B+))", "A+ B+"),
        ("atleast(2, optional(A+), optional(X+))", "None"),
        ("first(Faint+, A+) not first(Faint-)", "A+ not Faint-"),
        ("first(Some+, A+, B+) optional(Some-)", "first(Some+, A+) optional(Some-)"),
    ],
)
def test_terms_give_way(gate, expected):
    reduce = Reducer(lambda m: m.name not in "XY", lambda m: m.name == "Faint", lambda m: m.name != "Some")
    assert str(reduce(parse_gate(gate))) == expected


def test_a_reduced_gate_decides_as_the_whole_one_does():
    rng, compared = np.random.default_rng(0), 0
    subsets = [subset for name in preset_names() for subset in gf.Hierarchy.load(name).subsets]
    for subset, _ in itertools.product(subsets, range(10)):
        terms = list(marker_terms(subset.gate))
        have = {term.marker for term in terms if term.marker.modality == "rna" or rng.random() < 0.5}
        truth = {t: rng.integers(3, size=50) / 2 if t.marker in have else np.full(50, np.nan) for t in terms}
        if reduced := Reducer(have.__contains__, lambda _: False, lambda _: True)(subset.gate):
            assert np.array_equal(evaluate(reduced, truth.get).value, evaluate(subset.gate, truth.get).value)
            compared += 1
    assert compared > 200


@pytest.mark.parametrize("fault", ["absent", "zero", "noise", "shuffled"])
def test_a_gene_stands_in_for_an_absent_or_dead_antibody(blood, fault):
    table, rng = antibodies(blood), np.random.default_rng(0)
    broken = {"zero": 0, "noise": rng.poisson(4, len(table)), "shuffled": rng.permutation(table["CD3"])}
    table = table.drop(columns="CD3") if fault == "absent" else table.assign(CD3=broken[fault])
    data = panel(blood, table)
    adapted = gf.tl.classify(data, "pbmc", trees=10, verbose=False).hierarchy
    assert "rna:CD3D+" in gates(adapted)["T"] and "CD3+" not in gates(adapted)["T"]
    is_t = blood.obs["truth"].astype(str).str.contains("CD4|CD8|Treg")
    assert ((data.obs["celltype_l1"] == "T") == is_t).mean() > 0.9


def test_a_gene_stands_in_for_an_antibody_that_is_dead_in_one_batch(blood):
    table, second = antibodies(blood), np.arange(blood.n_obs) % 2 == 1
    table.loc[second, "CD3"] = np.random.default_rng(0).poisson(4, second.sum())
    data = panel(blood, table)
    data.obs["batch"] = second
    assert "CD3+" not in gates(gf.tl.adapt(data, "pbmc", verbose=False))["T"]


def test_the_working_clone_is_chosen(blood):
    table = antibodies(blood).rename(columns={"CD3": "CD3-2"})
    table["CD3-1"] = np.random.default_rng(0).poisson(4, len(table)).astype(float)
    assert "CD3 is CD3-2" in gf.tl.adapt(panel(blood, table), "pbmc", verbose=False).to_text()


def test_tregs_that_nothing_marks_do_not_become_memory_cells(blood, capsys):
    data = panel(blood, antibodies(blood).drop(columns=["CD25", "CD127"]), genes=False)
    gf.tl.classify(data, "pbmc", trees=10)
    assert re.search("Left out CD4 memory: .*CD25.*Left out Treg: .*CD25", capsys.readouterr().err, re.DOTALL)
    assert set(data.obs["celltype"][blood.obs["truth"] == "Treg"]) == {"CD4 T"}


def test_the_saved_file_gives_the_same_labels(blood, tmp_path):
    data = blood.copy()
    model = gf.tl.classify(data, "pbmc", trees=10, verbose=False)
    gf.tl.adapt(data, "pbmc", verbose=False).save(tmp_path / "mine.yaml")
    assert (
        gf.tl.classify(data, tmp_path / "mine.yaml", key_added="again", trees=10).hierarchy == model.hierarchy
    )
    assert data.obs["again_prob"].equals(data.obs["celltype_prob"])
    assert list(data.obs["again"]) == list(data.obs["celltype"])
    check = gf.tl.check(data, "pbmc", verbose=False)
    assert check.ok and check.hierarchy == model.hierarchy


def test_without_antibodies_no_marker_is_read_as_a_gene(blood):
    adapted = gf.tl.adapt(blood, "t-cells", adt=False, verbose=False)
    assert {term.marker.modality for s in adapted.subsets for term in marker_terms(s.gate)} == {"rna"}


def test_a_panel_that_fits_nothing_is_an_error(blood):
    with pytest.raises(gf.GateforestError, match=r"No subset of pbmc fits.*without CD3"):
        gf.tl.classify(panel(blood, antibodies(blood)[["CD25", "CD127"]], genes=False), "pbmc")


@pytest.mark.parametrize(
    ("name", "target"), [("malt2k", 0.95), ("teaseq1k", 0.9), ("hao", 0.95), ("mouse_rna", 0.9)]
)
def test_a_preset_agrees_with_the_published_lineage(real_data, name, target):
    assert presets.agreement(name, *presets.classified(name))["agreement"] >= target


def test_a_preset_on_the_wrong_species_says_so(blood):
    with pytest.raises(gf.GateforestError, match=r"mouse is for mouse cells.*human ones.*'pbmc'"):
        gf.tl.classify(blood.copy(), "mouse", verbose=False)
    table = antibodies(blood).rename(columns={"CD56": "NK1.1", "CD14": "Ly-6C", "CD45RO": "I-A/I-E"})
    table = table[["CD3", "CD19", "NK1.1", "Ly-6C", "I-A/I-E"]]
    with pytest.raises(gf.GateforestError, match=r"pbmc is for human cells.*'mouse'"):
        gf.tl.classify(panel(blood, table, genes=False), "pbmc", verbose=False)


def test_a_gate_takes_in_its_genes_where_the_data_has_both(blood):
    text = "subsets: {T: {gate: CD3+ | TCRab+, genes: CD3D+}, B: {gate: CD22+, genes: MS4A1+}}"
    adapted = gf.tl.adapt(blood, gf.Hierarchy.from_text(text), verbose=False)
    assert gates(adapted) == {"T": "CD3+ rna:CD3D+", "B": "rna:MS4A1+"}


def test_no_preset_nests_its_functions():
    for name in preset_names():
        for subset in gf.Hierarchy.load(name).subsets:
            assert "first(" not in str(subset.gate) + str(subset.genes)


def test_the_preset_labels_the_lungs_myeloid_cells_and_no_stromal_cell_as_a_progenitor(real_data):
    lung = tasks.stored("lung")
    gf.tl.classify(lung, "pbmc", trees=10, verbose=False)
    counts, lineage = (
        lung.to_df().astype(float).rename(columns=lambda name: name[:-5]),
        lung.obs["celltype_l1"],
    )
    assert np.mean(lineage[(counts["CD163"] > 40) & (counts["EPCAM"] < 10)] == "Myeloid") > 0.85
    assert (
        np.mean(lineage[(counts["CD34"] > 30) & (counts[["MCAM", "PDPN"]].max(axis=1) > 20)] == "Progenitor")
        < 0.01
    )


def test_nk_cells_that_no_marker_finds_stay_unlabelled(real_data):
    data = tasks.read_folder("pbmc5k")
    data = data[:, ~data.var_names.str.match("CD56|CD335|GNLY|KLRF1|KLRD1|NCAM1")].copy()
    gf.tl.classify(data, "pbmc", trees=10, verbose=False)
    labels = data.obs["celltype_l1"][data.obs["reference"] == "NK"]
    assert np.mean(labels == "Unassigned") > 0.9 and np.mean(labels == "Progenitor") < 0.01
