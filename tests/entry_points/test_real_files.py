"""Files that other people saved."""

import gateforest as gf
import numpy as np
import pytest
from gateforest.io.files.opening import open_file

from tests.entry_points.running import classify

T_AND_MONOCYTES = "subsets:\n  T: CD3+ CD14-\n  Monocyte: CD14+ CD3-\n"
WITHOUT_CD3 = "subsets:\n  T: (CD4+ | CD8+) CD11c-\n  Monocyte: CD11c+ CD8-\n  B: CD19+ CD4-\n"


@pytest.mark.parametrize(
    "name",
    [
        "formats/pbmc_10k_protein_v3.h5ad",
        "formats/pbmc_5k_protein_v3.h5ad",
        "formats/scuba_AML.h5ad",
        "formats/scuba_AML.h5mu",
        "eccite500",
        "triana_abseq250",
    ],
)
def test_t_cells_are_found_where_their_gene_is(real_data, name):
    as_saved, data = open_file(real_data / name), gf.read(real_data / name)
    for container in (as_saved, data):
        classify(container, WITHOUT_CD3 if name == "eccite500" else T_AND_MONOCYTES)
    assert list(as_saved.obs["celltype"]) == list(data.obs["celltype"])
    genes = data["rna"].to_df().rename(columns=lambda gene: gene.removeprefix("hg19_"))
    t_cells = (data.obs["celltype"] == "T").to_numpy()
    assert np.mean(genes["CD3D"][t_cells] > 0) > 2 * np.mean(genes["CD3D"][~t_cells] > 0)


@pytest.mark.filterwarnings("ignore::gateforest.GateforestWarning")
def test_cells_that_express_cd3d_are_not_nk_cells(real_data):
    data = gf.read(real_data / "eccite500")
    gf.tl.classify(data, "pbmc", trees=10, verbose=False)
    is_nk = (data.obs["celltype_l1"] == "NK").to_numpy()
    assert is_nk.sum() > 30
    assert np.mean(data["rna"].to_df()["hg19_CD3D"][is_nk] > 0) < 0.1


def test_a_file_without_antibodies_says_so(real_data):
    data = gf.read(real_data / "formats/scanpy_10x_v3_filtered_feature_bc_matrix.h5")
    assert data["rna"].shape == (1107, 507)
    with pytest.raises(gf.GateforestError, match="CD3"):
        classify(data, T_AND_MONOCYTES)


def test_a_cut_down_archive_gets_its_numbers(real_data):
    with pytest.raises(gf.GateforestError, match=r"v3\.tar\.gz.* 1,024 cells.* 7,866"):
        gf.read(real_data / "formats/scvi_10x_pbmc_10k_protein_v3.tar.gz")


def test_a_stain_too_faint_for_a_peak_finds_its_cells_and_is_listed_for_review(real_data):
    data = gf.read(real_data / "eccite500")  # its CD3 is only about two-fold above the background
    classify(data, T_AND_MONOCYTES)
    detected = (
        (data["rna"].to_df().filter(regex="_(CD3E|LYZ)$") > 0)
        .groupby(data.obs["celltype"], observed=True)
        .mean()
    )
    assert detected.loc["T", "hg19_CD3E"] > 0.75 > 0.1 > detected.loc["Monocyte", "hg19_CD3E"]
    assert detected.loc["Monocyte", "hg19_LYZ"] > 0.9
    assert "CD3" in set(gf.get.model(data).review["feature"])
