"""What batches take from each other, and from a saved model."""

import numpy as np
from gateforest import Hierarchy
from gateforest.classify.gating import reading
from gateforest.classify.prediction import restart, split_gates

from tests.tables import GATES, Trained, cells_of, stain


def test_small_batches_are_read_together_beside_a_larger_one():
    small = [stain({"T": 14, "B": 4, "NK": 2}, seed=seed, batch=f"small {seed}") for seed in range(12)]
    run = Trained(cells_of(stain({"T": 26, "B": 8}, batch="large", seed=99), *small))
    assert run.share("NK", "NK") > 0.9


def test_min_cells_counts_the_cells_of_the_data_and_not_those_of_the_readers_sample(monkeypatch):
    monkeypatch.setattr(reading, "SAMPLE_CELLS", 1500)
    cells = cells_of(stain({"T": 6000, "B": 3000, "NK": 200}))
    assert Trained(cells, options={"min_cells": 100}).share("NK", "NK") > 0.9
    assert Trained(cells, options={"min_cells": 800}).share("NK", "NK") == 0


def test_a_borrowed_threshold_gives_way_to_one_that_a_lower_split_measures():
    levels = {
        "naive B": {"CD19": 400},
        "memory B": {"CD19": 400, "CD27": 3000},
        "naive T": {"CD3": 400, "CD4": 400, "CD27": 100},
        "effector T": {"CD3": 400, "CD4": 400},
    }
    gates = """subsets:
      B: {gate: CD19+ CD3-, subsets: {naive B: CD27-, memory B: CD27+}}
      T: {gate: CD3+ CD19-, subsets: {CD4 T: {gate: CD4+, subsets: {naive T: CD27+, effector T: CD27-}}}}
    """
    t_cells = stain({"naive T": 400, "effector T": 300}, levels, batch="sorted", seed=1)
    run = Trained(cells_of(stain(dict.fromkeys(levels, 200), levels), t_cells), gates)
    assert run.share("naive T", "naive T", "sorted", "_gated") > 0.9


def test_a_threshold_set_by_hand_in_a_training_batch_does_not_reach_new_data():
    sizes = {"T": 300, "B": 200, "NK": 100}
    cells = cells_of(stain(sizes), stain(sizes, batch="b", seed=1))
    new = cells_of(stain(sizes, batch="new", seed=2))
    thresholds = []
    for numbers in ((1.5, 1.6), (40, 50)):
        hierarchy = Hierarchy.from_text(GATES).set_thresholds("CD56", numbers, batch="a")
        model = Trained(cells, hierarchy).model
        cuts = split_gates(restart(new, model), model, hierarchy.root, np.arange(len(new))).cuts
        thresholds.append([cut.centre for cut in cuts.values()])
    np.testing.assert_allclose(*thresholds, atol=1e-4)
