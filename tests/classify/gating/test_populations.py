"""Which subsets are there, and which cells are theirs."""

import numpy as np
import pandas as pd
import pytest
from gateforest import Hierarchy
from gateforest.classify.gating import reading

from tests.classify.blood import HIERARCHY, LEVELS, blood
from tests.tables import LINEAGES, Trained, cells_of, stain

FILLER = [f"other{i}" for i in range(8)]
KINDS = {"T": {"CD3": 400}, "myeloid": {"CD11c": 400, "CD123": 60}, "pDC": {"CD123": 900}}
MEMORY = "subsets:\n  naive: CD45RA+ CD45RO-\n  memory: CD45RO+ CD45RA-\n"


def with_companions(levels, count=12):
    return {name: own | {f"{name}{i}": 60 for i in range(count)} for name, own in levels.items()}


@pytest.mark.parametrize("subset", LEVELS)
def test_a_subset_on_its_own_takes_no_other_leaf(subset):
    run = Trained(cells_of(stain({subset: 400}, LEVELS)), HIERARCHY)
    assert np.mean((run.columns["_status"] == "leaf") & (run.labels != subset)) < 0.01


@pytest.mark.parametrize("subset", LEVELS)
def test_a_dimmer_sorted_batch_is_labelled_by_what_the_other_shows(subset):
    alone = stain({subset: 150}, LEVELS, background=5, strength=0.5, batch="sorted", seed=1)
    assert Trained(cells_of(blood(), alone), HIERARCHY).share(subset, subset, "sorted") > 0.9


def test_a_batch_sorted_on_a_marker_may_hold_several_lineages():
    kinds = {
        f"{lineage} {age}": {lineage: 400, "CD45RA" if age == "naive" else "CD45RO": 400}
        for lineage in ("CD4", "CD8")
        for age in ("naive", "memory")
    }
    naive = stain({"CD4 naive": 300, "CD8 naive": 150}, kinds, batch="sorted", seed=1, extra=FILLER)
    below = "subsets: {{{0} naive: CD45RA+, {0} memory: CD45RA-}}"
    gates = "".join(f"  {name}: {{gate: {name}+, {below.format(name)}}}\n" for name in ("CD4", "CD8"))
    run = Trained(
        cells_of(stain(dict.fromkeys(kinds, 200), kinds, extra=FILLER), naive), "subsets:\n" + gates
    )
    assert run.accuracy > 0.97


def test_the_tail_of_a_sorted_subset_is_not_its_sibling():
    rng = np.random.default_rng(0)
    way = rng.beta(1.2, 5, 800)  # of the way from memory to naive
    table = stain({"memory": 800}, {"memory": {"CD3": 600}}, extra=FILLER)
    table["CD45RA"], table["CD45RO"] = (rng.poisson(10 * 40**share) for share in (way, 1 - way))
    assert Trained(cells_of(table), MEMORY).share("naive", "memory") < 0.02


def test_a_marker_too_faint_for_one_cell_is_read_with_the_rest_of_the_panel():
    levels = with_companions(LINEAGES | {"B": {"CD19": 7}})
    table = stain({"T": 600, "B": 300, "NK": 200}, levels)
    assert np.mean(table["CD19"][table["truth"] == "B"] < table["CD19"].quantile(0.75)) > 0.3
    assert Trained(cells_of(table)).accuracy > 0.97


def test_a_large_missing_type_is_not_named_for_a_trace_of_a_marker():
    levels = LINEAGES | {"blast": {"CD34": 300, "CD3": 2}}
    run = Trained(cells_of(stain({"blast": 900, "B": 200, "NK": 100}, levels, extra=FILLER)))
    assert run.share("Unassigned", "blast") > 0.97
    assert run.share("B", "B") > 0.97


def test_a_dim_neighbour_does_not_join_a_rare_bright_subset():
    rng, table = np.random.default_rng(0), stain({"T": 1500, "myeloid": 1500, "pDC": 60}, KINDS, extra=FILLER)
    young = np.arange(1500, 1700)  # CD11c comes on late, and CD123 is dim throughout
    table.loc[young, "CD11c"] = rng.poisson(10 * 40 ** rng.uniform(0.3, 0.8, len(young)))
    gates = "subsets:\n  T: CD3+\n  myeloid: CD11c+ CD3-\n  pDC: CD123+ CD11c- CD3-\n"
    run = Trained(cells_of(table), gates)
    assert np.mean(run.labels[young] == "pDC") < 0.05
    assert run.share("pDC", "pDC") > 0.95


