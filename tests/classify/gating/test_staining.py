import warnings

import gateforest as gf
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

from tests.tables import GATES, LINEAGES, Trained, cells_of, stain

SIZES = {"T": 500, "B": 250, "NK": 200}
FILLER = [f"other{i}" for i in range(8)]


def test_a_weakly_stained_batch_keeps_its_positives():
    run = Trained(cells_of(stain(SIZES), stain(SIZES, strength=0.25, batch="weak", seed=1)))
    assert min(run.share(name, name, "weak") for name in SIZES) > 0.9


@pytest.mark.parametrize("beside_whole_blood", [False, True])
def test_sorted_cells_are_not_split_in_two(beside_whole_blood):
    tables = [stain({"T": 600}, batch="sorted", seed=1), *[stain(SIZES)] * beside_whole_blood]
    assert Trained(cells_of(*tables)).share("T", "T", "sorted") > 0.99


def test_cells_that_are_negative_for_everything_are_not_taken_for_a_sorted_subset():
    run = Trained(cells_of(stain({"NK": 600})), "subsets:\n  T: CD3+ CD19-\n  B: CD19+ CD3-\n")
    assert set(run.labels) == {"Unassigned"}
    assert "could not be trained" in run.warnings


def test_a_subset_that_a_batch_lacks_gets_no_cells_there():
    levels = LINEAGES | {"DC": {"CD11c": 300}}
    run = Trained(
        cells_of(stain(SIZES | {"DC": 80}, levels), stain({"T": 500, "DC": 200}, levels, batch="b", seed=1))
    )
    assert not np.isin(run.labels[run.cells.metadata["batch"] == "b"], ["B", "NK"]).any()
    assert run.share("Unassigned", "DC") > 0.95


def test_a_rare_subset_is_found_at_any_share_and_low_counts():
    shares = {"a": 40, "b": 8, "c": 200}
    tables = [
        stain({"T": 1500, "B": 400, "NK": size}, background=1, strength=0.1, batch=batch, seed=size)
        for batch, size in shares.items()
    ]
    run = Trained(cells_of(*tables))
    assert min(run.share("NK", "NK", batch) for batch in shares) > 0.8
    assert np.sum((run.labels == "NK") & (run.cells.metadata["truth"] != "NK")) < 10


def test_a_higher_background_on_one_lineage_is_not_positive():
    levels = {"T": {"CD3": 1500, "CD14": 30}, "B": {"CD19": 900}}
    run = Trained(
        cells_of(stain({"T": 700, "B": 700}, levels)),
        "subsets:\n  M: CD14+ CD3-\n  B: CD19+\n  T: CD3+ CD14-\n",
    )
    assert run.share("T", "T") > 0.97


def test_two_merged_populations_are_told_apart_by_opposed_markers():
    levels = {"naive": {"CD45RA": 11}, "memory": {"CD45RO": 11}}
    gates = "subsets:\n  naive: CD45RA+ CD45RO-\n  memory: CD45RO+ CD45RA-\n"
    run = Trained(cells_of(stain({"naive": 400, "memory": 400}, levels, extra=FILLER)), gates)
    assert set(run.model.thresholds["shape"]) == {"gradient"}
    assert run.accuracy > 0.8


def test_a_split_on_a_blank_antibody_labels_nothing():
    gates = "subsets:\n  T: CD3+\n  B: {gate: CD19+, subsets: {naive: other0-, memory: other0+}}\n"
    run = Trained(cells_of(stain({"T": 400, "B": 400}, extra=FILLER)), gates)
    assert run.share("B", "B") > 0.99
    assert run.share("unmeasured", "B", column="_status") > 0.99
    assert "positive on no cell" in run.warnings


def test_one_peak_in_another_modality_is_no_evidence_of_loss():
    ratio = pd.DataFrame({"ratio": np.random.default_rng(0).normal(1, 0.1, 300)})
    gates = "subsets:\n  normal: arms:ratio+\n  lost: arms:ratio-\n"
    assert set(Trained(cells_of(stain({"T": 300}), arms=ratio), gates).labels) == {"Unassigned"}
    ratio[:100] += 1
    mixed = cells_of(stain({"T": 200}), stain({"T": 100}, batch="all lost"), arms=ratio)
    assert Trained(mixed, gates).share("lost", "T", "all lost") > 0.95


