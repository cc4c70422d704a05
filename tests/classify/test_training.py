import gateforest as gf
import numpy as np
import pandas as pd
import pytest
from gateforest import GateforestError, Hierarchy
from gateforest.classify import apply, refit
from gateforest.classify.examples import batch_groups, capped
from gateforest.data import modality
from pandas.testing import assert_frame_equal
from sklearn.metrics import f1_score

from tests.classify.blood import HIERARCHY
from tests.tables import Trained, cells_of, stain


def test_the_fields_agree_with_each_other(run):
    columns, probabilities = run.columns, run.result.probabilities
    assert run.accuracy > 0.97
    assert list(columns) == ["", "_prob", "_status", "_best", "_l1", "_l2", "_gated"]
    labelled = np.flatnonzero(run.labels != "Unassigned")
    own = probabilities.to_numpy()[labelled, probabilities.columns.get_indexer(run.labels[labelled])]
    np.testing.assert_allclose(columns["_prob"][labelled], own)
    assert (probabilities["CD4 T"] + probabilities["CD8 T"] <= probabilities["T"] + 1e-6).all()
    assert (
        columns["_l1"][labelled] == [HIERARCHY.path(label)[0].name for label in run.labels[labelled]]
    ).all()
    assert columns["_l2"].tolist() == columns[""].tolist()
    leaves = ["CD4 T", "CD8 T", "naive B", "memory B", "NK"]
    assert columns["_best"].tolist() == probabilities[leaves].idxmax(axis=1).tolist()
    assert ((columns["_status"] == "leaf") == columns[""].isin(leaves)).all()
    np.testing.assert_allclose(run.model.importances.groupby("node")["importance"].sum(), 1)


def test_metrics_come_from_cells_that_did_nothing_else(run):
    roles, gated = run.result.roles["B"], run.columns["_gated"].astype(str)
    judged = (roles == "evaluation") & gated.isin(["naive B", "memory B"])
    assert 0.08 < np.mean(roles.dropna() == "evaluation") <= 0.1
    expected = f1_score(gated[judged], run.labels[judged], labels=["naive B", "memory B"], average=None)
    np.testing.assert_allclose(run.model.metrics.query("node == 'B'")["f1"], expected)


def test_threads_blocks_and_feature_names_change_nothing(table, run, monkeypatch):
    monkeypatch.setattr(modality, "BLOCK_ROWS", 97)
    renamed = table[table.columns[::-1]].rename(
        columns=lambda name: name if name in ("truth", "batch") else f"{name}_TotalSeqB"
    )
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    for threads in (1, 3):
        assert_frame_equal(
            Trained(cells_of(renamed), HIERARCHY, threads=threads).columns, run.columns, check_exact=True
        )
    assert (np.random.get_state()[1] == state).all()  # noqa: NPY002
    assert not Trained(cells_of(table), HIERARCHY, seed=1).columns["_prob"].equals(run.columns["_prob"])


def test_editing_one_gate_leaves_the_other_branches_alone(table, run):
    edited = HIERARCHY.set_gate("CD8 T", "CD4-")
    again, elsewhere = Trained(cells_of(table), edited), run.columns["_l1"] != "T"
    assert_frame_equal(
        again.columns[["", "_prob"]][elsewhere],
        run.columns[["", "_prob"]][elsewhere],
        check_categorical=False,
    )
    model, result = refit(run.cells, run.model, run.result, edited, "T", options={"trees": 10})
    assert (
        result.columns[""].tolist() == again.labels.tolist() == apply(run.cells, model).columns[""].tolist()
    )
    with pytest.raises(GateforestError, match="outside that branch, in the split of 'T'"):
        refit(run.cells, run.model, run.result, edited, "B")


def test_an_external_hold_out_touches_nothing(table):
    external, spoilt = np.arange(len(table)) % 4 == 0, table.copy()
    counts = table.select_dtypes("number").columns
    spoilt.loc[external, counts] = table.loc[external, counts[::-1]].to_numpy() * 7
    first, second = (Trained(cells_of(t), HIERARCHY, external=external) for t in (table, spoilt))
    assert_frame_equal(first.model.thresholds, second.model.thresholds)
    assert first.columns["_prob"][~external].equals(second.columns["_prob"][~external])
    assert set(first.result.roles["root"][external]) == {"external"}
    assert first.model.metrics.query("held_out == 'external'")["f1"].min() > 0.9
    assert apply(first.cells, first.model).columns[""].tolist() == first.labels.tolist()


