import os
import subprocess
import sys

import gateforest as gf
import numpy as np
import pandas as pd
import pytest
from gateforest.io.files.writing import write_object
from gateforest.io.scverse.creation import as_mudata
from sklearn.metrics import adjusted_rand_score, silhouette_score

from tests.io import layouts

SCANPY = """
import sys, mudata, scanpy as sc
data = mudata.read_h5mu(sys.argv[1])
sc.tl.leiden(data, neighbors_key="wnn", flavor="igraph", n_iterations=2)
sc.tl.umap(data, neighbors_key="wnn", maxiter=20)
data.write_h5mu(sys.argv[1])
"""


def wnn(data, *arguments, **options):
    gf.tl.wnn(data, *arguments, verbose=False, **options)
    return data


def agreement(data, labels):
    """The share of neighbours with the cell's own label."""
    labels, edges = np.asarray(labels), data.obsp["wnn_distances"].tocoo()
    return np.mean(labels[edges.row] == labels[edges.col])


@pytest.fixture(scope="module")
def joined(simulated):
    return wnn(layouts.copied(simulated))


def test_from_counts_neighbours_share_a_type_and_mix_the_batches(joined, data):
    np.testing.assert_allclose(joined.obs["rna_weight"] + joined.obs["prot_weight"], 1)
    assert set(np.diff(joined.obsp["wnn_distances"].indptr)) == {20}
    assert agreement(joined, joined.obs["truth"]) > 0.85
    assert (
        agreement(joined, joined.obs["batch"]) < 0.65 < agreement(wnn(data, batch=False), data.obs["batch"])
    )


def test_threads_and_the_order_of_features_change_nothing(joined, data):
    turned = as_mudata({name: part[:, ::-1].copy() for name, part in data.mod.items()}, data.obs)
    assert (wnn(turned, threads=3).obsp["wnn_distances"] != joined.obsp["wnn_distances"]).nnz == 0


def test_scanpy_clusters_and_draws_the_saved_result(tmp_path):
    file = tmp_path / "cells.h5mu"
    write_object(wnn(gf.datasets.simulate(300)), file)
    # Compiling UMAP would take far longer than running it uncompiled.
    subprocess.run(
        [sys.executable, "-c", SCANPY, file], env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True
    )
    data = gf.read(file)
    assert adjusted_rand_score(data.obs["truth"], data.obs["leiden"]) > 0.7
    assert silhouette_score(data.obsm["X_umap"], data.obs["truth"]) > 0.3
    assert "rna_weight" in wnn(data).obs  # still known as its own


def test_embeddings_are_arrays_keys_or_tables_matched_by_name(data):
    rna, prot = np.random.default_rng(0).normal(size=(2, data.n_obs, 12))
    expected = wnn(data, {"rna": rna, "prot": prot}).obs["rna_weight"]
    data["rna"].obsm["X_pca"] = rna
    wnn(data, {"rna": "X_pca", "prot": pd.DataFrame(prot, index=data.obs_names)[::-1]}, key_added="other")
    np.testing.assert_array_equal(data.obs["other_rna_weight"], expected)


def test_a_rerun_replaces_its_own_fields_only(data):
    one, two = np.random.default_rng(0).normal(size=(2, data.n_obs, 12))
    data.obs["c_weight"] = 7
    wnn(wnn(data, {"a": one, "b": two}), {"a": one, "z": two})
    assert "b_weight" not in data.obs
    with pytest.raises(gf.GateforestError, match=r"'c_weight'.*key_added"):
        wnn(data, {"a": one, "c": two})
    assert "z_weight" in data.obs
    assert wnn(data, {"a": one, "c": two}, overwrite=True).obs["c_weight"].max() < 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 1}, "whole number from 2"),
        ({"adt": False}, "found only 'rna'"),
        ({"modalities": ["rna", "atac"]}, "'atac', which the data lacks"),
        ({"embeddings": [1, 2]}, "must map"),
        ({"embeddings": {"rna": "X_pca"}}, "no 'X_pca'"),
        ({"embeddings": {"rna": np.ones((5, 5))}}, "900 cells"),
        ({"embeddings": {"rna": np.full((900, 5), np.inf)}}, "infinite"),
        ({"embeddings": {"rna": np.full((900, 5), "a")}}, "numbers only"),
    ],
)
def test_mistakes_are_named_and_write_nothing(data, options, message):
    with pytest.raises(gf.GateforestError, match=message):
        wnn(data, **options)
    assert not data.obsp and "rna_weight" not in data.obs


def test_two_antibodies_work_and_one_is_refused(data):
    def panel(*names):
        return as_mudata({"rna": data["rna"], "prot": data["prot"][:, list(names)].copy()}, data.obs)

    assert agreement(wnn(panel("CD4", "CD45RA")), data.obs["truth"]) > 0.6
    with pytest.raises(gf.GateforestError, match="Of its 1, there are 1"):
        wnn(panel("CD4"))


def test_chromatin_is_embedded_by_lsi(real_data):
    data = gf.read(real_data / "neurips_multiome500")
    labels = pd.read_csv(real_data / "neurips_multiome500" / "cells.csv")["label_authors"]
    chance = (labels.value_counts(normalize=True) ** 2).sum()
    assert agreement(wnn(data), labels) > 3 * chance
    assert 0.05 < data.obs["peaks_weight"].median() < 0.6
