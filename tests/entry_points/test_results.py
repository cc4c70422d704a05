"""What a run writes, and what it leaves alone."""

import anndata
import gateforest as gf
import mudata
import numpy as np
import pandas as pd
import pytest
from gateforest.io.files.opening import open_file

from tests.entry_points.running import LINEAGES, classify
from tests.io import layouts

ODD = {"<script>": "CD14+ CD3-", "=SUM(A1)": "CD19+ CD3-", "NO": "CD56+ CD3-"}
ODD_TEXT = "subsets:\n" + "".join(f"  '{name}': {gate}\n" for name, gate in ODD.items())
ODD_TEXT += "  T/é:\n    gate: CD3+\n    subsets:\n      1: CD4+ CD8a-\n      a/b: CD8a+ CD4-\n"


def state(data):
    parts = [data, *getattr(data, "mod", {}).values()]
    return [(list(p.obs), list(p.var), list(p.obsm), list(p.uns)) for p in parts]


def test_every_field_is_written(classified, simulated, model):
    suffixes = ["", "_prob", "_status", "_best", "_l1", "_l2", "_l3", "_gated"]
    assert list(classified.obs) == ["batch", "truth", *(f"celltype{suffix}" for suffix in suffixes)]
    names = [subset.name for subset in model.hierarchy.subsets]
    levels = list(classified.obs["celltype"].cat.categories)
    assert levels == [name for name in [*names, "Unassigned"] if name in levels]
    top = model.importances.query("node == 'CD4 T' and modality == 'prot'").set_index("feature")["importance"]
    np.testing.assert_allclose(classified["prot"].var["celltype_importance_CD4_T"][top.index], top)
    assert classified["rna"].var["celltype_importance_root"].sum() > 0
    assert {"model", "thresholds", "metrics", "versions"} <= set(classified.uns["gateforest"]["celltype"])
    assert (classified["rna"].X != simulated["rna"].X).nnz == 0
    np.testing.assert_array_equal(classified["prot"].X, simulated["prot"].X)


def test_a_gene_and_an_antibody_of_one_name_keep_their_own_importance(data):
    whole = layouts.typed(data)
    table = classify(whole, LINEAGES).importances.query("feature == 'CD14'").set_index("modality")
    np.testing.assert_allclose(
        whole.var["celltype_importance_root"]["CD14"], table["importance"][["rna", "prot"]]
    )


@pytest.mark.parametrize("layout", [layouts.copied, layouts.in_obsm])
def test_a_run_survives_saving_with_odd_names(data, tmp_path, layout):
    data = layout(data)
    classify(data, ODD_TEXT)
    path = tmp_path / ("x.h5mu" if isinstance(data, mudata.MuData) else "x.h5ad")
    data.write(path)
    saved = open_file(path)
    assert {*ODD, "1", "a/b"} <= set(saved.obs["celltype"])
    pd.testing.assert_frame_equal(
        gf.get.probabilities(saved), gf.get.probabilities(data), check_index_type=False
    )
    assert "T/é" in gf.get.roles(saved)
    gf.tl.predict(saved, gf.get.model(saved), key_added="again", verbose=False)
    assert list(saved.obs["again"]) == list(data.obs["celltype"])
    classify(saved, LINEAGES)
    assert "celltype_l2" not in saved.obs
    saved.write(path)


def test_accessors_follow_the_cells(classified):
    probabilities, roles = gf.get.probabilities(classified), gf.get.roles(classified)
    called = classified.obs[classified.obs["celltype"] != "Unassigned"]
    own = [probabilities.at[cell, label] for cell, label in called["celltype"].items()]
    np.testing.assert_allclose(own, called["celltype_prob"], rtol=1e-5)
    subset = classified[::-7].copy()
    for name in classified.mod:
        classified.mod[name] = classified[name][:200].copy()
    classified.update()
    for part in (subset, classified):
        pd.testing.assert_frame_equal(
            gf.get.probabilities(part), probabilities.loc[part.obs_names], check_index_type=False
        )
        pd.testing.assert_frame_equal(gf.get.roles(part), roles.loc[part.obs_names], check_index_type=False)
    assert classified.obs["celltype"].dtype == "category"


def test_accessors_name_what_is_missing(data, classified):
    with pytest.raises(gf.GateforestError, match="no gateforest run"):
        gf.get.model(data)
    with pytest.raises(gf.GateforestError, match="Did you mean 'celltype'"):
        gf.get.roles(classified, "cell_type")


def test_a_smaller_hierarchy_leaves_nothing_stale(classified):
    classified.obs["celltype_l9"] = "mine"
    classify(classified, LINEAGES)
    assert [c for c in classified.obs if "_l" in c] == ["celltype_l9", "celltype_l1"]
    assert list(classified["prot"].var) == ["celltype_importance_root"]
    assert list(gf.get.probabilities(classified)) == ["Monocyte", "B", "NK", "T"]


def test_the_users_annotation_is_not_overwritten(data, classified):
    data.obs["celltype"] = "mine"
    classified.obs["celltype"] = classified.obs["celltype"].cat.rename_categories({"B": "mine"})
    for annotated in (data, classified):
        with pytest.raises(gf.GateforestError, match="key_added"):
            classify(annotated, LINEAGES)
        assert "mine" in set(annotated.obs["celltype"])
    classify(data, LINEAGES, overwrite=True)
    assert "mine" not in set(data.obs["celltype"])


def test_cells_added_since_do_not_count_as_an_edit(classified):
    classified.obs.loc[classified.obs_names[:3], ["celltype", "celltype_l3"]] = np.nan
    classify(classified, LINEAGES)
    assert classified.obs["celltype"].notna().all()


def test_two_keys_keep_two_runs(classified, expected):
    classify(classified, LINEAGES, key_added="lineage")
    assert list(classified.obs["celltype"]) == expected
    assert len(gf.get.model(classified, "lineage").hierarchy.subsets) == 4
    assert len(gf.get.model(classified).hierarchy.subsets) == 11


@pytest.mark.parametrize(
    "step", ["gateforest.workflows.classify.fit", "gateforest.workflows.writer.cell_arrays"]
)
def test_an_interrupted_run_changes_nothing(classified, monkeypatch, expected, step):
    def interrupt(*arguments, **settings):
        raise KeyboardInterrupt

    before = state(classified)
    monkeypatch.setattr(step, interrupt)
    with pytest.raises(KeyboardInterrupt):
        classify(classified, LINEAGES)
    assert state(classified) == before
    assert list(classified.obs["celltype"]) == expected


@pytest.mark.parametrize("layout", [layouts.copied, layouts.typed])
def test_a_view_is_written_and_its_parent_is_not(data, layout):
    parent = layout(data)
    before = state(parent)
    view, other = parent[:500], parent[:500]
    classify(view, LINEAGES)
    gf.pp.register(other, verbose=False)
    assert view.obs["celltype"].notna().all() and len(gf.get.roles(view)) == 500
    assert "registered" in (other if isinstance(other, anndata.AnnData) else other["prot"]).layers
    assert state(parent) == before
    assert "registered" not in (parent if isinstance(parent, anndata.AnnData) else parent["prot"]).layers
