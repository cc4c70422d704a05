"""What joining samples, objects and runs does, and what is made of it."""

import anndata as ad
import gateforest as gf
import mudata
import numpy as np
import pandas as pd
import pytest

from tests.entry_points.running import LINEAGES, classify
from tests.io import layouts


@pytest.fixture
def one_batch():
    data = gf.datasets.simulate(800, batches=1)
    del data.obs["batch"]
    data["prot"].X = data["prot"].to_df().to_numpy().copy()
    return data


def test_a_block_of_zeros_is_unmeasured_and_named(one_batch):
    one_batch["prot"].X[500:, one_batch["prot"].var_names.get_loc("CD8a")] = 0
    classify(one_batch)
    assert "'CD8a' is zero in a whole block" in classify.warnings
    is_t = one_batch.obs["celltype_l1"] == "T"
    block = one_batch.obs[502:][is_t[502:]]
    assert set(block["celltype_status"][block["truth"].str.startswith("CD8")]) == {"unmeasured"}
    assert (block["celltype_l2"][~block["truth"].str.startswith("CD8")] == "CD4 T").mean() > 0.9
    assert (one_batch.obs["celltype_status"][:498][is_t[:498]] == "leaf").mean() > 0.8


def test_sorted_cells_without_background_are_no_joined_panels(one_batch):
    data = one_batch[np.argsort(one_batch.obs["truth"].astype(str).to_numpy())].copy()
    data["prot"].X = np.where(data["prot"].X > 40, data["prot"].X, 0)
    assert layouts.to_cells(data).filled == ()


def test_hardly_any_shared_barcode_is_an_error(one_batch):
    antibodies = one_batch["prot"].copy()
    antibodies.obs_names = [
        name if i % 100 == 0 else f"other{i}" for i, name in enumerate(antibodies.obs_names)
    ]
    with pytest.raises(gf.GateforestError, match="Only 8 of the 800 barcodes"):
        classify(mudata.MuData({"rna": one_batch["rna"], "prot": antibodies}))


@pytest.mark.parametrize("where", ["column", "barcodes"])
def test_a_sample_that_was_stained_apart_is_pointed_out(one_batch, where):
    data, second = layouts.in_obsm(one_batch), np.arange(800) >= 400
    classify(data, LINEAGES)
    assert "stained apart" not in classify.warnings
    data.obsm["protein"] = data.obsm["protein"] * np.where(second, 6, 1)[:, None]
    if where == "column":
        data.obs["day"] = np.where(second, "late", "early")
    else:
        letters = np.random.default_rng(0).choice(list("ACGT"), (800, 16))
        data.obs_names = [f"{''.join(row)}-1_{1 + late}" for row, late in zip(letters, second, strict=True)]
    classify(data, LINEAGES)
    assert f"in the {where}" in classify.warnings and "stained apart" in classify.warnings


def test_objects_that_were_classified_apart_give_no_probabilities_under_wrong_names(one_batch):
    parts = [layouts.in_obsm(one_batch[half].copy()) for half in (slice(400), slice(400, None))]
    for part, gates in zip(parts, ({"B": "CD19+", "T": "CD3+"}, {"T": "CD3+", "B": "CD19+"}), strict=True):
        classify(part, gf.Hierarchy.from_dict({"subsets": gates}).to_text())
    with pytest.raises(gf.GateforestError, match="classified apart"):
        gf.get.probabilities(ad.concat(parts, uns_merge="first"))


def test_wnn_and_a_reference_use_the_batch_of_the_run(data, capsys):
    data.obs["donor"] = data.obs.pop("batch")
    classify(data, LINEAGES, batch="donor")
    gf.tl.wnn(data, verbose=False)
    gf.tl.wnn(data, batch="donor", key_added="named", verbose=False)
    assert data.obs["rna_weight"].equals(data.obs["named_rna_weight"])
    gf.tl.build_reference(data, umap=np.zeros((data.n_obs, 2)))
    assert "one batch" not in capsys.readouterr().err


def test_a_run_is_inspected_in_its_own_batches_when_the_default_has_changed(one_batch):
    classify(one_batch, LINEAGES)
    one_batch.obs["Batch"] = [1, 2] * 400
    assert gf.tl.inspect(one_batch).cells.batches.names == ("all",)


def test_in_mmochis_table_a_batch_beats_a_split_and_absent_batches_are_skipped(data):
    rows = [("CD3", "All", None, 1.0, 1.5), ("CD3", None, "batch2", 2.0, 2.5), ("CD3", None, "gone", 2, 3)]
    table = pd.DataFrame(rows, columns=["marker", "name", "batch", "minimum", "maximum"])
    model = classify(
        data, gf.Hierarchy.from_text(LINEAGES).import_thresholds(table, scale="registered").to_text()
    )
    found = model.thresholds.query("node == 'root' and marker == 'CD3'").set_index("batch")["positive"]
    assert found.to_dict() == {"batch1": 1.5, "batch2": 2.5}
    assert "no batch 'gone'" in classify.warnings


def test_a_cell_type_or_a_count_of_features_is_not_taken_for_a_staining_batch(one_batch):
    data = layouts.in_obsm(one_batch)
    is_sticky = (data.obs["truth"] == "Monocyte").to_numpy()
    data.obsm["protein"] = data.obsm["protein"] * np.where(is_sticky, 6, 1)[:, None]
    classify(data, LINEAGES)
    assert "stained apart" not in classify.warnings
    is_deep = np.arange(800) >= 400
    data.obsm["protein"], data.obs["nFeature_ADT"] = (
        data.obsm["protein"] * (1 + 5 * is_deep)[:, None],
        16 + is_deep,
    )
    classify(data, LINEAGES)
    assert "nFeature_ADT" not in classify.warnings
