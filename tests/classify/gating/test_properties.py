"""What holds for any simulated cells: plain populations get their label, and labels are steady."""

import gateforest as gf
import numpy as np
import pandas as pd
import pytest
from gateforest.classify.gating.reading import MAX_SAMPLE_OF_A_BATCH
from pandas.testing import assert_frame_equal

from tests.classify.blood import HIERARCHY, blood
from tests.tables import Trained, cells_of, stain

pytestmark = pytest.mark.filterwarnings("ignore::gateforest.GateforestWarning")


def plain_populations(seed):
    """Types of any size with one bright marker each, and gates that exclude some of the others' markers."""
    rng = np.random.default_rng(seed)
    names, background = list("ABCDEF")[: rng.integers(2, 7)], np.exp(rng.uniform(0, 3.5))
    sizes = {name: int(np.exp(rng.uniform(np.log(25), np.log(1500)))) for name in names}
    levels = {name: {f"M{name}": (background + 2) * np.exp(rng.uniform(2.5, 4.5))} for name in names}
    extra = [f"other{i}" for i in range(rng.integers(0, 30))]
    table = stain(sizes, levels, background=background, seed=seed, extra=extra)
    excluded = {
        name: [f"M{other}-" for other in names if other != name and rng.random() < 0.6] for name in names
    }
    return table, gf.Hierarchy.from_dict({"subsets": {n: " ".join([f"M{n}+", *excluded[n]]) for n in names}})


@pytest.mark.parametrize("seed", range(20))
def test_a_distinct_population_that_plainly_passes_one_gate_gets_that_label(seed):
    table, hierarchy = plain_populations(seed)
    run = Trained(cells_of(table), hierarchy)
    assert min(run.share(name, name) for name in table["truth"].unique()) >= 0.9


def test_the_preset_finds_b_cells_on_a_clean_panel():
    levels = {
        "T": {"CD3": 100, "CD4": 100},
        "B": {"CD19": 100},
        "Monocyte": {"CD14": 100},
        "NK": {"CD56": 100},
    }
    table = stain({"T": 900, "B": 257, "Monocyte": 400, "NK": 200}, levels, background=2)
    assert Trained(cells_of(table), gf.Hierarchy.load("pbmc")).share("B", "B", column="_l1") > 0.97


@pytest.mark.parametrize("seed", range(3))
def test_cells_in_another_order_less_a_hundredth_keep_their_labels(seed):
    data = gf.datasets.simulate(1500, seed=seed)
    fewer = data[np.random.default_rng(seed).permutation(1500)[:1485]].copy()
    for own in (data, fewer):
        gf.tl.classify(own, "pbmc" if seed else gf.datasets.hierarchy(), batch="batch", verbose=False)
    labels = fewer.obs["celltype"].astype(str)
    assert (labels != data.obs["celltype"].astype(str)[labels.index]).mean() <= 0.015


def test_the_order_of_siblings_changes_no_label_and_no_probability():
    def backwards(subset):
        children = {child.name: backwards(child) for child in subset.children[::-1]}
        return {"gate": str(subset.gate), "subsets": children} if children else str(subset.gate)

    data, hierarchy = gf.datasets.simulate(1200), gf.datasets.hierarchy()
    other = gf.Hierarchy.from_dict({"subsets": backwards(hierarchy.root)["subsets"]})
    for key, own in (("one", hierarchy), ("other", other)):
        gf.tl.classify(data, own, batch="batch", trees=10, key_added=key, verbose=False)
    assert data.obs["one"].astype(str).equals(data.obs["other"].astype(str))
    np.testing.assert_allclose(data.obs["one_prob"], data.obs["other_prob"], atol=1e-6)


def test_a_marker_has_the_same_thresholds_in_every_split_and_state():
    states = "states: {cd3: {gate: CD3+, within: [T]}, cd45ra: {gate: CD45RA+, within: [CD4 naive]}, "
    hierarchy = gf.Hierarchy.from_text(gf.datasets.hierarchy().to_text() + states + "control: IgG1_control+}")
    data = gf.datasets.simulate(1500)
    model = gf.tl.classify(data, hierarchy, batch="batch", trees=10, verbose=False)
    obs, new = data.obs, gf.datasets.simulate(900, seed=1)
    assert obs["celltype_is_cd3"][obs["celltype_gated"].str.match("CD|T")].all()
    assert obs["celltype_is_cd45ra"][obs["celltype_gated"] == "CD4 naive"].all()
    assert obs["celltype_is_control"].mean() <= 0.02
    gf.tl.predict(new, model, batch="batch", verbose=False)
    predicted = gf.diagnostics.thresholds(gf.tl.inspect(new))
    for table in (model.thresholds, gf.tl.check(data, hierarchy, verbose=False).thresholds, predicted):
        assert table.query("marker == 'CD45RA'")["node"].nunique() == 3
        assert (table.groupby(["marker", "batch"])[["negative", "positive"]].nunique() == 1).all(axis=None)


