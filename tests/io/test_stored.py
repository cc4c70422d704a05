import anndata as ad
import dask.array as da
import gateforest as gf
import h5py
import mudata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from gateforest.cli import inputs, main
from gateforest.data.normalised import Normalised
from gateforest.io import pieces
from gateforest.io.files.writing import write_object
from gateforest.io.sources import arrays
from gateforest.io.sources.matrices import source_of
from gateforest.io.stored import annotating
from gateforest.progress import silent

from tests.io import layouts
from tests.io.layouts import to_cells

pytestmark = [
    pytest.mark.filterwarnings("ignore::gateforest.GateforestWarning"),
    pytest.mark.filterwarnings("ignore:.*([Zz]arr|Consolidated metadata):UserWarning"),
]
LINEAGES = gf.Hierarchy.from_text(
    "subsets:\n  Monocyte: CD14+ CD3-\n  B: CD19+ CD3-\n  T:\n    gate: CD3+ CD14-\n"
    "    subsets: {CD4 T: CD4+ CD8a-, CD8 T: CD8a+ CD4-}\n"
)


def classify(data, **options):
    return gf.tl.classify(data, LINEAGES, trees=5, verbose=False, **options)


def save(data, path):
    if path.suffix == ".zarr":
        with ad.settings.override(allow_write_nullable_strings=True):
            data.write_zarr(path)
    else:
        write_object(data, path)
    return path


def load(path):
    return {".zarr": ad.read_zarr, ".h5ad": ad.read_h5ad, ".h5mu": mudata.read_h5mu}[path.suffix](path)


def contents(path):
    return {file: file.read_bytes() for file in path.parent.rglob("*") if file.is_file()}


def assert_same_run(data, expected):
    np.testing.assert_array_equal(gf.get.probabilities(data), gf.get.probabilities(expected))
    for column in expected.obs.filter(regex="^celltype($|_status|_gated|_best)"):
        assert list(data.obs[column]) == list(expected.obs[column])


@pytest.fixture(scope="module")
def simulated():
    return gf.datasets.simulate(600)


@pytest.fixture(scope="module")
def expected(simulated):
    data = layouts.typed(simulated)
    classify(data)
    return data


@pytest.fixture
def data(simulated):
    return layouts.typed(simulated)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(arrays, "VALUES_A_READ", 150_000)
    monkeypatch.setattr("gateforest.data.modality.BLOCK_ROWS", 250)


@pytest.mark.parametrize("kind", ["hdf5", "gzip", "zarr", "dask"])
@pytest.mark.parametrize("dense", [False, True])
def test_any_block_equals_that_of_the_array(tmp_path, monkeypatch, kind, dense):
    monkeypatch.setattr(arrays, "VALUES_A_READ", 200)
    monkeypatch.setattr(arrays, "WORTH_SKIPPING", 15)
    monkeypatch.setattr(arrays, "WORTH_COMPILING", 0)
    rng = np.random.default_rng(0)
    values = rng.poisson(0.7, (90, 12)) * (rng.random((90, 1)) < 0.7)
    matrix = values if dense else sp.csr_matrix(values)
    if kind == "dask":
        stored = da.from_array(matrix, chunks=(25, 5), asarray=False)
    elif kind == "zarr":
        stored = gf.read_backed(save(ad.AnnData(matrix), tmp_path / "a.zarr")).X
    else:
        ad.AnnData(matrix).write_h5ad(tmp_path / "a.h5ad", compression="gzip" if kind == "gzip" else None)
        stored = gf.read_backed(tmp_path / "a.h5ad").X
    source = source_of(stored, "X")
    for size in (1, 1, 2, 5, 20, 60, 90):
        rows, columns = (np.sort(rng.choice(n, k, replace=False)) for n, k in ((90, size), (12, 4)))
        np.testing.assert_array_equal(sp.csr_matrix(source.read(rows, None)).toarray(), values[rows])
        block = sp.csr_matrix(source.read(rows, columns)).toarray()
        np.testing.assert_array_equal(block, values[np.ix_(rows, columns)])


