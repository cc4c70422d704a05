"""Files as the releases wrote them, from simulated cells: format 1 at commit 2206235, and 2 at d9477bd."""

from pathlib import Path

import gateforest as gf
import mudata
import numpy as np
import pytest
from pandas.testing import assert_frame_equal

FORMAT1, FORMAT2 = (Path(__file__).with_name(name) for name in ("format1", "format2"))


@pytest.fixture(params=[FORMAT1, FORMAT2], ids=lambda folder: folder.name)
def folder(request):
    return request.param


@pytest.fixture
def stored(folder):
    return mudata.read_h5mu(folder / "classified.h5mu")


@pytest.mark.parametrize("source", ["file", "object", "saved again"])
def test_the_model_gives_the_stored_labels(folder, stored, source, tmp_path):
    model = gf.get.model(stored) if source == "object" else gf.Model.load(folder / "model.gateforest")
    if source == "saved again":
        model.save(tmp_path / "again")
        model = gf.Model.load(tmp_path / "again")
    gf.tl.predict(stored, model, key_added="again", verbose=False)
    states = [f"_is_{state.name}" for state in model.hierarchy.states]
    assert_frame_equal(
        *(stored.obs[[key + s for s in states]].set_axis(states, axis=1) for key in ("again", "celltype"))
    )
    for suffix in ("", "_status", "_gated"):
        assert list(stored.obs[f"again{suffix}"]) == list(stored.obs[f"celltype{suffix}"])
    again, before = stored.obs["again_prob"], stored.obs["celltype_prob"]
    np.testing.assert_allclose(again, before, atol=0.01 if folder == FORMAT2 else 1e-5)
    # Even the release that wrote format 2 can give one of its cells a probability that differs by 0.002.
    assert (np.abs(again - before) > 1e-5).sum() <= 1
    assert model.hierarchy == gf.Hierarchy.load(folder / "gates.yaml")


def test_a_branch_of_a_stored_run_is_trained_again(folder, stored):
    before = stored.obs["celltype_l1"].copy()
    gf.tl.classify(stored, folder / "gates.yaml", branch="CD8 T", verbose=False)
    assert list(stored.obs["celltype_l1"]) == list(before)


def test_the_reference_maps_as_it_did(stored):
    before = stored.obs["mapping_score"].copy()
    gf.tl.map_query(stored, gf.Reference.load(FORMAT1 / "blood.reference"), verbose=False)
    np.testing.assert_allclose(stored.obs["mapping_score"], before, atol=0.01)