def test_a_parent_too_small_for_any_population_is_no_crash():
    table = stain({"T": 300, "B": 2, "NK": 2})
    gates = "subsets:\n  T: CD3+\n  rest: {gate: CD3-, subsets: {B: CD19+, NK: CD56+}}\n"
    assert Trained(cells_of(table), gates, options={"min_cells": 2}).share("T", "T") > 0.98


def test_a_subset_that_is_not_there_is_named_in_a_warning_and_gets_no_cells():
    run = Trained(cells_of(stain({"T": 1500, "B": 700}, extra=FILLER)))
    assert "NK" not in run.labels
    assert "'NK'" in run.warnings


def test_a_threshold_lies_in_the_valley_above_a_broad_negative_population():
    rng, table = np.random.default_rng(0), stain({"T": 500, "B": 300}, extra=FILLER)
    level = np.r_[
        rng.normal(4.6, 0.7, 350).clip(max=5.8), rng.normal(7.6, 0.25, 150), rng.normal(2.5, 0.3, 300)
    ]
    table["CD45RA"] = rng.poisson(np.exp(level))
    gates = "subsets:\n  B: CD19+\n  T: {gate: CD3+, subsets: {memory: CD45RA-, naive: CD45RA+}}\n"
    assert (
        np.mean(Trained(cells_of(table), gates).labels[:500] == np.repeat(["memory", "naive"], [350, 150]))
        > 0.98
    )


def test_a_rare_subset_is_found_though_the_model_sees_a_sample(monkeypatch):
    monkeypatch.setattr(reading, "SAMPLE_CELLS", 1500)
    assert Trained(cells_of(stain({"T": 9000, "NK": 12, "B": 6000}))).share("NK", "NK") > 0.9


def test_a_dead_antibody_costs_only_the_subset_that_needs_it():
    gates = Hierarchy.from_text("subsets:\n  T: CD3+ CD56-\n  B: CD19+ CD3-\n  NK: CD56+ CD3- CD19-\n")
    run = Trained(cells_of(stain({"T": 400, "B": 300, "NK": 200}).assign(CD56=0)), gates)
    assert min(run.share("T", "T"), run.share("B", "B"), run.share("Unassigned", "NK")) > 0.98
    assert "All zero or constant: 'CD56'" in run.warnings


def test_cells_that_express_a_gene_are_not_negative_for_it():
    table = stain({"T": 400, "NK": 200, "NKT": 150}, LINEAGES | {"NKT": LINEAGES["NK"]}).drop(columns="CD3")
    is_t = (table["truth"] != "NK").to_numpy()[:, None]
    means = np.c_[np.where(is_t, [1.0] * 16, 0.02), np.full((750, 20), 20)]
    rna = pd.DataFrame(np.random.default_rng(0).poisson(means)).add_prefix("G").rename(columns={"G0": "CD3D"})
    run = Trained(cells_of(table, rna=rna), "subsets:\n  T: CD5+ CD56-\n  NK: CD56+ rna:CD3D-\n")
    assert np.mean(rna["CD3D"][600:] == 0) > 0.25
    assert run.share("NK", "NKT") < 0.05
    assert run.share("NK", "NK") > 0.95


def test_genes_that_leak_from_neighbouring_cells_leave_no_type_unlabelled():
    rng, kinds = np.random.default_rng(0), np.repeat([0, 1, 2], [1500, 600, 600])
    programs = np.kron(np.eye(3), np.full(12, 12.0))
    neighbours = rng.integers(3, size=len(kinds))  # as in tissue, where an outline takes in a part of one
    means = programs[kinds] + rng.uniform(0, 0.3, (len(kinds), 1)) * programs[neighbours] + 0.05
    rna = pd.DataFrame(rng.poisson(means)).add_prefix("G")
    gates = "subsets:\n  a: G0+ G12- G24-\n  b: G12+ G0- G24-\n  c: G24+ G0- G12-\n"
    table = pd.DataFrame({"truth": np.array(list("abc"))[kinds], "batch": "a"})
    assert Trained(cells_of(table, rna=rna), gates).accuracy > 0.9
