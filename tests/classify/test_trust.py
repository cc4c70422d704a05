import gateforest as gf
import numpy as np
import pandas as pd
import pytest
from gateforest.classify.trust import findings

from benchmarks import tasks
from benchmarks import trust as benchmark
from tests.classify.blood import HIERARCHY, LEVELS, blood
from tests.tables import Trained, cells_of, stain


def verdicts(run):
    return run.model.trust.set_index(["subset", "batch"])["verdict"]


def test_clean_cells_are_sound_in_every_batch_and_nothing_is_said(run):
    trust = run.model.trust
    assert list(trust) == ["subset", "batch", "cells", "verdict", "reason", "advice"]
    assert len(trust) == 2 * len(HIERARCHY.subsets)
    assert set(trust["verdict"]) == {"sound"}
    assert run.warnings == ""
    counted = pd.crosstab(run.labels, run.cells.metadata["batch"].to_numpy())
    assert trust.query("subset == 'NK'")["cells"].tolist() == counted.loc["NK"].tolist()


def test_a_subset_that_vanishes_from_a_batch_is_a_warning_and_absent_only_if_its_cells_are_gone():
    gone = blood(batch="b", seed=1).query("truth != 'NK'")
    run = Trained(cells_of(blood(), gone), HIERARCHY)
    assert verdicts(run)["NK"].tolist() == ["sound", "absent"]
    assert "'NK' in 'b'" in run.warnings

    unstained = blood(batch="b", seed=1).assign(
        CD56=lambda own: np.random.default_rng(0).poisson(10, len(own))
    )
    run = Trained(cells_of(blood(), unstained), HIERARCHY)
    assert verdicts(run)["NK"].tolist() == ["sound", "doubtful"]
    assert "'NK' in 'b'" in run.warnings and "CD56" in run.warnings


def test_a_faint_marker_is_named_with_its_subset_and_batch():
    faint = LEVELS | {"memory B": LEVELS["memory B"] | {"CD27": 6}}
    second = stain(dict(zip(LEVELS, (250, 150, 120, 120, 100), strict=True)), faint, batch="b", seed=1)
    trust = Trained(cells_of(blood(), second), HIERARCHY).model.trust
    flagged = trust[trust["verdict"] != "sound"]
    assert set(flagged["batch"]) == {"b"}
    row = flagged.set_index("subset").loc["memory B"]
    assert "CD27" in row["reason"] + row["advice"]


def test_an_unmeasured_marker_is_one_finding_that_names_it_and_the_batch():
    run = Trained(cells_of(blood(), blood(batch="b", seed=1).drop(columns="CD27")), HIERARCHY)
    (message,) = findings(run.model.tables["trust"], HIERARCHY)["message"]
    assert "'B' in 'b'" in message and "'CD27' is unmeasured" in message
    assert message in run.warnings


def test_findings_come_in_the_order_of_the_cells_at_stake():
    run = Trained(cells_of(blood(), blood(batch="b", seed=1).drop(columns=["CD27", "CD4"])), HIERARCHY)
    found = findings(run.model.tables["trust"], HIERARCHY)
    assert found["node"].tolist()[:2] == ["T", "B"]


def test_the_table_is_saved_with_the_model(run, tmp_path):
    run.model.save(tmp_path / "model")
    pd.testing.assert_frame_equal(gf.Model.load(tmp_path / "model").trust, run.model.trust)


def test_on_real_cells_poor_labels_are_flagged_and_good_ones_are_not(real_data):
    shares = benchmark.shares(pd.concat(benchmark.of_task(task, []) for task in ("teaseq", "hao", "sorted")))
    assert shares["of those flagged"] >= 0.8
    assert shares["of these flagged"] <= 0.2


def with_echoes(**arguments):
    """Each lineage has further antibodies, which no gate names."""
    levels = {name: own | {f"{name[-1]}{i}": 100 for i in range(3)} for name, own in LEVELS.items()}
    return stain(dict(zip(LEVELS, (250, 150, 120, 80, 100), strict=True)), levels, **arguments)


