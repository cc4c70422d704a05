"""Tests that need SingleCellExperiment, which conda-forge lacks. .ci/bioconductor runs this file."""

import gateforest as gf
import pytest
import scipy.sparse as sp

pytestmark = pytest.mark.filterwarnings("ignore::gateforest.GateforestWarning")

LIBRARY = "suppressPackageStartupMessages(library(SingleCellExperiment))\n"
OBJECT = """
sce <- SingleCellExperiment(list(counts = rna, logcounts = log1p(rna)), colData = columns)
altExp(sce, "Antibody Capture") <- SummarizedExperiment(list(counts = as.matrix(adt)))
reducedDim(sce, "PCA") <- pca
rowData(sce)$variable <- rep_len(c(TRUE, NA), nrow(sce))
metadata(sce)$note <- "kept"
saveRDS(sce, "sce.rds")
"""
CHECK = """
old <- readRDS("sce.rds")
stopifnot(metadata(readRDS("copy.rds"))$note == "kept")
for (new in lapply(c("copy.rds", "new.rds"), readRDS)) stopifnot(
  validObject(new), identical(counts(new), rna), max(abs(logcounts(new) - logcounts(old))) < 1e-5,
  identical(assay(altExp(new, "Antibody Capture"), "counts"), as.matrix(adt)),
  identical(as.data.frame(colData(new))[names(columns)], columns), all(reducedDim(new, "PCA") == pca),
  identical(rowData(new)$variable, rowData(old)$variable), is.factor(new$celltype),
  identical(as.character(new$celltype), readLines("labels.txt")),
  any(startsWith(names(rowData(altExp(new))), "celltype_importance"))
)
"""


def test_a_single_cell_experiment_crosses_both_ways(folder, rscript, simulated, check_columns):
    rscript(LIBRARY + OBJECT)
    data = gf.read(folder / "sce.rds")
    check_columns(data.obs)
    assert not (data["rna"].layers["counts"] != sp.csr_matrix(simulated["rna"].X)).nnz
    assert (sp.csr_matrix(simulated["prot"].X).toarray() == data["prot"].X).all()
    model = gf.tl.classify(data, gf.datasets.hierarchy(), trees=10, verbose=False)
    (folder / "labels.txt").write_text("\n".join(data.obs["celltype"]) + "\n")
    gf.write_rds(data, folder / "copy.rds", source=folder / "sce.rds")
    gf.write_sce(data, folder / "new.rds")
    rscript(LIBRARY + CHECK)
    for name in ("copy.rds", "new.rds"):
        back = gf.read(folder / name)
        assert gf.get.model(back).hierarchy == model.hierarchy
        assert (
            gf.get.probabilities(back).fillna(0).values == gf.get.probabilities(data).fillna(0).values
        ).all()
