import shutil
import subprocess

import gateforest as gf
import mudata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from gateforest.cli import main
from gateforest.io.files.writing import write_object

pytestmark = pytest.mark.filterwarnings("ignore::gateforest.GateforestWarning")

OBJECTS = """
suppressPackageStartupMessages(library(SeuratObject))
object <- CreateSeuratObject(rna, meta.data = columns)
object[["ADT"]] <- CreateAssayObject(adt)
object@assays$ADT@data <- log1p(object@assays$ADT@counts)
object[["pca"]] <- CreateDimReducObject(pca, assay = "RNA", key = "PC_")
object@misc$note <- "kept"
saveRDS(object, "seurat.rds")
saveRDS(columns, "table.rds")
if (packageVersion("SeuratObject") >= "5.0") {
  object[["ADT"]] <- NULL
  object[["ADT"]] <- CreateAssay5Object(counts = list(a = adt[, 1:150], b = adt[-1, 151:390]))
  saveRDS(object, "split.rds")
}
"""
CHECK_COPY = """
suppressPackageStartupMessages(library(SeuratObject))
old <- readRDS("seurat.rds")
new <- readRDS("copy.rds")
stopifnot(
  validObject(new), identical(new@meta.data[names(old@meta.data)], old@meta.data), new@misc$note == "kept",
  identical(new@assays$ADT@counts, old@assays$ADT@counts), identical(new[["pca"]], old[["pca"]]),
  identical(as.character(new@meta.data$celltype[-1]), readLines("labels.txt")), is.factor(new$celltype),
  is.na(new$celltype[1]), any(startsWith(names(new[["ADT"]][[]]), "celltype_importance")),
  identical(new@misc$gateforest$celltype$reductions, c("celltype.probabilities", "celltype.roles")),
  vapply(names(columns), function(name) {
    identical(new@meta.data[[paste0("py_", name)]], replace(columns[[name]], 1, NA))
  }, logical(1))
)
"""


@pytest.fixture(scope="module")
def source(folder, rscript):
    rscript(OBJECTS)
    return folder / "seurat.rds"


def test_assays_metadata_and_reductions_are_read(source, simulated, check_columns, tmp_path):
    data = gf.read(source)
    assert list(data.obs_names) == list(simulated.obs_names)
    for name in ("rna", "prot"):
        counts = data[name].layers["counts"]
        assert sp.issparse(counts) and not (counts != sp.csr_matrix(simulated[name].X)).nnz
        assert list(data[name].var_names) == list(simulated[name].var_names.str.replace("_", "-"))
    np.testing.assert_allclose(data["prot"].X.toarray(), np.log1p(counts.toarray()), rtol=1e-6)
    assert data.obsm["X_pca"][1].tolist() == [0.5, 100.5]
    check_columns(data.obs)
    write_object(data, tmp_path / "data.h5mu")
    check_columns(mudata.read_h5mu(tmp_path / "data.h5mu").obs)


def test_split_layers_are_batches_and_what_they_lack_is_unmeasured(source):
    if not (path := source.with_name("split.rds")).exists():  # Seurat 4 has no layers
        assert gf.read(source)["rna"].n_obs == 400
        return
    data = gf.read(path)
    assert data.obs["batch"].value_counts().to_dict() == {"b": 240, "a": 150, "(no layer)": 10}
    assert data["prot"].n_obs == 390
    assert np.isnan(data["prot"].X).sum(axis=0).tolist() == [240] + [0] * (data["prot"].n_vars - 1)


def test_results_go_into_a_copy_and_come_back(source, folder, rscript):
    data = gf.read(source)[1:].copy()
    for name in ("flag", "count", "size", "text", "kind", "dose"):
        data.obs[f"py_{name}"] = data.obs[name]
    gf.tl.classify(data, gf.datasets.hierarchy(), trees=10, verbose=False)
    gf.write_rds(data, folder / "copy.rds", source=source)
    (folder / "labels.txt").write_text("\n".join(data.obs["celltype"]) + "\n")
    rscript(CHECK_COPY)
    back = gf.read(folder / "copy.rds")[1:].copy()
    pd.testing.assert_frame_equal(
        gf.get.probabilities(back), gf.get.probabilities(data), check_index_type=False
    )
    gf.tl.predict(back, gf.get.model(back), verbose=False)
    assert list(back.obs["celltype"]) == list(data.obs["celltype"])


def test_the_command_line_annotates_a_copy(source, tmp_path):
    arguments = ["classify", str(source), "--hierarchy", "pbmc", "--no-report", "--option", "trees=10"]
    assert main([*arguments, "-o", str(tmp_path), "--quiet"]) == 0
    labels = pd.read_csv(tmp_path / "labels.csv")["celltype"]
    assert list(gf.read(tmp_path / "annotated.rds").obs["celltype"]) == list(labels)


def test_mistakes_are_named_and_nothing_is_written(source, tmp_path):
    data, cut = gf.read(source), tmp_path / "cut.rds"
    cut.write_bytes(source.read_bytes()[:2000])
    for path, cause in ((cut, "not a complete file"), (source.with_name("table.rds"), "holds a data.frame")):
        with pytest.raises(gf.GateforestError, match=cause):
            gf.read(path)
    with pytest.raises(gf.GateforestError, match="never overwritten"):
        gf.write_rds(data, source, source=source)
    with pytest.raises(gf.GateforestError, match="400 are not there"):
        gf.write_rds(gf.read({"a": shutil.copy(source, cut)}), tmp_path / "out.rds", source=source)
    assert list(tmp_path.iterdir()) == [cut]


def test_objects_that_others_saved(real_data):
    newer = real_data / "formats/seurat/sclinear_v5_adt_1.rds"
    if subprocess.check_output(["Rscript", "-e", 'cat(packageVersion("SeuratObject")$major)']) == b"4":
        with pytest.raises(gf.GateforestError, match="Install SeuratObject 5"):
            gf.read(newer)
    else:
        data = gf.read(newer)
        assert set(data.mod) == {"rna", "prot"} and data["prot"].X.sum() > 0
        # An SCT assay needs Seurat itself, and the build of Seurat 4.4 here does not load inside rpy2.
        data = gf.read(real_data / "formats/seurat/scpubr_v4_sct_nocounts.rds")
        assert "counts" not in data["rna"].layers and "X_umap" in data.obsm