def test_subsets_whose_antibodies_are_swapped_in_one_batch_are_doubtful_there():
    swapped = with_echoes(batch="c", seed=2).rename(columns={"CD19": "CD56", "CD56": "CD19"})
    run = Trained(cells_of(with_echoes(), with_echoes(batch="b", seed=1), swapped), HIERARCHY)
    assert run.share("B", "NK", "c", "_gated") + run.share("naive B", "NK", "c", "_gated") > 0.8
    assert verdicts(run)[["B", "NK"]].unstack().to_numpy().tolist() == [["sound", "sound", "doubtful"]] * 2
    assert set(verdicts(run)["T"]) == {"sound"}


def test_a_subset_that_takes_in_a_doubtful_siblings_cells_is_doubtful():
    faint = LEVELS | {"memory B": LEVELS["memory B"] | {"CD27": 6}}
    second = stain(dict(zip(LEVELS, (250, 150, 120, 120, 100), strict=True)), faint, batch="b", seed=1)
    run = Trained(cells_of(blood(), second), HIERARCHY)
    assert run.share("naive B", "memory B", "b") > 0.15
    assert verdicts(run)["naive B"].tolist() == ["sound", "doubtful"]


def test_given_labels_are_tested_by_the_gates_and_without_gates_are_not_sound():
    cells, truth = cells_of(blood()), blood()["truth"].to_numpy()
    assert set(verdicts(Trained(cells, HIERARCHY, labels=truth))) == {"sound"}
    exchanged = pd.Series(truth).replace({"CD4 T": "CD8 T", "CD8 T": "CD4 T"}).to_numpy()
    wrong = verdicts(Trained(cells, HIERARCHY, labels=exchanged))
    assert set(wrong.index[wrong != "sound"].get_level_values(0)) == {"CD4 T", "CD8 T"}
    gateless = gf.Hierarchy.from_dict({"subsets": dict.fromkeys(LEVELS)})
    assert set(verdicts(Trained(cells, gateless, labels=truth))) == {"doubtful"}


def test_a_subset_that_loses_its_gates_cells_is_the_first_finding():
    truth = blood()["truth"].replace({"NK": "naive B"}).to_numpy()
    run = Trained(cells_of(blood().assign(CD27=0)), HIERARCHY, labels=truth)
    first = findings(run.model.tables["trust"], HIERARCHY)["message"][0]
    assert first.startswith("'NK'") and "but none got the label. Most went to 'B'" in first


@pytest.mark.filterwarnings("ignore::gateforest.GateforestWarning")
def test_the_verdicts_of_an_object_are_about_its_own_cells():
    data, new = gf.datasets.simulate(800), gf.datasets.simulate(400, batches=1, seed=3)
    model = gf.tl.classify(data, gf.datasets.hierarchy(), trees=10, verbose=False)
    pd.testing.assert_frame_equal(gf.get.trust(data), model.trust)
    new.obs["batch"] = "new"
    gf.tl.predict(new, model, verbose=False)
    part = data[data.obs["batch"] == "batch2"][:200].copy()
    for cells, batch in ((new, "new"), (part, "batch2")):
        trust = gf.get.trust(cells).set_index("subset")
        assert set(trust["batch"]) == {batch}
        assert trust["cells"]["T"] == (cells.obs["celltype_l1"] == "T").sum()


@pytest.mark.filterwarnings("ignore::gateforest.GateforestWarning")
def test_nuclei_whose_cd8_cells_pass_for_cd4_give_no_sound_cd4_t(real_data):
    data = tasks.read_folder("pbmc10k")[::2]
    data = data[:, data.var["feature_types"] == tasks.GENE].copy()
    kept = np.repeat(np.minimum(100 / np.ravel(data.X.sum(axis=1)), 1), np.diff(data.X.indptr))
    data.X.data = np.random.default_rng(0).binomial(data.X.data.astype(int), kept).astype(np.float32)
    trust = gf.tl.classify(data, "pbmc", trees=20, verbose=False).trust.set_index("subset")
    is_cd8 = data.obs["reference"].astype(str).str.startswith("CD8")
    assert np.mean(data.obs["celltype_l2"][is_cd8] == "CD4 T") < 1 / 3 or trust["verdict"]["CD4 T"] != "sound"
    said = " ".join(trust["reason"] + trust["advice"])
    assert "dead" not in said and "optional(" not in said
