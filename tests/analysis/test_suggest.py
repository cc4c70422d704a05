"""Edits that mend a gate."""

import gateforest as gf
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from gateforest.language import FILE, R, edit_line, speaking

from benchmarks import tasks
from tests.tables import stain

pytestmark = pytest.mark.filterwarnings("ignore::gateforest.GateforestWarning")
LEVELS = {
    "T": {"CD3": 400, "CD5": 200, "CD2": 200},
    "B": {"CD19": 300, "CD20": 300, "CD21": 100},
    "NK": {"CD56": 150, "CD335": 100, "CD94": 100},
    "Monocyte": {"CD14": 300, "CD33": 200, "CD11c": 200},
}
SIZES = {"T": 400, "B": 150, "NK": 150, "Monocyte": 300}
GATES = {"T": "CD3+ CD19-", "B": "CD19+ CD3-", "NK": "CD56+ CD3- CD14-", "Monocyte": "CD14+ CD56-"}


def data_of(table):
    counts = table.select_dtypes("number")
    var = pd.DataFrame({"feature_types": tasks.ANTIBODY}, index=counts.columns)
    return AnnData(counts.to_numpy(np.float32), table[["truth"]].set_axis(table.index.astype(str)), var)


def classified(data, gates):
    hierarchy = gf.Hierarchy.from_dict({"subsets": gates}) if isinstance(gates, dict) else gates
    gf.tl.classify(data, hierarchy, trees=10, verbose=False)
    return data


def suggested(table, gates):
    """Also the share of right labels with the first edit."""
    data = classified(data_of(table), gates)
    found = gf.tl.suggest(data, verbose=False)
    labels = classified(data, found.apply(1)).obs["celltype"].astype(str)
    return found, np.mean(labels == data.obs["truth"])


def test_sound_gates_get_no_edit():
    found, _ = suggested(stain(SIZES, LEVELS), GATES)
    assert list(found.edits)[:4] == ["subset", "gate", "cells", "reason"] and found.edits.empty
    assert found.apply() == gf.Hierarchy.from_dict({"subsets": GATES})
    with pytest.raises(gf.GateforestError, match="whole number"):
        found.apply(-1)


def test_an_antibody_on_other_cells_in_this_species_is_dropped_from_their_gate():
    macaque = stain(SIZES, LEVELS | {"Monocyte": LEVELS["Monocyte"] | {"CD56": 150}})
    found, right = suggested(macaque, GATES)
    assert found.edits.loc[0, ["subset", "gate"]].tolist() == ["Monocyte", "CD14+"] and right > 0.97
    assert found.edits["cells"][0] == pytest.approx(300, abs=15)
    assert 'hierarchy.set_gate("Monocyte", "CD14+")' in str(found)
    assert "Dropped CD56- from 'Myeloid'" in gf.tl.adapt(data_of(macaque), "pbmc", verbose=False).to_text()


def test_a_term_that_keeps_out_doublets_stays():
    levels = LEVELS | {"doublet": LEVELS["NK"] | LEVELS["Monocyte"]}
    table = stain(SIZES | {"doublet": 150}, levels)
    assert "Dropped" not in gf.tl.adapt(data_of(table), "pbmc", verbose=False).to_text()


def test_a_dead_antibody_gives_way_to_its_stand_in():
    table = stain(SIZES, LEVELS | {"T": {"CD5": 200, "CD2": 200, "CD3": 0}})
    found, right = suggested(table, GATES)
    assert found.edits.loc[0, ["subset", "gate"]].tolist() == ["T", "CD5+ CD19-"] and right > 0.97


def test_overlapping_gates_are_parted():
    table = stain(SIZES, LEVELS | {"NK": LEVELS["NK"] | {"CD2": 200}})
    found, right = suggested(table, GATES | {"T": "CD2+", "NK": "CD56+"})
    assert found.edits.loc[0, ["subset", "gate"]].tolist() == ["T", "CD2+ CD56-"] and right > 0.97


def test_a_missing_subset_is_added():
    data = classified(data_of(stain(SIZES, LEVELS)), {name: GATES[name] for name in ("T", "B", "Monocyte")})
    found = gf.tl.suggest(data, verbose=False)
    labels = classified(data, found.apply()).obs["celltype"]
    assert found.edits["parent"].tolist() == ["root"]
    assert np.mean((labels == found.edits["subset"][0]) == (data.obs["truth"] == "NK")) > 0.98


def test_an_edit_is_a_line_in_the_users_language_whatever_the_names_hold():
    hierarchy, name = gf.Hierarchy.from_dict({"subsets": {'a "b" \\ é': "CD3+"}}), 'a "b" \\ é'
    scope = {"hierarchy": hierarchy}
    exec(edit_line(name, '"CD4 (x)"+'), scope)
    assert scope["hierarchy"] == hierarchy.set_gate(name, '"CD4 (x)"+')
    with speaking(R):
        assert edit_line("T", "CD5+") == 'hierarchy <- SetGate(hierarchy, "T", "CD5+")'
    with speaking(FILE):
        assert edit_line("T", "CD5+") == "the gate of 'T' becomes CD5+"


def test_on_cbmc_the_first_edit_and_the_preset_drop_cd14_from_t(real_data):
    data = tasks.stored("cbmc")
    tasks.classify(data, tasks.hierarchy("cbmc"), trees=30)
    found = gf.tl.suggest(data, verbose=False)
    assert found.edits.loc[0, ["subset", "gate"]].tolist() == ["T", "CD3+ CD19-"]
    assert tasks.score(data.obs, tasks.classify(data, found.apply(1))) > 0.88
    assert "Dropped CD14- from 'T'" in gf.tl.adapt(data, "pbmc", verbose=False).to_text()


def test_a_run_from_labels_is_refused_since_no_gate_would_change_it():
    data = data_of(stain(SIZES, LEVELS))
    gf.tl.classify(data, gf.Hierarchy.from_dict({"subsets": GATES}), labels="truth", trees=10, verbose=False)
    with pytest.raises(gf.GateforestError, match="classify without `labels`"):
        gf.tl.suggest(data, verbose=False)


def test_batches_and_subsets_may_be_removed_after_the_run():
    data = data_of(stain(SIZES, LEVELS))
    data.obs["batch"] = np.resize(["a", "b"], data.n_obs)
    classified(data, gf.Hierarchy.from_dict({"subsets": GATES}).set_thresholds("CD3", (4, 4.5), batch="b"))
    kept = data[(data.obs["batch"] == "a") & (data.obs["celltype"] != "B")].copy()
    assert gf.tl.suggest(kept, verbose=False).edits.empty
    assert gf.get.trust(kept).set_index("subset").loc["B", "verdict"] == "absent"