def test_given_labels_need_no_gates(table):
    hierarchy = Hierarchy.from_dict(
        {"subsets": {"T": {"subsets": {"CD4 T": None, "CD8 T": None}}, "NK": None}}
    )
    table = table[~table["truth"].str.endswith("B")]
    labels = np.where(np.arange(len(table)) % 3, None, table["truth"])
    assert Trained(cells_of(table), hierarchy, labels=labels).accuracy > 0.97
    with pytest.raises(GateforestError, match="has no gate"):
        Trained(cells_of(table), hierarchy)


@pytest.mark.parametrize(("gone", "parent"), [("NK", "Unassigned"), ("CD8 T", "T")])
def test_a_type_that_the_hierarchy_lacks_stays_at_the_parent(table, gone, parent):
    run = Trained(cells_of(table), HIERARCHY.remove_subsets(gone))
    assert run.share(parent, gone) > 0.9
    assert run.share("fits no subset", gone, column="_status") > 0.9


def test_a_split_that_cannot_be_trained_says_why():
    gates = "subsets:\n  B: CD19+\n  T:\n    gate: CD3+\n    subsets: {x: CD19+, y: CD56+}\n"
    run = Trained(cells_of(stain({"T": 200, "B": 200})), gates)
    assert (
        run.share("T", "T")
        == run.share("untrained split", "T", column="_status")
        == run.share("T", "T", column="_best")
        == 1
    )
    assert "'T' (200 cells at stake): the split could not be trained: a subset needs 5 cells" in run.warnings


@pytest.mark.parametrize("options", [{"clean": True}, {"per_batch": True}, {"grow": False}, {"hold_out": 0}])
def test_each_option_changes_its_own_split_alone(table, run, options):
    again = Trained(cells_of(table), HIERARCHY.set_options(options, split="B"))
    assert again.accuracy > 0.96
    assert again.result.probabilities["T"].equals(run.result.probabilities["T"])
    assert not again.result.probabilities["naive B"].equals(run.result.probabilities["naive B"])


def test_tuning_settles_for_a_cheap_forest_on_an_easy_split():
    run = Trained(
        cells_of(stain({"T": 40, "B": 40})), "subsets:\n  T: CD3+\n  B: CD19+\n", options={"tune": True}
    )
    assert run.model.splits.loc[0, ["trees", "max_depth"]].tolist() == [50, "10"]
    assert run.accuracy == 1


def test_the_cap_spares_rare_classes_and_small_batches():
    labels, batches = np.repeat([0, 0, 1], [5000, 60, 30]), np.repeat([0, 1, 0], [5000, 60, 30])
    draws = np.random.default_rng(0).random(len(labels))
    kept = capped(labels, batches, draws, 300)
    assert pd.crosstab(labels[kept], batches[kept]).to_numpy().tolist() == [[210, 60], [30, 0]]
    small = batch_groups(labels, batches, draws)[1]
    assert pd.crosstab(labels[small], batches[small]).to_numpy().tolist() == [[40, 60], [30, 0]]


@pytest.mark.parametrize("below", [None, "T"])
def test_gates_on_metadata_alone_decide_their_split(below):
    data = gf.datasets.simulate(600)
    data.obs["site"] = np.resize(["gut", "blood"], data.n_obs)
    sites = {"Gut": 'meta:site == "gut"', "Blood": 'meta:site == "blood"'}
    others = {"B": "CD19+ CD3-", "Monocyte": "CD14+ CD3-", "NK": "CD56+ CD3- CD14-"}
    subsets = {**others, below: {"gate": "CD3+ CD19-", "subsets": sites}} if below else sites
    model = gf.tl.classify(data, gf.Hierarchy.from_dict({"subsets": subsets}), trees=10, verbose=False)
    labels = data.obs["celltype"].astype(str)
    reached = data.obs["celltype_l1"] == "T" if below else np.ones(data.n_obs, dtype=bool)
    assert reached.sum() > 200
    assert (labels.str.lower() == data.obs["site"])[reached].all()
    gf.tl.predict(data, model, key_added="again", verbose=False)
    assert (data.obs["again"].astype(str) == labels).all()
