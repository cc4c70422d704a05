import gateforest as gf
import numpy as np
import pandas as pd
import pytest
from gateforest import diagnostics
from matplotlib.colors import to_rgb
from scipy.spatial.distance import pdist, squareform
from scipy.stats import binomtest


def test_gates_are_counted_as_the_model_counted_them(view):
    columns = ["node", "subset", "batch", "parent", "gated", "overlap"]
    counts = diagnostics.gate_counts(view)[columns]
    assert counts.values.tolist() == view.model.gate_counts[columns].values.tolist()


def test_a_subset_of_the_cells_keeps_the_trained_thresholds(labelled, view):
    part = gf.tl.inspect(labelled[(labelled.obs["celltype_l1"] == "T").to_numpy()].copy())
    pair = (diagnostics.thresholds(v).sort_values(["node", "marker", "batch"]) for v in (part, view))
    pd.testing.assert_frame_equal(*(table.reset_index(drop=True) for table in pair))


def test_another_batch_column_than_the_runs_is_refused(labelled):
    with pytest.raises(gf.GateforestError, match="Give the `batch`"):
        gf.tl.inspect(labelled, batch=False)


def test_confusion_gives_the_models_recall(view):
    right = diagnostics.confusion(view).query("truth == label").set_index("truth")["share"]
    recall = view.model.metrics.set_index("subset")["recall"].dropna()
    assert right.to_dict() == pytest.approx(recall.to_dict())


def test_confusion_with_a_column_is_a_cross_table(labelled, view):
    reference = labelled.obs["donor"].to_numpy(dtype=object)
    reference[:100] = None
    found = diagnostics.confusion(view, reference).query("cells > 0").set_index(["truth", "label"])["cells"]
    assert (
        found.to_dict() == labelled.obs[100:].groupby(["donor", "celltype"], observed=True).size().to_dict()
    )


def test_calibration_judges_only_what_the_reference_can(labelled, view):
    obs = labelled.obs
    reference = np.where(obs["celltype_l1"] == "T", "T", "B").astype(object)
    judged = obs[obs["celltype"].isin(["T", "B", "NK", "Monocyte"])]
    table = diagnostics.calibration(view, reference)
    assert table["cells"].sum() == len(judged)
    assert table["cells"] @ table["observed"] == pytest.approx(judged["celltype"].isin(["T", "B"]).sum())
    assert table["cells"] @ table["predicted"] == pytest.approx(judged["celltype_prob"].sum())
    last = table.iloc[-1]
    interval = binomtest(round(last.observed * last.cells), last.cells).proportion_ci(method="wilson")
    assert (last.low, last.high) == pytest.approx(interval, abs=1e-6)
    with pytest.raises(gf.GateforestError, match="None of the reference labels"):
        diagnostics.calibration(view, obs["donor"].to_numpy(dtype=object))


@pytest.mark.parametrize("level", [None, 1])
def test_composition_is_a_cross_table_with_its_zeros(labelled, level):
    table, obs = gf.tl.composition(labelled, "celltype_l1", level=level, of="all"), labelled.obs
    levels = obs.filter(regex=r"^celltype_l\d$").astype(object).iloc[:, :level]
    expected = {
        (sample, subset): ((obs["celltype_l1"] == sample) & (levels == subset).any(axis=1)).sum()
        for sample in obs["celltype_l1"].unique()
        for subset in levels.stack().dropna().unique()
    }
    assert table.set_index(["sample", "subset"])["cells"].to_dict() == expected
    lineages = table[table["subset"].isin(obs["celltype_l1"])]
    assert lineages.groupby("sample")["share"].sum().to_numpy() == pytest.approx(1)


def test_densities_points_and_thresholds_share_a_scale(view):
    cuts = diagnostics.thresholds(view, "root").set_index(["marker", "batch"])
    shares = diagnostics.separation(view, "root").set_index(["marker", "batch"])["positive"]
    for key, own in diagnostics.densities(view, "root").groupby(["marker", "batch"]):
        above = own["density"][own["x"] >= cuts["positive"][key]].sum() / own["density"].sum()
        assert above == pytest.approx(shares[key], abs=0.02)
    batch = view.cells.batches.names[0]
    points = diagnostics.points(view, "root", "CD3", "CD19", batch)
    assert points.query("gated == 'T'")["x"].min() > cuts["negative"]["CD3", batch]
    quadrant = diagnostics.quadrants(view, "root", "CD3", "CD19", batch).set_index(["x", "y"])["share"]
    assert quadrant["+", "-"] == pytest.approx((points["gated"] == "T").mean(), abs=0.03)


def test_registration_moves_each_peak_to_its_landmark(view):
    curves = diagnostics.registration_densities(view.run.registration, "CD3")
    marks = diagnostics.registration_landmarks(view.run.registration, "CD3")
    assert marks.query("stage == 'after'")["x"].round(6).unique().tolist() == [1, 3]
    for key, own in curves.groupby(["batch", "stage"]):
        landmarks = marks.set_index(["batch", "stage"]).sort_index().loc[key, "x"]
        assert (landmarks - own["x"][own["density"].idxmax()]).abs().min() < 0.4


def test_thirty_subsets_get_distinct_colours_related_by_lineage():
    lineages = {f"L{i}": {"gate": "A+", "subsets": {f"L{i}.{j}": "A+" for j in range(5)}} for i in range(5)}
    table = diagnostics.colours(gf.Hierarchy.from_dict({"subsets": lineages}))[:-1]
    rgb = np.array([to_rgb(colour) for colour in table["colour"]])
    assert pdist(rgb).min() > 0.1
    tints = rgb - rgb.mean(axis=1, keepdims=True)
    angles, lineage = squareform(pdist(tints, "cosine")), table["subset"].str[:2].to_numpy(dtype=object)
    related = lineage[:, None] == lineage
    assert angles[related].mean() < 0.2 * angles[~related].mean()


@pytest.mark.parametrize("name", ["pbmc", "bone-marrow", "mouse", "t-cells"])
def test_siblings_get_colours_that_can_be_told_apart(name):
    hierarchy = gf.Hierarchy.load(name)
    colours = dict(diagnostics.colours(hierarchy).to_numpy())
    for split in hierarchy.splits:
        assert pdist([to_rgb(colours[child.name]) for child in split.children]).min() > 0.2
