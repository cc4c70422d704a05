import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from gateforest import GateforestError, GateforestWarning, Model
from gateforest import saved as file
from gateforest.classify import apply
from gateforest.classify.model import KIND
from gateforest.saved import sealed
from pandas.testing import assert_frame_equal

from tests.classify.blood import HIERARCHY, blood
from tests.tables import Trained, cells_of


@pytest.fixture
def saved(run, tmp_path):
    run.model.save(tmp_path / "model")
    return tmp_path / "model"


def test_a_saved_model_gives_the_training_result(table, run, saved):
    model = Model.load(saved)
    assert_frame_equal(
        apply(cells_of(table[table.columns[::-1]]), model).columns, run.columns, check_exact=True
    )
    for name in Model.TABLES:
        assert_frame_equal(getattr(model, name), getattr(run.model, name))


def test_new_data_is_registered_on_its_own(run):
    new = blood(background=3, strength=0.5, batch="new", seed=5)
    assert np.mean(apply(cells_of(new), run.model).columns[""] == new["truth"]) > 0.95


@pytest.mark.filterwarnings("ignore:.*fit no subset clearly")  # the threshold cuts into the CD4 T cells
def test_a_training_batchs_settings_follow_its_cells_and_not_its_name(table):
    hierarchy = HIERARCHY.set_thresholds("CD4", (2.5, 2.9), batch="a").set_landmarks("CD3", (1, 8), batch="a")
    run = Trained(cells_of(table), hierarchy)
    assert_frame_equal(apply(cells_of(table.replace({"a": "z"})), run.model).columns, run.columns)
    same_name, other_name = (apply(cells_of(blood(seed=7, batch=name)), run.model) for name in "ax")
    assert_frame_equal(same_name.columns, other_name.columns)


def test_a_missing_feature_is_reported_and_stops_only_the_split_that_needs_it(run):
    new = blood(seed=5).drop(columns=["CD4", "CD20"])
    with pytest.warns(GateforestWarning) as caught:
        columns = apply(cells_of(new), run.model).columns
    assert "lacks 2 of the model's features" in str(caught[-1].message)
    t_cells = new["truth"].str.endswith("T")
    assert np.mean((columns[""] == "T")[t_cells] & (columns["_status"] == "unmeasured")[t_cells]) > 0.98
    assert np.mean((columns[""] == new["truth"])[~t_cells]) > 0.93


def test_doublets_get_no_label_from_a_model_that_never_saw_one(run):
    new = blood(seed=5)
    new.loc[:19, "CD19"] = 300
    assert set(apply(cells_of(new), run.model).columns[""][:20]) == {"Unassigned"}


def test_genes_never_stand_in_for_a_models_antibodies(run):
    new = blood(seed=5)
    with pytest.warns(GateforestWarning):
        result = apply(cells_of(new[["truth", "batch"]], rna=new.select_dtypes("number")), run.model)
    assert set(result.columns["_status"]) == {"unmeasured"}


def test_a_damaged_file_is_an_error_or_the_same_model(run, saved):
    rng, whole, refused = np.random.default_rng(0), saved.read_bytes(), 0
    for attempt in range(300):
        damaged = bytearray(whole[: rng.integers(len(whole))] if attempt % 3 == 0 else whole)
        if attempt % 3:
            damaged[-1 - rng.integers(len(whole) if attempt % 2 else 2000)] ^= 1 << rng.integers(8)
        saved.write_bytes(damaged)
        try:
            assert Model.load(saved).to_form()["checksum"] == run.model.to_form()["checksum"]
        except GateforestError:
            refused += 1
    assert refused > 200


@pytest.mark.parametrize("seed", range(40))
def test_a_wrong_model_with_a_right_checksum_is_refused(run, seed):
    rng, form = np.random.default_rng(seed), run.model.to_form()
    manifest = json.loads(form.pop("manifest"))
    del form["checksum"]
    name = rng.choice(sorted(form))
    form[name] = form[name][:-1] if seed % 2 or form[name].dtype.kind == "f" else form[name] + 10**6
    with pytest.raises(GateforestError, match="damaged"):
        Model.from_form(sealed(KIND, manifest, form))


def test_a_newer_model_asks_for_an_upgrade(run):
    form = run.model.to_form()
    with pytest.raises(GateforestError, match=r"format 4.*Upgrade"):
        Model.from_form(form | {"manifest": form["manifest"].replace('"format":3', '"format":4', 1)})


def test_a_file_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(file, "MAX_BYTES", 10**6)
    with zipfile.ZipFile(tmp_path / "big", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("split0_leaves.f32", bytes(10**7))
    with pytest.raises(GateforestError, match="past the limit"):
        Model.load(tmp_path / "big")


def test_a_pickle_is_not_a_model(tmp_path):
    pd.Series([1]).to_pickle(tmp_path / "model.pkl")
    with pytest.raises(GateforestError, match="not a gateforest model"):
        Model.load(tmp_path / "model.pkl")
