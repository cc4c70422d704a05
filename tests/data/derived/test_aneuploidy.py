import anndata as ad
import gateforest as gf
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

GENES = [f"G{i}" for i in range(120)]
POSITIONS = pd.DataFrame(
    {"gene": GENES, "chromosome": np.repeat(["chr1", "chr2", "chr10", "chrX"], 30), "start": [*range(30)] * 4}
)
ARMS = {"1p": "chr1:0-12", "1q": "1:12-"}


@pytest.fixture
def data():
    counts = np.random.default_rng(0).poisson(2, (20, len(GENES))).astype(np.float32)
    counts[-1] = 0
    return ad.AnnData(
        sp.csr_matrix(counts),
        obs=pd.DataFrame(index=[f"c{i}" for i in range(20)]),
        var=pd.DataFrame(index=GENES),
    )


def measured(data, positions=POSITIONS, **settings):
    gf.pp.aneuploidy(data, positions, **{"regions": ARMS, "verbose": False, **settings})
    return data.obsm["aneuploidy"]


def test_means_and_ratios_equal_a_naive_version(data):
    found = measured(data, ratios="1p/1q")
    counts = data.X.toarray()[:-1]
    logged = np.log1p(1e4 * counts / counts.sum(axis=1, keepdims=True))
    expected = {
        "chr10_mean": logged[:, 60:90].mean(axis=1),
        "1p/rest": logged[:, :12].mean(axis=1) / logged[:, 12:90].mean(axis=1),
        "chrX/rest": logged[:, 90:].mean(axis=1) / logged[:, :90].mean(axis=1),
        "1p/1q": logged[:, :12].mean(axis=1) / logged[:, 12:30].mean(axis=1),
    }
    np.testing.assert_allclose(found[list(expected)][:-1], pd.DataFrame(expected), rtol=1e-5)
    assert found.iloc[-1].isna().all()
    assert list(found)[:4] == ["chr1_mean", "chr2_mean", "chr10_mean", "chrX_mean"]


def test_known_normal_cells_set_ratios_to_one_and_leave_means_alone(data):
    plain = measured(data)
    data.obs["known"] = np.arange(20) >= 8
    scaled = measured(data, normal="known")
    np.testing.assert_allclose(scaled["1p/rest"], plain["1p/rest"] / plain["1p/rest"][8:].median(), rtol=1e-6)
    np.testing.assert_array_equal(scaled["1p_mean"], plain["1p_mean"])
    data.obs["known"] = np.arange(20) >= 10
    with pytest.raises(gf.GateforestError, match="marks 9 cells"):
        measured(data, normal="known")


def test_positions_as_people_keep_them(data, tmp_path):
    expected = measured(data)
    biomart = POSITIONS.set_axis(["hgnc_symbol", "chromosome_name", "start_position"], axis=1)
    biomart["chromosome_name"] = biomart["chromosome_name"].str.removeprefix("chr")
    patches = biomart[:5].assign(chromosome_name="CHR_HSCHR6_MHC_COX_CTG1")
    POSITIONS.set_index("gene").rename_axis(None).to_csv(tmp_path / "rows.csv", encoding="utf-8-sig")
    POSITIONS.to_csv(tmp_path / "tabs.tsv.gz", sep="\t", index=False)
    POSITIONS.to_csv(tmp_path / "excel.csv", sep=";", index=False, lineterminator="\r\n")
    for positions in (pd.concat([patches, biomart[::-1], biomart]), *tmp_path.iterdir()):
        pd.testing.assert_frame_equal(measured(data, positions), expected)


def test_only_genes_that_every_batch_measured_count(data):
    values = data.X.toarray()
    values[:10, :6] = np.nan
    data.X = values
    first = measured(data, regions={"part": "chr1:6-"})
    np.testing.assert_allclose(first["chr1_mean"], first["part_mean"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"regions": {"1p": "chr1:0-1.5Mb"}}, "base pairs"),
        ({"regions": {"1p": "chr1:0-3"}}, "holds 3 of"),
        ({"regions": {"a/b": "chr1"}}, "name"),
        ({"ratios": ["1p/chr3"]}, "names 'chr3'"),
        ({"positions": POSITIONS.assign(gene=POSITIONS["gene"] + "x")}, "none of the data's genes"),
        ({"positions": POSITIONS.drop(columns="start")}, "`start`"),
        ({"positions": POSITIONS[["gene"]]}, "needs the columns"),
        ({"positions": POSITIONS[:35]}, "two chromosomes"),
        ({"positions": POSITIONS[:0]}, "no genes"),
        ({"positions": "absent.csv"}, "Cannot read"),
        ({"key_added": "RNA"}, "stands for genes"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(data, settings, message):
    with pytest.raises(gf.GateforestError, match=message):
        measured(data, **settings)
    assert not data.obsm


def test_loss_of_1p_and_19q_finds_the_published_malignant_cells(real_data):
    from benchmarks.modalities import oligodendroglioma

    data = oligodendroglioma(real_data)
    for column in ("celltype", "celltype_gated"):
        assert (data.obs[column].astype(str) == data.obs["reference"]).mean() >= 0.95
