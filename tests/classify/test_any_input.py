"""Random hierarchies on awkward data: a run is refused with a reason, or keeps every promise."""

import warnings

import numpy as np
import pandas as pd
import pytest
from gateforest import GateforestError, GateforestWarning, Hierarchy, Model
from gateforest.classify import apply
from pandas.testing import assert_frame_equal

from tests.classify.blood import LEVELS
from tests.tables import Trained, cells_of, stain

TERMS = [
    *(f"{marker}{sign}" for marker in ("CD3", "CD4", "CD8", "CD19", "CD27", "CD56") for sign in "++-"),
    *("CD56++", "not CD3++", "CD4 > 2", "rna:G0+", "rna:G1-", "rna:G2++", "shape:area+", "shape:area < 3"),
    *("first(CD20+, rna:G0+)", "optional(CD99-) CD5+", "(CD4+ | CD8+)", "atleast(2, CD3+, CD5+, rna:G1+)"),
    'meta:batch != "0"',
]


def random_subsets(rng, name="", depth=0):
    subsets = {}
    for i in range(rng.integers(1, 4)):
        subset = {"gate": " ".join(rng.choice(TERMS, rng.integers(1, 3)))}
        if depth < 2 and rng.random() < 0.4:
            choices = [
                {},
                {},
                {"method": "gate"},
                {"clean": True},
                {"per_batch": True},
                {"modalities": "rna"},
            ]
            subset |= {
                "subsets": random_subsets(rng, f"{name}{i}.", depth + 1),
                "options": rng.choice(choices),
            }
        subsets[f"s{name}{i}"] = subset
    return subsets


def random_cells(rng):
    tables = []
    for batch in range(rng.integers(1, 5)):
        sizes = dict(
            zip(LEVELS, rng.multinomial(rng.choice([1, 12, 45, 300]), rng.dirichlet([0.5] * 5)), strict=True)
        )
        depth = rng.choice([0.02, 1, 30])
        table = stain(sizes, LEVELS, background=10 * depth, strength=depth, batch=str(batch), seed=batch)
        if rng.random() < 0.3:
            table[rng.choice(["CD4", "CD20", "CD3"])] = rng.choice([0, 7])
        tables.append(table)
    table = pd.concat(tables, ignore_index=True)
    kind = pd.factorize(table["truth"])[0]
    rna = pd.DataFrame(rng.poisson(0.05 + 3 * (kind[:, None] == np.arange(8) % 5))).add_prefix("G")
    table.loc[rng.random(len(table)) < rng.choice([0, 0.1]), table.select_dtypes("number").columns] = 0
    return cells_of(
        table, rna=rna, shape=pd.DataFrame({"area": rng.normal(3 * (kind % 2), rng.choice([0, 1]))})
    )


@pytest.mark.parametrize("seed", range(15))
def test_a_run_is_refused_or_keeps_its_promises(seed):
    rng = np.random.default_rng(seed)
    cells, hierarchy = random_cells(rng), Hierarchy.from_dict({"subsets": random_subsets(rng)})
    if rng.random() < 0.3:
        hierarchy = hierarchy.set_thresholds("CD3", np.sort(rng.uniform(-1, 6, 2)).tolist())
    try:
        run = Trained(cells, hierarchy, options={"trees": 3})
    except GateforestError as error:
        assert "at least 50 cells" in str(error)
        return
    columns = run.columns
    assert columns["_prob"].isna().equals(columns[""] == "Unassigned")
    assert columns["_prob"].dropna().between(0, 1 + 1e-6).all()
    leaves = [subset.name for subset in hierarchy.subsets if not subset.children]
    assert (columns["_status"] == "leaf").equals(columns[""].isin(leaves))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", GateforestWarning)
        assert_frame_equal(apply(cells, Model.from_form(run.model.to_form())).columns, columns)
