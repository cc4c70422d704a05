import gateforest as gf
import pandas as pd
import pytest
from gateforest.classify import training
from gateforest.data import modality

pytestmark = pytest.mark.filterwarnings("ignore::gateforest.GateforestWarning")
SETTINGS = {"batch": "batch", "trees": 10, "verbose": False}
EDITS = {
    "a leaf's gate": (lambda h: h.set_gate("Treg", "CD25+ CD127- CD45RA-"), {}),
    "a lineage's gate": (lambda h: h.set_gate("B", "CD19+ CD3-"), {}),
    "a threshold": (lambda h: h.set_thresholds("CD4", (1.9, 2.7), split="T"), {}),
    "a threshold of all splits": (lambda h: h.set_thresholds("CD25", (1.9, 2.7)), {}),
    "a landmark": (lambda h: h.set_landmarks("CD25", (1.0, 3.0)), {}),
    "an option": (lambda h: h.set_options({"modalities": "rna"}, split="T"), {}),
    "the seed": (lambda h: h, {"seed": 1}),
    "the batch": (lambda h: h, {"batch": False}),
}


def classified():
    data = gf.datasets.simulate(1200)
    gf.tl.classify(data, gf.datasets.hierarchy(), **SETTINGS)
    return data


@pytest.mark.parametrize("name", [*EDITS, "the counts"])
def test_a_rerun_gives_the_results_of_a_full_run(name):
    edit, changed = EDITS.get(name, (lambda h: h, {}))
    again, fresh = classified(), gf.datasets.simulate(1200)
    models = []
    for data in (again, fresh):
        if name == "the counts":
            counts = data["prot"].X
            counts[[0, 1]] = counts[[1, 0]]
        models.append(gf.tl.classify(data, edit(gf.datasets.hierarchy()), **SETTINGS | changed))
    pd.testing.assert_frame_equal(again.obs, fresh.obs)
    for table in ("thresholds", "importances", "trust"):
        pd.testing.assert_frame_equal(*(getattr(model, table) for model in models))


def test_the_size_of_the_slabs_changes_nothing(monkeypatch):
    whole = classified()
    monkeypatch.setattr(modality, "SLAB_ROWS", 170)
    pd.testing.assert_frame_equal(classified().obs, whole.obs)


@pytest.mark.parametrize("name", ["a leaf's gate", "a threshold of all splits"])
def test_a_rerun_trains_only_the_split_that_changed(monkeypatch, name):
    data, train, trained = classified(), training.Trainer._train, []
    monkeypatch.setattr(
        training.Trainer,
        "_train",
        lambda self, split, *rest: trained.append(split.name) or train(self, split, *rest),
    )
    gf.tl.classify(data, EDITS[name][0](gf.datasets.hierarchy()), **SETTINGS)
    assert trained == ["CD4 T"]