@pytest.mark.parametrize("layout", layouts.LAYOUTS)
def test_every_layout_reads_alike_from_disk(tmp_path, layout):
    data = layout(gf.datasets.simulate(60))
    path = save(data, tmp_path / ("a.h5ad" if isinstance(data, ad.AnnData) else "a.h5mu"))
    opened = gf.read_backed(path)
    stored, rows = to_cells(opened), np.arange(60)
    for name, modality in to_cells(data).modalities.items():
        np.testing.assert_array_equal(stored.modalities[name].dense(rows), modality.dense(rows))


@pytest.mark.parametrize("name", ["a.h5ad", "a.zarr", "a.h5mu"])
def test_a_store_gains_the_results_and_loses_nothing(tmp_path, simulated, data, expected, name):
    before = layouts.copied(simulated) if name.endswith("mu") else data
    before.uns["note"] = "mine"
    path = save(before, tmp_path / name)
    model = classify(path)
    after = load(path)
    assert_same_run(after, expected)
    pd.testing.assert_frame_equal(gf.get.model(after).importances, model.importances, check_dtype=False)
    old, new = (each["rna"] if name.endswith("mu") else each for each in (before, after))
    assert (old.X != new.X).nnz == 0
    assert new.var.filter(like="celltype_importance").to_numpy().sum() > 0
    assert after.uns["note"] == "mine"
    assert list(after.obs["truth"]) == list(before.obs["truth"])
    assert list(tmp_path.iterdir()) == [path]


def test_a_rerun_drops_its_own_stale_columns(tmp_path, expected):
    path = save(expected.copy(), tmp_path / "a.h5ad")
    gf.tl.classify(path, gf.Hierarchy.from_text("subsets: {T: CD3+, B: CD19+}"), trees=2, verbose=False)
    after = load(path)
    assert set(expected.obs) - set(after.obs) == {"celltype_l2"}
    assert set(expected.var) - set(after.var) == {"celltype_importance_T"}


def test_out_leaves_the_input_as_it_was(tmp_path, data, expected):
    (tmp_path / "in").mkdir()
    path, out = save(data, tmp_path / "in" / "a.h5ad"), tmp_path / "b.h5ad"
    before, model = contents(path), gf.get.model(expected)
    gf.tl.predict(str(path), model, out=out, verbose=False)
    assert contents(path) == before
    assert_same_run(load(out), expected)
    for target, why in ((out, "exists"), (tmp_path / "b.csv", "must end"), (out / "no" / out.name, "folder")):
        with pytest.raises(gf.GateforestError, match=why):
            gf.tl.predict(path, model, out=target)


@pytest.mark.parametrize("name", ["a.h5ad", "a.zarr"])
def test_a_failed_write_changes_nothing(tmp_path, monkeypatch, data, name):
    path = save(data, tmp_path / name)
    before = contents(path)

    def fail_midway(root, *_):
        ad.io.write_elem(root["obs"], "truth", np.zeros(data.n_obs))
        root["obs"].attrs["column-order"] = ["truth"]
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(annotating, "add_run", fail_midway)
    with pytest.raises(gf.GateforestError, match="No space left"):
        annotating.write_annotated(data, "celltype", path, path)
    assert contents(path) == before


def test_a_file_that_changes_during_the_run_is_left_alone(tmp_path, data):
    path = save(data, tmp_path / "a.h5ad")
    with (
        pytest.raises(gf.GateforestError, match="changed during"),
        annotating.annotating(path, "k", None, False, silent),
    ):
        save(data[:10].copy(), tmp_path / "b.h5ad").replace(path)
    assert load(path).n_obs == 10


