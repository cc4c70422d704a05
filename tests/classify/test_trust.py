import gateforest as gf
import numpy as np
import pandas as pd
from gateforest.classify.trust import findings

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