def test_a_threshold_set_by_hand_in_one_batch_moves_none_in_another():
    cells = cells_of(blood(), blood(background=25, batch="b", seed=1))
    edited = HIERARCHY.set_thresholds("CD19", (1.1, 1.2), batch="a")
    tables = (Trained(cells, own).model.thresholds for own in (HIERARCHY, edited))
    assert_frame_equal(*(table.query("batch == 'b' and node == 'root'") for table in tables))


def test_a_batch_that_lacks_an_exclusion_marker_keeps_the_labels_that_do_not_need_it():
    table = pd.concat([blood(), blood(batch="b", seed=1).assign(CD19=0, CD27=0)], ignore_index=True)
    run = Trained(cells_of(table), HIERARCHY)
    assert min(run.share(name, name, "b") for name in ("CD4 T", "CD8 T", "NK")) > 0.97
    assert run.share("Unassigned", "naive B", "b") == run.share("unmeasured", "naive B", "b", "_status") == 1


def test_a_gate_does_not_go_on_without_the_only_marker_that_tells_it_from_a_sibling():
    table = pd.concat([blood(), blood(batch="b", seed=1).assign(CD27=0)], ignore_index=True)
    run = Trained(cells_of(table), "subsets: {T: CD3+ CD27-, naive B: CD19+ CD27-, memory B: CD19+ CD27+}")
    assert run.share("T", "CD4 T", "b") > 0.97
    assert run.share("unmeasured", "memory B", "b", "_status") == 1


@pytest.mark.parametrize("seed", [0, 1])
def test_most_of_the_cells_that_were_read_train_the_forest_of_a_large_batch(seed):
    table = stain({"T": 20_000, "B": 15_000, "NK": 5000})
    run = Trained(cells_of(table), seed=seed)
    assert run.model.metrics["trained"].sum() > 0.75 * MAX_SAMPLE_OF_A_BATCH


@pytest.mark.parametrize("gate", ["CD4+ CD14-", "CD19 < 2 CD14-"])
def test_a_gate_does_not_go_on_without_a_marker_that_keeps_many_cells_out_elsewhere(gate):
    levels = {"T": {"CD4": 300}, "Monocyte": {"CD4": 200, "CD14": 400}, "B": {"CD19": 300}}
    sizes = {"T": 300, "Monocyte": 200, "B": 200}
    cells = cells_of(stain(sizes, levels), stain(sizes, levels, batch="b", seed=1).assign(CD14=0))
    run = Trained(cells, f"subsets:\n  T: {gate}\n  Monocyte: CD14+\n  B: CD19+\n")
    assert run.share("unmeasured", "Monocyte", "b", "_status") > 0.98
    assert min(run.share("B", "B", "b"), run.share("T", "T", "a")) > 0.97


def test_the_order_of_the_cells_moves_no_threshold_of_batches_that_are_pooled():
    sizes = {"T": 12, "B": 8, "NK": 5}
    table = pd.concat(stain(sizes, seed=level, batch=str(level), background=level) for level in (3, 10, 40))
    tables = [Trained(cells_of(cells)).model.thresholds for cells in (table, table[::-1])]
    one, other = (table.set_index(["marker", "batch"])["positive"].sort_index() for table in tables)
    np.testing.assert_allclose(one, other, atol=0.05)


def test_a_state_changes_no_label_and_training_a_branch_again_changes_no_state():
    data, plain = gf.datasets.simulate(1500), gf.datasets.hierarchy()
    stated = gf.Hierarchy.from_text(plain.to_text() + "states: {ra: CD45RA+, control: IgG1_control+}")
    gf.tl.classify(without := data.copy(), plain, batch="batch", trees=10, verbose=False, seed=1)
    gf.tl.classify(data[:300].copy(), plain, trees=10, verbose=False)  # so that the next run is no rerun
    gf.tl.classify(data, stated, batch="batch", trees=10, verbose=False, seed=1)
    np.testing.assert_array_equal(data.obs["celltype_prob"], without.obs["celltype_prob"])
    before = data.obs["celltype_is_ra"].copy()
    gf.tl.classify(data, stated, batch="batch", trees=10, verbose=False, seed=1, branch="CD4 T")
    assert data.obs["celltype_is_ra"].equals(before)