def test_what_cannot_be_annotated_is_refused(tmp_path, data):
    path = save(data, tmp_path / "a.h5ad")
    (tmp_path / "cut.h5ad").write_bytes(path.read_bytes()[:5000])
    h5py.File(tmp_path / "other.h5ad", "w").close()
    path.chmod(0o444)
    for name, why in (
        ("a.h5ad", "read-only"),
        ("cut.h5ad", "complete"),
        ("other.h5ad", "not an AnnData"),
        ("absent.h5ad", "no file"),
        ("", "gf.read"),
    ):
        with pytest.raises(gf.GateforestError, match=why):
            classify(tmp_path / name)
    with pytest.raises(gf.GateforestError, match="given as a path"):
        classify(data, out=tmp_path / "b.h5ad")


def test_a_backed_object_keeps_the_results_in_memory(tmp_path, monkeypatch, data, expected):
    monkeypatch.setattr(pieces, "MOST_HELD", 0)
    path = save(data, tmp_path / "a.h5ad")
    before, backed = contents(path), ad.read_h5ad(path, backed="r")
    with pytest.raises(gf.GateforestError, match="subset of a backed"):
        classify(backed[:300])
    classify(backed)
    backed.file.close()
    assert_same_run(backed, expected)
    assert contents(path) == before


def test_dask_arrays_give_the_same_labels(data, expected):
    data.X = da.from_array(data.X, chunks=(170, -1), asarray=False)
    classify(data)
    assert isinstance(data.X, da.Array)
    assert_same_run(data, expected)


def test_scattered_gaps_in_another_modality_stay_gaps(simulated):
    rng = np.random.default_rng(0)
    values = np.where(rng.random((600, 12)) < 0.4, np.nan, rng.random((600, 12))).astype(np.float32)
    data = layouts.in_obsm(simulated)
    data.obsm["shape"] = pd.DataFrame(values, index=data.obs_names).add_prefix("size")
    read = Normalised(to_cells(data, further=["shape"]))
    np.testing.assert_array_equal(read.read("shape", np.arange(600)), values)
    np.testing.assert_array_equal(read.read_sparse("shape", np.arange(600)).toarray(), np.nan_to_num(values))
    np.testing.assert_allclose(read.totals("shape"), np.nansum(values, axis=1), rtol=1e-6)


def test_missing_values_on_disk_are_unmeasured(tmp_path, data):
    values = data.X.toarray()
    values[:200, -1] = values[400:, 3] = np.nan
    data.X = sp.csr_matrix(values)
    cells = to_cells(gf.read_backed(save(data, tmp_path / "a.h5ad")))
    read = np.hstack([modality.dense(np.arange(600)) for modality in cells.modalities.values()])
    names = [name for modality in cells.modalities.values() for name in modality.features]
    np.testing.assert_array_equal(np.sort(read, axis=1), np.sort(values, axis=1))
    assert sorted(names) == sorted(data.var_names)
    assert not cells.modalities["prot"].panels[:-1].all()


@pytest.mark.parametrize("suffix", [".h5ad", ".zarr"])
def test_the_command_line_copies_a_large_store(tmp_path, monkeypatch, data, expected, suffix):
    monkeypatch.setattr(inputs, "LARGEST_LOADED", 0)
    (tmp_path / "in").mkdir()
    path, out = save(data, tmp_path / "in" / f"a{suffix}"), tmp_path / "out"
    gf.get.model(expected).save(tmp_path / "model")
    before = contents(path)
    command = ["predict", str(path), "--model", str(tmp_path / "model"), "-o", str(out), "--no-report"]
    out.mkdir()
    save(ad.AnnData(np.ones((1, 1))), out / f"annotated{suffix}")
    assert main(command) == 3
    assert main([*command, "--overwrite"]) == 0
    assert contents(path) == before
    assert_same_run(gf.read_backed(out / f"annotated{suffix}"), expected)
    assert list(pd.read_csv(out / "labels.csv")["celltype"]) == list(expected.obs["celltype"])
