import dataclasses
import json

import gateforest as gf
import numpy as np
import pytest
import scipy.sparse as sp
from gateforest.io.scverse.creation import as_mudata
from gateforest.reference.graph.anchors import integrate
from gateforest.reference.graph.components import Components
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from tests.entry_points.running import LINEAGES, classify


def build(data, labels="truth", **options):
    return gf.tl.build_reference(data, labels, verbose=False, **options)


def predictable(values, labels):
    return cross_val_score(KNeighborsClassifier(10), values, np.asarray(labels), cv=3).mean()


def test_supervised_components_are_the_leading_eigenvectors():
    random = np.random.default_rng(0)
    values, edges = random.normal(size=(80, 12)).astype(np.float32), random.random((80, 80))
    kernel, centring = edges + edges.T, np.eye(80) - 1 / 80
    expected = np.linalg.eigh(values.T @ centring @ kernel @ centring @ values)[1][:, :-4:-1]
    found = Components.supervised(values, np.ones(12), 3, sp.csr_matrix(kernel)).loadings
    np.testing.assert_allclose(np.abs(found.T @ expected), np.eye(3), atol=1e-3)


def test_integration_removes_a_shift_and_keeps_a_type_of_one_batch_apart():
    random = np.random.default_rng(0)
    batch = np.repeat([0, 1], [600, 400])
    types = random.integers(3 + batch)
    values = 8 * np.eye(15)[types] + 5 * np.eye(15)[-1] * batch[:, None] + random.normal(size=(1000, 15))
    joined = integrate(values.astype(np.float32), batch)
    assert predictable(values[types < 3], batch[types < 3]) > 0.95
    assert predictable(joined[types < 3], batch[types < 3]) < 0.7
    assert predictable(joined, types) > 0.99


def test_sorted_samples_are_not_merged():
    random = np.random.default_rng(0)
    batch = np.repeat([0, 1], [400, 200])
    values = (8 * np.eye(15)[batch] + random.normal(size=(600, 15))).astype(np.float32)
    np.testing.assert_array_equal(integrate(values, batch), values)
    # Related types pass for one with a batch effect, until their labels tell them apart.
    values[:200, 2] += 30
    assert predictable(integrate(values, batch)[200:], batch[200:]) < 0.9
    np.testing.assert_array_equal(integrate(values, batch, kinds=batch + 1), values)


def test_a_reference_mixes_its_batches_and_separates_its_types(labelled, reference):
    assert predictable(reference.umap, labelled.obs["truth"]) > 0.9
    for values in (reference.umap, reference.embedding, reference.protein):
        assert predictable(values, labelled.obs["batch"]) < 0.8
    assert list(reference.cells["label"]) == list(labelled.obs["truth"])
    assert not any("IgG" in name for name in reference.antibodies)


def test_one_reference_is_one_file_whatever_the_threads(labelled, reference, tmp_path):
    reference.save(tmp_path / "one")
    build(labelled, hierarchy=gf.datasets.hierarchy(), threads=3).save(tmp_path / "two")
    gf.Reference.load(tmp_path / "one").save(tmp_path / "three")
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1


def test_the_hierarchy_comes_from_the_run_and_a_layout_can_be_kept(labelled):
    data = labelled[::3].copy()
    model = classify(data, LINEAGES)
    data.obsm["X_mine"] = np.arange(800.0).reshape(400, 2)
    reference = build(data, "celltype", umap="X_mine")
    assert reference.hierarchy.to_text() == model.hierarchy.to_text()
    np.testing.assert_array_equal(reference.umap, data.obsm["X_mine"])
    for other, path in ((model, gf.Reference), (reference, gf.Model)):
        with pytest.raises(gf.GateforestError, match="is needed here"):
            path.from_form(other.to_form())


def test_a_small_reference_gives_no_wild_labels(labelled, query):
    gf.tl.map_query(query, build(labelled[:100]), verbose=False)
    assert (query.obs["predicted_truth_best"].astype(str) == query.obs["truth"].astype(str)).mean() > 0.6


def test_genes_alone_and_two_labels_make_a_reference(labelled, query):
    data = labelled[::3].copy()
    data.obs["is B"] = data.obs["truth"] == "B"
    gf.tl.map_query(query, build(data, "is B", adt=False), verbose=False)
    assert ((query.obs["predicted_is B"] == "True") == (query.obs["truth"] == "B")).mean() > 0.98
    assert "predicted_protein" not in query.obsm


def test_an_antibody_of_one_batch_is_imputed_from_that_batch(labelled, measured, query):
    protein = labelled["prot"].copy()
    protein.X[(labelled.obs["batch"] == "batch2").to_numpy(), protein.var_names.get_loc("CD19")] = np.nan
    reference = build(as_mudata({"rna": labelled["rna"], "prot": protein}, labelled.obs))
    gf.tl.map_query(query, reference, verbose=False)
    imputed, is_b = query.obsm["predicted_protein"]["CD19"], query.obs["truth"] == "B"
    assert imputed[is_b].quantile(0.05) > imputed[~is_b].quantile(0.99)


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (40, {}, "50 or more labelled cells with genes, and there are 40"),
        (99, {"labels": "truht"}, "Did you mean 'truth'"),
        (99, {"rna": False}, "needs genes"),
        (99, {"hierarchy": gf.Hierarchy.from_text(LINEAGES)}, "'CD4 memory'.*hierarchy lacks"),
        (99, {"umap": np.ones((99, 3))}, "two coordinates"),
    ],
)
def test_mistakes_are_named(labelled, cells, options, message):
    with pytest.raises(gf.GateforestError, match=message):
        build(labelled[:cells], **options)


def test_damaged_and_newer_references_are_refused(reference, tmp_path):
    form = reference.to_form()
    for changed, message in (
        (form | {"umap": form["umap"] + 1}, "checksum"),
        (form | {"manifest": json.dumps(json.loads(form["manifest"]) | {"format": 2})}, "newer gateforest"),
        (dataclasses.replace(reference, groups=reference.groups + 999).to_form(), "its indices"),
    ):
        with pytest.raises(gf.GateforestError, match=message):
            gf.Reference.from_form(changed)
    reference.save(file := tmp_path / "reference")
    file.write_bytes(file.read_bytes()[:5000])
    with pytest.raises(gf.GateforestError, match="not a gateforest reference, or it is truncated"):
        gf.Reference.load(file)