def large_panel(sizes, **arguments):
    levels = {name: own | {f"{name}{i}": 100 for i in range(8)} for name, own in LINEAGES.items()}
    return stain(sizes, levels, **arguments)


def test_a_failed_stain_is_told_from_a_missing_subset():
    failed = large_panel(SIZES, batch="failed", seed=1)
    failed["CD3"] = stain({"B": len(failed)}, seed=2)["CD3"]
    run = Trained(
        cells_of(large_panel(SIZES), failed, large_panel({"B": 400, "NK": 400}, batch="no T", seed=3))
    )
    assert run.share("T", "T", "failed") > 0.95
    assert not (run.labels[run.cells.metadata["batch"] == "no T"] == "T").any()
    assert "CD3 failed to stain in 'failed':" in run.warnings
    assert set(run.model.thresholds.query("source == 'estimated'")["batch"]) == {"failed"}


def test_the_check_fails_on_an_antibody_that_shows_nothing_real():
    table = large_panel(SIZES)
    assert Trained(cells_of(table)).model.splits["verdict"].tolist() == ["passed"]
    table["CD56"] = np.random.default_rng(0).permutation(table["CD56"])
    run = Trained(cells_of(table))
    assert run.model.splits.loc[0, ["verdict", "weakest_marker"]].tolist() == ["failed", "CD56"]
    assert "positive for CD56" in run.warnings


def test_bright_and_dim():
    levels = {"dim": {"CD56": 100, "CD16": 300}, "bright": {"CD56": 1200}, "T": {"CD3": 400}}
    gates = "subsets:\n  T: CD3+ CD56-\n  bright: CD56++ CD3-\n  dim: CD56+ not CD56++ CD3-\n"
    assert Trained(cells_of(stain({"dim": 400, "bright": 60, "T": 600}, levels)), gates).accuracy > 0.98


def genes(truth, means, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(means).T.fillna(0).loc[truth].assign(**{f"G{i}": 20.0 for i in range(30)})
    return pd.DataFrame(rng.poisson(table * rng.gamma(10, 0.1, (len(table), 1))), columns=table.columns)


def test_ambient_rna_is_not_positive_and_a_dropout_is_not_negative():
    table = stain({"T": 900, "Monocyte": 300}, {"T": {}, "Monocyte": {}})
    own = {name: {f"{name}{i}": 1.5 for i in range(12)} for name in ("T", "Monocyte")}
    rna = genes(
        table["truth"], {"T": own["T"] | {"LYZ": 0.4, "CD3D": 1.0}, "Monocyte": own["Monocyte"] | {"LYZ": 25}}
    )
    assert np.mean(rna["LYZ"][:900] > 0) > 0.3 < np.mean(rna["CD3D"][:900] == 0)
    run = Trained(cells_of(table, rna=rna), "subsets:\n  T: rna:CD3D+\n  Monocyte: rna:LYZ+\n")
    assert run.share("Monocyte", "T", column="_gated") < 0.01
    assert run.share("Monocyte", "Monocyte", column="_gated") > 0.95
    assert run.accuracy > 0.99


def test_zeros_of_a_log_normalised_gene_are_not_dropouts_if_the_other_cells_have_many_counts():
    rng, is_high = np.random.default_rng(0), np.arange(300) < 90
    counts = rng.poisson(np.c_[12 * is_high, np.ones((300, 100))])
    data = AnnData(np.log1p(counts), var=pd.DataFrame(index=["CD14", *(f"G{i}" for i in range(100))]))
    with warnings.catch_warnings(action="ignore", category=gf.GateforestWarning):  # no other gene agrees
        gf.tl.classify(data, gf.Hierarchy.from_text("subsets: {high: CD14+, other: CD14-}"), verbose=False)
    assert np.mean(data.obs["celltype"] == np.where(is_high, "high", "other")) > 0.95


def test_a_subset_of_three_cells_is_counted_and_given_to_no_sibling():
    run = Trained(
        cells_of(stain({"T": 400, "B": 300, "NK": 3})), GATES + "thresholds:\n  CD56: [4, 4.3]\nscale: log1p"
    )
    assert "needs 5 gated cells" in run.warnings
    assert "'NK': no cell has this label; its gate catches 3 of" in run.warnings
    assert run.share("Unassigned", "NK") == 1
