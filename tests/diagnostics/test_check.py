import anndata as ad
import gateforest as gf
import numpy as np
import pandas as pd
import pytest
from gateforest import diagnostics

BY_HAND = """
scale: asis
thresholds: {CD3: [10, 20], CD19: [10, 20], CD4: [10, 20]}
subsets:
  T: CD3+ CD19-
  B: CD19+
  Helper: CD4+ CD3+
"""


def antibodies(counts, **obs):
    var = pd.DataFrame({"feature_types": "Antibody Capture"}, index=list(counts))
    obs = pd.DataFrame(obs, index=counts.index.astype(str))
    return ad.AnnData(counts.to_numpy(np.float32), obs=obs, var=var)


def checked(data, text, **options):
    return gf.tl.check(data, gf.Hierarchy.from_text(text), verbose=False, **options)


@pytest.mark.parametrize("seed", range(3))
def test_counts_losses_and_overlaps_equal_a_count_by_hand(seed):
    rng = np.random.default_rng(seed)
    counts = pd.DataFrame(rng.integers(1, 35, (600, 3)), columns=["CD3", "CD19", "CD4"])
    batch = rng.choice(["a", "b"], 600)
    check = checked(antibodies(counts, batch=batch), BY_HAND)
    high, low = counts >= 20, counts <= 10
    passed = pd.DataFrame({"T": high.CD3 & low.CD19, "B": high.CD19, "Helper": high.CD4 & high.CD3})
    gates = passed.sum(axis=1)
    assert len(check.gate_counts) == 6
    for row in check.gate_counts.itertuples():
        own = passed[row.subset] & (batch == row.batch)
        assert (row.gated, row.overlap) == ((own & (gates == 1)).sum(), (own & (gates > 1)).sum())
    assert {(row.subset, row.other): row.cells for row in check.overlaps.itertuples()} == {
        (a, "Helper"): (passed[a] & passed.Helper).sum() for a in ("T", "B")
    }
    losses = check.term_losses.set_index(["subset", "term"]).loc["T"]
    assert losses.loc["CD19-", "lost"] == (high.CD3 & (gates == 0)).sum()
    assert losses.loc["CD3+", "lost_in_gap"] == (low.CD19 & ~low.CD3 & ~high.CD3 & (gates == 0)).sum()
    assert losses["worst"].idxmax() == losses["lost"].idxmax()
    assert check.thresholds[["negative", "positive"]].to_numpy() == pytest.approx(np.log1p([[10, 20]] * 6))
    assert "Overlapping gates" in set(check.attention["topic"])


def test_separation_tells_a_clear_marker_from_a_smear():
    rng = np.random.default_rng(0)
    level = {"CD3": rng.choice([3, 200], 3000), "CD19": rng.lognormal(2.6, 0.6, 3000), "CD4": np.ones(3000)}
    check = checked(antibodies(pd.DataFrame({name: rng.poisson(v) for name, v in level.items()})), BY_HAND)
    assert list(check.separation["quality"]) == ["clear", "weak", "no positives"]
    assert "CD19 weak" in str(check)
    assert "'Helper': no cell has this label; its gate catches 0 of" in " ".join(str(check).split())


def test_every_problem_is_reported_at_once():
    counts = np.random.default_rng(0).poisson(20, (200, 4))
    data = antibodies(pd.DataFrame(counts, columns=["CD3-1", "CD3-2", "CD19", "CD14"]), tissue="blood")
    text = """
thresholds: {CD19: {batches: {nowhere: [1, 2]}}}
subsets:
  T: CD3+ optional(CD2+)
  B: {gate: CD199+, subsets: {Naive: "rna:TCL1A+"}}
  Mono: {gate: CD14+ CD19-, subsets: {Old: "meta:tissue > 3"}}
"""
    check = checked(data, text)
    problems = check.matches.set_index("marker")["problem"]
    assert not check.ok
    assert list(problems.index[problems != ""]) == ["CD3", "CD199", "rna:TCL1A"]
    printed = " ".join(str(check).split())
    for words in ("'CD3-1', 'CD3-2'", "closest are 'CD19'", "'nowhere'", "Put text in quotes", "CD2 (absent"):
        assert words in printed


def test_antibody_gates_on_genes_alone_are_reported(simulated):
    check = gf.tl.check(simulated, gf.datasets.hierarchy(), adt=False, batch="donor", verbose=False)
    assert "CD3 (NOT FOUND)" in str(check)
    assert "CD3E" in check.matches.set_index("marker")["problem"]["CD3"]


def test_the_top_split_is_gated_as_in_training(check, labelled):
    columns = ["subset", "batch", "parent", "gated", "overlap"]
    trained = gf.get.model(labelled).gate_counts.query("node == 'root'")[columns]
    assert check.ok
    assert diagnostics.gate_counts(check, "root")[columns].values.tolist() == trained.values.tolist()


def test_moving_a_threshold_moves_no_other_and_can_be_undone(check):
    moved = check.edited(check.hierarchy.set_thresholds("CD3", (1.0, 3.0)))
    before, after = (diagnostics.thresholds(c, "root").set_index("marker") for c in (check, moved))
    assert after.loc["CD3", ["negative", "positive", "source"]].values.tolist()[0] == [1, 3, "hand-set"]
    pd.testing.assert_frame_equal(before.drop("CD3"), after.drop("CD3"))
    assert moved.gate_counts["gated"].sum() < 0.8 * check.gate_counts["gated"].sum()
    pd.testing.assert_frame_equal(moved.edited(check.hierarchy).gate_counts, check.gate_counts)


@pytest.mark.parametrize(
    "edit",
    [
        lambda h: h.set_thresholds("CD3", (1.2, 2.9), split="root"),
        lambda h: h.set_thresholds("CD3", (1.2, 2.9)).set_landmarks("CD3", (1.0, 5.5)),
        lambda h: h.set_gate("T", "CD3+ CD4-"),
    ],
)
def test_a_pinned_hierarchy_gates_fresh_data_as_shown(check, simulated, edit):
    shown = check.edited(edit(check.hierarchy))
    saved = gf.Hierarchy.from_text(shown.pinned("root").to_text())
    fresh = gf.tl.check(simulated, saved, batch="donor", verbose=False)
    counts = [diagnostics.gate_counts(c, "root") for c in (check, shown, fresh)]
    assert not counts[0].equals(counts[1])
    pd.testing.assert_frame_equal(counts[1], counts[2])
    assert set(diagnostics.thresholds(fresh, "root")["source"]) == {"hand-set"}
