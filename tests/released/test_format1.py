"""Files as the release at commit 2206235 wrote them, from simulated cells."""

from pathlib import Path

import gateforest as gf
import mudata
import numpy as np
import pytest

FOLDER = Path(__file__).with_name("format1")


@pytest.fixture
def stored():
    return mudata.read_h5mu(FOLDER / "classified.h5mu")


@pytest.mark.parametrize("source", ["file", "object", "saved again"])
def test_the_model_gives_the_stored_labels(stored, source, tmp_path):
    model = gf.get.model(stored) if source == "object" else gf.Model.load(FOLDER / "model.gateforest")
    if source == "saved again":
        model.save(tmp_path / "again")
        model = gf.Model.load(tmp_path / "again")
    gf.tl.predict(stored, model, key_added="again", verbose=False)
    for suffix in ("", "_status", "_gated"):
        assert list(stored.obs[f"again{suffix}"]) == list(stored.obs[f"celltype{suffix}"])
    np.testing.assert_allclose(stored.obs["again_prob"], stored.obs["celltype_prob"], atol=1e-5)
    assert model.hierarchy == gf.Hierarchy.load(FOLDER / "gates.yaml")


def test_a_branch_of_a_stored_run_is_trained_again(stored):
    before = stored.obs["celltype_l1"].copy()
    gf.tl.classify(stored, FOLDER / "gates.yaml", branch="CD8 T", verbose=False)
    assert list(stored.obs["celltype_l1"]) == list(before)


def test_the_reference_maps_as_it_did(stored):
    before = stored.obs["mapping_score"].copy()
    gf.tl.map_query(stored, gf.Reference.load(FOLDER / "blood.reference"), verbose=False)
    np.testing.assert_allclose(stored.obs["mapping_score"], before, atol=0.01)
