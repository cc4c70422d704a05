import numpy as np
import pandas as pd
import pytest
from gateforest import GateforestError, Hierarchy
from gateforest.classify.registration import register

from tests.tables import GATES, Trained, cells_of, stain

SIZES = {"T": 300, "B": 200, "NK": 100}
BY_GATE = {"method": "gate"}


@pytest.fixture(scope="module")
def table():
    return pd.concat([stain(SIZES), stain(SIZES, background=30, batch="b", seed=1)], ignore_index=True)


@pytest.mark.parametrize(
    ("scale", "numbers"),
    [("registered", [1.1, 2.9]), ("log1p", [2.6, 5.9]), ("asis", [12, 400]), ("cp1k", [3, 6.3])],
)
def test_thresholds_gate_exactly_on_their_scale(table, scale, numbers):
    cells, counts = cells_of(table), table.select_dtypes("number")
    values = {
        "registered": register(cells).dense(np.arange(len(table)))[:, 0],
        "log1p": np.log1p(counts["CD3"]),
        "asis": counts["CD3"],
        "cp1k": np.log1p(1e3 * counts["CD3"] / counts.sum(axis=1)),
    }[scale]
    text = f"subsets:\n  high: CD3+\n  low: CD3-\nscale: {scale}\nthresholds:\n  CD3: {numbers}\n"
    run = Trained(cells, text, options=BY_GATE)
    expected = np.select([values >= numbers[1], values <= numbers[0]], ["high", "low"], "Unassigned")
    assert run.labels.tolist() == run.columns["_gated"].tolist() == expected.tolist()
    assert set(run.columns["_status"][expected == "Unassigned"]) == {"doubt"}


def test_the_most_specific_threshold_wins(table):
    text = """
    subsets:
      B: CD19+ CD5-
      rest:
        gate: CD19-
        thresholds: {CD5: {default: [1.3, 2.3], batches: {a: [1.4, 2.4]}}}
        subsets: {T: CD5+, NK: CD5-}
    thresholds:
      CD5: {default: [1.1, 2.1], batches: {b: [1.2, 2.2]}}
    """.replace("\n    ", "\n")
    thresholds = Trained(cells_of(table), text).model.thresholds
    assert thresholds.query("marker == 'CD5'")["negative"].tolist() == [1.1, 1.2, 1.4, 1.3]
    assert set(thresholds.query("marker == 'CD19'")["source"]) == {"automatic"}


def test_automatic_thresholds_can_be_pasted_into_the_hierarchy(table):
    first, hierarchy = Trained(cells_of(table)), Hierarchy.from_text(GATES)
    for row in first.model.thresholds.itertuples():
        hierarchy = hierarchy.set_thresholds(row.marker, (row.negative, row.positive), batch=row.batch)
    assert Trained(cells_of(table), hierarchy).columns["_gated"].equals(first.columns["_gated"])


def test_metadata_binds_the_forest_too(table):
    tissue = np.where(np.arange(len(table)) % 2, "blood", "lung")
    gates = 'subsets:\n  blood T: CD3+ meta:tissue == "blood"\n  B: CD19+ CD3-\n'
    run = Trained(cells_of(table.assign(tissue=tissue)), gates)
    assert set(tissue[run.labels == "blood T"]) == {"blood"}
    assert np.mean(run.labels[(table["truth"] == "T") & (tissue == "blood")] == "blood T") > 0.97
    run = Trained(run.cells, gates + '  lung T: CD3+ meta:tissue == "lung"\n')
    assert np.mean((run.labels == np.char.add(tissue, " T"))[table["truth"] == "T"]) > 0.95


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("subsets:\n  B: CD91+\n", r"'B' \(line 2\): No antibody matches 'CD91'. The closest are .*'CD19'"),
        ("subsets:\n  B: first(CD91+, rna:CD19+)\n", "No antibody matches 'CD91'"),
        ("subsets:\n  B: CD19+ meta:tisue == 1\n", "no metadata column 'tisue'"),
        ("subsets:\n  B: CD19+ meta:truth > 1\n", "Put text in quotes"),
        (
            "subsets:\n  B: CD19+ optional(CD3-)\nmarkers: {CD3: CD3-x}\n",
            "markers: No antibody matches 'CD3-x'",
        ),
        (GATES + "thresholds:\n  CD3: {batches: {c: [1, 2]}}\n", "the batch 'c'"),
    ],
)
def test_a_hierarchy_that_does_not_fit_the_data_says_where(table, text, message):
    with pytest.raises(GateforestError, match=message):
        Trained(cells_of(table), text)


def test_two_clones_need_a_choice_which_may_differ_by_batch(table):
    cloned = table.rename(columns={"CD3": "CD3-1", "CD5": "CD3-2"})
    with pytest.raises(GateforestError, match=r"(?s)'CD3-1', 'CD3-2'.*markers: \{CD3: \"CD3-1\"\}"):
        Trained(cells_of(cloned))
    run = Trained(cells_of(cloned), GATES + "markers:\n  CD3: {default: CD3-1, batches: {b: CD3-2}}\n")
    assert run.model.matches.query("marker == 'CD3'")["feature"].tolist() == ["CD3-1", "CD3-2"]
    assert run.accuracy > 0.98
